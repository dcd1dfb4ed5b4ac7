//! Our scripts in `.git/hooks`, a folder that other tools write in too.
//!
//! A hook that is in the way moves to the kept folder, and our script calls it there.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use super::Hook;
use super::theirs::{KEPT_FOLDER, calls_legacy_hook, is_our_script};
use crate::setup::Result;
use crate::setup::template::write_script;
use crate::sys::fs::{failed, sorted_entries};

pub struct Slots {
    pub folder: PathBuf,
    kept: PathBuf,
}

impl Slots {
    pub fn of(common_dir: &Path) -> Self {
        Self { folder: common_dir.join("hooks"), kept: common_dir.join(KEPT_FOLDER) }
    }

    /// Where our script must be for git's call to reach it.
    ///
    /// pre-commit and prek keep their own place and call `NAME.legacy`, so they can still update and remove themselves.
    pub fn slot(&self, hook: Hook) -> PathBuf {
        let usual = self.folder.join(hook.name());
        if calls_legacy_hook(&usual) { usual.with_extension("legacy") } else { usual }
    }

    /// Our scripts for a hook. Hook managers rename what they find, to `NAME.old` and the like.
    pub fn scripts(&self, hook: Hook) -> Vec<PathBuf> {
        let is_ours = |path: &PathBuf| path.file_prefix() == Some(OsStr::new(hook.name())) && is_our_script(path);
        sorted_entries(&self.folder).into_iter().filter(is_ours).collect()
    }

    /// Puts our script in its slot, and says whether that changed anything.
    pub fn take(&self, hook: Hook, script: &[u8]) -> Result<bool> {
        let slot = self.slot(hook);
        if !is_our_script(&slot) {
            self.give_back(hook)?;
            if exists(&slot) {
                fs::create_dir_all(&self.kept).map_err(failed("make", &self.kept))?;
                rename(&slot, &self.kept.join(hook.name()))?;
            }
        }
        write_script(&slot, script)
    }

    /// Leaves a hook's files as they would be had we never been here, and says whether we had.
    pub fn give_back(&self, hook: Hook) -> Result<bool> {
        let kept = self.kept.join(hook.name());
        let slot = self.slot(hook);
        let was_reinstalled = fs::read(&kept).is_ok_and(|older| fs::read(&slot).is_ok_and(|newer| newer == older));
        if was_reinstalled || is_neighbour_link(&kept) {
            remove(&kept)?;
        }
        let scripts = self.scripts(hook);
        for script in &scripts {
            if exists(&kept) { rename(&kept, script)? } else { remove(script)? }
        }
        // If our script was deleted or overwritten, what it stood in front of is still not ours to lose.
        let aside = (1..).map(|number| self.folder.join(format!("{hook}.before-lanekeeper-{number}")));
        if let Some(free) = [slot].into_iter().chain(aside).find(|path| !exists(path)).filter(|_| exists(&kept)) {
            rename(&kept, &free)?;
        }
        Ok(!scripts.is_empty())
    }

    /// Gives the kept hooks links to the files that were beside them, or removes the folder if it keeps none.
    pub fn tidy(&self) -> Result<()> {
        for link in sorted_entries(&self.kept).iter().filter(|path| is_neighbour_link(path)) {
            remove(link)?;
        }
        if !exists(&self.kept) || fs::remove_dir(&self.kept).is_ok() {
            return Ok(());
        }
        for neighbour in sorted_entries(&self.folder) {
            let name = neighbour.file_name().unwrap_or_default();
            let is_sample = neighbour.extension().is_some_and(|end| end == "sample");
            let link = self.kept.join(name);
            if !is_sample
                && !Hook::named(name).is_some_and(Hook::is_ours)
                && !is_our_script(&neighbour)
                && !exists(&link)
            {
                std::os::unix::fs::symlink(neighbour_target(&neighbour), &link).map_err(failed("make", &link))?;
            }
        }
        Ok(())
    }
}

fn neighbour_target(path: &Path) -> PathBuf {
    Path::new("../hooks").join(path.file_name().unwrap_or_default())
}

fn is_neighbour_link(path: &Path) -> bool {
    fs::read_link(path).is_ok_and(|target| target == neighbour_target(path))
}

/// True for a link to nothing, too.
fn exists(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok()
}

fn rename(from: &Path, to: &Path) -> Result<()> {
    Ok(fs::rename(from, to).map_err(failed("move", from))?)
}

fn remove(path: &Path) -> Result<()> {
    Ok(fs::remove_file(path).map_err(failed("remove", path))?)
}
