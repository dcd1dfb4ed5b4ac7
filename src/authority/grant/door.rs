//! The doors, and who stands at one.

use crate::names::named_enum;
use crate::sys::{Peer, Process};

named_enum! {
    /// Where a command meets the gate, in the order in which one run passes them.
    #[derive(PartialOrd, Ord)]
    "door" enum Door {
        AgentHook = "agent-hook",
        Shell = "shell",
        Shim = "shim",
        /// One of lanekeeper's own commands.
        Command = "command",
        GitHook = "git-hook",
    }
}

/// Who is at a door.
#[derive(Debug, Clone)]
pub struct Claimant {
    pub door: Door,
    /// The client's id for the tool call. Duplicate hook calls have the same.
    pub call: Option<String>,
    /// The process that will run the command, then its ancestors.
    pub lineage: Vec<Process>,
}

impl Claimant {
    pub fn at(door: Door, call: Option<String>, peer: &Peer) -> Self {
        let lineage = match door {
            Door::AgentHook => Vec::new(),
            Door::GitHook => peer.ancestors().collect(),
            Door::Shell | Door::Shim | Door::Command => peer.ancestry().collect(),
        };
        Self { door, call, lineage }
    }
}
