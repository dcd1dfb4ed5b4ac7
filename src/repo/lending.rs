//! Making a clone that borrows this repository's objects, and moving objects between the two.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use bstr::ByteSlice;

use super::checkout::WorktreeHead;
use super::config::config_quoted;
use super::error::{Doing, Result};
use super::id::ObjectId;
use super::loan::Loan;
use super::names::{RefName, name_of};
use super::repository::Repo;
use super::walk::Range;
use super::worktrees::Worktree;
use crate::sys::Environment;
use crate::sys::fs::{Access, folder_of, is_absent, remove_tree, replace_link};

/// A pack up to this size is stored as loose objects, so that packs do not pile up.
const SMALL_PACK: usize = 1 << 20;

impl Repo {
    /// Makes an empty clone at `path`, with this repository's refs, config and hooks, and opens it in `env`.
    pub fn add_clone(&self, path: &Path, head: WorktreeHead<'_>, env: &Environment) -> Result<Self> {
        self.note_main_checkout()?;
        let loan = Loan::new(&self.location.common_dir, path);
        // The refs are read first, so that the pool has all that they need.
        let refs = self.sound_references(&RefName::public_folders())?;
        let make = || {
            self.write_loan(&loan, path)?;
            self.fill_pool(&loan)?;
            self.write_git_folder(&path.join(".git"), &loan, &refs, head)
        };
        make().doing(format!("make a clone at {}", path.display()))?;
        Self::discover(path, env)
    }

    /// Lets a clone borrow what this repository has gained.
    pub fn lend(&self, loan: &Loan) -> Result<()> {
        self.fill_pool(loan).doing("lend objects to a clone")
    }

    /// Lets a clone borrow straight from this repository, and deletes its pool.
    pub fn drop_pool(&self, loan: &Loan) -> Result<()> {
        if loan.0.exists() {
            replace_link(&loan.objects(), Path::new("../../../objects")).doing("end a clone's loan")?;
        }
        Ok(remove_tree(&loan.pool())?)
    }

    /// Drops the record of a clone at `path`, however little of it was written.
    pub fn forget_clone(&self, path: &Path) -> Result<()> {
        let loan = Loan::new(&self.location.common_dir, path);
        // Most worktrees have none.
        let _ = fs::remove_file(Loan::note_beside(path));
        if Worktree::linked(loan.0.clone()).is_none_or(|recorded| recorded.path == path) {
            remove_tree(&loan.pool())?;
            remove_tree(&loan.0)?;
        }
        Ok(())
    }

    /// Reconnects a clone, now at `path`, after it or this repository has moved.
    pub fn repair_clone(&self, path: &Path) -> Result<()> {
        let loan = Loan::new(&self.location.common_dir, path);
        let repair = || self.write_loan(&loan, path).and_then(|()| write_alternates(&path.join(".git"), &loan));
        repair().doing(format!("reconnect the clone at {}", path.display()))
    }

    /// Copies in what these commits and trees of a clone need.
    pub fn take_objects(&self, clone: &Self, wanted: impl IntoIterator<Item = ObjectId>) -> Result<()> {
        let tips: Vec<_> = wanted.into_iter().filter(|id| !self.gix.has_object(id.0)).collect();
        if tips.is_empty() {
            return Ok(());
        }
        let mut hidden: Vec<_> = self.sound_references(&RefName::public_folders())?.into_values().collect();
        // A bare tree has no history by which git could tell what it shares.
        hidden.extend(clone.head()?.and_then(|head| self.tree_of(head).ok()));
        self.add_foreign_pack(clone.pack_of(&Range { tips, hidden })?)?;
        self.take_large_files(&clone.location.common_dir)
    }

    /// git checks each object in it, and that nothing which one names is missing.
    pub fn add_foreign_pack(&self, pack: Vec<u8>) -> Result<()> {
        let command: &[_] =
            if pack.len() > SMALL_PACK { &["index-pack", "--stdin"] } else { &["unpack-objects", "-q"] };
        self.git()?.apart().args(command).arg("--strict").input(pack).run().map(drop)
    }

    /// The refs of a clone that are not as it got them.
    pub fn refs_changed_in(&self, clone: &Self, loan: &Loan) -> Result<BTreeMap<RefName, ObjectId>> {
        let first = fs::read(loan.first_refs()).doing("read a clone's first refs")?;
        let first: std::collections::BTreeSet<_> = first.lines_with_terminator().collect();
        let [branches, tags] = ["refs/heads/", "refs/tags/"].map(RefName::new);
        let mut refs = clone.sound_references(&[branches, tags])?;
        refs.retain(|name, id| !first.contains(&packed_line(name, *id)[..]));
        Ok(refs)
    }

    fn write_loan(&self, loan: &Loan, path: &Path) -> io::Result<()> {
        fs::create_dir_all(&loan.0)?;
        fs::create_dir_all(path)?;
        fs::write(loan.0.join("gitdir"), name_of(&path.join(".git")))?;
        // Git LFS looks for content beside a folder of borrowed objects.
        replace_link(&loan.0.join("lfs"), Path::new("../../../lfs"))?;
        fs::write(Loan::note_beside(path), name_of(&loan.0))
    }

    fn fill_pool(&self, loan: &Loan) -> io::Result<()> {
        let (objects, pool) = (self.location.common_dir.join("objects"), loan.pool());
        // A `git gc` that takes a file away meanwhile has put its objects in a new pack.
        while !link_objects(&objects, &pool)? {}
        let others = fs::read(objects.join("info/alternates")).unwrap_or_default();
        let others = others.lines().filter(|line| !line.is_empty() && !line.starts_with(b"#"));
        let absolute = |line| [name_of(&objects.join(super::names::path_of(line))).as_bytes(), b"\n"].concat();
        write(&pool.join("info/alternates"), others.flat_map(absolute).collect::<Vec<_>>())?;
        replace_link(&loan.objects(), &Path::new("../../pools").join(pool.file_name().unwrap_or_default()))
    }

    fn write_git_folder(
        &self,
        git_dir: &Path,
        loan: &Loan,
        refs: &BTreeMap<RefName, ObjectId>,
        head: WorktreeHead<'_>,
    ) -> io::Result<()> {
        let (common, own) = (&self.location.common_dir, &self.location.git_dir);
        ["refs/heads", "refs/tags", "hooks"].iter().try_for_each(|folder| fs::create_dir_all(git_dir.join(folder)))?;
        write_alternates(git_dir, loan)?;
        let packed: Vec<_> = refs.iter().flat_map(|(name, id)| packed_line(name, *id)).collect();
        fs::write(git_dir.join("packed-refs"), &packed)?;
        fs::write(loan.first_refs(), packed)?;
        for remote in self.remote_names() {
            let name = RefName::tracking(remote.as_bytes(), b"HEAD");
            if let Ok(Some(target)) = self.symbolic_target(&name) {
                write(&git_dir.join(super::names::path_of(name.bytes())), symbolic(&target))?;
            }
        }
        fs::write(git_dir.join("config"), [fs::read(common.join("config"))?, self.own_settings(git_dir)].concat())?;
        let shared = ["shallow", "info/exclude", "info/attributes"].map(|name| (common, name));
        for (from, name) in shared.into_iter().chain(["info/sparse-checkout", "config.worktree"].map(|it| (own, it))) {
            if let Ok(content) = fs::read(from.join(name)) {
                let settings = if name == "config.worktree" { self.own_settings(git_dir) } else { Vec::new() };
                write(&git_dir.join(name), [content, settings].concat())?;
            }
        }
        // git takes the folder for a repository once this is there.
        match head {
            WorktreeHead::Branch(name) => fs::write(git_dir.join("HEAD"), symbolic(&name.full())),
            WorktreeHead::Detached(commit) => fs::write(git_dir.join("HEAD"), format!("{commit}\n")),
        }
    }

    /// What has to differ from this repository's config.
    fn own_settings(&self, git_dir: &Path) -> Vec<u8> {
        let mut settings = b"\n[core]\n\tbare = false\n\tlogAllRefUpdates = true\n".to_vec();
        if self.config("core.worktree").is_some() {
            settings.extend([b"\tworktree = ", &config_quoted(folder_of(git_dir))[..], b"\n"].concat());
        }
        if self.config("extensions.refStorage").is_some() {
            settings.extend(b"[extensions]\n\trefStorage = files\n");
        }
        settings
    }
}

/// Says whether every file that it saw was still there to link.
fn link_objects(objects: &Path, pool: &Path) -> io::Result<bool> {
    let is_loose = |name: &[u8]| name.len() == 2 && name.iter().all(u8::is_ascii_hexdigit);
    let mut folders: Vec<_> = fs::read_dir(objects)?.flatten().map(|entry| entry.file_name()).collect();
    folders.retain(|name| is_loose(name.as_encoded_bytes()));
    let mut is_whole = true;
    // Packs come last, since that is where loose objects go.
    for folder in folders.into_iter().chain(["pack".into()]) {
        let (from, to) = (objects.join(&folder), pool.join(&folder));
        fs::create_dir_all(&to)?;
        for name in fs::read_dir(&from).into_iter().flatten().flatten().map(|entry| entry.file_name()) {
            let is_object = match folder == "pack" {
                true => name.as_encoded_bytes().starts_with(b"pack-") || name.as_encoded_bytes().starts_with(b"loose-"),
                false => name.as_encoded_bytes().iter().all(u8::is_ascii_hexdigit),
            };
            match is_object.then(|| link_or_copy(&from.join(&name), &to.join(&name))) {
                Some(Err(error)) if is_absent(&error) => is_whole &= from.join(name).is_symlink(),
                linked => linked.unwrap_or(Ok(()))?,
            }
        }
    }
    Ok(is_whole)
}

/// Some file systems have no hard links, and Linux refuses one to another user's file.
fn link_or_copy(from: &Path, to: &Path) -> io::Result<()> {
    match fs::hard_link(from, to) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists && !to.exists() => {
            // Half a copy under its own name would pass for a whole one ever after.
            let drafts = tempfile::Builder::new().prefix("tmp_").tempdir_in(folder_of(to))?;
            let draft = drafts.path().join("object");
            reflink_copy::reflink_or_copy(from, &draft).and_then(|_| fs::rename(draft, to))
        }
        _ => Ok(()),
    }
}

fn write_alternates(git_dir: &Path, loan: &Loan) -> io::Result<()> {
    let (file, line) = (git_dir.join("objects/info/alternates"), [name_of(&loan.objects()).as_bytes(), b"\n"].concat());
    fs::create_dir_all(git_dir.join("objects/pack"))?;
    // By a rename, which follows no link that the clone's user may have put there.
    crate::sys::fs::Draft::beside(&file, Access::Mode(0o644), &line)?.replace(&file)
}

fn write(path: &Path, content: Vec<u8>) -> io::Result<()> {
    Access::Mode(0o777).in_folder(folder_of(path), || fs::write(path, &content))
}

fn packed_line(name: &RefName, id: ObjectId) -> Vec<u8> {
    [format!("{id} ").as_bytes(), name.bytes(), b"\n"].concat()
}

fn symbolic(target: &RefName) -> Vec<u8> {
    [b"ref: ", target.bytes().as_bytes(), b"\n"].concat()
}
