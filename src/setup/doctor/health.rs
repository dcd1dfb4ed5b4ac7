//! What every door depends on: git, the config, the state folder and the journal.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::Check;
use crate::authority::keys::{Keyring, Purpose};
use crate::authority::request::Request;
use crate::authority::trust;
use crate::repo::{self, Location};
use crate::snapshot::SnapshotStore;
use crate::store::journal::Journal;
use crate::store::{self, Session, Store};
use crate::sys::Environment;

/// The first that reads `GIT_CONFIG_COUNT`, which carries a session's hooks.
const OLDEST_GIT: [u32; 2] = [2, 31];

pub fn git(env: &Environment) -> Check {
    let fix = format!("install git {}.{} or later", OLDEST_GIT[0], OLDEST_GIT[1]);
    let version = match repo::git_version(env) {
        Ok(version) => version,
        Err(error) => return Check::fault("git", error, fix),
    };
    let numbers = version.split('.').map_while(|number| number.parse::<u32>().ok());
    match numbers.lt(OLDEST_GIT) {
        true => Check::fault("git", format_args!("version {version} is too old to call a session's hooks"), fix),
        false => Check::ok("git", format_args!("version {version}")),
    }
}

pub fn config(store: &Store, env: &Environment, location: Option<&Location>) -> Check {
    match trust::load_policy(Some(store), env, location.map(Location::main_checkout)) {
        Err(error) => Check::failed("config", &error, "correct the file; until then, only commands that read will run"),
        Ok(policy) if policy.untrusted.is_some() => Check::warning(
            "config",
            ".lanekeeper.toml is not trusted, so it can only tighten the rules",
            "read it, then run `lanekeeper trust`",
        ),
        Ok(policy) => Check::ok("config", format_args!("mode {}", policy.mode())),
    }
}

pub fn store(store: &Store) -> Check {
    let root = store.root();
    let shown = shell_words::quote(&root.to_string_lossy()).into_owned();
    let exercise = || -> miette::Result<()> {
        let scratch = store.path("doctor");
        store::write_atomically(&scratch, b"probe\n")?;
        let _ = fs::remove_file(scratch);
        let mut unreadable = Session::all(store)?.unreadable.into_iter().chain(Request::all(store)?.unreadable);
        unreadable.next().map_or(Ok(()), Err)?;
        [Purpose::Seal, Purpose::Grant].into_iter().try_for_each(|purpose| Keyring::read(store, purpose).map(drop))?;
        Ok(SnapshotStore::of(store).probe()?)
    };
    if let Err(error) = exercise() {
        return Check::failed("store", &*error, "move the file aside");
    }
    match fs::metadata(root).is_ok_and(|found| found.permissions().mode() & 0o022 != 0) {
        true => Check::warning("store", format_args!("others can write to {shown}"), format_args!("chmod 700 {shown}")),
        false => Check::ok("store", root.display()),
    }
}

pub fn journal(store: &Store) -> Check {
    let folder = store.path("journal");
    let fix = format!("keep {} as evidence by moving it aside; a new journal then starts", folder.display());
    match Journal::of(store).verify() {
        Ok(audit) => match audit.fault {
            Some(fault) => Check::fault("journal", fault, fix),
            None => Check::ok("journal", format_args!("the chain is whole; entries: {}", audit.entries)),
        },
        Err(error @ store::Error::Newer { .. }) => Check::fault("journal", error, "upgrade lanekeeper"),
        Err(error) => Check::fault("journal", error, fix),
    }
}
