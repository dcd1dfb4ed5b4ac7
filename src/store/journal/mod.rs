//! The journal: an append-only, hash-chained list of JSON lines, in segments of which the oldest are dropped.
//!
//! Each line ends in the SHA-256 of the line before's hash and its own text, so an edit or a gap breaks the chain. The
//! `head` file holds both ends of the chain, so a cut at either end shows too. It is also the writers' lock.

mod verify;

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Error, Lock, Record, Result, Store, Timestamp, record};

const VERSION: u32 = 1;
const HASH_FIELD: &[u8] = b",\"hash\":\"";
/// The head is rewritten in place with one write, so it always has the same length.
const HEAD_LENGTH: usize = 512;
/// The journal is dropped a segment at a time: this many make up its whole size.
const SEGMENTS: u64 = 32;

/// An entry with its place in the journal.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Numbered<T> {
    pub version: u32,
    pub seq: u64,
    pub time: Timestamp,
    #[serde(flatten)]
    pub entry: T,
}

/// A place in the chain: an entry's number and hash.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Link {
    seq: u64,
    hash: String,
}

impl Link {
    fn followed_by(&self, body: &[u8]) -> Self {
        let hash = Sha256::new().chain_update(&self.hash).chain_update(body).finalize();
        Self { seq: self.seq + 1, hash: hex::encode(hash) }
    }

    /// The next link, if `line` is the entry that follows this one.
    fn check(&self, line: &[u8]) -> Option<Self> {
        let (body, hash) = split_line(line)?;
        Some(self.followed_by(body)).filter(|next| next.hash.as_bytes() == hash)
    }
}

fn split_line(line: &[u8]) -> Option<(&[u8], &[u8])> {
    line.strip_suffix(b"\"}\n")?.rsplit_once_str(HASH_FIELD)
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Head {
    /// The last entry that was dropped for its age.
    dropped: Link,
    last: Link,
    /// How many entries come before the newest segment, which is named by this number.
    segment: u64,
    length: u64,
}

impl Record for Head {
    const VERSION: u32 = VERSION;
}

pub struct Journal {
    folder: PathBuf,
}

impl Journal {
    pub fn of(store: &Store) -> Self {
        Self { folder: store.path("journal") }
    }

    /// Adds an entry, which must serialise as an object, and returns its number.
    pub fn append(&self, entry: &impl Serialize, max_size: u64) -> Result<u64> {
        let head_path = self.head_path();
        let lock = Lock::wait(&head_path)?;
        let mut head = self.read_head(lock.file())?;
        let write_head = |head: &Head| {
            let mut bytes = record::encode(&head_path, head)?;
            bytes.resize(HEAD_LENGTH, b' ');
            lock.file().write_all_at(&bytes, 0).map_err(Error::io("write", &head_path))
        };
        let (mut path, mut file) = self.resume(&mut head, write_head)?;
        if head.length >= (max_size / SEGMENTS).max(1) {
            (head.segment, head.length) = (head.last.seq, 0);
            let dropped = self.oldest_past(max_size - max_size / SEGMENTS, &mut head)?;
            write_head(&head)?;
            dropped.iter().try_for_each(|old| fs::remove_file(old).map_err(Error::io("remove", old)))?;
            (path, file) = self.resume(&mut head, write_head)?;
        }

        let numbered = Numbered { version: VERSION, seq: head.last.seq + 1, time: Timestamp::now(), entry };
        let mut line = serde_json::to_vec(&numbered).map_err(|error| Error::io("write", &path)(error.into()))?;
        line.pop();
        head.last = head.last.followed_by(&line);
        line.extend([HASH_FIELD, head.last.hash.as_bytes(), b"\"}\n"].concat());
        if let Err(cause) = file.write_all(&line) {
            // A full disk must not leave half a line. If this fails too, `verify` reports the remains.
            let _ = file.set_len(head.length);
            return Err(Error::io("write", &path)(cause));
        }
        head.length += line.len() as u64;
        write_head(&head)?;
        Ok(head.last.seq)
    }

    /// Whether this process is forbidden to append. Only trying shows that, since `access` does not see a sandbox.
    pub fn refuses_writes(&self) -> bool {
        let path = self.head_path();
        File::options().write(true).open(&path).map_err(Error::io("open", &path)).is_err_and(|it| it.is_read_only())
    }

    /// The number of the newest entry, or 0.
    pub fn last_seq(&self) -> Result<u64> {
        Ok(self.shared_head()?.1.last.seq)
    }

    /// The entries numbered above `after`, newest first. A segment is read only when the caller reaches it.
    ///
    /// Only lines that hold `needle` are parsed. Lines that do not parse are left to `verify`.
    pub fn newest_first<T: DeserializeOwned>(
        &self,
        after: u64,
        needle: &str,
    ) -> Result<impl Iterator<Item = Result<Numbered<T>>>> {
        self.shared_head()?;
        let mut segments = self.segments()?;
        let skipped = segments.partition_point(|(before, _)| *before <= after).saturating_sub(1);
        let (mut bytes, mut end) = (Vec::new(), 0_usize);
        Ok(std::iter::from_fn(move || {
            loop {
                while end == 0 {
                    let (_, path) = (segments.len() > skipped).then(|| segments.pop())??;
                    match read_segment(&path) {
                        Ok(read) => (end, bytes) = (read.len(), read),
                        Err(error) => return Some(Err(error)),
                    }
                }
                let start = bytes[..end - 1].rfind_byte(b'\n').map_or(0, |at| at + 1);
                let line = &bytes[start..std::mem::replace(&mut end, start)];
                if line.contains_str(needle)
                    && let Ok(numbered) = serde_json::from_slice::<Numbered<T>>(line)
                {
                    return (numbered.seq > after).then_some(Ok(numbered));
                }
            }
        }))
    }

    fn head_path(&self) -> PathBuf {
        self.folder.join("head")
    }

    /// The head, with a lock that keeps writers out. It writes nothing.
    fn shared_head(&self) -> Result<(Option<File>, Head)> {
        let path = self.head_path();
        match File::open(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok((None, self.first_head()?)),
            opened => {
                let file =
                    opened.and_then(|file| file.lock_shared().map(|()| file)).map_err(Error::io("read", &path))?;
                let head = self.read_head(&file)?;
                Ok((Some(file), head))
            }
        }
    }

    fn read_head(&self, file: &File) -> Result<Head> {
        let mut bytes = [0; HEAD_LENGTH];
        match file.read_at(&mut bytes, 0).map_err(Error::io("read", &self.head_path()))? {
            0 => self.first_head(),
            length => record::decode(&self.folder, &bytes[..length]),
        }
    }

    fn first_head(&self) -> Result<Head> {
        if self.segments()?.is_empty() {
            Ok(Head::default())
        } else {
            Err(Error::damaged(&self.folder, "it has no head"))
        }
    }

    /// Opens the newest segment, and brings `head` into line with it.
    fn resume(&self, head: &mut Head, write_head: impl Fn(&Head) -> Result<()>) -> Result<(PathBuf, File)> {
        if head.last.seq == 0 {
            write_head(head)?;
        }
        let path = self.folder.join(format!("{:012}.jsonl", head.segment));
        let opened = File::options().append(true).create(true).mode(0o600).open(&path);
        let mut file = opened.map_err(Error::io("write", &path))?;
        let mut length = file.metadata().map_err(Error::io("read", &path))?.len();
        if length != head.length {
            // A writer was killed between its line and the head, or someone changed the file. Nothing is erased.
            let bytes = read_segment(&path)?;
            let mut unrecorded = bytes.get(head.length as usize..).unwrap_or_default().lines_with_terminator();
            while let Some(next) = unrecorded.next().and_then(|line| head.last.check(line)) {
                head.last = next;
            }
            if bytes.last().is_some_and(|last| *last != b'\n') {
                file.write_all(b"\n").map_err(Error::io("write", &path))?;
                length += 1;
            }
        }
        head.length = length;
        Ok((path, file))
    }

    /// The segments, oldest first, each with the number of entries before it.
    fn segments(&self) -> Result<Vec<(u64, PathBuf)>> {
        let paths = record::paths_in(&self.folder, "jsonl")?.into_iter();
        Ok(paths.filter_map(|path| Some((path.file_stem()?.to_str()?.parse().ok()?, path))).collect())
    }

    /// The segments that must go for the rest to fit in `size`. Notes in `head` where the chain then starts.
    fn oldest_past(&self, size: u64, head: &mut Head) -> Result<Vec<PathBuf>> {
        let mut segments = self.segments()?;
        let (mut total, mut first_kept) = (0, head.segment);
        while let Some((before, path)) = segments.last() {
            total += fs::metadata(path).map_err(Error::io("read", path))?.len();
            if total > size {
                let bytes = read_segment(path)?;
                let last = bytes.lines_with_terminator().next_back().and_then(split_line);
                let hash = last.map(|(_, hash)| hash.to_str_lossy().chars().take(64).collect()).unwrap_or_default();
                if first_kept > head.dropped.seq {
                    head.dropped = Link { seq: first_kept, hash };
                }
                break;
            }
            first_kept = *before;
            segments.pop();
        }
        Ok(segments.into_iter().map(|(_, path)| path).collect())
    }
}

/// A segment that was dropped since it was listed is empty.
fn read_segment(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    // Only as far as it now reaches, since writers carry on meanwhile.
    match File::open(path).and_then(|file| (&file).take(file.metadata()?.len()).read_to_end(&mut bytes)) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(Error::io("read", path)(error)),
        _ => Ok(bytes),
    }
}
