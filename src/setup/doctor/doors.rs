//! A harmless probe through each door.

use std::path::Path;
use std::process::Command;

use super::check::{AGENT_HOOK, said_by};
use super::{Check, PROBE_ANSWER, PROBE_VARIABLE, gaps};
use crate::authority::grant::Door;
use crate::repo::Location;
use crate::setup::git_hooks::scripts::{self, Scripts, State};
use crate::setup::git_hooks::{Hook, inject};
use crate::setup::{Result, session_env, shims, usage};
use crate::store::{Session, Store};
use crate::sys::{self, Environment};

const INIT: &str = "run `lanekeeper init`";

pub fn shims(store: &Store, env: &Environment) -> Vec<Check> {
    let names = shims::names(store);
    let fault = |detail: String, fix| vec![Check::fault("shim", detail, fix).about(Door::Shim, store)];
    let Some(shim) = names.first().map(|name| store.shims().join(name)) else {
        return fault("there are no shims yet".into(), INIT);
    };
    if let Some(binary) = std::fs::read_link(&shim).ok().filter(|_| !shim.exists()) {
        return fault(format!("the shims lead to {}, which is gone", binary.display()), INIT);
    }
    let inside = match session_env::with_shims(store, env) {
        Ok(inside) => inside,
        Err(error) => return fault(error.to_string(), "choose another state folder"),
    };
    let reaches = |env: &Environment, shell: &Path, flags: &str, program: &str| {
        answers(env.command(shell).args([flags, &format!("{PROBE_VARIABLE}=1 {program} --version")]))
    };
    let by_name = |program: &str, name: &str, works: String| match reaches(&inside, "/bin/sh".as_ref(), "-c", program) {
        true => Check::ok(name, works),
        false if names.contains(program) => {
            Check::fault(name, format_args!("`{program}` does not reach its shim"), INIT)
        }
        false => Check::warning(name, format_args!("`{program}` has no shim"), "take it out of `remove` under [shims]"),
    };
    let mut checks = vec![
        by_name("git", "shim", format!("{} programs in {}", names.len(), store.shims().display()))
            .about(Door::Shim, store),
        by_name("sh", "shell", "`sh -c` strings are judged".into()).about(Door::Shell, store),
    ];

    let is_own_path = env.search_path().any(|folder| folder == store.shims());
    for shell in ["bash", "zsh"].into_iter().filter(|_| names.contains("git")) {
        let Some(program) = sys::real_program(shell.as_ref(), env) else { continue };
        let name = format!("login-{shell}");
        let is_own_shell = env.path("SHELL").is_none_or(|own| own.ends_with(shell));
        checks.push(if !reaches(&inside, &program, "-lc", "git") {
            let detail = format!("in a session, `{shell} -lc` finds another git first, or does not finish");
            Check::fault(
                &name,
                detail,
                format_args!("keep your profile from replacing BASH_ENV or the shell, or {AGENT_HOOK}"),
            )
        } else if is_own_path && is_own_shell && !reaches(env, &program, "-lc", "git") {
            let fix = format!("add `eval \"$(lanekeeper shell-init {shell})\"` at the end of your login profile too");
            Check::warning(&name, format_args!("outside a session, `{shell} -lc` drops the shims from your PATH"), fix)
        } else {
            Check::ok(&name, "the shims stay first in a session")
        });
    }
    checks.extend(is_own_path.then(|| gaps::overtaken(&names, env)).flatten());
    checks.extend(gaps::unshimmed(&names, &inside));
    checks.extend(coverage(store));
    checks
}

/// What the latest agent really did, which installed files cannot show.
fn coverage(store: &Store) -> Option<Check> {
    let latest = Session::all(store).ok()?.records.pop()?;
    let was_used = |door| usage::last(store, door).is_some_and(|last| last >= latest.started);
    let id = &latest.id;
    if [Door::Shim, Door::Shell, Door::AgentHook].into_iter().any(was_used) {
        return Some(Check::ok("coverage", format_args!("commands have been judged since session {id} began")));
    }
    let detail = format!("no command of session {id} reached a shim; a call by absolute path never does");
    Some(Check::warning("coverage", detail, AGENT_HOOK))
}

pub fn git_hooks(store: &Store, location: &Location, env: &Environment) -> [Check; 2] {
    let mut outside = env.clone();
    inject::hide(&mut outside);
    let or_fault = |name, check: Result<Check>| {
        check.unwrap_or_else(|error| Check::failed(name, &error, "correct that, then run `lanekeeper init`"))
    };
    let installed = or_fault("git-hook", installed_hooks(location, &outside)).about(Door::GitHook, store);
    let injected = or_fault("session-hook", session_hooks(store, location, outside));
    [installed, injected]
}

fn installed_hooks(location: &Location, env: &Environment) -> Result<Check> {
    let fault = |detail: String| Ok(Check::fault("git-hook", detail, INIT));
    let script = match Scripts::of(location, env).state()? {
        State::InForce(script) => script,
        state => return fault(format!("{state}, so only agents under `lanekeeper run` meet them")),
    };
    if let Some(binary) = scripts::binary_in(&script).filter(|binary| !binary.exists()) {
        return fault(format!("the hooks start {}, which is gone", binary.display()));
    }
    let folder = location.hooks_folder(env)?;
    if script.parent() != Some(&folder) {
        let fix = "remove the `core.hooksPath` that `git config --show-origin core.hooksPath` shows";
        return Ok(Check::fault("git-hook", State::Bypassed(folder), fix));
    }
    if !hook_answers(&script, location, env) {
        return fault(format!("{} does not answer", script.display()));
    }
    Ok(Check::ok("git-hook", folder.display()))
}

fn session_hooks(store: &Store, location: &Location, mut env: Environment) -> Result<Check> {
    inject::add(store, location, &mut env)?;
    let folder = location.hooks_folder(&env)?;
    if inject::store_of(&folder).is_some() && hook_answers(&folder.join(Hook::PROBED.name()), location, &env) {
        return Ok(Check::ok("session-hook", "under `lanekeeper run`, git calls lanekeeper"));
    }
    let detail = format!("under `lanekeeper run`, git takes its hooks from {}", folder.display());
    Ok(Check::fault("session-hook", detail, "unset GIT_CONFIG_PARAMETERS, and use git 2.31 or later"))
}

fn hook_answers(hook: &Path, location: &Location, env: &Environment) -> bool {
    answers(env.in_dir(location.top()).command(hook).env(PROBE_VARIABLE, "1"))
}

pub(super) fn answers(command: &mut Command) -> bool {
    said_by(command).is_some_and(|said| said.contains(PROBE_ANSWER))
}
