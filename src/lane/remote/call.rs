//! A question to a host.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::lane::error::Result;
use crate::session::Context;

pub trait Call: Serialize + DeserializeOwned {
    const NAME: &str;
    type Reply: Serialize + DeserializeOwned;

    /// Runs on the host. The connection may be cut at any moment, so a second run must be as good as the first.
    fn answer(self, visit: &mut Visit) -> Result<Self::Reply>;
}

/// One call, as the host has it.
pub struct Visit {
    /// It stands in the mirror's folder.
    pub context: Context,
    /// The bytes that came with the call.
    pub received: Vec<u8>,
    /// Those that go back with the reply.
    pub returned: Vec<u8>,
}
