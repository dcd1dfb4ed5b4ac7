//! Moving objects between a repository and its mirror. Each side gets only what it lacks.

use serde::{Deserialize, Serialize};

use super::call::{Call, Visit};
use super::mirror::archive_of;
use super::transport::Patience;
use crate::lane::Lanes;
use crate::lane::error::Result;
use crate::repo::{BranchName, ObjectId, Range, RefName};
use crate::store::RawPath;
use crate::store::lanes::{Lane, Mirror};
use crate::sys::fs::failed;

impl Lanes<'_> {
    /// Gives the mirror these objects, beyond the hidden ones, and sets these branches there.
    pub(super) fn send(&self, mirror: &Mirror, mut range: Range, branches: Vec<(BranchName, ObjectId)>) -> Result<()> {
        range.tips.extend(branches.iter().map(|(_, tip)| *tip));
        let Lacking { objects, has } = self.hosts.call(mirror, &Lacks(range.tips))?;
        let range = Range { tips: objects, hidden: [range.hidden, has].concat() };
        let pack = if range.tips.is_empty() { Vec::new() } else { self.repo.pack_of(&range)? };
        self.hosts.call_with(mirror, &Take(branches), &pack, Patience::Full).map(drop)
    }

    /// Brings objects of these lanes here. The host is not trusted, so git checks each one.
    pub(super) fn fetch(&self, mirror: &Mirror, lanes: &[&Lane], mut range: Range) -> Result<()> {
        range.tips.retain(|id| self.repo.object_size(*id).is_none());
        if range.tips.is_empty() {
            return Ok(());
        }
        for lane in lanes {
            let known = [self.repo.branch_tip(&lane.branch)?, self.target_tip(lane)?, Some(lane.source.commit)];
            range.hidden.extend(known.into_iter().flatten());
        }
        range.hidden.retain(|id| self.repo.object_size(*id).is_some());
        let (mut large_files, pack) = self.hosts.call_with(mirror, &Give(range), &[], Patience::Full)?;

        // These come first, since nothing asks again once the commits are here.
        let git_dir = &self.repo.location().common_dir;
        large_files.retain(|path| !git_dir.join(&**path).exists());
        if !large_files.is_empty() {
            let ((), archive) = self.hosts.call_with(mirror, &GiveLargeFiles(large_files), &[], Patience::Full)?;
            let unpack = || {
                tempfile::tempdir_in(git_dir).and_then(|to| tar::Archive::new(&archive[..]).unpack(&to).map(|()| to))
            };
            self.repo.take_large_files(unpack().map_err(failed("write LFS files in", git_dir))?.path())?;
        }
        Ok(self.repo.add_foreign_pack(pack)?)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Lacks(Vec<ObjectId>);

#[derive(Serialize, Deserialize)]
pub struct Lacking {
    objects: Vec<ObjectId>,
    /// The tips of the mirror's branches.
    has: Vec<ObjectId>,
}

impl Call for Lacks {
    const NAME: &str = "lacks";
    type Reply = Lacking;

    fn answer(mut self, visit: &mut Visit) -> Result<Lacking> {
        let repo = visit.lanes()?.repo;
        self.0.retain(|id| repo.object_size(*id).is_none());
        Ok(Lacking { objects: self.0, has: repo.sound_references(&RefName::public_folders())?.into_values().collect() })
    }
}

/// A pack, and the branches to set.
#[derive(Serialize, Deserialize)]
pub struct Take(Vec<(BranchName, ObjectId)>);

impl Call for Take {
    const NAME: &str = "take";
    type Reply = ();

    fn answer(self, visit: &mut Visit) -> Result<()> {
        let pack = std::mem::take(&mut visit.received);
        if !pack.is_empty() {
            let repo = visit.lanes()?.repo;
            repo.repack_if_due();
            repo.add_pack(pack)?;
        }
        let lanes = visit.lanes()?;
        lanes.repo.pin(self.0.iter().map(|(branch, tip)| (branch.full(), Some(*tip))))?;
        self.0.iter().for_each(|(branch, _)| lanes.announce(branch));
        Ok(())
    }
}

/// Returns a pack, and names the Git LFS content that has been added there.
#[derive(Serialize, Deserialize)]
pub struct Give(Range);

impl Call for Give {
    const NAME: &str = "give";
    type Reply = Vec<RawPath>;

    fn answer(self, visit: &mut Visit) -> Result<Vec<RawPath>> {
        let repo = visit.lanes()?.repo;
        visit.returned = repo.pack_of(&self.0)?;
        Ok(repo.large_files().into_iter().map(RawPath).collect())
    }
}

#[derive(Serialize, Deserialize)]
pub struct GiveLargeFiles(Vec<RawPath>);

impl Call for GiveLargeFiles {
    const NAME: &str = "give-large-files";
    type Reply = ();

    fn answer(self, visit: &mut Visit) -> Result<()> {
        let (git_dir, paths) = (visit.folder().join(".git"), Vec::from_iter(self.0.into_iter().map(|path| path.0)));
        visit.returned = archive_of(&git_dir, &paths).map_err(failed("read LFS files in", &git_dir))?;
        Ok(())
    }
}
