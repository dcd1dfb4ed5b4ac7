//! `lanekeeper host`: answering one machine's calls on stdin and stdout, until it hangs up.

use std::io;
use std::time::Duration;

use miette::Diagnostic;
use serde_json::Value;

use super::call::{Call, Visit};
use super::error::Error;
use super::wire::{self, FromHost, ToHost, tell};
use super::{making, mirror, objects, records, removing, sighting, task, work};
use crate::lane::error::{self as lane, Result};
use crate::session::{Context, Progress};
use crate::store::RawPath;
use crate::sys::{self, Peer};

const HEARTBEAT: Duration = Duration::from_millis(400);

type Answer = fn(Value, &mut Visit) -> Result<Value>;

const CALLS: &[(&str, Answer)] = &[
    entry::<making::Open>(),
    entry::<mirror::Include>(),
    entry::<mirror::Prepare>(),
    entry::<objects::Give>(),
    entry::<objects::GiveLargeFiles>(),
    entry::<objects::Lacks>(),
    entry::<objects::Take>(),
    entry::<records::Activities>(),
    entry::<records::Grants>(),
    entry::<records::History>(),
    entry::<records::LastEntry>(),
    entry::<records::Log>(),
    entry::<records::WhichRequests>(),
    entry::<removing::Leavings>(),
    entry::<removing::Remove>(),
    entry::<sighting::Files>(),
    entry::<sighting::Look>(),
    entry::<task::Start>(),
    entry::<work::Check>(),
    entry::<work::Sync>(),
];

const fn entry<C: Call>() -> (&'static str, Answer) {
    (C::NAME, |arguments, visit| {
        let garbled = |error: serde_json::Error| Error::Garbled(error.to_string());
        let reply = wire::typed::<C>(&arguments).map_err(garbled)?.answer(visit)?;
        Ok(serde_json::to_value(reply).map_err(garbled)?)
    })
}

/// The caller has made sure that `peer` is in no agent's session.
pub fn serve(peer: &Peer) {
    // A lost transport's whole group is killed, and a git that dies with it can leave its locks behind. This fails
    // only for a group's leader, which sshd has already set apart.
    let _ = rustix::process::setsid();
    std::thread::spawn(|| {
        loop {
            tell(&FromHost::Alive, &[]);
            std::thread::sleep(HEARTBEAT);
        }
    });
    let next = || wire::receive(io::stdin().lock()).ok();
    while let Some((message, received)) = next() {
        let ToHost::Call { name, mirror, arguments } = message else { continue };
        match answer(peer, &name, &mirror, arguments, received) {
            Ok((reply, returned)) => tell(&FromHost::Reply(reply), &returned),
            Err(error) => {
                let (message, help) = (sys::causes(&error), error.help().map(|help| help.to_string()));
                tell(&FromHost::Failed { message, help, is_refusal: matches!(error, lane::Error::Refused(_)) }, &[]);
            }
        }
    }
}

fn answer(peer: &Peer, name: &str, mirror: &RawPath, arguments: Value, received: Vec<u8>) -> Result<(Value, Vec<u8>)> {
    let (_, answer) = CALLS.iter().find(|(known, _)| *known == name).ok_or_else(|| Error::Garbled(name.to_owned()))?;
    let folder = sys::fs::resolve(&peer.env.cwd().join(peer.env.expand_home(mirror)));
    let context = Context::new(peer.with_env(peer.env.in_dir(folder)), &Relayed)?;
    let mut visit = Visit { context, received, returned: Vec::new() };
    Ok((answer(arguments, &mut visit)?, visit.returned))
}

/// Progress, told to the machine that asked.
struct Relayed;

impl Progress for Relayed {
    fn note(&self, message: &str) {
        tell(&FromHost::Note(message.to_owned()), &[]);
    }

    fn warn(&self, message: &str) {
        tell(&FromHost::Warning(message.to_owned()), &[]);
    }

    fn files(&self, _: usize, _: usize) {}
}
