//! Which repositories and worktrees the session has made.
//!
//! A folder keeps its birth time when it is moved, and a link is followed, so neither makes an old one the session's.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::names;
use super::resolve::{Last, known_part};
use super::zone::Zone;
use crate::rules::reader::{NewCheckout, Reader};
use crate::rules::text::{HOLE, Text, bytes_of};
use crate::rules::{CheckoutPaths, FileKind, Ownership};

/// Ends what is known of a name that `mktemp` makes, and so marks it as one that nothing on disk has.
pub const FRESH_NAME: &[u8] = &[b'n', b'e', b'w', b'-', HOLE];

impl Reader<'_> {
    /// How much of what git works on in this folder is the session's own.
    pub fn ownership(&self, folder: &Path) -> Ownership {
        let zone = self.zone(folder);
        if zone == Zone::Outside || (zone == Zone::Workspace && folder == self.world.landmarks().workspace) {
            return Ownership::Nothing;
        }
        if let Some((_, new)) = self.new_checkout(folder) {
            return new.ownership;
        }
        let Some(checkout) = self.world.checkout(known_part(folder)) else {
            return if zone == Zone::Temp { Ownership::Repository } else { Ownership::Nothing };
        };
        // Temp may itself lie in a checkout.
        let is_apart = zone == Zone::Temp && self.zone(&checkout.top) != Zone::Temp;
        match () {
            () if is_apart && self.world.entry(folder).is_none() => Ownership::Repository,
            () if !self.is_own_folder(&checkout.top) => Ownership::Nothing,
            () if self.is_own_git_folder(&checkout.common_dir) => Ownership::Repository,
            () if self.is_new_worktree(&checkout) => Ownership::Worktree,
            () => Ownership::Nothing,
        }
    }

    /// Whether git in this folder works on a repository that nobody will miss.
    pub fn is_scratch(&self, folder: &Path) -> bool {
        self.ownership(folder) == Ownership::Repository
    }

    /// Whether a guard file is that of a scratch repository, and not of a folder above it.
    pub(super) fn guards_only_scratch(&self, file: &Path) -> bool {
        let folder = file.parent().unwrap_or(file);
        let on_disk = || Some(self.world.checkout(known_part(folder))?.top);
        let top = self.new_checkout(folder).map(|(top, _)| top.to_owned()).or_else(on_disk);
        top.is_some_and(|top| file.strip_prefix(top).is_ok_and(names::is_guard_file)) && self.is_scratch(folder)
    }

    /// The checkout around a folder and its top, if an earlier command of the line would have made it.
    pub fn new_checkout<'p>(&self, folder: &'p Path) -> Option<(&'p Path, &NewCheckout)> {
        let (top, new) = folder.ancestors().find_map(|top| Some((top, self.new_checkouts.get(top)?)))?;
        let is_nearer = |found: CheckoutPaths| found.top != top && found.top.starts_with(top);
        (!self.world.checkout(known_part(folder)).is_some_and(is_nearer)).then_some((top, new))
    }

    /// Whether the files of a checkout here would all be the session's.
    pub fn is_own_folder(&self, folder: &Path) -> bool {
        match self.zone(folder) {
            Zone::Temp => true,
            Zone::Workspace if self.world.landmarks().workspace.starts_with(folder) => false,
            Zone::Workspace if names::inside_git(folder).is_some() => false,
            Zone::Workspace if !bytes_of(folder).is_known() => is_settled(folder),
            Zone::Workspace => self.world.entry(folder).is_none_or(|it| it.is_new) && !self.is_tracked_work(folder),
            Zone::Outside => false,
        }
    }

    /// Whether git tracks a path, in a checkout that is not the session's own.
    pub(super) fn is_tracked_work(&self, path: &Path) -> bool {
        self.world.is_tracked(path) && path.parent().is_none_or(|folder| self.ownership(folder) == Ownership::Nothing)
    }

    fn is_own_git_folder(&self, folder: &Path) -> bool {
        let project = self.world.checkout(&self.world.landmarks().workspace);
        let is_own = |path: &Path| match self.zone(path) {
            Zone::Temp => true,
            zone => zone == Zone::Workspace && self.is_new(path),
        };
        // These may be links into another repository.
        let leads_home = |part: PathBuf| match self.world.entry(&part).map(|entry| entry.kind) {
            Some(FileKind::Link) => self.resolve(bytes_of(&part), Last::Follow).is_some_and(|target| is_own(&target)),
            Some(_) => is_own(&part),
            None => true,
        };
        // The project's git folder also holds those of its submodules.
        !project.is_some_and(|project| folder.starts_with(project.common_dir))
            && is_own(folder)
            && ["objects", "refs"].into_iter().all(|name| leads_home(folder.join(name)))
    }

    fn is_new_worktree(&self, checkout: &CheckoutPaths) -> bool {
        checkout.git_dir != checkout.common_dir && self.is_new(&checkout.git_dir) && !self.world.is_lane(&checkout.top)
    }

    fn is_new(&self, path: &Path) -> bool {
        self.world.entry(path).is_some_and(|entry| entry.is_new)
    }
}

/// Whether a path is known, or at least cannot turn out to be one that is on disk now.
pub fn is_settled(path: &Path) -> bool {
    let bytes = bytes_of(path);
    bytes.find_byte(HOLE).is_none_or(|at| bytes[..=at].ends_with(FRESH_NAME))
}
