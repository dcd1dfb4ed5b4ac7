//! The environment that a session's commands run in.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use super::git_hooks::inject;
use super::search_path::{join, put_shims_first, session_folders};
use super::template::quoted;
use super::{Result, shims, startup};
use crate::authority::supervisor;
use crate::repo::{Location, Repo};
use crate::rules::GitCall;
use crate::store::{HOME_VARIABLE, SESSION_VARIABLE, Session, Store};
use crate::sys::Environment;

/// `env` with the shims first on `PATH`, git hooks in place, the session named, and no supervisor's token.
pub fn prepare(store: &Store, session: &Session, env: &Environment) -> Result<Environment> {
    shims::install(store, env, &session.policy.config.shims)?;
    let mut inside = with_shims(store, env)?;
    inside.set(SESSION_VARIABLE, session.id.as_str());
    inside.remove(supervisor::TOKEN_VARIABLE);
    inside.remove(supervisor::INCARNATION_VARIABLE);
    if let Some(location) = Location::find(&session.workspace).or_else(|| Location::find(env.cwd())) {
        inject::add(store, &location, &mut inside)?;
    }
    Ok(inside)
}

/// `env` with the shims first on `PATH`, in login shells too.
pub fn with_shims(store: &Store, env: &Environment) -> Result<Environment> {
    let first = session_folders(store);
    let rest = env.search_path().filter(|folder| !first.contains(folder));
    let mut inside = env.clone();
    inside.set("PATH", join(first.iter().cloned().chain(rest))?);
    inside.set(HOME_VARIABLE, store.root());
    startup::point_shells(store, &mut inside);
    Ok(inside)
}

/// Puts right, for the one command that a shim is about to run, what its caller may have changed.
pub fn at_shim(store: &Store, session: &Session, git: Option<&GitCall>, env: &mut Environment) -> Result<()> {
    inject::restore(env);
    git.map_or(Ok(()), |git| inject::configure_for(store, session, git, env))
}

/// Puts the shims first again for a session's shell, whose caller may have put a version manager's folder ahead.
pub fn for_shell(env: &mut Environment) {
    if env.get(SESSION_VARIABLE).is_some() {
        put_shims_first(env);
    }
}

/// The arguments to start a shell with, if those given would let its start-up files displace a session's shims.
pub fn login_command(words: &[OsString], folder: Option<&Path>, env: &Environment) -> Option<Vec<OsString>> {
    env.get(SESSION_VARIABLE)?;
    let index = startup::unreached_login_command(words)?;
    let mut mended = words.to_vec();
    mended[index] = startup::with_shims_first(&Store::of_shims(folder?)?, &words[index]);
    Some(mended.split_off(1))
}

/// The arguments to start git with, if it is to run a `!` alias: git puts its own folder ahead of the shims for that.
pub fn alias_command(git: &GitCall, folder: Option<&Path>, env: &Environment) -> Option<Vec<OsString>> {
    let folder = folder.filter(|_| git.built_in().is_none() && !git.subcommand.is_empty())?;
    let location = Location::of_place(&git.place)?;
    let repo = Repo::open(location, env).ok()?;
    let alias = git.clone().with_aliases_expanded(|key| repo.config(key));
    let shims_first = [b"=!PATH=", &*quoted(folder), b":$PATH; "].concat();
    let setting = [&b"alias."[..], &alias.subcommand, &shims_first, &alias.shell_alias?].concat();
    let words = [git.options.clone(), vec!["-c".into(), setting.into(), git.subcommand.clone()], git.args.clone()];
    Some(words.concat().into_iter().map(|word| OsString::from_vec(word.into())).collect())
}
