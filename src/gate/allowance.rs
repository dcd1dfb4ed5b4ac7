//! Which allowance covers an effect: whether ordinary work is on the session's own project and branches.

use std::path::Path;

use bstr::ByteSlice;

use super::Result;
use crate::policy::Allowance;
use crate::repo::{BranchName, RefName, Repo, USUAL_DEFAULT_BRANCHES};
use crate::rules::{BranchChange, BranchChangeKind, Effect, ForgeProject, Lease, OrdinaryWork, Side};
use crate::store::lanes::Registry;
use crate::store::{KnownRemotes, Session, Store};
use crate::sys::Environment;

/// What cannot be looked up is not covered.
pub(super) fn covering(effect: &Effect, session: &Session, store: &Store, env: &Environment) -> Option<Allowance> {
    let ours = || Ours::of(session, store, env);
    let (allowance, is_ours) = match effect.ordinary.as_ref()? {
        OrdinaryWork::Container => (Allowance::Containers, true),
        OrdinaryWork::PullRequest(project) => (Allowance::PullRequests, ours()?.has_project(project)),
        OrdinaryWork::Push(lease) => {
            let ours = ours()?;
            let may_push = |change| ours.may_push(change, *lease).unwrap_or(false);
            (Allowance::FeatureBranches, !effect.branches.is_empty() && effect.branches.iter().all(may_push))
        }
    };
    is_ours.then_some(allowance)
}

/// The session's repository, and where it led when the session began.
struct Ours<'a> {
    repo: Repo,
    remotes: KnownRemotes,
    session: &'a Session,
    store: &'a Store,
    env: &'a Environment,
}

impl<'a> Ours<'a> {
    fn of(session: &'a Session, store: &'a Store, env: &'a Environment) -> Option<Self> {
        let repo = Repo::discover(&session.workspace, env).ok()?;
        let remotes = session.remotes.clone().unwrap_or_else(|| KnownRemotes::of(&repo));
        Some(Self { repo, remotes, session, store, env })
    }

    fn has_project(&self, project: &ForgeProject) -> bool {
        match project {
            ForgeProject::Named(name) => self.remotes.has_project(name),
            ForgeProject::OfFolder(folder) => self.is_project_of(folder).unwrap_or(false),
        }
    }

    /// gh and glab take the project that `set-default` has named, or else the first of the usual remotes.
    fn is_project_of(&self, folder: &Path) -> Result<bool> {
        let repo = Repo::discover(folder, self.env)?;
        let mut remotes = repo.remote_names();
        let resolved = |remote: &String| {
            ["gh", "glab"].into_iter().find_map(|tool| repo.config(&format!("remote.{remote}.{tool}-resolved")))
        };
        let rank = |remote: &String| ["origin", "gitlab", "github", "upstream"].iter().position(|it| it == remote);
        remotes.sort_by_key(|remote| std::cmp::Reverse((resolved(remote).is_some(), rank(remote))));
        let Some(chosen) = remotes.first() else {
            return Ok(repo.location().common_dir == self.repo.location().common_dir);
        };
        Ok(match resolved(chosen).filter(|name| name.contains(&b'/')) {
            Some(name) => self.remotes.has_project(name.to_str_lossy().trim_start_matches("base:")),
            None => repo.remote_urls(chosen)?.iter().any(|url| self.remotes.has(url.as_bstr())),
        })
    }

    fn may_push(&self, change: &BranchChange, lease: Option<Lease>) -> Result<bool> {
        let BranchChange { repo: Some(folder), name: Some(name), side: Side::Remote { remote, source }, kind } = change
        else {
            return Ok(false);
        };
        let (from, name) = (Repo::discover(folder, self.env)?, BranchName::new(name.clone()));
        let urls = from.push_urls(remote.as_bstr());
        let is_known = !urls.is_empty() && urls.iter().all(|url| self.remotes.has(url.as_bstr()));
        let remote_head = from.symbolic_target(&RefName::tracking(remote, b"HEAD"))?;
        let tracking = RefName::tracking(remote, name.bytes());
        if !is_known || remote_head.as_ref() == Some(&tracking) || self.is_reserved(&name)? {
            return Ok(false);
        }
        // A lease on a branch that was never seen there can only make it.
        let is_new = || -> Result<bool> {
            let is_yet_to_be_made =
                from.branch_tip(&name)?.is_none() && source.as_deref().is_some_and(|it| it == name.bytes());
            let is_at_hand = is_yet_to_be_made || from.current_branch()?.as_ref() == Some(&name);
            Ok(lease == Some(Lease::LastSeen) && is_at_hand && from.target_of(&tracking)?.is_none())
        };
        let is_own = self.remotes.own_branches.contains(&name) || self.is_lane_branch(&name);
        Ok(*kind == BranchChangeKind::Advance || is_own || is_new()?)
    }

    fn is_lane_branch(&self, name: &BranchName) -> bool {
        self.session.lane.as_ref().is_some_and(|lane| lane.branch == *name)
    }

    /// Whether work lands on this branch, or another lane works on it.
    fn is_reserved(&self, name: &BranchName) -> Result<bool> {
        let is_usual = USUAL_DEFAULT_BRANCHES.iter().any(|usual| name.bytes() == usual.as_bytes());
        let lanes = Registry::of(self.store, self.repo.location()).all()?;
        Ok(is_usual
            || self.repo.default_branch()?.as_ref() == Some(name)
            || lanes.iter().any(|lane| lane.target.as_ref() == Some(name))
            || (lanes.iter().any(|lane| lane.branch == *name) && !self.is_lane_branch(name)))
    }
}
