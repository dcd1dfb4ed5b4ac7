//! Saved bytes. Each is a file named by its SHA-256, so it is stored once however often it is saved.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Result;
use crate::store;
use crate::sys::fs::{Access, Draft, failed};

/// A file up to this size is read once, into memory.
const SMALL: u64 = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Content {
    #[serde(with = "hex")]
    sha256: [u8; 32],
    pub size: u64,
}

impl Content {
    pub(super) fn name(&self) -> String {
        hex::encode(self.sha256)
    }

    /// The content of all that `source` has, which is passed on to `sink`. Errors name `origin`.
    fn of(mut source: impl Read, origin: &Path, mut sink: impl FnMut(&[u8]) -> Result<()>) -> Result<Self> {
        let (mut hasher, mut size, mut buffer) = (Sha256::new(), 0, vec![0; 1 << 16]);
        loop {
            match source.read(&mut buffer) {
                Ok(0) => return Ok(Self { sha256: hasher.finalize().into(), size }),
                Ok(length) => {
                    hasher.update(&buffer[..length]);
                    size += length as u64;
                    sink(&buffer[..length])?;
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(failed("read", origin)(error).into()),
            }
        }
    }

    /// Whether the plain file at `path` has these bytes.
    pub(super) fn is_in(&self, path: &Path) -> bool {
        Self::of_file(path).is_ok_and(|found| found == *self)
    }

    pub(super) fn of_file(path: &Path) -> Result<Self> {
        Self::of(open_plain(path).map_err(failed("read", path))?, path, |_| Ok(()))
    }

    pub(super) fn of_bytes(bytes: &[u8]) -> Self {
        Self { sha256: Sha256::digest(bytes).into(), size: bytes.len() as u64 }
    }
}

/// Opens a file that was plain a moment ago. Should it be a link or a FIFO by now, that is not followed or waited on.
pub(super) fn open_plain(path: &Path) -> io::Result<File> {
    use rustix::fs::{Mode, OFlags};
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
}

/// Makes a file appear whole or not at all. Nothing waits for the disk, which would cost more than all the rest.
pub(super) fn put(path: &Path, bytes: &[u8]) -> store::Result<()> {
    let written = Draft::beside(path, Access::Private, bytes).and_then(|draft| draft.replace(path));
    written.map_err(store::Error::io("write in", path.parent().unwrap_or(path)))
}

pub struct Contents {
    pub(super) folder: PathBuf,
}

impl Contents {
    pub fn path(&self, content: &Content) -> PathBuf {
        self.folder.join(content.name())
    }

    /// The size is checked because a power cut can leave a new file empty.
    pub(super) fn has(&self, content: &Content) -> bool {
        fs::metadata(self.path(content)).is_ok_and(|found| found.len() == content.size)
    }

    pub(super) fn add(&self, bytes: &[u8]) -> Result<Content> {
        let content = Content::of_bytes(bytes);
        if !self.has(&content) {
            put(&self.path(&content), bytes)?;
        }
        Ok(content)
    }

    /// Adds a file that had `size` bytes when it was scanned, and may have up to `most`. `None` if it has gone since.
    pub(super) fn add_file(&self, path: &Path, size: u64, most: u64) -> Result<Option<Content>> {
        let mut file = match open_plain(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            opened => opened.map_err(failed("read", path))?,
        };
        if size <= SMALL {
            let mut bytes = Vec::with_capacity(size as usize + 1);
            (&file).take(SMALL + 1).read_to_end(&mut bytes).map_err(failed("read", path))?;
            if bytes.len() as u64 <= SMALL {
                return self.add(&bytes).map(Some);
            }
        }
        let mut pass = |sink: &mut dyn FnMut(&[u8]) -> Result<()>| -> Result<Content> {
            file.rewind().map_err(failed("read", path))?;
            let content = Content::of((&file).take(most.saturating_add(1)), path, sink)?;
            if content.size > most {
                Err(failed("save", path)(ErrorKind::FileTooLarge.into()).into())
            } else {
                Ok(content)
            }
        };
        let content = pass(&mut |_| Ok(()))?;
        if self.has(&content) {
            return Ok(Some(content));
        }
        // Hashed again as it is copied, so that its name is true even if the file changes meanwhile.
        let unwritten = || store::Error::io("write in", &self.folder);
        let mut draft = Draft::new(&self.folder, Access::Private).map_err(unwritten())?;
        let content = pass(&mut |bytes| Ok(draft.write_all(bytes).map_err(unwritten())?))?;
        draft.replace(&self.path(&content)).map_err(unwritten())?;
        Ok(Some(content))
    }

    /// Passes the bytes to `sink`, and then fails if they were not the ones saved.
    pub(super) fn copy(&self, content: &Content, sink: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let path = self.path(content);
        let file = File::open(&path).map_err(failed("read", &path))?;
        match Content::of(file, &path, sink)? == *content {
            true => Ok(()),
            false => Err(store::Error::damaged(&path, "it does not have the bytes that were saved").into()),
        }
    }

    pub(super) fn read(&self, content: &Content) -> Result<Vec<u8>> {
        let mut all = Vec::new();
        self.copy(content, |bytes| Ok(all.write_all(bytes).map_err(failed("read", &self.folder))?))?;
        Ok(all)
    }
}
