//! The project's hooks for agent clients, in each lane.

use super::{Lanes, Result};
use crate::repo::Repo;
use crate::store::lanes::{Lane, LaneStatus};

impl Lanes<'_> {
    /// Gives the main checkout and every lane the hooks that any of them has been given.
    pub fn share_agent_hooks(&self) -> Result<()> {
        let home = self.home()?;
        if home.location().work_dir.is_some() {
            self.give_agent_hooks(&home);
        }
        let lanes = self.registry.all()?;
        lanes
            .iter()
            .filter(|lane| lane.status() == LaneStatus::Active)
            .try_for_each(|lane| self.renew_agent_hooks(lane))
    }

    pub(super) fn renew_agent_hooks(&self, lane: &Lane) -> Result<()> {
        self.inside(lane).map(|checkout| self.give_agent_hooks(&checkout))
    }

    pub(super) fn give_agent_hooks(&self, checkout: &Repo) {
        crate::session::share_agent_hooks(self.store, checkout, None, self.env, self.context.progress);
    }

    /// So that they are not saved as the lane's work, and leave no record behind.
    pub(super) fn withdraw_agent_hooks(&self, lane: &Lane) {
        if let Err(error) = crate::setup::clients::withdraw(self.store, &lane.path) {
            self.context.progress.warn_of("the record of the lane's client hooks stays", &error);
        }
    }
}
