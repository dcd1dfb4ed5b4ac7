//! The real machine, as the rules see it.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{ErrorKind, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use bstr::{BStr, BString};

use super::own_processes::OwnProcesses;
use crate::repo::{self, Facts, Location, Repo};
use crate::rules::{CheckoutPaths, FileInfo, FileKind, Landmarks, World};
use crate::store::lanes::LaneMarker;
use crate::store::{PersonFolders, Session, Store};
use crate::sys::fs::resolve;
use crate::sys::{self, Environment, PortUse, Protocol, RunningProcess};

#[cfg(not(target_os = "macos"))]
const TEMP_FOLDERS: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];
#[cfg(target_os = "macos")]
const TEMP_FOLDERS: [&str; 3] = ["/tmp", "/var/tmp", "/var/folders"];

/// The system's temp folders and the caller's, unresolved.
pub fn temp_folders(env: &Environment) -> impl Iterator<Item = &Path> {
    TEMP_FOLDERS.map(Path::new).into_iter().chain(env.path("TMPDIR"))
}

/// The places and times that give a path its meaning.
#[derive(Debug, Clone)]
pub struct Bounds {
    /// Canonical. Where tier 1 may write.
    pub workspace: PathBuf,
    pub person: PersonFolders,
    pub state: Option<PathBuf>,
    /// When the session began. What was made since is the session's own.
    pub session_start: Option<SystemTime>,
}

impl Bounds {
    pub fn new(workspace: &Path, store: Option<&Store>, env: &Environment) -> Self {
        let state = store.map(|store| store.root().to_owned());
        Self { workspace: workspace.to_owned(), person: PersonFolders::of(env), state, session_start: None }
    }

    pub fn of(session: &Session, store: &Store, env: &Environment) -> Self {
        let present = Self::new(&session.workspace, Some(store), env);
        let person = session.folders.clone().unwrap_or(present.person);
        Self { person, session_start: Some(session.started.system_time()), ..present }
    }
}

/// Answers from the disk, lazily: a question that is not asked costs nothing.
pub struct Disk<'a> {
    env: &'a Environment,
    bounds: &'a Bounds,
    own_processes: Option<OwnProcesses<'a>>,
    processes: OnceCell<Option<Vec<RunningProcess>>>,
    ports: RefCell<PortUsers>,
    cwd: OnceCell<PathBuf>,
    landmarks: OnceCell<Landmarks>,
    entries: Memo<Option<FileInfo>>,
    /// `None` for a folder that is too large to keep.
    listings: Memo<Option<Listing>>,
    locations: Memo<Option<Location>>,
    /// By git folder.
    repositories: Memo<Option<Rc<Facts>>>,
}

type Listing = Rc<[(OsString, FileKind)]>;
type PortUsers = HashMap<(Protocol, u16, PortUse), Option<Vec<u32>>>;

/// Answers already given, by the path asked about.
#[derive(Default)]
struct Memo<T>(RefCell<HashMap<OsString, T>>);

impl<T: Clone> Memo<T> {
    fn get(&self, path: &Path, look: impl FnOnce() -> T) -> T {
        if let Some(known) = self.0.borrow().get(path.as_os_str()) {
            return known.clone();
        }
        let found = look();
        self.0.borrow_mut().insert(path.into(), found.clone());
        found
    }
}

impl<'a> Disk<'a> {
    pub fn new(env: &'a Environment, bounds: &'a Bounds) -> Self {
        let (entries, listings, locations, repositories) = Default::default();
        Self {
            env,
            bounds,
            own_processes: None,
            processes: OnceCell::new(),
            ports: RefCell::default(),
            cwd: OnceCell::new(),
            landmarks: OnceCell::new(),
            entries,
            listings,
            locations,
            repositories,
        }
    }

    /// Without this, no process is the session's own.
    pub(super) fn with_processes(self, own: OwnProcesses<'a>) -> Self {
        Self { own_processes: Some(own), ..self }
    }

    fn location(&self, dir: &Path) -> Option<Location> {
        self.locations.get(dir, || Location::find(dir))
    }

    fn facts(&self, dir: &Path) -> Option<Rc<Facts>> {
        let location = self.location(dir)?;
        let open = || Repo::open(location.clone(), self.env).ok().map(Facts::new).map(Rc::new);
        self.repositories.get(&location.git_dir, open)
    }

    fn is_new(&self, path: &Path, found: &fs::Metadata) -> bool {
        let Some(start) = self.bounds.session_start else { return false };
        let is_recent = |found: &fs::Metadata| found.modified().is_ok_and(|time| time >= start);
        // Where the file system keeps no birth times, a folder is new if nothing in it is older.
        found.created().map(|born| born >= start).unwrap_or_else(|_| {
            let mut entries = fs::read_dir(path).into_iter().flatten();
            is_recent(found)
                && entries.all(|entry| entry.and_then(|entry| entry.metadata()).is_ok_and(|it| is_recent(&it)))
        })
    }
}

fn kind_of(found: fs::FileType) -> FileKind {
    match () {
        () if found.is_file() => FileKind::File,
        () if found.is_dir() => FileKind::Folder,
        () if found.is_symlink() => FileKind::Link,
        () => FileKind::Special,
    }
}

impl World for Disk<'_> {
    fn cwd(&self) -> &Path {
        self.cwd.get_or_init(|| match self.env.cwd() {
            cwd if cwd == self.bounds.workspace => cwd.to_owned(),
            cwd => resolve(cwd),
        })
    }

    fn variable(&self, name: &OsStr) -> Option<&OsStr> {
        self.env.raw(name)
    }

    fn landmarks(&self) -> &Landmarks {
        self.landmarks.get_or_init(|| {
            let Bounds { workspace, person, state, .. } = self.bounds;
            let binary = std::env::current_exe().ok();
            let chosen = self.env.path("TMPDIR").filter(|folder| person.temp.as_deref() != Some(folder));
            let temp = TEMP_FOLDERS.map(Path::new).into_iter().chain(person.temp.as_deref()).chain(chosen);
            Landmarks {
                workspace: workspace.clone(),
                home: person.home.as_deref().map(resolve),
                temp: temp.map(resolve).filter(|folder| folder.parent().is_some()).collect(),
                own: state
                    .iter()
                    .chain(&binary)
                    .map(PathBuf::as_path)
                    .chain(person.config.as_deref())
                    .map(resolve)
                    .collect(),
                moved: person.moved(),
            }
        })
    }

    fn entry(&self, path: &Path) -> Option<FileInfo> {
        self.entries.get(path, || {
            let found = fs::symlink_metadata(path).ok()?;
            Some(FileInfo {
                kind: kind_of(found.file_type()),
                len: found.len(),
                identity: (found.dev(), found.ino()),
                is_new: self.is_new(path, &found),
            })
        })
    }

    fn is_out_of_sight(&self, path: &Path) -> bool {
        fs::symlink_metadata(path).is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
    }

    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        self.entry(path).filter(|entry| entry.kind == FileKind::Link).and_then(|_| fs::read_link(path).ok())
    }

    fn list(&self, folder: &Path, most: usize) -> Vec<(OsString, FileKind)> {
        const MOST_KEPT: usize = 1000;
        let read = |most| -> Vec<_> {
            let entries = fs::read_dir(folder).into_iter().flatten().map_while(Result::ok).take(most);
            entries.filter_map(|entry| Some((entry.file_name(), kind_of(entry.file_type().ok()?)))).collect()
        };
        let kept =
            self.listings.get(folder, || Some(read(MOST_KEPT)).filter(|all| all.len() < MOST_KEPT).map(Rc::from));
        kept.map_or_else(|| read(most), |all| all.iter().take(most).cloned().collect())
    }

    fn read(&self, file: &Path, most: usize) -> Option<Vec<u8>> {
        // Opening a FIFO would block.
        fs::metadata(file).ok().filter(fs::Metadata::is_file)?;
        let mut bytes = Vec::new();
        fs::File::open(file).ok()?.take(most as u64).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    fn checkout(&self, path: &Path) -> Option<CheckoutPaths> {
        let found = self.location(path)?;
        Some(CheckoutPaths { top: found.top().to_owned(), git_dir: found.git_dir, common_dir: found.common_dir })
    }

    fn is_ignored(&self, path: &Path, kind: FileKind) -> bool {
        let facts = path.parent().and_then(|folder| self.facts(folder));
        facts.is_some_and(|facts| facts.is_ignored(path, kind == FileKind::Folder))
    }

    fn is_tracked(&self, path: &Path) -> bool {
        path.parent().and_then(|folder| self.facts(folder)).is_some_and(|facts| facts.is_tracked(path))
    }

    fn git_config(&self, dir: &Path, key: &str) -> Vec<BString> {
        self.facts(dir).map_or_else(|| repo::global_config(key), |facts| facts.config(key))
    }

    fn git_settings_in(&self, text: &BStr) -> Option<Vec<(BString, BString)>> {
        repo::settings_in(text)
    }

    fn branches_with(&self, dir: &Path, commit: &BStr) -> Option<Vec<BString>> {
        let facts = self.facts(dir)?;
        let repo = facts.repo();
        let (commit, tips) = (repo.commit_of(commit).ok()?, repo.references(&repo::RefName::new("refs/heads/")).ok()?);
        let holding = tips.into_iter().filter(|(_, tip)| repo.is_ancestor(commit, *tip));
        holding.map(|(name, _)| Some(name.branch()?.bytes().to_owned())).collect()
    }

    fn current_branch(&self, dir: &Path) -> Option<BString> {
        Some(self.facts(dir)?.repo().current_branch().ok()??.bytes().to_owned())
    }

    fn is_revision(&self, dir: &Path, revision: &BStr) -> bool {
        self.facts(dir).is_some_and(|facts| matches!(facts.repo().resolve(revision), Ok(Some(_))))
    }

    fn is_ancestor(&self, dir: &Path, ancestor: &BStr, descendant: &BStr) -> bool {
        self.facts(dir).is_some_and(|facts| {
            let repo = facts.repo();
            matches!((repo.commit_of(ancestor), repo.commit_of(descendant)), (Ok(old), Ok(new)) if repo.is_ancestor(old, new))
        })
    }

    fn push_urls(&self, dir: &Path, url: &BStr) -> Vec<BString> {
        self.facts(dir).map(|facts| facts.repo().push_urls(url)).unwrap_or_default()
    }

    fn is_lane(&self, top: &Path) -> bool {
        self.location(top).is_some_and(|found| !matches!(LaneMarker::at(&found), Ok(None)))
    }

    fn processes(&self) -> Option<&[RunningProcess]> {
        let own = self.own_processes?;
        let list = || Some(sys::running_processes()?.into_iter().filter(|it| !own.is_caller(it.pid)).collect());
        self.processes.get_or_init(list).as_deref()
    }

    fn port_users(&self, protocol: Protocol, port: u16, how: PortUse) -> Option<Vec<u32>> {
        const MOST_ASKED: usize = 64;
        let mut ports = self.ports.borrow_mut();
        self.own_processes.filter(|_| ports.len() < MOST_ASKED)?;
        ports.entry((protocol, port, how)).or_insert_with(|| sys::port_users(protocol, port, how)).clone()
    }

    fn is_own_process(&self, pid: u32) -> bool {
        self.own_processes.is_some_and(|own| own.contains(pid))
    }
}
