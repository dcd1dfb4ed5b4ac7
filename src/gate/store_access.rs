//! Whether a door keeps the records itself, or may rely on the client's hook for them.

use super::assess::Gate;
use super::error::Result;
use crate::authority::events::Event;
use crate::authority::grant::Door;
use crate::policy::Decision;
use crate::store::Timestamp;
use crate::store::journal::Journal;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StoreAccess {
    /// A write that fails is a failure.
    Direct,
    /// A client's sandbox forbids writing. Its hook, outside, last saved and journaled a call at this time.
    Delegated { since: Timestamp },
}

impl Gate {
    /// A state folder that refuses writes is no evidence of a sandbox. The hook's own entry in the journal is.
    pub fn store_access(&self, door: Door) -> Result<StoreAccess> {
        let journal = Journal::of(&self.store);
        let Some(session) = self.agent().filter(|_| door != Door::AgentHook && journal.refuses_writes()) else {
            return Ok(StoreAccess::Direct);
        };
        for numbered in journal.newest_first::<Event>(session.journal_start, session.id.as_str())? {
            let numbered = numbered?;
            let Event { session: by, door, decision, .. } = numbered.entry;
            if (by.as_ref(), door, decision) == (Some(&session.id), Some(Door::AgentHook), Some(Decision::Allow)) {
                return Ok(StoreAccess::Delegated { since: numbered.time });
            }
        }
        Ok(StoreAccess::Direct)
    }
}
