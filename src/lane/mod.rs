//! Lanes: providers, the lifecycle, the private stash, drift and integration.

mod checks;
mod close;
mod contracts;
mod create;
mod drift;
mod error;
mod evidence;
mod fork;
mod host;
mod inherited_lock;
mod integrate;
mod landing;
mod list;
mod ownership;
mod populate;
pub mod provider;
mod record;
mod recover;
mod registry;
mod remove;
mod review;
pub mod stash;

use std::path::PathBuf;

pub use create::CreateOptions;
pub use error::{Error, Refusal, Result};
pub use fork::Checkpoint;
pub use host::{Finished, Host, Job};
pub use integrate::{IntegrateOptions, Proposal};
pub use list::{Overview, Unmanaged};
pub use record::{CheckRun, Integration, Lane, Name, Outcome, Reason, State, Status};
pub use registry::Registry;
pub use remove::{Force, Removal};
pub use review::ReviewItem;

use crate::authority::Session;
use crate::authority::events::{Event, Kind};
use crate::policy::{Policy, settings};
use crate::repo::{ObjectId, Repo};
use crate::store::Store;
use crate::sys::Environment;

/// One repository's lanes, as one caller works on them.
pub struct Lanes<'a> {
    store: &'a Store,
    env: &'a Environment,
    /// Seen from the caller's checkout, which is the source of a new lane.
    repo: Repo,
    registry: Registry,
    /// `None` for a person.
    caller: Option<Session>,
    policy: Policy,
    host: &'a dyn Host,
}

impl<'a> Lanes<'a> {
    pub fn new(
        store: &'a Store,
        env: &'a Environment,
        dir: &std::path::Path,
        caller: Option<Session>,
        policy: Policy,
        host: &'a dyn Host,
    ) -> Result<Self> {
        let repo = Repo::discover(dir, env)?;
        Ok(Self { registry: Registry::of(store, repo.location()), store, env, repo, caller, policy, host })
    }

    pub fn caller(&self) -> Option<&Session> {
        self.caller.as_ref()
    }

    pub fn settings(&self) -> &settings::Lanes {
        &self.policy.config.lanes
    }

    pub fn get(&self, name: &Name) -> Result<Lane> {
        let lane = self.registry.find(name)?.filter(Lane::was_made).ok_or_else(|| Error::Unknown(name.clone()))?;
        let mut lane = self.following_rename(lane)?;
        self.settle(&mut lane)?;
        Ok(lane)
    }

    /// The lane that the caller stands in, or that its session is bound to.
    pub fn here(&self) -> Result<Lane> {
        let bound = || self.caller()?.lane.as_ref()?.name.parse().ok();
        let name = self.registry.at(self.repo.location())?.map(|lane| lane.name).or_else(bound);
        self.get(&name.ok_or(Error::NotInLane)?)
    }

    /// `git branch -m` in a lane leaves it the same lane.
    fn following_rename(&self, mut lane: Lane) -> Result<Lane> {
        if let Some(checkout) = lane.checkout()
            && let Some(present) = self.repo.branch_at(&checkout)?.filter(|present| *present != lane.branch)
            && self.repo.branch_tip(&lane.branch)?.is_none()
            && lane.target.as_ref().is_none_or(|target| present != *target)
        {
            lane.branch = present.to_string();
        }
        Ok(lane)
    }

    /// The repository, seen from a lane's checkout.
    pub fn inside(&self, lane: &Lane) -> Result<Repo> {
        let location = lane.checkout().and_then(|checkout| checkout.location());
        Ok(Repo::open(location.ok_or_else(|| Error::NotActive(lane.name.clone(), lane.status()))?, self.env)?)
    }

    /// The repository, seen from a place that outlasts any lane.
    fn home(&self) -> Result<Repo> {
        let shared = || Repo::discover(&self.repo.location().common_dir, self.env);
        Ok(self.repo.first_checkout().map_or_else(shared, |checkout| self.repo.at(&checkout))?)
    }

    /// The newest commit of the lane's work. `None` once its branch is gone.
    fn tip(&self, lane: &Lane) -> Result<Option<ObjectId>> {
        let branch = self.repo.branch_tip(&lane.branch)?;
        let Some(checkout) = lane.checkout() else { return Ok(branch) };
        if self.repo.branch_at(&checkout)?.is_some_and(|name| name == lane.branch) {
            return Ok(branch);
        }
        // Work that went on from the lane's branch under another name is still the lane's.
        let head = self.repo.at(&checkout)?.head()?;
        Ok(head.filter(|head| branch.is_none_or(|branch| self.repo.is_ancestor(branch, *head))).or(branch))
    }

    /// The folder that new lanes go in.
    fn root(&self) -> Result<PathBuf> {
        use bstr::ByteSlice;
        use std::os::unix::ffi::OsStrExt;

        let main = self.home()?.location().top().to_owned();
        let name = main.file_name().unwrap_or_default().as_bytes();
        let written = self.settings().root.as_os_str().as_bytes().replace("{repo}", name);
        let written = std::path::Path::new(std::ffi::OsStr::from_bytes(&written));
        Ok(main.join(self.env.expand_home(written)))
    }

    fn event(&self, kind: Kind, lane: &Lane) -> Event {
        Event { lane: Some(lane.name.to_string()), ..Event::new(kind, self.caller()) }
    }

    fn journal(&self, kind: Kind, lane: &Lane, message: impl Into<String>) -> Result<u64> {
        Ok(self.event(kind, lane).saying(message).record(self.store, &self.policy.config)?)
    }
}

/// A few paths in words, and how many more there are.
fn some_of<P: AsRef<std::path::Path>>(paths: &[P]) -> String {
    const SHOWN: usize = 8;
    let shown: Vec<_> =
        paths.iter().take(SHOWN).map(|path| path.as_ref().to_string_lossy().replace('\n', "\\n")).collect();
    match paths.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
