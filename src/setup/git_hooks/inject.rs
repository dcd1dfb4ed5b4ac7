//! A session's git hooks, which its environment carries.
//!
//! A conditional include sets `core.hooksPath` in the one repository, so that those which an agent's tests make are
//! left alone. It names a folder of links to this binary, with a link only for each hook that has work to do.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};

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
    add_with(store, location, Work::Any, env)
}

/// What the git that gets the hooks is about to do.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Work {
    Any,
    History,
    /// A commit whose message needs nothing taken out or put in before the seal.
    PlainCommit,
}

fn add_with(store: &Store, location: &Location, work: Work, env: &mut Environment) -> Result<()> {
    let theirs = Theirs::of(location, env)?;
    let mut wanted: Vec<_> = Hook::ours().chain(theirs.hooks()).collect();
    wanted.extend((work == Work::History).then_some(Hook::REF_TRANSACTION));
    // Each hook is a process to start.
    if work == Work::PlainCommit && Hook::SPARED.iter().all(|hook| theirs.program(*hook).is_none()) {
        wanted.retain(|hook| !Hook::SPARED.contains(hook));
    }
    let config = links(store, &wanted)?;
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
                add_with(store, &location, work_of(git, session, &location), env)?;
            }
        }
    }
    Ok(())
}

fn work_of(git: &GitCall, session: &Session, location: &Location) -> Work {
    let may_claim = |word: &BString| word.to_ascii_lowercase().contains_str("agent-");
    // In any other repository, it is pre-commit that waits for its turn.
    let is_plain = session.repository.as_deref() == Some(location.repository())
        && session.policy.config.provenance.also.is_empty()
        && git.spells_out_its_commit()
        && !git.args.iter().any(may_claim);
    match &git.subcommand[..] {
        b"history" => Work::History,
        _ if is_plain => Work::PlainCommit,
        _ => Work::Any,
    }
}

/// Whether git, which calls this link of ours, has been given no pre-commit hook.
pub fn lacks_pre_commit(link: &Path) -> bool {
    !link.with_file_name(Hook::PRE_COMMIT.name()).is_symlink() && link.parent().and_then(store_of).is_some()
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

/// Makes the folder of links for these hooks, and returns the config file that names it.
fn links(store: &Store, wanted: &[Hook]) -> Result<PathBuf> {
    let is_wanted = |hook: &Hook| wanted.contains(hook);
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
