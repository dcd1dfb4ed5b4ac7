//! The folder of shims: links to this binary under other programs' names.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;

use super::{Error, Result};
use crate::policy::settings::Shims;
use crate::store::{self, Store};
use crate::sys::{self, Environment, SHIM_FOLDER_MARK};

/// The programs that get a shim unless the config says otherwise.
pub fn usual() -> impl Iterator<Item = &'static str> {
    include_str!("../../shims/programs.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .flat_map(str::split_whitespace)
}

/// Brings the folder up to date, and returns the names in it. A program that is not installed gets no shim, since
/// scripts test for programs by name.
pub fn install(store: &Store, env: &Environment, settings: &Shims) -> Result<BTreeSet<String>> {
    let binary = std::env::current_exe().map_err(Error::NoBinary)?;
    let folder = store.shims();
    if !folder.join(SHIM_FOLDER_MARK).exists() {
        store::write_atomically(&folder.join(SHIM_FOLDER_MARK), b"")?;
    }
    let is_installed = |name: &OsStr| sys::real_program(name, env).is_some();
    let wanted = usual().map(str::to_owned).chain(settings.add.iter().cloned());
    let names: BTreeSet<_> = wanted
        .filter(|name| !settings.remove.contains(name) && !name.contains('/') && is_installed(name.as_ref()))
        .collect();
    for name in &names {
        store::point_link(&folder.join(name), &binary)?;
    }
    for entry in fs::read_dir(&folder).map_err(store::Error::io("list", &folder))?.flatten() {
        let name = entry.file_name();
        let is_stale = name.to_str().is_some_and(|name| !name.starts_with('.') && !names.contains(name));
        if is_stale {
            fs::remove_file(entry.path()).map_err(store::Error::io("remove", &entry.path()))?;
        }
    }
    Ok(names)
}
