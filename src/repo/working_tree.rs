//! A checkout's uncommitted work, as trees.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use bstr::{BStr, BString, ByteSlice};
use gix::objs::tree::{Editor, EntryKind};
use gix::objs::{FindExt, Tree};

use super::error::{Doing, Result};
use super::id::{ObjectId, Version};
use super::index::{Index, Staged};
use super::names::{name_of, path_of};
use super::pathspec::Paths;
use super::repository::Repo;
use super::status::View;
use crate::sys::fs::{failed, folder_of, is_absent};

/// An untracked file above this size is not copied into the repository's objects.
const LARGEST_UNTRACKED: u64 = 64 << 20;

/// A checkout at one moment. Ignored files are no part of it.
#[derive(Debug, Clone)]
pub struct Files {
    pub head: ObjectId,
    pub staged: ObjectId,
    /// The tree of the working files, untracked ones included.
    pub working: ObjectId,
    /// Untracked files too large for `working`, and repositories inside this one.
    pub left_out: Vec<PathBuf>,
}

/// What to put at each path. `None` removes it.
type Edits = BTreeMap<BString, Option<Version>>;

impl Repo {
    /// Stores the working files as trees, and touches neither them nor the index.
    pub fn files(&self) -> Result<Files> {
        let (top, head, index) = (self.work_dir()?, self.commit_of("HEAD".into())?, self.index()?);
        let (tree, changes) = (self.tree_of(head)?, self.status(&index, Paths::All, View::Shown)?);
        let mut edits: Edits = changes.iter().map(|(name, change)| (name.clone(), change.staged.entry())).collect();
        // An index with conflicts has no tree.
        let has_conflicts = changes.values().any(|change| matches!(change.staged, Staged::Conflict(_)));
        let staged = if has_conflicts { tree } else { self.edited_tree(tree, &edits)? };

        let fits = |path: &PathBuf| {
            fs::symlink_metadata(top.join(path)).is_ok_and(|found| !found.is_dir() && found.len() <= LARGEST_UNTRACKED)
        };
        let (kept, left_out): (Vec<_>, Vec<_>) = self.visible_untracked(&index)?.into_iter().partition(fits);
        let edited = changes.iter().filter(|(_, change)| change.is_edited).map(|(name, _)| name.as_bstr());
        edits.extend(self.store_files(&index, edited.chain(kept.iter().map(|path| name_of(path))))?);
        Ok(Files { head, staged, working: self.edited_tree(tree, &edits)?, left_out })
    }

    /// Gives this clean checkout, which is at `files.head`, the same uncommitted work.
    pub fn take_on(&self, files: &Files) -> Result<()> {
        let read = || self.git().map(|git| git.apart().args(["read-tree", "--no-recurse-submodules", "--reset"]));
        read()?.args(["-u", &files.working.to_string()]).run()?;
        read()?.arg(files.staged.to_string()).run().map(drop)
    }

    /// What `git add` would stage at each of these paths.
    fn store_files<'a>(&self, index: &Index, names: impl Iterator<Item = &'a BStr>) -> Result<Edits> {
        let found: Vec<_> = names.map(|name| Ok((name, self.look(name)?))).collect::<Result<_>>()?;
        let (mut stack, mut conversions) = (self.attribute_stack(index)?, self.conversions()?);
        let plain = found.iter().filter(|(_, found)| found.as_ref().is_some_and(Metadata::is_file));
        let filtered = self.filtered(&mut stack, plain.map(|(name, _)| name.as_bytes()), &["-w"])?;
        let disk = self.gix.filesystem_options().doing("read the file system's settings")?;
        let mut store = |name: &BStr, found: Metadata| -> Result<Option<Version>> {
            let (path, old) = (self.work_dir()?.join(path_of(name)), index.0.entry_by_path(name));
            let old_mode = old.map(|entry| entry.mode.bits());
            if found.is_symlink() {
                let target = fs::read_link(&path).map_err(failed("read", &path))?;
                return Ok(Some(Version { mode: Version::LINK, id: self.add_blob(name_of(&target))? }));
            } else if !found.is_file() {
                let inner = self.submodule_at(path_of(name))?.map(|inner| inner.head()).transpose()?.flatten();
                let unmoved = old.filter(|entry| entry.mode.is_submodule()).map(|entry| ObjectId(entry.id));
                return Ok(inner.or(unmoved).map(|id| Version { mode: Version::SUBMODULE, id }));
            }
            let mode = match old_mode {
                Some(Version::LINK) if !disk.symlink => Version::LINK,
                Some(Version::PROGRAM) if !disk.executable_bit => Version::PROGRAM,
                _ if disk.executable_bit && found.mode() & 0o100 != 0 => Version::PROGRAM,
                _ => Version::FILE,
            };
            if let Some(id) = filtered.get(name) {
                return Ok(Some(Version { mode, id: *id }));
            }
            let at = stack.at_path(path_of(name), None, &self.gix.objects).doing("read the attributes")?;
            let (file, mut bytes) = (File::open(&path).map_err(failed("read", &path))?, Vec::new());
            let converted = conversions.convert_to_git(
                file,
                path_of(name),
                &mut |_, out| _ = at.matching_attributes(out),
                &mut |staged| Ok(old.and_then(|entry| self.gix.objects.find_blob(&entry.id, staged).ok()).map(drop)),
            );
            converted.doing(format!("convert {name}"))?.read_to_end(&mut bytes).map_err(failed("read", &path))?;
            Ok(Some(Version { mode, id: self.add_blob(&bytes)? }))
        };
        found
            .into_iter()
            .map(|(name, found)| Ok((name.to_owned(), found.map_or(Ok(None), |it| store(name, it))?)))
            .collect()
    }

    /// What is at a path. To git, there is nothing behind a link.
    fn look(&self, name: &BStr) -> Result<Option<Metadata>> {
        let path = self.work_dir()?.join(path_of(name));
        let mut folders = folder_of(&path).ancestors().take(name.find_iter("/").count());
        match fs::symlink_metadata(&path) {
            _ if folders.any(|folder| folder.is_symlink()) => Ok(None),
            Err(error) if is_absent(&error) => Ok(None),
            found => Ok(Some(found.map_err(failed("look at", &path))?)),
        }
    }

    fn edited_tree(&self, tree: ObjectId, edits: &Edits) -> Result<ObjectId> {
        if edits.is_empty() {
            return Ok(tree);
        }
        let edit = || -> gix::Result<_> {
            let root = Tree::from(self.gix.find_tree(tree.0)?.decode()?);
            let mut editor = Editor::new(root, &self.gix.objects, self.gix.object_hash());
            // Removals go first, since a file may take a folder's place or the other way round.
            for (name, _) in edits.iter().filter(|(_, version)| version.is_none()) {
                editor.remove(name.split_str("/").map(BStr::new))?;
            }
            for (name, version) in edits.iter().filter_map(|(name, version)| Some((name, (*version)?))) {
                let kind = match version.mode {
                    Version::PROGRAM => EntryKind::BlobExecutable,
                    Version::LINK => EntryKind::Link,
                    Version::SUBMODULE => EntryKind::Commit,
                    _ => EntryKind::Blob,
                };
                editor.upsert(name.split_str("/").map(BStr::new), kind, version.id.0)?;
            }
            editor.write(|tree| self.gix.write_object(tree).map(gix::Id::detach))
        };
        edit().map(ObjectId).doing("write a tree")
    }
}
