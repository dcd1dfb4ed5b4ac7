//! One git hook event: our part, and the repository's own hook with the same arguments, input and exit status.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context as _, Result};

use super::{Exit, explain, seal_hook, ui};
use crate::authority::caller;
use crate::authority::grant::Door;
use crate::authority::{Client, SESSION_VARIABLE, Session};
use crate::gate::{Gate, Outcome, sessions};
use crate::repo::{Location, Repo};
use crate::setup::git_hooks::{Hook, chain, inject};
use crate::setup::usage;
use crate::store::Store;
use crate::sys::Peer;

struct Event<'a> {
    hook: Hook,
    /// Our script or link that git called.
    from: Option<&'a Path>,
    arguments: &'a [OsString],
    /// `None` while it is still on standard input.
    input: Option<Vec<u8>>,
    location: Option<Location>,
    peer: &'a Peer,
}

pub fn run(hook: Hook, from: Option<&Path>, arguments: &[OsString], peer: &Peer) -> Result<Exit> {
    let env = &peer.env;
    let location = Location::as_git_finds(env.cwd(), env.get("GIT_DIR"));
    let theirs = from.map(|from| chain::next(from, hook, location.as_ref(), env)).transpose()?.unwrap_or_default();
    let event = Event { hook, from, arguments, input: read_input(hook)?, location, peer };

    let Some(theirs) = theirs.split_first() else { return event.ours() };
    let passed = |exit: &Exit| matches!(exit, Exit::Yes);
    if hook.theirs_goes_first() {
        let exit = event.theirs(theirs)?;
        return if passed(&exit) { event.ours() } else { Ok(exit) };
    }
    match event.ours() {
        Ok(exit) if passed(&exit) => event.theirs(theirs),
        // What git has done already, nothing can refuse, so the repository's hook must hear of it.
        failed if hook.name().starts_with("post-") => event.theirs(theirs).and(failed),
        refused => refused,
    }
}

fn read_input(hook: Hook) -> Result<Option<Vec<u8>>> {
    if !hook.shares_input() || io::stdin().is_terminal() {
        return Ok(None);
    }
    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input).with_context(|| format!("cannot read git's input to {hook}"))?;
    Ok(Some(input))
}

impl Event<'_> {
    fn ours(&self) -> Result<Exit> {
        let has_work = self.hook.is_ours() || self.hook == Hook::SERVER;
        if !has_work || chain::is_answered(self.hook, self.peer) {
            return Ok(Exit::Yes);
        }
        let may_be_agent =
            || self.peer.env.get(SESSION_VARIABLE).is_some() || Client::marked_in(&self.peer.env).is_some();
        // A server's check is of the commits, whoever sends them.
        let must_hold = self.hook == Hook::SERVER;
        match self.caller() {
            Ok((store, Some(session))) => self.for_agent(store, session),
            Ok((store, None)) => self.seal(&store, None).or_else(|error| {
                anyhow::ensure!(!must_hold, error);
                ui::warn(format_args!("lanekeeper's {} hook was skipped: {error:#}", self.hook));
                Ok(Exit::Yes)
            }),
            Err(error) if must_hold || may_be_agent() => Err(error),
            Err(_) => Ok(Exit::Yes),
        }
    }

    fn caller(&self) -> Result<(Store, Option<Session>)> {
        let linked_from = self.from.and_then(Path::parent).and_then(inject::store_of);
        let store = linked_from.map_or_else(|| caller::store_for(self.peer, None), Ok)?;
        let session = sessions::current(&store, self.peer)?;
        usage::note(&store, Door::GitHook);
        Ok((store, session))
    }

    fn for_agent(&self, store: Store, session: Session) -> Result<Exit> {
        let gate = || Gate::for_session(store.clone(), self.peer, session.clone());
        let repo = || match self.location.clone() {
            Some(location) => Repo::open(location, &self.peer.env),
            None => Repo::discover(self.peer.env.cwd(), &self.peer.env),
        };
        let outcome = match (self.hook.name(), self.arguments.first()) {
            ("pre-commit" | "pre-merge-commit", _) => gate().pre_commit(&repo()?)?,
            ("pre-push", Some(remote)) => gate().pre_push(&repo()?, remote, self.input())?,
            ("pre-push", None) => anyhow::bail!("pre-push needs git's arguments; call it with \"$@\""),
            _ => Outcome::Run,
        };
        if let Outcome::Stop(stop) = outcome {
            ui::fail(explain::stop(&stop));
            return Ok(Exit::No);
        }
        self.seal(&store, Some(&session))
    }

    fn seal(&self, store: &Store, session: Option<&Session>) -> Result<Exit> {
        seal_hook::run(self.hook.name(), self.arguments, self.input(), session, store, self.peer)
    }

    fn input(&self) -> &[u8] {
        self.input.as_deref().unwrap_or_default()
    }

    fn theirs(&self, (program, words): (&OsString, &[OsString])) -> Result<Exit> {
        let env = chain::environment(self.hook, self.peer);
        let started = self.start(env.command(program).args(words)).or_else(|error| match error.raw_os_error() {
            // git hands a script with no `#!` line to the shell.
            Some(libc::ENOEXEC) => self.start(env.command("/bin/sh").arg0("sh").arg(program)),
            _ => Err(error),
        });
        let status = started.with_context(|| format!("cannot run the hook {}", program.display()))?;
        Ok(if status.success() { Exit::Yes } else { Exit::Like(status) })
    }

    fn start(&self, command: &mut Command) -> io::Result<std::process::ExitStatus> {
        let stdin = if self.input.is_some() { Stdio::piped() } else { Stdio::inherit() };
        let mut child = command.args(self.arguments).stdin(stdin).spawn()?;
        if let Some(mut stdin) = child.stdin.take() {
            // A hook need not read its input.
            let _ = stdin.write_all(self.input());
        }
        child.wait()
    }
}
