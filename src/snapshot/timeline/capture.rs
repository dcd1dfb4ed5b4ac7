//! Reading a checkout's present state. No link is followed, and no file is read twice unless it has changed.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, Metadata};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::state::{GIT_FOLDER, Held, Indexed, State, on_disk};
use crate::policy::settings::Snapshots;
use crate::repo::{Location, Paths, TrackedChange, UntrackedKind, name_of, path_of};
use crate::rules;
use crate::snapshot::contents::{Content, Contents};
use crate::snapshot::losses::size;
use crate::snapshot::scan::{ScannedCheckout, head_of, look, mode_of};
use crate::snapshot::{Error, Result};
use crate::sys::fs::{failed, is_absent};

/// Ignored files are held if they are small, as `.env` is. A data set is not.
pub(super) const LARGEST_IGNORED: u64 = 4 << 20;
const IGNORED: Budget = Budget { paths: 10_000, bytes: 64 << 20 };
const MOST_IN_IGNORED_FOLDER: usize = 1000;
const MOST_UNTRACKED: usize = 100_000;
/// Named like build output, but people keep notes and results there too.
const MAY_HOLD_WORK: [&str; 4] = ["tmp", "temp", "out", "output"];

/// What is true of a file for as long as nobody writes to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp(u64, u64, i64, i64);

impl Stamp {
    /// `None` for a file that changed so lately that the next write could have the same time.
    fn of(found: &Metadata, now: SystemTime) -> Option<Self> {
        let tick = Duration::from_millis(if found.ctime_nsec() == 0 { 2000 } else { 20 });
        let changed = Duration::new(found.ctime().try_into().ok()?, found.ctime_nsec().try_into().ok()?);
        let is_settled = now.duration_since(SystemTime::UNIX_EPOCH).ok()?.checked_sub(tick)? > changed;
        is_settled.then(|| Self(found.ino(), found.len(), found.ctime(), found.ctime_nsec()))
    }
}

/// A state, and the stamps of the files that it holds.
#[derive(Default)]
pub struct Captured {
    pub state: State,
    pub stamps: BTreeMap<PathBuf, Stamp>,
}

pub struct Capture<'a> {
    pub checkout: &'a ScannedCheckout,
    pub settings: &'a Snapshots,
    /// Where new content is copied to. With `None` it is only hashed.
    pub contents: Option<&'a Contents>,
    pub earlier: &'a Captured,
    /// It is never held, even if it is in the checkout.
    pub state_folder: &'a Path,
}

#[derive(Clone, Copy)]
struct Budget {
    paths: usize,
    bytes: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Worth {
    Work,
    Ignored,
}

struct Progress<'a> {
    capture: &'a Capture<'a>,
    location: &'a Location,
    started: SystemTime,
    budgets: HashMap<Worth, Budget>,
    found: Captured,
}

impl Capture<'_> {
    pub fn run(&self) -> Result<Captured> {
        let (repo, started) = (self.checkout.repo(), SystemTime::now());
        let (head, index) = (head_of(repo)?, self.checkout.index()?);
        let (changes, modes) = repo.changes_and_modes(index)?;
        let work = Budget { paths: MOST_UNTRACKED, bytes: self.settings.max_snapshot.min(self.settings.max_total).0 };
        let state = State { head, usual_mode: modes.usual, ..State::default() };
        let mut progress = Progress {
            capture: self,
            location: repo.location(),
            started,
            budgets: [(Worth::Work, work), (Worth::Ignored, IGNORED)].into(),
            found: Captured { state, stamps: BTreeMap::new() },
        };
        for name in index.submodules().filter(|name| Location::at(&self.checkout.path_of(name)).is_some()) {
            progress.hold(path_of(name), Held::Repository(None));
        }
        for (name, change) in &changes {
            progress.tracked(path_of(name), change)?;
        }
        for name in repo.stripped_files(index)?.iter().filter(|name| !changes.contains_key(*name)) {
            progress.path(path_of(name), Worth::Work)?;
        }
        for path in repo.location().operation_paths() {
            let name = Path::new(GIT_FOLDER).join(path.file_name().unwrap_or_default());
            progress.tree(&name, Worth::Work)?;
        }
        let mut failure = Ok(());
        repo.visit_untracked(index, Paths::All, |found| {
            let worth = if found.is_ignored { Worth::Ignored } else { Worth::Work };
            progress.untracked(path_of(&found.name), found.kind, worth).map_err(|error| failure = Err(error))
                == Ok(true)
        })?;
        for (name, mode) in modes.unusual {
            progress.hold(path_of(&name), Held::Committed(mode));
        }
        failure.map(|()| progress.found)
    }
}

impl Progress<'_> {
    /// The first word on a path stands.
    fn hold(&mut self, name: &Path, held: Held) {
        self.found.state.files.entry(name.to_owned()).or_insert(held);
    }

    /// A changed path, and the folders on the way to it.
    fn tracked(&mut self, name: &Path, change: &TrackedChange) -> Result<()> {
        self.indexed(name, change)?;
        let mut steps: Vec<_> = name.ancestors().filter(|step| step.file_name().is_some()).collect();
        while let Some(step) = steps.pop() {
            if !self.found.state.files.contains_key(step) {
                self.path(step, Worth::Work)?;
            }
            if !matches!(self.found.state.files.get(step), Some(Held::Folder(_))) {
                self.hold(name, Held::Absent);
                break;
            }
        }
        Ok(())
    }

    fn indexed(&mut self, name: &Path, &TrackedChange { head, staged, .. }: &TrackedChange) -> Result<()> {
        let Capture { checkout, settings, contents, earlier, .. } = self.capture;
        let mark = staged.entry().and(checkout.index()?.flag(name_of(name)));
        if staged == head.into() && mark.is_none() {
            return Ok(());
        }
        let copy = |id| -> Result<Content> {
            let bytes = checkout.repo().blob_bytes(id)?;
            contents.map_or_else(|| Ok(Content::of_bytes(&bytes)), |contents| contents.add(&bytes))
        };
        let fits = |id: &_| checkout.repo().object_size(*id).is_some_and(|size| size <= settings.max_file.0);
        let own = staged.stages().filter(|(_, it)| !it.is_submodule() && Some(*it) != head).map(|(_, it)| it.id);
        let blobs = match earlier.state.index.get(name).filter(|known| known.staged == staged) {
            Some(known) => known.blobs.clone(),
            None => own.filter(fits).map(copy).collect::<Result<_>>()?,
        };
        self.found.state.index.insert(name.to_owned(), Indexed { staged, mark, blobs });
        Ok(())
    }

    /// Says whether to go into it.
    fn untracked(&mut self, name: &Path, kind: UntrackedKind, worth: Worth) -> Result<bool> {
        match kind {
            UntrackedKind::File if worth == Worth::Ignored && rules::is_output_file(name) => {}
            UntrackedKind::File if self.found.state.files.contains_key(name) => {}
            UntrackedKind::File => self.path(name, worth)?,
            _ if self.pass_over(name, worth)? => {}
            _ if worth == Worth::Ignored => self.tree(name, worth)?,
            _ => {
                self.path(name, worth)?;
                return Ok(matches!(self.found.state.files.get(name), Some(Held::Folder(_))));
            }
        }
        Ok(false)
    }

    /// Notes a folder whose files are not this checkout's work, and says whether it is one.
    fn pass_over(&mut self, name: &Path, worth: Worth) -> Result<bool> {
        let path = on_disk(self.location, name);
        let held = match path.join(".git").symlink_metadata().ok().and_then(|_| Location::at(&path)) {
            _ if path == self.capture.state_folder => Held::Passed,
            _ if !MAY_HOLD_WORK.iter().any(|it| name.ends_with(it))
                && self.capture.checkout.is_build_output(&path)? =>
            {
                Held::Passed
            }
            Some(inner) if inner.git_dir != inner.common_dir => Held::Passed,
            Some(_) if worth == Worth::Ignored => Held::LeftOut("an ignored repository".to_owned()),
            Some(_) => Held::Repository(None),
            None => return Ok(false),
        };
        self.found.state.files.insert(name.to_owned(), held);
        Ok(true)
    }

    /// A file, or a folder with all that it holds. That is counted first, so that a vast one costs little.
    fn tree(&mut self, root: &Path, worth: Worth) -> Result<()> {
        let Some(found) = look(&on_disk(self.location, root))? else { return Ok(()) };
        let (mut names, mut folders) = (vec![root.to_owned()], Vec::from_iter(found.is_dir().then(|| root.to_owned())));
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(on_disk(self.location, &folder)).into_iter().flatten().flatten() {
                let (name, is_folder) = (folder.join(entry.file_name()), entry.file_type().is_ok_and(|it| it.is_dir()));
                if if is_folder { self.pass_over(&name, worth)? } else { rules::is_output_file(&name) } {
                    continue;
                }
                if worth == Worth::Ignored && names.len() > MOST_IN_IGNORED_FOLDER {
                    let files = &mut self.found.state.files;
                    files.retain(|name, _| !name.starts_with(root));
                    files.insert(
                        root.to_owned(),
                        Held::LeftOut(format!("ignored, and over {MOST_IN_IGNORED_FOLDER} files")),
                    );
                    return Ok(());
                }
                folders.extend(is_folder.then(|| name.clone()));
                names.push(name);
            }
        }
        names.iter().try_for_each(|name| self.path(name, worth))
    }

    /// One path by itself. What cannot be read is left out, but a store that cannot be written is an error.
    fn path(&mut self, name: &Path, worth: Worth) -> Result<()> {
        let held = match self.read(name, worth) {
            Err(Error::File(error)) if is_absent(&error.cause) => Held::Absent,
            Err(Error::File(error)) => Held::LeftOut(error.cause.kind().to_string()),
            held => held?,
        };
        self.hold(name, held);
        Ok(())
    }

    fn read(&mut self, name: &Path, worth: Worth) -> Result<Held> {
        let Capture { settings, contents, earlier, .. } = self.capture;
        let path = on_disk(self.location, name);
        let Some(found) = look(&path)? else { return Ok(Held::Absent) };
        if let Err(why) = self.spend(&found, worth) {
            return Ok(Held::LeftOut(why));
        } else if found.is_dir() {
            let can_list = mode_of(&found) & 0o555 == 0o555 || fs::read_dir(&path).is_ok();
            let unlisted = || failed("list", &path)(ErrorKind::PermissionDenied.into()).into();
            return can_list.then_some(Held::Folder(mode_of(&found))).ok_or_else(unlisted);
        } else if found.is_symlink() {
            return Ok(Held::Link(fs::read_link(&path).map_err(failed("read", &path))?.into()));
        } else if !found.is_file() {
            return Ok(Held::Passed);
        }
        let stamp = Stamp::of(&found, self.started);
        let content = match (earlier.state.files.get(name), contents) {
            (Some(Held::File(_, known)), _) if stamp.is_some() && earlier.stamps.get(name) == stamp.as_ref() => {
                Some(*known)
            }
            (_, Some(contents)) => contents.add_file(&path, found.len(), settings.max_file.0)?,
            (_, None) => Some(Content::of_file(&path)?),
        };
        self.found.stamps.extend(stamp.map(|stamp| (name.to_owned(), stamp)));
        Ok(content.map_or(Held::Absent, |content| Held::File(mode_of(&found), content)))
    }

    /// Finds room for a path, or says why there is none.
    fn spend(&mut self, found: &Metadata, worth: Worth) -> Result<(), String> {
        let (bytes, max_file) = (if found.is_file() { found.len() } else { 0 }, self.capture.settings.max_file.0);
        let (largest, ignored) =
            if worth == Worth::Work { (max_file, "") } else { (max_file.min(LARGEST_IGNORED), "ignored, and ") };
        if bytes > largest {
            return Err(format!("{ignored}over {}", size(largest)));
        }
        let budget = self.budgets.entry(worth).or_insert(IGNORED);
        let left = budget.paths.checked_sub(1).zip(budget.bytes.checked_sub(bytes));
        (budget.paths, budget.bytes) = left.ok_or_else(|| format!("{ignored}a point has no more room"))?;
        Ok(())
    }
}
