//! A checkout's timeline on the disk: a header, and then a line for each point, which is only ever appended.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::state::{Delta, State};
use crate::repo::{Location, Repo};
use crate::snapshot::Result;
use crate::snapshot::contents::Content;
use crate::snapshot::model::SnapshotId;
use crate::snapshot::scan::ScannedCheckout;
use crate::snapshot::storage::SnapshotStore;
use crate::store::lanes::LaneMarker;
use crate::store::{self, RawPath, Record, SessionId, Store, Timestamp, record};
use crate::sys::Environment;

/// One checkout's points.
pub struct Timeline<'a> {
    pub(super) store: &'a Store,
    pub(super) env: &'a Environment,
    pub(super) location: Location,
    pub(super) storage: SnapshotStore,
    pub(super) log: Log,
}

impl<'a> Timeline<'a> {
    /// That of the checkout which holds `dir`. A repository of dotfiles has none, since it would take in a whole home.
    pub fn at(store: &'a Store, dir: &Path, env: &'a Environment) -> Option<Self> {
        let is_home = |top: &PathBuf| env.home().is_some_and(|home| home.canonicalize().is_ok_and(|home| home == *top));
        let location = Location::find(dir).filter(|found| found.work_dir.as_ref().is_some_and(|top| !is_home(top)))?;
        Some(Self::of(store, location, env))
    }

    pub(super) fn of(store: &'a Store, location: Location, env: &'a Environment) -> Self {
        let storage = SnapshotStore::of(store);
        Self { log: Log::of(&storage, &location.git_dir), store, env, location, storage }
    }

    pub fn top(&self) -> &Path {
        self.location.top()
    }

    pub fn exists(&self) -> bool {
        self.log.path().exists()
    }

    pub(super) fn open(&self) -> Result<ScannedCheckout> {
        Ok(ScannedCheckout::new(Repo::open(self.location.clone(), self.env)?))
    }

    /// That of a repository inside this checkout, if one is there.
    pub(super) fn within(&self, name: &Path) -> Option<Self> {
        let top = self.top().join(name);
        Self::at(self.store, &top, self.env).filter(|inner| inner.top() == top)
    }
}

/// A call that may have changed the checkout.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub command: String,
    pub session: Option<SessionId>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Point {
    pub id: SnapshotId,
    pub time: Timestamp,
    /// The last call before it.
    pub after: Option<Call>,
    #[serde(flatten)]
    pub delta: Delta,
    /// Packs of the commits that HEAD has left since the point before.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_behind: Vec<Content>,
    /// The sessions that began in this state. They have lines of their own, since they come later.
    #[serde(skip)]
    pub starts: Vec<SessionId>,
    /// Whether a checkpoint was made in this state. That comes later too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_checkpoint: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Line {
    Point(Box<Point>),
    Start(SessionId),
    Checkpoint,
}

#[derive(Serialize, Deserialize)]
struct Header {
    git_dir: RawPath,
}

impl Record for Header {
    const VERSION: u32 = 1;
}

pub struct Log {
    pub folder: PathBuf,
}

/// What a log holds, up to the first line that a crash has cut short.
#[derive(Default)]
pub struct Points {
    pub git_dir: Option<RawPath>,
    /// Oldest first.
    pub all: Vec<Point>,
    /// How many bytes of the file they take.
    pub length: u64,
}

impl Points {
    /// The state at the point with this index.
    pub fn state_at(&self, at: usize) -> State {
        State::after(self.all[..=at].iter().map(|point| &point.delta))
    }
}

impl Log {
    /// A lane does not inherit the timeline of an earlier one by its name.
    pub fn of(storage: &SnapshotStore, git_dir: &Path) -> Self {
        let loan = git_dir.parent().and_then(Location::at).and_then(|found| found.loan);
        let lane = LaneMarker::read(loan.as_ref().map_or(git_dir, |loan| &loan.0))
            .ok()
            .flatten()
            .map(|marker| marker.id)
            .unwrap_or_default();
        Self {
            folder: storage.timelines().join(&store::digest([git_dir.as_os_str().as_bytes(), lane.as_bytes()])[..16]),
        }
    }

    pub fn path(&self) -> PathBuf {
        self.folder.join("points")
    }

    /// Its length, if it ends in a whole line. A power cut can leave zeros there, at the length that was written.
    pub fn whole_length(&self) -> Option<u64> {
        let (file, mut last) = (File::open(self.path()).ok()?, [0]);
        let length = file.metadata().ok()?.len();
        file.read_exact_at(&mut last, length.checked_sub(1)?).ok()?;
        (last == *b"\n").then_some(length)
    }

    pub fn read(&self) -> store::Result<Points> {
        let path = self.path();
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.map_err(store::Error::io("read", &path))?,
        };
        let mut lines = bytes.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n"));
        let mut points = match lines.next().map(|first| Ok((record::decode::<Header>(&path, first)?, first.len()))) {
            None | Some(Err(store::Error::Damaged { .. })) => return Ok(Points::default()),
            Some(header) => header.map(|(header, length)| Points {
                git_dir: Some(header.git_dir),
                all: Vec::new(),
                length: length as u64,
            })?,
        };
        for line in lines {
            match (serde_json::from_slice(line), points.all.last_mut()) {
                (Ok(Line::Point(point)), _) => points.all.push(*point),
                (Ok(Line::Start(session)), Some(last)) => last.starts.push(session),
                (Ok(Line::Checkpoint), Some(last)) => last.is_checkpoint = true,
                _ => break,
            }
            points.length += line.len() as u64;
        }
        Ok(points)
    }

    /// Adds lines after the first `length` bytes, over whatever a crash has left there. Returns the new length.
    pub fn append(&self, git_dir: &Path, length: u64, lines: &[Line]) -> store::Result<u64> {
        let (path, bytes) = (self.path(), self.encode((length == 0).then_some(git_dir), lines)?);
        let mut options = File::options();
        let file = options.append(true).create(true).mode(0o600).open(&path);
        let written = file.and_then(|mut file| file.set_len(length).and_then(|()| file.write_all(&bytes)));
        written.map(|()| length + bytes.len() as u64).map_err(store::Error::io("write", &path))
    }

    pub fn replace(&self, git_dir: &Path, points: &[Point]) -> store::Result<()> {
        store::write_atomically(&self.path(), &self.encode(Some(git_dir), &Self::lines(points))?)
    }

    fn lines(points: &[Point]) -> Vec<Line> {
        let lines = |point: &Point| {
            [Line::Point(Box::new(point.clone()))].into_iter().chain(point.starts.clone().into_iter().map(Line::Start))
        };
        points.iter().flat_map(lines).collect()
    }

    fn encode(&self, header: Option<&Path>, lines: &[Line]) -> store::Result<Vec<u8>> {
        let path = self.path();
        let mut bytes =
            header.map_or(Ok(Vec::new()), |git_dir| record::encode(&path, &Header { git_dir: git_dir.into() }))?;
        for line in lines {
            serde_json::to_writer(&mut bytes, line).map_err(|error| store::Error::io("write", &path)(error.into()))?;
            bytes.push(b'\n');
        }
        Ok(bytes)
    }
}
