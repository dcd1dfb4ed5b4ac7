//! What every door depends on: git, the config, the state folder and the journal.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use miette::Diagnostic;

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

/// One finding for each fault, or else one for the whole.
pub fn store(store: &Store) -> Vec<Check> {
    let fault = |error: &dyn Diagnostic| Check::failed("store", error, "move the file aside");
    let scratch = store.path("used/doctor");
    if let Err(error) = store::write_atomically(&scratch, b"probe\n") {
        return vec![fault(&error)];
    }
    let _ = fs::remove_file(scratch);
    let mut faults = Vec::new();
    for unreadable in [
        Session::all(store).map(|all| all.unreadable).map_err(|error| fault(&error)),
        Request::all(store).map(|all| all.unreadable).map_err(|error| fault(&error)),
    ] {
        faults.extend(
            unreadable.map_or_else(|fault| vec![fault], |errors| errors.iter().map(|error| fault(error)).collect()),
        );
    }
    faults.extend(
        [Purpose::Seal, Purpose::Grant]
            .iter()
            .filter_map(|purpose| Keyring::read(store, *purpose).err())
            .map(|error| fault(&error)),
    );
    faults.extend(SnapshotStore::of(store).probe().err().map(|error| fault(&error)));
    if faults.is_empty() { vec![permissions(store.root())] } else { faults }
}

fn permissions(root: &Path) -> Check {
    let shown = shell_words::quote(&root.to_string_lossy()).into_owned();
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
