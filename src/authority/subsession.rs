//! Lanes that a client moves into by itself, with no new process that `run` could put in a session.
//!
//! Each gets a child session, and a command is that child's while its directory is in the lane. So a subagent can work
//! there at the same time as its parent works where it began.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Result, Session, SessionId};
use crate::store::{RawPath, Store};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LaneSubsession {
    path: RawPath,
    session: SessionId,
}

impl Session {
    /// Hands this session's commands in `child`'s lane to `child`.
    pub fn delegate_lane(&self, store: &Store, child: &Self, path: &Path) -> Result<()> {
        let add = |stored: &mut Self| {
            stored.subsessions.retain(|subsession| *subsession.path != *path);
            stored.subsessions.push(LaneSubsession { path: path.into(), session: child.id.clone() });
        };
        Self::update(store, &self.id, add).map(drop)
    }

    /// The session that a command of this one's is in, when it runs in `dir`.
    pub fn acting_in(self, store: &Store, dir: &Path) -> Result<Self> {
        let Some(subsession) = self.subsessions.iter().find(|subsession| dir.starts_with(&*subsession.path)) else {
            return Ok(self);
        };
        let child = Self::find(store, &subsession.session)?.filter(|child| child.ended.is_none());
        Ok(child.unwrap_or(self))
    }
}
