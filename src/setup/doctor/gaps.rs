//! The guarded programs that a shell would start with no shim, as it does once a version manager has changed `PATH`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::Check;
use super::check::{AGENT_HOOK, said_by};
use crate::setup::shims;
use crate::snapshot::Names;
use crate::store::SESSION_VARIABLE;
use crate::sys::{self, Environment};

const MARK: &str = "lanekeeper-path=";

/// The programs that come before their shims on this `PATH`.
pub fn overtaken(names: &BTreeSet<String>, env: &Environment) -> Option<Check> {
    let ahead: Vec<_> = env.search_path().take_while(|folder| !sys::is_shim_folder(folder)).collect();
    let is_ahead = |program: &PathBuf| ahead.iter().any(|folder| program.parent() == Some(&env.cwd().join(folder)));
    let found = spelled(names.iter().filter_map(|name| sys::real_program(name.as_ref(), env)).filter(is_ahead))?;
    let fix = match env.get(SESSION_VARIABLE) {
        Some(_) => format!("start a new shell, which puts the shims first again, or {AGENT_HOOK}"),
        None => "move `lanekeeper shell-init` to the end of your shell's start-up file".to_owned(),
    };
    Some(Check::warning("path", format_args!("these come before their shims on your PATH: {found}"), fix))
}

/// The programs that have no shim because only a login shell's `PATH` leads to them. `inside` is a session's.
pub fn unshimmed(names: &BTreeSet<String>, inside: &Environment) -> Option<Check> {
    let shells = ["bash", "zsh"].into_iter().filter_map(|shell| sys::real_program(shell.as_ref(), inside));
    let after_login = |shell| {
        let said = said_by(inside.command(&shell).args(["-lc", &format!("printf '\\n{MARK}%s\\n' \"$PATH\"")]))?;
        let mut env = inside.clone();
        env.set("PATH", said.lines().rev().find_map(|line| line.strip_prefix(MARK))?);
        Some(env)
    };
    let logins: Vec<_> = shells.filter_map(after_login).collect();
    // One that this `PATH` leads to has no shim because the config removes it.
    let unseen =
        shims::usual().filter(|name| !names.contains(*name) && sys::real_program(name.as_ref(), inside).is_none());
    let found = spelled(unseen.filter_map(|name| logins.iter().find_map(|env| sys::real_program(name.as_ref(), env))))?;
    let fix = format!("start lanekeeper from a shell that has them on PATH, or {AGENT_HOOK}");
    Some(Check::warning(
        "login-path",
        format_args!("only a login shell finds these, so they have no shim: {found}"),
        fix,
    ))
}

/// Such as "npm, npx in /opt/node/bin". `None` if there are none.
fn spelled(programs: impl Iterator<Item = PathBuf>) -> Option<String> {
    let mut by_folder = BTreeMap::<_, Vec<_>>::new();
    for program in programs {
        by_folder.entry(program.parent()?.to_owned()).or_default().push(program.file_name()?.display().to_string());
    }
    let said =
        by_folder.into_iter().map(|(folder, names)| format!("{} in {}", Names::from_iter(names), folder.display()));
    said.reduce(|all, more| all + "; " + &more)
}
