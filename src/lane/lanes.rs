//! Finding a repository's lanes, and the checkouts and commits that they stand for.

use std::cell::Cell;
use std::ffi::OsStr;
use std::fmt::Display;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;

use super::error::{Error, Result};
use super::remote::{self, Hosts, Patience};
use crate::authority::events::{Event, Kind};
use crate::policy::settings::lanes::Provider;
use crate::policy::{Policy, settings};
use crate::repo::{BranchName, Location, ObjectId, Repo};
use crate::sandbox;
use crate::session::Context;
use crate::store::lanes::{Lane, LaneName, LaneStatus, Registry};
use crate::store::{Session, Store};
use crate::sys::Environment;

/// One repository's lanes, as one caller works on them.
pub struct Lanes<'a> {
    pub(super) context: &'a Context,
    pub(super) store: &'a Store,
    pub(super) env: &'a Environment,
    /// Seen from the caller's checkout, unless that is a clone.
    pub(super) repo: Repo,
    /// The caller's checkout, if it is one.
    clone: Option<Repo>,
    pub(super) registry: Registry,
    /// `None` for a person.
    pub(super) caller: Option<Session>,
    pub(super) policy: Policy,
    pub(super) hosts: Arc<Hosts>,
    /// Whether the caller has heard of the sessions that cannot be read.
    pub(super) has_reported: Cell<bool>,
}

impl<'a> Lanes<'a> {
    /// The lanes of the repository that the caller is in.
    pub fn of(context: &'a Context) -> Result<Self> {
        Self::at(context, context.env().cwd())
    }

    /// The lanes of the repository that holds `dir`, with that checkout as the source of new ones.
    pub fn at(context: &'a Context, dir: &Path) -> Result<Self> {
        let (store, caller) = (&context.store, context.session()?);
        let env = context.general_env();
        let policy = caller.as_ref().map_or_else(|| context.policy_on_disk(dir), |caller| Ok(caller.policy.clone()))?;
        let mut repo = Repo::discover(dir, env)?;
        let mut clone = None;
        if let Some(loan) = repo.location().loan.clone() {
            let location = repo.location().clone();
            repo = Repo::discover(location.main_checkout(), env).or_else(|_| Repo::discover(loan.lender(), env))?;
            clone = Some(Repo::open(location.clone(), &sandbox::for_clone(location.top(), store, env, &policy))?);
        }
        Ok(Self {
            clone,
            registry: Registry::of(store, repo.location()),
            context,
            store,
            env,
            repo,
            caller,
            policy,
            hosts: Arc::new(Hosts::of(context)),
            has_reported: Cell::new(false),
        })
    }

    /// With connections that are open already.
    #[must_use]
    pub fn through(self, hosts: &Arc<Hosts>) -> Self {
        Self { hosts: hosts.clone(), ..self }
    }

    pub fn hosts(&self) -> &Hosts {
        &self.hosts
    }

    /// The caller's checkout, which is the source of a new lane.
    pub(super) fn source(&self) -> &Repo {
        self.clone.as_ref().unwrap_or(&self.repo)
    }

    /// Makes sure that the main repository has these objects of a checkout.
    pub(super) fn take_from(&self, checkout: &Repo, objects: impl IntoIterator<Item = ObjectId>) -> Result<()> {
        if checkout.location().loan.is_some() {
            self.repo.take_objects(checkout, objects)?;
        }
        Ok(())
    }

    pub fn caller(&self) -> Option<&Session> {
        self.caller.as_ref()
    }

    pub fn settings(&self) -> &settings::Lanes {
        &self.policy.config.lanes
    }

    pub fn get(&self, name: &LaneName) -> Result<Lane> {
        self.up_to_date(self.recorded(name)?, Patience::Full)
    }

    /// As `get`, but a host that does not answer at once makes its lane unreachable, and is no error.
    pub fn glance_at(&self, name: &LaneName) -> Result<Lane> {
        self.up_to_date(self.recorded(name)?, Patience::Glance)
    }

    /// The lane as it was last known. No host is asked.
    pub fn recorded(&self, name: &LaneName) -> Result<Lane> {
        let lane = self.registry.find(name)?.filter(Lane::was_made).ok_or_else(|| Error::Unknown(name.clone()))?;
        self.following_rename(lane)
    }

    fn up_to_date(&self, mut lane: Lane, patience: Patience) -> Result<Lane> {
        self.sight(std::slice::from_mut(&mut lane), patience)?;
        self.exchange(&lane)?;
        self.settle(&mut lane)?;
        Ok(lane)
    }

    /// The lane that the caller stands in, or that its session is bound to.
    pub fn here(&self) -> Result<Lane> {
        let bound = || self.caller()?.lane.as_ref()?.name.parse().ok();
        let name = self.registry.at(self.source().location())?.map(|lane| lane.name).or_else(bound);
        self.get(&name.ok_or(Error::NotInLane)?)
    }

    /// The lane whose checkout is at `path`, if it is one.
    pub fn in_folder(&self, path: &Path) -> Result<Option<Lane>> {
        let found = Location::at(path).map(|location| self.registry.at(&location)).transpose()?.flatten();
        found.map(|lane| self.get(&lane.name)).transpose()
    }

    /// `git branch -m` in a lane leaves it the same lane.
    pub(super) fn following_rename(&self, mut lane: Lane) -> Result<Lane> {
        // A clone's branch goes by the lane's name here, whatever it is called there.
        if lane.provider != Provider::Clone
            && matches!(self.repo.branch_tip(&lane.branch), Ok(None))
            && let Some(checkout) = lane.checkout()
            && let Some(present) = self.repo.branch_at(&checkout)?
            && lane.target.as_ref().is_none_or(|target| present != *target)
        {
            lane.branch = present;
        }
        Ok(lane)
    }

    /// The repository, seen from a lane's checkout.
    pub fn inside(&self, lane: &Lane) -> Result<Repo> {
        if let Some(mirror) = lane.mirror().filter(|_| lane.status() == LaneStatus::Active) {
            return Err(remote::Error::Elsewhere(lane.name.clone(), mirror.host.clone()).into());
        }
        let location = lane.checkout().and_then(|checkout| checkout.location());
        let location = location.ok_or_else(|| Error::NotActive(lane.name.clone(), lane.status()))?;
        Ok(Repo::open(location, &self.env_for(lane, &lane.path))?)
    }

    /// The environment for git in a checkout of the lane. A clone's config is the agent's, so git is confined there.
    pub fn env_for(&self, lane: &Lane, path: &Path) -> Environment {
        match lane.provider {
            Provider::Clone | Provider::Remote => sandbox::for_clone(path, self.store, self.env, &self.policy),
            Provider::GitWorktree | Provider::CopyOnWrite => self.env.clone(),
        }
    }

    /// The HEAD of a lane that has a checkout, or had one that git still knows of.
    pub(super) fn head_of(&self, lane: &Lane) -> Result<Option<ObjectId>> {
        if let Some(checkout) = lane.remote_checkout() {
            return Ok(checkout.head);
        }
        let is_gone = lane.provider == Provider::Clone && lane.status() != LaneStatus::Active;
        let checkout = lane.checkout().filter(|_| !is_gone);
        Ok(checkout.map(|checkout| self.repo.at(&checkout)?.head()).transpose()?.flatten())
    }

    /// The repository, seen from a place that outlasts any lane.
    pub(super) fn home(&self) -> Result<Repo> {
        let shared = || Repo::discover(&self.repo.location().common_dir, self.env);
        Ok(self.repo.first_checkout().map_or_else(shared, |checkout| self.repo.at(&checkout))?)
    }

    /// The newest commit of the lane's work. `None` once its branch is gone.
    pub(super) fn tip(&self, lane: &Lane) -> Result<Option<ObjectId>> {
        let branch = self.repo.branch_tip(&lane.branch)?;
        let Some(checkout) = lane.checkout() else { return Ok(branch) };
        let is_linked = lane.provider != Provider::Clone;
        if is_linked && self.repo.branch_at(&checkout)?.is_some_and(|name| name == lane.branch) {
            return Ok(branch);
        }
        // Work that went on from the lane's branch under another name is still the lane's.
        let head = self.head_of(lane)?;
        Ok(head.filter(|head| branch.is_none_or(|branch| self.repo.is_ancestor(branch, *head))).or(branch))
    }

    /// Warns if the target has dropped the commit that the lane began at, since the lane would bring that back.
    pub(super) fn heed_rewrite(&self, lane: &Lane, target: &BranchName, onto: ObjectId, tip: ObjectId) {
        let start = lane.source.commit;
        let is_dropped = lane.source.branch.as_ref() == Some(target)
            && self.repo.is_ancestor(start, tip)
            && !self.repo.is_ancestor(start, onto);
        if is_dropped {
            let (name, start) = (&lane.name, start.short());
            self.context.progress.warn(&format!(
                "{target} no longer has {start}, which lane {name} began at, so that counts as the lane's work. To \
                 leave it out, run `git rebase --onto {target} {start}` in the lane."
            ));
        }
    }

    /// The folder that new lanes go in.
    pub(super) fn root(&self) -> Result<PathBuf> {
        let main = self.home()?.location().top().to_owned();
        let name = main.file_name().unwrap_or_default().as_bytes();
        let written = self.settings().root.as_os_str().as_bytes().replace("{repo}", name);
        let written = Path::new(OsStr::from_bytes(&written));
        Ok(main.join(self.env.expand_home(written)))
    }

    pub(super) fn event(&self, kind: Kind, lane: &Lane) -> Event {
        Event { lane: Some(lane.name.to_string()), ..Event::new(kind, self.caller()) }
    }

    pub(super) fn journal(&self, kind: Kind, lane: &Lane, message: impl Display) -> Result<u64> {
        Ok(self.event(kind, lane).saying(message).record(self.store, &self.policy.config)?)
    }
}
