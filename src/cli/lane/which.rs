//! The lane that a command is about.

use crate::lane::{self, Lanes};
use crate::store::lanes::{Lane, LaneName};

#[derive(clap::Args)]
pub struct Which {
    /// The lane [default: the one that you are in]
    pub name: Option<LaneName>,
}

impl Which {
    /// For what can be said of a lane whose host does not answer.
    pub fn at_a_glance(&self, lanes: &Lanes<'_>) -> lane::Result<Lane> {
        self.name.as_ref().map_or_else(|| lanes.here(), |name| lanes.glance_at(name))
    }

    pub fn lane(&self, lanes: &Lanes<'_>) -> lane::Result<Lane> {
        self.name.as_ref().map_or_else(|| lanes.here(), |name| lanes.get(name))
    }
}
