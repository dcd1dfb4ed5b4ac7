//! Finding out what works by trying it, and naming the fix for what does not.

mod agent_hooks;
mod check;
mod doors;
mod gaps;
mod health;

use check::PROBE_VARIABLE;
pub use check::{Check, PROBE_ANSWER, Status, is_probe};

use crate::repo::Location;
use crate::store::Store;
use crate::sys::Environment;

pub fn examine(store: &Store, env: &Environment) -> Vec<Check> {
    let location = Location::find(env.cwd());
    let mut checks = vec![health::git(env), health::config(store, env, location.as_ref())];
    checks.extend(health::store(store));
    checks.push(health::journal(store));
    checks.extend(doors::shims(store, env));
    match &location {
        Some(location) => checks.extend(doors::git_hooks(store, location, env)),
        None => checks.push(Check::warning("git-hook", "this is no git repository", "run `lanekeeper doctor` in one")),
    }
    checks.extend(agent_hooks::examine(store, location.as_ref(), env));
    checks
}
