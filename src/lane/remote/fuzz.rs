//! What must hold for anything that a host sends.

use super::call::Call;
use super::transport::{Greeting, last_words};
use super::wire::{self, FromHost};
use super::{making, mirror, records, removing, sighting, work};

/// It is read, or refused.
pub fn host_messages(mut bytes: &[u8]) {
    fn read<C: Call>(reply: &serde_json::Value) {
        drop(wire::typed::<C::Reply>(reply));
    }
    last_words(bytes);
    Greeting::read(bytes).ok().zip("box".parse().ok()).map(|(greeting, host)| greeting.mismatch(&host));
    while let Ok((message, _)) = wire::receive(&mut bytes) {
        let FromHost::Reply(reply) = message else { continue };
        let readers = [
            read::<making::Open>,
            read::<mirror::Prepare>,
            read::<records::Activities>,
            read::<records::Grants>,
            read::<records::History>,
            read::<records::WhichRequests>,
            read::<removing::Leavings>,
            read::<sighting::Look>,
            read::<work::Check>,
            read::<work::Sync>,
        ];
        readers.iter().for_each(|read| read(&reply));
    }
}
