//! The environment that a session's commands run in.

use super::{Error, Result, shims};
use crate::authority::{SESSION_VARIABLE, Session, supervisor};
use crate::store::{HOME_VARIABLE, Store};
use crate::sys::Environment;

/// `env` with the shims first on `PATH`, the session named, and the supervisor's token taken out.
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
    Ok(inside)
}
