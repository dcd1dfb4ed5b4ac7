//! Changing a client's file, with a record by which the change can be taken back exactly.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::{Error, Result, settings};
use crate::clients::Client;
use crate::store::repositories::Move;
use crate::store::{self, Lock, RawPath, Record, Store, record};
use crate::sys::Process;
use crate::sys::fs::{failed, rewrite};

const EXCLUDE_COMMENT: &str = "# lanekeeper: it holds a path on this machine\n";

#[derive(Serialize, Deserialize)]
pub struct Receipt {
    pub client: Client,
    pub file: RawPath,
    /// The common git folder, for a project's file.
    pub repository: Option<RawPath>,
    /// The top of the lane's clone that the file is in, which has a git folder of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clone: Option<RawPath>,
    /// The pattern that hides it from git.
    pub exclusion: Option<String>,
    /// The runs that it is there for. `None` when it is there until `uninstall`.
    pub borrowers: Option<Vec<Process>>,
    /// What the file held without us. `None` if there was no file.
    original: Option<String>,
    /// A hash of what we wrote.
    written: String,
    /// The folders that we made for it, deepest first.
    folders: Vec<RawPath>,
}

impl Record for Receipt {
    const VERSION: u32 = 1;
}

/// The receipts, held against other lanekeepers.
pub struct Receipts {
    folder: PathBuf,
    _lock: Lock,
}

impl Receipts {
    pub fn open(store: &Store) -> Result<Self> {
        let folder = store.path("clients");
        Ok(Self { _lock: Lock::wait(&folder.join("lock"))?, folder })
    }

    pub fn all(&self) -> Result<Vec<Receipt>> {
        Ok(record::read_all(&self.folder)?)
    }

    pub fn find(&self, file: &Path) -> Result<Option<Receipt>> {
        Ok(record::read(&self.path(file))?)
    }

    pub fn keep(&self, receipt: &Receipt) -> Result<()> {
        Ok(record::write(&self.path(&receipt.file), receipt)?)
    }

    /// Writes `text` to the receipt's file. The receipt is stored first, so that a crash leaves nothing unrecorded.
    pub fn apply(&self, mut receipt: Receipt, text: &str) -> Result<()> {
        let present = read(&receipt.file)?;
        receipt.original = receipt.without_us(present.as_deref())?;
        receipt.written = store::digest([text]);
        let missing = receipt.file.ancestors().skip(1).take_while(|folder| !folder.exists());
        receipt.folders.splice(..0, missing.map(RawPath::from).collect::<Vec<_>>());
        self.keep(&receipt)?;
        if let Some((file, lines)) = receipt.exclude_lines() {
            let all = read_bytes(&file)?.unwrap_or_default();
            if !all.contains_str(&lines) {
                // At the top, where it cannot join a last line that has no newline.
                rewrite(&file, &[lines.as_bytes(), &all].concat()).map_err(failed("write", &file))?;
            }
        }
        if present.as_deref() != Some(text) {
            rewrite(&receipt.file, text.as_bytes()).map_err(failed("write", &receipt.file))?;
        }
        Ok(())
    }

    /// Takes our entries out of the receipt's file, and says whether it had any.
    pub fn reverse(&self, receipt: &Receipt) -> Result<bool> {
        if receipt.leads_out_of_clone() {
            record::remove(&self.path(&receipt.file))?;
            return Ok(false);
        }
        let present = read(&receipt.file)?;
        let rest = if present.is_some() { receipt.without_us(present.as_deref())? } else { None };
        match &rest {
            _ if rest == present => {}
            Some(rest) => rewrite(&receipt.file, rest.as_bytes()).map_err(failed("write", &receipt.file))?,
            None => fs::remove_file(&*receipt.file).map_err(failed("remove", &receipt.file))?,
        }
        for folder in &receipt.folders {
            // One that holds anything else stays.
            let _ = fs::remove_dir(&**folder);
        }
        let shares_exclusion =
            |other: &Receipt| other.file != receipt.file && other.exclude_lines() == receipt.exclude_lines();
        if let Some((file, lines)) = receipt.exclude_lines()
            && !self.all()?.iter().any(shares_exclusion)
            && let Some(all) = read_bytes(&file)?
        {
            rewrite(&file, &all.replace(lines, "")).map_err(failed("write", &file))?;
        }
        record::remove(&self.path(&receipt.file))?;
        Ok(rest != present)
    }

    /// Files the receipts of a repository that has moved under its new place.
    pub fn follow(&self, moved: &Move) -> Result<()> {
        for path in record::paths_in(&self.folder, "json")? {
            let Ok(Some(mut receipt)) = record::read::<Receipt>(&path) else { continue };
            let written = fs::metadata(&path).and_then(|found| found.modified()).map_err(failed("read", &path))?;
            let paths = receipt
                .repository
                .iter_mut()
                .chain(&mut receipt.clone)
                .chain([&mut receipt.file])
                .chain(&mut receipt.folders);
            if moved.covers(written.into()) && moved.rewrite(paths) {
                self.keep(&receipt)?;
                if path != self.path(&receipt.file) {
                    record::remove(&path)?;
                }
            }
        }
        Ok(())
    }

    fn path(&self, file: &Path) -> PathBuf {
        self.folder.join(format!("{}.json", &store::digest([file.as_os_str().as_encoded_bytes()])[..24]))
    }
}

impl Receipt {
    pub fn new(client: Client, file: &Path) -> Self {
        Self {
            client,
            file: file.into(),
            repository: None,
            clone: None,
            exclusion: None,
            borrowers: None,
            original: None,
            written: String::new(),
            folders: Vec::new(),
        }
    }

    /// The original bytes if nobody has edited the file since, and otherwise their edits without our entries.
    fn without_us(&self, present: Option<&str>) -> Result<Option<String>> {
        match present {
            None => Ok(None),
            Some(text) if store::digest([text]) == self.written => Ok(self.original.clone()),
            Some(text) => settings::without_hooks(text, self.client).map_err(Error::unfit(&self.file)),
        }
    }

    fn exclude_lines(&self) -> Option<(PathBuf, String)> {
        let lines = format!("{EXCLUDE_COMMENT}{}\n", self.exclusion.as_ref()?);
        let git_dir = self.clone.as_ref().map(|top| top.join(".git")).or_else(|| Some(self.repository.clone()?.0))?;
        Some((git_dir.join("info/exclude"), lines))
    }

    /// Whether a sandboxed agent may have pointed its files at somebody else's.
    pub fn leads_out_of_clone(&self) -> bool {
        let mut files = self.exclude_lines().map(|(file, _)| file).into_iter().chain([self.file.0.clone()]);
        self.clone.as_ref().is_some_and(|top| files.any(|file| is_behind_link(&file, top)))
    }
}

/// Whether the way from `top` to a file in it passes a symbolic link.
pub fn is_behind_link(file: &Path, top: &Path) -> bool {
    file.ancestors().take_while(|part| *part != top).any(Path::is_symlink)
}

/// `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<String>> {
    let text = read_bytes(path)?.map(String::from_utf8).transpose();
    text.map_err(|_| store::Error::damaged(path, "it is not UTF-8").into())
}

fn read_bytes(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => Ok(Some(read.map_err(failed("read", path))?)),
    }
}
