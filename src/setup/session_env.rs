//! The environment that a session's commands run in.

use std::ffi::OsString;

use super::git_hooks::inject;
use super::{Error, Result, shims};
use crate::authority::{SESSION_VARIABLE, Session, supervisor};
use crate::repo::Location;
use crate::store::{HOME_VARIABLE, Store};
use crate::sys::Environment;

/// `env` with the shims first on `PATH`, the git hooks in place, the session named, and the supervisor's token taken out.
pub fn prepare(store: &Store, session: &Session, env: &Environment) -> Result<Environment> {
    shims::install(store, env, &session.policy.config.shims)?;
    let mut inside = env.clone();
    let rest = env.search_path().filter(|folder| *folder != store.shims());
    let path = std::env::join_paths([store.shims()].into_iter().chain(rest));
    inside.set("PATH", path.map_err(|_| Error::NotForPath(store.shims()))?);
    inside.set(HOME_VARIABLE, store.root());
    inside.set(SESSION_VARIABLE, session.id.as_str());
    inside.remove(supervisor::TOKEN_VARIABLE);
    inside.remove(supervisor::INCARNATION_VARIABLE);
    if let Some(location) = Location::find(&session.workspace).or_else(|| Location::find(env.cwd())) {
        inject::add(store, &location, &mut inside)?;
    }
    Ok(inside)
}

/// Puts right, for the one command that a shim is about to run, what its caller may have changed.
pub fn at_shim(store: &Store, session: Option<&Session>, words: &[OsString], env: &mut Environment) -> Result<()> {
    let (Some(session), [program, arguments @ ..]) = (session, words) else { return Ok(()) };
    inject::restore(env);
    if program != "git" {
        return Ok(());
    }
    match inject::fit(store, session, arguments, env) {
        // In a client's sandbox, the hooks that the session began with will do.
        Err(Error::Store(error)) if error.is_read_only() => Ok(()),
        fitted => fitted,
    }
}
