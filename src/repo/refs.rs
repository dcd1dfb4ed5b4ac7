//! Reading refs, and the one way in which they are changed.

use std::collections::BTreeMap;

use bstr::ByteSlice;

use super::error::{Doing, Result};
use super::id::ObjectId;
use super::names::{BranchName, RefName};
use super::repository::{Backend, Repo};
use super::revision::looks_described;
use super::subprocess::nul_joined;

const WAIT_FOR_LOCKS: [&str; 6] =
    ["-c", "core.filesRefLockTimeout=5000", "-c", "core.packedRefsTimeout=5000", "-c", "reftable.lockTimeout=5000"];

/// A change to one ref. For an id, `None` stands for no ref.
pub struct RefUpdate {
    name: RefName,
    /// Where it must still be, unless that does not matter.
    expected: Option<Option<ObjectId>>,
    new: Option<ObjectId>,
}

impl RefUpdate {
    pub fn swap(name: RefName, old: Option<ObjectId>, new: Option<ObjectId>) -> Self {
        Self { name, expected: Some(old), new }
    }
}

pub const USUAL_DEFAULT_BRANCHES: [&str; 3] = ["main", "master", "trunk"];

impl Repo {
    /// `None` if there is no such ref.
    pub fn target_of(&self, name: &RefName) -> Result<Option<ObjectId>> {
        match name.is_valid() {
            false => Ok(None),
            true if looks_described(name.bytes()) => self.listed_target(name),
            true => self.resolve(name.bytes()),
        }
    }

    /// By its very name, which is never read as a revision.
    fn listed_target(&self, name: &RefName) -> Result<Option<ObjectId>> {
        Ok(self.references(name)?.remove(name))
    }

    /// `None` before the first commit.
    pub fn head(&self) -> Result<Option<ObjectId>> {
        self.target_of(&RefName::head())
    }

    /// `None` if there is no such branch.
    pub fn branch_tip(&self, name: &BranchName) -> Result<Option<ObjectId>> {
        if name.is_valid() { self.target_of(&name.full()) } else { Ok(None) }
    }

    /// The ref that a symbolic ref points at.
    pub fn symbolic_target(&self, name: &RefName) -> Result<Option<RefName>> {
        if self.backend == Backend::Git {
            let answer = self.git()?.args(["symbolic-ref", "--quiet"]).bytes(name.bytes()).answer()?;
            return Ok(answer.map(|target| RefName::new(target.trim())));
        }
        let found = self.gix.try_find_reference(name.bytes()).doing(format!("read {name}"))?;
        Ok(found.and_then(|found| Some(RefName::new(found.target().try_name()?.as_bstr()))))
    }

    /// The checked-out branch. `None` when HEAD is detached.
    pub fn current_branch(&self) -> Result<Option<BranchName>> {
        Ok(self.symbolic_target(&RefName::head())?.and_then(|name| name.branch()))
    }

    /// The branch that the project lives on: the one that `origin` says, or else a usual name that exists.
    pub fn default_branch(&self) -> Result<Option<BranchName>> {
        // A clone's refs are its user's to change.
        if let Some(loan) = &self.location.loan {
            return Self::discover(self.location.main_checkout(), &self.env)
                .or_else(|_| Self::discover(loan.lender(), &self.env))?
                .default_branch();
        }
        let at_origin = |branch: &[u8]| RefName::tracking(b"origin", branch);
        let remote_head = self.symbolic_target(&at_origin(b"HEAD"))?;
        if let Some(name) = remote_head.as_ref().and_then(|name| name.within(&at_origin(b""))) {
            return Ok(Some(BranchName::new(name)));
        }
        let usual = USUAL_DEFAULT_BRANCHES.map(BranchName::new);
        for name in self.config("init.defaultBranch").map(BranchName::new).into_iter().chain(usual) {
            if self.branch_tip(&name)?.is_some() || self.target_of(&at_origin(name.bytes()))?.is_some() {
                return Ok(Some(name));
            }
        }
        self.current_branch()
    }

    /// The refs in a folder of refs, but for symbolic ones. A damaged one is an error.
    pub fn references(&self, folder: &RefName) -> Result<BTreeMap<RefName, ObjectId>> {
        self.list_refs(folder)?.into_iter().collect()
    }

    /// The refs that keep history alive, of which a damaged one keeps none.
    pub fn sound_references(&self, folders: &[RefName]) -> Result<BTreeMap<RefName, ObjectId>> {
        let listed: Result<Vec<_>> = folders.iter().map(|folder| self.list_refs(folder)).collect();
        Ok(listed?.into_iter().flatten().flatten().collect())
    }

    fn list_refs(&self, folder: &RefName) -> Result<Vec<Result<(RefName, ObjectId)>>> {
        if self.backend == Backend::Git {
            let git = self.git()?.args(["for-each-ref", "--format=%(symref) %(objectname) %(refname)", "--"]);
            let listed = git.bytes(folder.bytes()).run()?;
            let plain = listed.lines().filter_map(|line| line.strip_prefix(b" ")?.split_once_str(" "));
            return Ok(plain.map(|(id, name)| Ok((RefName::new(name), ObjectId::from_hex(id)?))).collect());
        }
        // No ref is in a folder that could not be named, such as that of a remote given by its path.
        if !RefName::new([folder.bytes().as_bytes(), b"any"].concat()).is_valid() {
            return Ok(Vec::new());
        }
        let doing = || format!("read the refs in {folder}");
        let all = self.gix.references().doing(doing())?;
        let plain = |found: gix::Reference<'_>| Some((RefName::new(found.name().as_bstr()), found.try_id()?.into()));
        let listed = all.prefixed(folder.bytes()).doing(doing())?;
        Ok(listed.filter_map(|found| found.map(plain).doing(doing()).transpose()).collect())
    }

    /// Makes all of the changes or none. git does it, since gix neither syncs to the disk nor rolls back.
    pub fn update_refs(&self, updates: impl IntoIterator<Item = RefUpdate>, why: &str) -> Result<()> {
        self.transact(updates, &["-m", why])
    }

    /// Sets refs that only lanekeeper writes, or with `None` deletes them. They keep their objects from `git gc`.
    pub fn pin(&self, pins: impl IntoIterator<Item = (RefName, Option<ObjectId>)>) -> Result<()> {
        self.transact(pins.into_iter().map(|(name, new)| RefUpdate { name, expected: None, new }), &[])
    }

    /// Moves a branch if it is at `old`, and says whether it was. `None` stands for no branch.
    pub fn swap_branch(
        &self,
        name: &BranchName,
        old: Option<ObjectId>,
        new: Option<ObjectId>,
        why: &str,
    ) -> Result<bool> {
        match self.update_refs([RefUpdate::swap(name.full(), old, new)], why) {
            Ok(()) => Ok(true),
            Err(_) if self.branch_tip(name)? != old => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Moves HEAD, and its branch, only if it is still at `from`.
    pub fn swap_head(&self, from: ObjectId, to: ObjectId, why: &str) -> Result<()> {
        self.update_refs([RefUpdate::swap(RefName::head(), Some(from), Some(to))], why)
    }

    /// Takes HEAD off its branch, and touches no file.
    pub fn detach_head(&self, at: ObjectId, why: &str) -> Result<()> {
        self.transact([RefUpdate { name: RefName::head(), expected: None, new: Some(at) }], &["-m", why, "--no-deref"])
    }

    /// Points HEAD at a branch, and touches no file.
    pub fn attach_head(&self, branch: &RefName, why: &str) -> Result<()> {
        let git = self.git()?.apart().args(WAIT_FOR_LOCKS).args(["symbolic-ref", "-m", why, "--", "HEAD"]);
        git.bytes(branch.bytes()).run().map(drop)
    }

    fn transact(&self, updates: impl IntoIterator<Item = RefUpdate>, options: &[&str]) -> Result<()> {
        let spelled = |id: Option<ObjectId>| id.map_or(self.gix.object_hash().null(), |id| id.0).to_string().into();
        let script = nul_joined(updates.into_iter().flat_map(|RefUpdate { name, expected, new }| {
            [[b"update ", name.bytes().as_bytes()].concat(), spelled(new), expected.map(spelled).unwrap_or_default()]
        }));
        if script.is_empty() {
            return Ok(());
        }
        let git = self.git()?.apart().args(WAIT_FOR_LOCKS).args(["update-ref", "-z", "--stdin"]).args(options);
        git.input(script).run().map(drop)
    }
}
