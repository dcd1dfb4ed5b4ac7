//! Making a lane, and making it again from its branch. The record is written first, so a crash can be undone.

use std::fs;
use std::path::Path;

use bstr::BStr;

use super::drift::{self, own_work};
use super::error::some_of;
use super::files::copy_entry;
use super::remote;
use super::stash::Stash;
use super::{Error, Lanes, Refusal, Result};
use crate::authority::events::Kind;
use crate::policy::Layer;
use crate::policy::settings::HostName;
use crate::policy::settings::lanes::{Lfs, Provider, Retention};
use crate::repo::{BranchName, Files, ObjectId, Repo, WorktreeHead};
use crate::session;
use crate::snapshot::timeline::ForkPoint;
use crate::store::lanes::{Lane, LaneMarker, LaneName, LaneSource, LaneStatus, Phase, Reason, Remote, Seen};
use crate::store::{self, Timestamp};
use crate::sys::fs::resolve;

/// What a new lane is asked to be. What is not said comes from the config.
#[derive(Default)]
pub struct CreateOptions<'a> {
    pub from: Option<&'a BStr>,
    /// Carries the source's uncommitted changes along.
    pub allow_dirty: bool,
    pub branch: Option<&'a BranchName>,
    pub target: Option<&'a BranchName>,
    pub provider: Option<Provider>,
    pub host: Option<&'a HostName>,
    /// It is made for a sandboxed session.
    pub sandboxed: bool,
    pub lfs: Option<Lfs>,
    pub reason: Option<Reason>,
    pub retention: Option<Retention>,
    pub contract: Option<&'a Layer>,
    pub mission: Option<&'a str>,
    pub task: Option<&'a str>,
}

impl CreateOptions<'_> {
    /// Whether they ask for a lane on another machine.
    pub(super) fn is_remote(&self) -> bool {
        self.host.is_some() || self.provider == Some(Provider::Remote)
    }
}

/// Uncommitted work for a lane to start with. A point goes on top of the files.
#[derive(Default)]
pub(super) struct Carried<'a> {
    pub files: Option<Files>,
    pub point: Option<&'a ForkPoint<'a>>,
}

impl Lanes<'_> {
    pub fn create(&self, name: &LaneName, options: &CreateOptions<'_>) -> Result<Lane> {
        self.expect_no_sandbox()?;
        let _lock = self.claim(name)?;
        self.create_claimed(name, options)
    }

    /// The lane, ready to work in: as it is, checked out again, or new. Says whether it is new.
    pub fn open_or_create(&self, name: &LaneName, options: &CreateOptions<'_>) -> Result<(Lane, bool)> {
        self.expect_no_sandbox()?;
        let _lock = self.claim(name)?;
        match self.existing(name)? {
            Some(mut lane) => {
                // All that is left of a removed one is its branch, which any host can take up.
                if let (Phase::Removed, Some(remote), Some(host)) = (lane.phase, &mut lane.remote, options.host) {
                    remote.mirror = self.mirror_on(host)?;
                }
                let is_there = |remote: &Remote| options.host.is_none_or(|host| *host == remote.mirror.host);
                if options.is_remote() && !lane.remote.as_ref().is_some_and(is_there) {
                    return Err(remote::Error::NotOnHost { lane: lane.name, host: options.host.cloned() }.into());
                }
                // Whether a lane outlives its session is not for another agent to change.
                if self.caller().is_none_or(|caller| lane.belongs_to(caller)) {
                    lane.retention = options.retention.unwrap_or(lane.retention);
                }
                lane.sandboxed |= options.sandboxed;
                Ok((self.reopen(lane, options.contract)?, false))
            }
            None => Ok((self.create_claimed(name, options)?, true)),
        }
    }

    /// Makes the caller the lane's owner, and checks its branch out again if need be.
    pub fn resume(&self, name: &LaneName) -> Result<Lane> {
        let _lock = self.claim(name)?;
        let mut lane = self.reopen(self.get(name)?, None)?;
        if self.live_session(&lane)?.is_none() {
            lane.owner = self.actor();
            self.registry.save(&lane)?;
        }
        Ok(lane)
    }

    fn expect_no_sandbox(&self) -> Result<()> {
        if self.env.cell().is_some() { Err(Error::InSandbox) } else { Ok(()) }
    }

    /// The lane of this name, unless nothing is left of it.
    pub(super) fn existing(&self, name: &LaneName) -> Result<Option<Lane>> {
        let Some(lane) = self.registry.find(name)? else { return Ok(None) };
        let remains =
            lane.checkout().is_some() || lane.mirror().is_some() || self.repo.branch_tip(&lane.branch)?.is_some();
        remains.then(|| self.following_rename(lane)).transpose()
    }

    fn create_claimed(&self, name: &LaneName, options: &CreateOptions<'_>) -> Result<Lane> {
        if self.existing(name)?.is_some() {
            return Err(Error::Exists(name.clone()));
        }
        let source = self.source();
        let head = source.head()?;
        let commit = options.from.map(|from| source.commit_of(from)).transpose()?.or(head).ok_or(Error::NoCommit)?;
        if options.allow_dirty && Some(commit) != head {
            return Err(Error::CarryElsewhere);
        }
        let has_say = source.location().work_dir.is_some() && (options.from.is_none() || options.allow_dirty);
        let dirty = if has_say { own_work(source)? } else { Vec::new() };
        if !dirty.is_empty() && !options.allow_dirty {
            return Err(Refusal::DirtySource(dirty).into());
        }
        let carried = Carried { files: (!dirty.is_empty()).then(|| source.files()).transpose()?, point: None };
        self.take_from(source, carried.files.iter().flat_map(|it| [it.staged, it.working]).chain([commit]))?;
        let lane = self.build(self.draft(name, options, commit)?, source, &carried)?;
        if !dirty.is_empty() {
            self.context.progress.note(&format!("Carried the uncommitted changes: {}", some_of(&dirty)));
        }
        Ok(lane)
    }

    /// The record of a lane that is not made yet.
    pub(super) fn draft(&self, name: &LaneName, options: &CreateOptions<'_>, commit: ObjectId) -> Result<Lane> {
        let settings = self.settings();
        let branch = options.branch.map_or_else(|| format!("{}{name}", settings.branch_prefix).into(), Clone::clone);
        if !branch.is_valid() {
            return Err(Error::BadBranch(branch));
        }
        if self.repo.branch_tip(&branch)?.is_some() {
            return Err(Error::BranchExists(branch));
        }
        let source_branch = self.source_branch(options.from)?;
        let target = match options.target {
            Some(target) if self.repo.branch_tip(target)?.is_none() => return Err(Error::NoBranch(target.to_owned())),
            Some(target) => Some(target.to_owned()),
            None if source_branch.is_some() => source_branch.clone(),
            None => self.repo.default_branch()?,
        };
        let (caller, id) = (self.caller(), store::random_hex::<4>());
        let usual_reason = if caller.is_some() { Reason::SubagentLane } else { Reason::TaskLane };
        let provider = self.provider_for(options)?;
        let remote = (provider == Provider::Remote).then(|| self.mirror_on(options.host.ok_or(remote::Error::NoHost)?));
        let unmade = |mirror| Remote { mirror, path: "".into(), port: None, removed: None, seen: Seen::NotAsked };
        let remote = remote.transpose()?.map(unmade);
        Ok(Lane {
            name: name.clone(),
            sandboxed: options.sandboxed,
            port: None,
            pinned: self.pin_contracts(&id, options.contract)?,
            id,
            phase: Phase::Creating,
            path: resolve(&self.root()?).join(name.as_str()).into(),
            repository: self.repo.location().common_dir.clone(),
            git_dir: None,
            branch,
            target,
            provider,
            lfs: options.lfs.unwrap_or(if remote.is_some() { Lfs::Pointers } else { settings.lfs }),
            remote,
            reason: options.reason.unwrap_or(usual_reason),
            retention: options.retention.unwrap_or(settings.retention),
            creator: self.actor(),
            owner: self.actor(),
            source: LaneSource { checkout: self.source().location().top().into(), branch: source_branch, commit },
            created: Timestamp::now(),
            mission: options.mission.or(caller.and_then(|caller| caller.mission())).map(str::to_owned),
            task: options.task.or(caller.and_then(|caller| caller.task())).map(str::to_owned),
            search_path: self.trusted_search_path()?,
            baseline: drift::clean_baseline(&self.repo, commit)?,
            checks: None,
            sign_offs: Vec::new(),
            integration: None,
            landed: None,
            squashed: Vec::new(),
            closure: None,
            pending_session: None,
        })
    }

    fn provider_for(&self, options: &CreateOptions<'_>) -> Result<Provider> {
        Ok(match (options.provider, options.host) {
            (None | Some(Provider::Remote), Some(_)) => Provider::Remote,
            (Some(provider), Some(_)) => return Err(remote::Error::HostWith(provider).into()),
            (Some(provider), None) => provider,
            (None, None) if options.sandboxed || self.policy.wants_sandbox() => Provider::Clone,
            (None, None) => self.settings().provider,
        })
    }

    /// The branch that `--from` names, here or on a remote, or else the one that is checked out.
    fn source_branch(&self, from: Option<&BStr>) -> Result<Option<BranchName>> {
        for name in from
            .into_iter()
            .flat_map(|from| [Some(&**from), from.strip_prefix(b"origin/")])
            .flatten()
            .map(BranchName::typed)
        {
            if name.as_str().is_some() && self.repo.branch_tip(&name)?.is_some() {
                return Ok(Some(name));
            }
        }
        Ok(self.source().current_branch()?.filter(|name| name.as_str().is_some()))
    }

    pub(super) fn reopen(&self, mut lane: Lane, contract: Option<&Layer>) -> Result<Lane> {
        self.expect_entry(&lane)?;
        self.add_contracts(&mut lane, contract)?;
        if self.caller.is_none() {
            lane.search_path = self.trusted_search_path()?;
        }
        if let Some(Remote { mirror, .. }) = lane.remote.clone() {
            return self.reopen_on_host(&mirror, lane);
        }
        if lane.status() == LaneStatus::Active {
            lane.claim_ports(self.store)?;
            self.registry.save(&lane)?;
            if let Err(error) = self.share_hooks(&lane) {
                self.context.progress.warn_of("the lane may lack the repository's newer hooks", &error);
            }
            self.renew_agent_hooks(&lane)?;
            self.journal(Kind::LaneResumed, &lane, lane.branch.clone())?;
            return Ok(lane);
        }
        self.expect_unlocked(&lane)?;
        self.take_down(&lane)?;
        let tip = self.repo.branch_tip(&lane.branch)?.ok_or_else(|| Error::BranchGone(lane.name.clone()))?;
        let baseline = drift::clean_baseline(&self.repo, tip)?;
        self.build(
            Lane { phase: Phase::Restoring, git_dir: None, baseline, ..lane },
            &self.home()?,
            &Carried::default(),
        )
    }

    /// Makes the lane that a record describes, or leaves nothing.
    pub(super) fn build(&self, mut lane: Lane, source: &Repo, carried: &Carried<'_>) -> Result<Lane> {
        session::start_tracking(self.store, self.repo.location(), lane.created);
        if let Some(Remote { mirror, .. }) = lane.remote.clone() {
            return self.make_on_host(&mirror, lane, carried.files.as_ref());
        }
        let is_vacant = |path: &Path| match fs::symlink_metadata(path) {
            Ok(found) => found.is_dir() && fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none()),
            Err(_) => true,
        };
        let is_registered = self.repo.location().linked_checkouts().any(|checkout| checkout.path == *lane.path);
        if is_registered || !is_vacant(&lane.path) {
            return Err(Error::PathTaken(lane.path.0));
        }
        self.ask_provider(&lane, source)?;
        lane.claim_ports(self.store)?;
        self.registry.save(&lane)?;
        if let Err(error) = self.populate(&mut lane, source, carried) {
            if let Err(also) = self.unmake(&lane.name) {
                self.context.progress.warn(&format!("`lanekeeper lane prune` must clear up after this: {also}"));
            }
            return Err(error);
        }
        let event = if lane.phase == Phase::Creating { Kind::LaneCreated } else { Kind::LaneResumed };
        lane.phase = Phase::Ready;
        self.registry.save(&lane)?;
        self.forget_kept_stash(&lane)?;
        self.journal(event, &lane, format!("{} at {}", lane.branch, lane.baseline.head.short()))?;
        Ok(lane)
    }

    fn populate(&self, lane: &mut Lane, source: &Repo, carried: &Carried<'_>) -> Result<()> {
        let inherited_lock = self.registry.inherited_lock(&lane.name)?;
        let start = Some(lane.source.commit);
        if lane.phase == Phase::Creating && !self.repo.swap_branch(&lane.branch, None, start, "lanekeeper: lane new")? {
            self.registry.forget(lane)?;
            return Err(Error::BranchExists(lane.branch.clone()));
        }
        let (worktree, notes) = self.check_out(lane, source, &lane.path, WorktreeHead::Branch(&lane.branch))?;
        notes.iter().for_each(|note| self.context.progress.note(note));
        if lane.phase == Phase::Creating
            && let Some(newest) = Stash::of(&self.repo, &lane.name).set_aside(&lane.id)?
        {
            self.context.progress.note(&format!(
                "The stash of an earlier lane {} is set aside. Its newest entry is {newest}.",
                lane.name
            ));
        }
        if worktree.location().loan.is_some() {
            self.return_stash(lane, &worktree)?;
        }
        let git_dir = worktree.location().record_dir();
        LaneMarker { name: lane.name.clone(), id: lane.id.clone() }.write(git_dir)?;
        lane.git_dir = Some(git_dir.into());
        if let Some(files) = &carried.files {
            worktree.take_on(files)?;
            for path in &files.left_out {
                if source.location().top().join(path).is_dir()
                    || !copy_entry(source.location().top(), &lane.path, path)?
                {
                    self.context.progress.warn(&format!("{} was not carried along", path.display()));
                }
            }
        }
        self.copy_submodules(source, &worktree)?;
        self.carry_point(carried, &worktree)?;
        drop(inherited_lock);
        self.give_agent_hooks(&worktree);

        let ran_hook = self.announce_checkout(lane, &worktree)?;
        self.set_up(lane, &lane.path)?;
        if carried.files.is_some() || carried.point.is_some() || ran_hook || !self.settings().setup.is_empty() {
            lane.baseline = self.pinned_baseline(lane, &worktree)?;
        }
        Ok(())
    }
}
