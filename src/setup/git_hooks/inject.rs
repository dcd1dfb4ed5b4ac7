//! A session's git hooks, which its environment carries.
//!
//! A conditional include sets `core.hooksPath` in the one repository, so that those which an agent's tests make are
//! left alone. It names a folder of links to this binary, with a link only for each hook that has work to do.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use super::Hook;
use super::config_file::{conditions, hooks_path_config};
use super::config_variables::{self, ConfigEntry};
use super::theirs::Theirs;
use crate::gate::world::{Bounds, Disk};
use crate::repo::Location;
use crate::rules::{self, GitBuiltIn, GitCall, Ownership};
use crate::setup::template::write_private;
use crate::setup::{Result, this_binary};
use crate::store::{self, Session, Store};
use crate::sys::Environment;

const FOLDER: &str = "git-hooks";
const CONFIG: &str = "lanekeeper.gitconfig";

/// Makes git, run in `env`, call our hooks in this repository.
pub fn add(store: &Store, location: &Location, env: &mut Environment) -> Result<()> {
    add_with(store, location, None, env)
}

fn add_with(store: &Store, location: &Location, further: Option<Hook>, env: &mut Environment) -> Result<()> {
    let mut others = Theirs::of(location, env)?.hooks();
    others.extend(further);
    let config = links(store, &others)?;
    let keys = conditions(&location.common_dir).map(|it| OsString::from_vec([b"includeIf.", &*it, b".path"].concat()));
    config_variables::edit(env, |entries| {
        entries.retain(|entry| !(is_ours(entry) && keys.contains(&entry.key)));
        entries.extend(keys.map(|key| ConfigEntry { key, value: config.clone().into() }));
    });
    Ok(())
}

/// Takes the hooks out again, and with them a client's blanking of the setting.
pub fn hide(env: &mut Environment) {
    config_variables::edit(env, |entries| entries.retain(|entry| !is_ours(entry) && !is_blank(entry)));
}

/// Lets our entries win again over a client's later one that blanks `core.hooksPath`.
pub fn restore(env: &mut Environment) {
    config_variables::edit(env, |entries| {
        if entries.iter().skip_while(|entry| !is_ours(entry)).any(is_blank) {
            entries.sort_by_key(is_ours);
        }
    });
}

/// Fits the hooks to one call of git, at its shim.
pub fn configure_for(store: &Store, session: &Session, git: &GitCall, env: &mut Environment) -> Result<()> {
    match (&git.subcommand[..], git.built_in()) {
        // Hook installers ask these where to write.
        (b"config" | b"lfs" | b"var", _) => hide(env),
        (b"rev-parse", _) if git.args.iter().any(|word| word == "--git-path") => hide(env),
        // These call no hook of ours.
        (b"", _) | (_, Some(GitBuiltIn::Reads | GitBuiltIn::Adds | GitBuiltIn::Administers)) => {}
        _ => {
            let is_own = |found: &Location| {
                rules::ownership(found.top(), &Disk::new(env, &Bounds::of(session, store, env)))
                    == Ownership::Repository
            };
            let is_real =
                |found: &Location| session.repository.as_deref() == Some(found.repository()) || !is_own(found);
            if let Some(location) = Location::of_place(&git.place).filter(is_real) {
                add_with(store, &location, (git.subcommand == "history").then_some(Hook::REF_TRANSACTION), env)?;
            }
        }
    }
    Ok(())
}

/// The store whose folder of hook links this is, if it is one.
pub fn store_of(folder: &Path) -> Option<Store> {
    let root = folder.parent().filter(|all| all.ends_with(FOLDER))?.parent()?;
    folder.join(CONFIG).exists().then(|| Store::at(root))
}

fn is_ours(entry: &ConfigEntry) -> bool {
    Path::new(&entry.value).ends_with(CONFIG)
}

fn is_blank(entry: &ConfigEntry) -> bool {
    entry.sets_hooks_path() && entry.value.is_empty()
}

/// Makes the folder of links for our hooks and these others, and returns the config file that names it.
fn links(store: &Store, theirs: &[Hook]) -> Result<PathBuf> {
    let is_wanted = |hook: &Hook| hook.is_ours() || theirs.contains(hook);
    let set = Hook::all().enumerate().filter(|(_, hook)| is_wanted(hook)).fold(0u32, |set, (bit, _)| set | 1 << bit);
    let folder = store.path(FOLDER).join(format!("{set:x}"));
    let binary = this_binary()?;
    for hook in Hook::all().filter(is_wanted) {
        store::point_link(&folder.join(hook.name()), &binary)?;
    }
    // Git LFS writes its hooks wherever git points it, and other repositories share this folder.
    for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
        if Hook::named(&entry.file_name()).is_some_and(|hook| !is_wanted(&hook)) {
            let _ = fs::remove_file(entry.path());
        }
    }
    let config = folder.join(CONFIG);
    write_private(&config, &hooks_path_config(&folder))?;
    Ok(config)
}
