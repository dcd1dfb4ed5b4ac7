//! Serving one git hook: our part, and the repository's own hook with the same arguments, input and exit status.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

use super::error::Result;
use super::progress::Progress;
use super::{life, model};
use crate::authority::caller;
use crate::authority::grant::Door;
use crate::clients::Client;
use crate::gate::git_hook::{GitAnswer, GitEvent, GitHookCall};
use crate::repo::{Location, path_of};
use crate::sandbox::protocol::{Call, Words};
use crate::sandbox::{Host, client};
use crate::setup::git_hooks::{Hook, chain, inject};
use crate::setup::usage;
use crate::store::{SESSION_VARIABLE, Session, Store};
use crate::sys::Peer;
use crate::sys::fs::failed;

pub struct GitHook<'a> {
    pub hook: Hook,
    /// Our script or link that git called.
    pub from: Option<&'a Path>,
    pub arguments: &'a [OsString],
    /// `None` while it is still on standard input.
    pub input: Option<Vec<u8>>,
    pub peer: &'a Peer,
    pub tell: &'a dyn Fn(&GitAnswer),
    pub progress: &'a dyn Progress,
}

impl GitHook<'_> {
    pub fn serve(&self) -> Result<ExitStatus> {
        let env = &self.peer.env;
        let location = Location::as_git_finds(env.cwd(), env.get("GIT_DIR"));
        let next = self.from.map(|from| chain::next(from, self.hook, location.as_ref(), env)).transpose()?;
        let theirs = || self.theirs(next.as_deref().unwrap_or_default());
        let event = self.hook.event().filter(|event| event.matters(self.arguments, self.peer));
        let Some(event) = event.filter(|_| !chain::is_answered(self.hook, self.peer)) else {
            return theirs();
        };
        let ours = || self.our_part(event, location.as_ref());
        let in_turn = |first: ExitStatus, next: &dyn Fn() -> _| if first.success() { next() } else { Ok(first) };
        match event {
            // The repository's hook may change the files or the message that we look at.
            GitEvent::CheckMessage if self.from.is_some_and(inject::lacks_pre_commit) => {
                let pre_commit = GitHook { hook: Hook::PRE_COMMIT, arguments: &[], input: None, ..*self };
                in_turn(theirs()?, &|| in_turn(pre_commit.our_part(GitEvent::BeforeCommit, location.as_ref())?, &ours))
            }
            GitEvent::BeforeCommit | GitEvent::PrepareMessage | GitEvent::CheckMessage => in_turn(theirs()?, &ours),
            GitEvent::BeforePush | GitEvent::Receive => in_turn(ours()?, &theirs),
            // What git has done already, nothing can refuse, so the repository's hook must hear of it.
            GitEvent::AfterCommit | GitEvent::RefTransaction => {
                let (ours, theirs) = (ours(), theirs()?);
                in_turn(ours?, &|| Ok(theirs))
            }
        }
    }

    fn our_part(&self, event: GitEvent, location: Option<&Location>) -> Result<ExitStatus> {
        match client::socket(self.peer) {
            Some(socket) => self.ask_run(socket),
            None => self.ours(event, location).map(|passes| ExitStatus::from_raw(i32::from(!passes) << 8)),
        }
    }

    fn ask_run(&self, socket: &Path) -> Result<ExitStatus> {
        let input = path_of(self.input.as_deref().unwrap_or_default()).into();
        let call = Call::GitHook { hook: self.hook.name().to_owned(), arguments: Words::of(self.arguments), input };
        Ok(client::ask(socket, call, &self.peer.env)?.status())
    }

    /// `run`'s side of a sandboxed hook. The repository's own hook runs inside.
    pub fn serve_for(&self, host: &Host) -> Result<bool> {
        let Some(event) = self.hook.event().filter(|it| it.matters(self.arguments, self.peer)) else { return Ok(true) };
        let is_relayed = || self.arguments.first().is_some_and(|name| host.remotes.iter().any(|it| *name == *it.name));
        let location = Location::as_git_finds(self.peer.env.cwd(), self.peer.env.get("GIT_DIR"));
        let is_the_project =
            location.as_ref().is_some_and(|found| host.repository.as_deref() == Some(found.repository()));
        // The relay judges that push, ref by ref.
        if event == GitEvent::BeforePush && is_the_project && is_relayed() {
            return Ok(true);
        }
        self.ours(event, location.as_ref())
    }

    /// A fault of ours stops an agent, and a server's check of what anybody sends. It never stops a person's work.
    fn ours(&self, event: GitEvent, location: Option<&Location>) -> Result<bool> {
        let env = &self.peer.env;
        let must_hold = event == GitEvent::Receive;
        let (store, session) = match self.caller() {
            Err(_) if !must_hold && env.get(SESSION_VARIABLE).is_none() && Client::marked_in(env).is_none() => {
                return Ok(true);
            }
            caller => caller?,
        };
        let input = self.input.as_deref().unwrap_or_default();
        let call = GitHookCall { event, arguments: self.arguments, input, location, peer: self.peer };
        match call.answer(&store, session.as_ref()) {
            Err(error) if !must_hold && session.is_none() => {
                self.progress.warn_of(&format!("lanekeeper's {} hook was skipped", self.hook), &error);
                Ok(true)
            }
            answer => Ok(answer.inspect(self.tell)?.passes()),
        }
    }

    fn caller(&self) -> Result<(Store, Option<Session>)> {
        let linked_from = self.from.and_then(Path::parent).and_then(inject::store_of);
        let store = linked_from.map_or_else(|| caller::store_for(self.peer, None), Ok)?;
        let session = life::current(&store, self.peer)?.map(|session| model::as_called_by(session, self.peer));
        usage::note(&store, Door::GitHook);
        Ok((store, session))
    }

    fn theirs(&self, command: &[OsString]) -> Result<ExitStatus> {
        let [program, words @ ..] = command else { return Ok(ExitStatus::default()) };
        let env = chain::environment(self.hook, self.peer);
        let started = self.start(env.command(program).args(words)).or_else(|error| match error.raw_os_error() {
            // git hands a script with no `#!` line to the shell.
            Some(libc::ENOEXEC) => self.start(env.command("/bin/sh").arg0("sh").arg(program)),
            _ => Err(error),
        });
        Ok(started.map_err(failed("run the hook", program.as_ref()))?)
    }

    fn start(&self, command: &mut Command) -> io::Result<ExitStatus> {
        let stdin = if self.input.is_some() { Stdio::piped() } else { Stdio::inherit() };
        let mut child = command.args(self.arguments).stdin(stdin).spawn()?;
        if let Some((mut stdin, input)) = child.stdin.take().zip(self.input.as_ref()) {
            // A hook need not read its input.
            let _ = stdin.write_all(input);
        }
        child.wait()
    }
}
