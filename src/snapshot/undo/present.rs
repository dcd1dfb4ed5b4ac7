//! What is on the disk now.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use crate::snapshot::Result;
use crate::snapshot::model::Role;
use crate::snapshot::scan::{FileStanding, LossScanner, look};

/// Looks at paths without following a link anywhere along them.
#[derive(Default)]
pub(super) struct Present {
    /// For each folder asked about, the first thing on the way to it that is neither a folder nor missing.
    obstacles: BTreeMap<PathBuf, Option<PathBuf>>,
}

impl Present {
    pub fn obstacle(&mut self, path: &Path) -> Result<Option<PathBuf>> {
        let Some(folder) = path.parent() else { return Ok(None) };
        if let Some(known) = self.obstacles.get(folder) {
            return Ok(known.clone());
        }
        let obstacle = match self.obstacle(folder)? {
            None => look(folder)?.filter(|found| !found.is_dir()).map(|_| folder.to_owned()),
            above => above,
        };
        self.obstacles.insert(folder.to_owned(), obstacle.clone());
        Ok(obstacle)
    }

    pub fn at(&mut self, path: &Path) -> Result<Option<Metadata>> {
        if self.obstacle(path)?.is_some() { Ok(None) } else { look(path) }
    }

    /// Whether a new file at `path` replaces nothing, once the files that `goes` names have gone.
    pub fn will_be_free(&mut self, path: &Path, goes: &impl Fn(&Path) -> bool) -> Result<bool> {
        Ok(match self.obstacle(path)? {
            Some(obstacle) => goes(&obstacle),
            None => look(path)?.is_none_or(|found| found.is_dir() && holds_only(path, goes)),
        })
    }

    /// Notes what is at a path that is about to be written, and which of the folders above it are missing.
    pub fn scan(&mut self, path: &Path, role: Role, scanner: &mut LossScanner<'_>) -> Result<()> {
        match (self.obstacle(path)?, self.at(path)?) {
            (Some(obstacle), _) => scanner.removed(&obstacle),
            (_, Some(found)) if role == Role::Git && !found.is_dir() => {
                scanner.file(path, &found, FileStanding::GitData, None)
            }
            (_, Some(_)) => scanner.removed(path),
            (_, None) => {
                scanner.absent(path, if role == Role::Git { role } else { Role::Layout });
                let missing = path.ancestors().skip(1).take_while(|folder| matches!(look(folder), Ok(None)));
                missing.for_each(|folder| scanner.absent(folder, Role::Layout));
                Ok(())
            }
        }
    }
}

fn holds_only(folder: &Path, wanted: &impl Fn(&Path) -> bool) -> bool {
    let is_wanted = |entry: fs::DirEntry| match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
        true => holds_only(&entry.path(), wanted),
        false => wanted(&entry.path()),
    };
    fs::read_dir(folder).is_ok_and(|mut all| all.all(|entry| entry.is_ok_and(&is_wanted)))
}
