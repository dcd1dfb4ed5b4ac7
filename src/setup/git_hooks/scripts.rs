//! The hook scripts that `init` installs, which reach an agent that `run` did not start.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use bstr::ByteSlice;
use serde::Serialize;

use super::Hook;
use super::config_file::{conditions, hooks_path_config};
use super::slots::Slots;
use super::theirs::{KEPT_FOLDER, OWN_FOLDER, Theirs, is_our_script, runnable};
use crate::repo::Location;
use crate::setup::template::{fill, quoted, write_script};
use crate::setup::{Error, Result};
use crate::store::RawPath;
use crate::sys::Environment;
use crate::sys::fs::failed;

/// Relative to the git folder, and to the config file there that includes it.
const REDIRECT: &str = "lanekeeper/hooks.gitconfig";

#[derive(Debug, Serialize)]
pub struct Installed {
    pub folder: RawPath,
    /// The repository's own hooks, each of which still runs.
    pub chained: Vec<Hook>,
    pub changed: bool,
}

/// What git will do about our scripts.
#[derive(Debug)]
pub enum State {
    Absent,
    /// Holds the path of one that git calls.
    InForce(PathBuf),
    /// git takes its hooks from this other folder.
    Bypassed(PathBuf),
    /// Something has replaced or removed these.
    Displaced(Vec<Hook>),
}

impl State {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Absent => "absent",
            Self::InForce(_) => "installed",
            Self::Bypassed(_) => "bypassed",
            Self::Displaced(_) => "displaced",
        }
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absent => f.write_str("lanekeeper's hooks are not installed"),
            Self::InForce(_) => f.write_str("installed"),
            Self::Bypassed(folder) => write!(f, "git looks in {} rather than at lanekeeper's hooks", folder.display()),
            Self::Displaced(hooks) => {
                let names: Vec<_> = hooks.iter().map(|hook| hook.name()).collect();
                write!(f, "lanekeeper's hooks for {} are missing or were replaced", names.join(", "))
            }
        }
    }
}

pub struct Scripts<'a> {
    location: &'a Location,
    /// Without the config that variables add, which is no part of the repository.
    env: Environment,
    slots: Slots,
    own_folder: PathBuf,
}

impl<'a> Scripts<'a> {
    pub fn of(location: &'a Location, env: &Environment) -> Self {
        let mut env = env.clone();
        env.remove("GIT_CONFIG_COUNT");
        Self { location, env, slots: Slots::of(&location.common_dir), own_folder: location.common_dir.join(OWN_FOLDER) }
    }

    pub fn install(&self, binary: &Path) -> Result<Installed> {
        let configured = Theirs::configured(self.location, &self.env)?;
        // husky sets `core.hooksPath` at the first `npm install`, which may be still to come.
        let expects_husky = self.location.main_checkout().join(".husky").is_dir();
        let (folder, changed) = match configured.is_some() || expects_husky || self.slots.folder.is_symlink() {
            true => (&self.own_folder, self.redirect(binary, configured.as_ref().unwrap_or(&self.slots.folder))?),
            false => (&self.slots.folder, self.take_slots(binary)?),
        };
        let theirs = Theirs::of(self.location, &self.env)?;
        let chained = self.wanted().filter(|hook| theirs.program(*hook).is_some()).collect();
        Ok(Installed { folder: folder.into(), chained, changed })
    }

    /// Says whether there was anything to remove.
    pub fn uninstall(&self) -> Result<bool> {
        Ok(self.end_redirect()? | self.give_back_slots()?)
    }

    pub fn state(&self) -> Result<State> {
        let has_slots = Hook::ours().any(|hook| !self.slots.scripts(hook).is_empty());
        if !has_slots && !self.own_folder.exists() {
            return Ok(State::Absent);
        }
        let in_force = self.location.hooks_paths(&self.env)?.pop();
        let folder = in_force.map_or_else(|| self.slots.folder.clone(), |path| self.location.top().join(path));
        let is_redirected = folder == self.own_folder;
        let script = |hook: Hook| if is_redirected { folder.join(hook.name()) } else { self.slots.slot(hook) };
        if !(is_redirected || has_slots && folder == self.slots.folder) {
            return Ok(State::Bypassed(folder));
        }
        let wanted = if is_redirected { self.redirected()? } else { self.wanted().collect() };
        let is_live = |script: PathBuf| is_our_script(&script) && runnable(script).is_some();
        let lost: Vec<_> = wanted.into_iter().filter(|hook| !is_live(script(*hook))).collect();
        Ok(if lost.is_empty() { State::InForce(script(Hook::PROBED)) } else { State::Displaced(lost) })
    }

    fn wanted(&self) -> impl Iterator<Item = Hook> {
        Hook::ours().chain(self.location.work_dir.is_none().then_some(Hook::SERVER))
    }

    fn take_slots(&self, binary: &Path) -> Result<bool> {
        let kept = format!("\"${{0%/*}}\"/../{KEPT_FOLDER}");
        let mut changed = false;
        for hook in self.wanted() {
            changed |= self.slots.take(hook, &script(hook, binary, kept.as_bytes()))?;
        }
        self.slots.tidy()?;
        Ok(changed | self.end_redirect()?)
    }

    fn give_back_slots(&self) -> Result<bool> {
        let changed = Hook::all().try_fold(false, |changed, hook| self.slots.give_back(hook).map(|it| it | changed))?;
        self.slots.tidy()?;
        Ok(changed)
    }

    /// Sends git to a folder of our own, since theirs is tracked, generated, or shared with other repositories.
    ///
    /// An include at the end of the config wins over the setting, and leaves it to the tool that owns it. It names the
    /// repository's place, so that after a move git goes back to their hooks rather than to none.
    fn redirect(&self, binary: &Path, theirs: &Path) -> Result<bool> {
        let mut changed = false;
        for hook in self.redirected()? {
            let path = self.own_folder.join(hook.name());
            if path.exists() && !is_our_script(&path) {
                return Err(Error::StrayHook { hook: path, home: self.location.top().join(theirs) });
            }
            changed |= write_script(&path, &script(hook, binary, &quoted(theirs)))?;
        }
        let config = self.location.common_dir.join(REDIRECT);
        let content = hooks_path_config(&self.own_folder);
        let is_current = fs::read(&config).is_ok_and(|present| present == content);
        if !is_current || self.location.hooks_paths(&self.env)?.last() != Some(&self.own_folder) {
            fs::write(&config, content).map_err(failed("write", &config))?;
            self.location.remove_includes(REDIRECT, &self.env)?;
            for condition in conditions(&self.location.common_dir) {
                self.location.add_include(&condition, REDIRECT, &self.env)?;
            }
            changed = true;
        }
        Ok(changed | self.give_back_slots()?)
    }

    /// Every cheap hook has a script, so that one which is added to their folder later is not silently left out.
    fn redirected(&self) -> Result<Vec<Hook>> {
        let theirs = Theirs::of(self.location, &self.env)?;
        Ok(Hook::all().filter(|hook| !hook.is_costly() || theirs.program(*hook).is_some()).collect())
    }

    fn end_redirect(&self) -> Result<bool> {
        let config = self.location.common_dir.join(REDIRECT);
        if !config.exists() && !self.own_folder.exists() {
            return Ok(false);
        }
        self.location.remove_includes(REDIRECT, &self.env)?;
        let scripts = crate::sys::fs::entries(&self.own_folder);
        for file in scripts.filter(|path| is_our_script(path)).chain(config.exists().then_some(config)) {
            fs::remove_file(&file).map_err(failed("remove", &file))?;
        }
        // It stays if another tool has put something there.
        let _ = fs::remove_dir(&self.own_folder);
        Ok(true)
    }
}

/// `theirs` is the shell's spelling of the folder to fall back on when the binary is gone.
fn script(hook: Hook, binary: &Path, theirs: &[u8]) -> Vec<u8> {
    let blanks = [("@BINARY@", &*quoted(binary)), ("@HOOK@", hook.name().as_bytes()), ("@THEIRS@", theirs)];
    fill(include_str!("../../../hooks/git-hook.sh"), &blanks)
}

/// The binary that one of our scripts starts.
pub fn binary_in(script: &Path) -> Option<PathBuf> {
    let text = fs::read(script).ok()?;
    let (word, _) = text.split_once_str("\nlanekeeper='")?.1.split_once_str("'\nhook=")?;
    Some(std::ffi::OsStr::from_bytes(&word.replace(r"'\''", "'")).into())
}
