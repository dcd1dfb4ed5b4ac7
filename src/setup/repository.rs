//! What `init` adds to a repository, and taking exactly that out again.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::git_hooks::scripts::{Installed, Scripts, State};
use super::{Result, binary};
use crate::policy::REPOSITORY_FILE;
use crate::repo::{Facts, Location, Repo};
use crate::store::repositories::{Repositories, Site};
use crate::store::{self, Lock, RawPath, Record, Store, record};
use crate::sys::Environment;
use crate::sys::fs::failed;

const CONFIG: &str = include_str!("repository_config.toml");

/// What `init` made that cannot be told by its looks. It is kept in the git folder, and so moves with it.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Receipt {
    /// The digest of the config that it wrote.
    config: Option<String>,
    hooks_folder: bool,
}

impl Record for Receipt {
    const VERSION: u32 = 1;
}

/// What became of the repository's config file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Change {
    Written,
    Kept,
    Removed,
}

#[derive(Serialize)]
pub struct ConfigFile {
    pub path: RawPath,
    pub change: Change,
}

/// The config is `None` in a bare repository.
pub fn install(store: &Store, location: &Location, env: &Environment) -> Result<(Option<ConfigFile>, Installed)> {
    let _lock = lock(store)?;
    let mut receipt: Receipt = record::read(&receipt_path(location))?.unwrap_or_default();
    let config = config_path(location);
    if config.as_ref().is_some_and(|path| fs::symlink_metadata(path).is_err()) {
        receipt.config = Some(store::digest([CONFIG]));
    }
    receipt.hooks_folder |= !location.common_dir.join("hooks").exists();
    if receipt != Receipt::default() {
        record::write(&receipt_path(location), &receipt)?;
    }

    let config = config.map(|path| write_config(&path).map(|change| ConfigFile { path: path.into(), change }));
    Ok((config.transpose()?, Scripts::of(location, env).install(&binary(env)?)?))
}

/// Puts the hooks back in force if `init` installed them here and another tool has since pushed them aside.
pub fn repair(store: &Store, env: &Environment) -> Result<()> {
    let Some(location) = Location::find(env.cwd()) else { return Ok(()) };
    let scripts = Scripts::of(&location, env);
    if matches!(scripts.state()?, State::Bypassed(_) | State::Displaced(_)) {
        let _lock = lock(store)?;
        scripts.install(&binary(env)?)?;
    }
    Ok(())
}

/// Returns what became of the config if there was one, and whether there were hooks.
pub fn uninstall(store: &Store, location: &Location, env: &Environment) -> Result<(Option<ConfigFile>, bool)> {
    let _lock = lock(store)?;
    let had_hooks = Scripts::of(location, env).uninstall()?;
    let receipt_path = receipt_path(location);
    // Without a receipt, less is removed.
    let receipt: Receipt = record::read(&receipt_path).ok().flatten().unwrap_or_default();

    let mut config = None;
    if let Some(path) = config_path(location).filter(|path| path.exists()) {
        let is_as_written = fs::read(&path).is_ok_and(|text| Some(store::digest([text])) == receipt.config);
        let is_ours = is_as_written && !Facts::new(Repo::discover(location.main_checkout(), env)?).is_tracked(&path);
        if is_ours {
            fs::remove_file(&path).map_err(failed("remove", &path))?;
        }
        config = Some(ConfigFile { path: path.into(), change: if is_ours { Change::Removed } else { Change::Kept } });
    }
    record::remove(&receipt_path)?;
    Repositories::of(store).forget(&Site::of(location))?;
    // Each goes only if it is empty.
    for folder in ["lanekeeper"].into_iter().chain(receipt.hooks_folder.then_some("hooks")) {
        let _ = fs::remove_dir(location.common_dir.join(folder));
    }
    Ok((config, had_hooks))
}

fn write_config(path: &Path) -> Result<Change> {
    match File::create_new(path).and_then(|mut file| file.write_all(CONFIG.as_bytes())) {
        Ok(()) => Ok(Change::Written),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(Change::Kept),
        Err(error) => Err(failed("write", path)(error).into()),
    }
}

fn config_path(location: &Location) -> Option<PathBuf> {
    location.work_dir.as_ref().map(|_| location.main_checkout().join(REPOSITORY_FILE))
}

fn receipt_path(location: &Location) -> PathBuf {
    location.common_dir.join("lanekeeper/init.json")
}

fn lock(store: &Store) -> Result<Lock> {
    Ok(Lock::wait(&store.path("init.lock"))?)
}
