//! Commands that `run` starts for a caller, each with only what it needs beyond the sandbox.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};

use bstr::ByteSlice;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};

use super::error::Result;
use super::host::{Host, REENTRY_FOLDER, SOCKET_VARIABLE, socket_of};
use super::places;
use super::protocol::{self, Notice, Reply, Variables, Words};
use crate::policy::wildcard_match;
use crate::sys::fs::{failed, folder_of, resolve, resolve_folders};
use crate::sys::{self, Cell, Environment, Peer, Rights, streams};

/// A program that gets its credentials. It must run no code and obey no config from the workspace.
struct Trusted {
    name: &'static str,
    /// Below the home folder.
    folders: &'static str,
    variables: &'static str,
    sockets: &'static str,
    /// Whether these arguments would have it show its credentials, or take plug-ins from elsewhere.
    stays_inside: fn(&[OsString]) -> bool,
}

const TRUSTED: [Trusted; 3] = [
    Trusted {
        name: "gh",
        folders: ".config/gh .cache/gh .local/state/gh",
        variables: "GH_* GITHUB_* DBUS_SESSION_BUS_ADDRESS",
        sockets: "bus",
        stays_inside: |arguments| shows_token(arguments) || reads_environment(arguments),
    },
    Trusted {
        name: "glab",
        folders: ".config/glab-cli",
        variables: "GITLAB_* GLAB_* GL_* OAUTH_TOKEN CI_JOB_TOKEN DBUS_SESSION_BUS_ADDRESS",
        sockets: "bus",
        stays_inside: |arguments| shows_token(arguments) || reads_environment(arguments),
    },
    Trusted {
        name: "docker",
        folders: ".docker",
        variables: "DOCKER_*",
        sockets: "/var/run/docker.sock docker.sock",
        stays_inside: |arguments| arguments.iter().any(|word| word.as_encoded_bytes().starts_with(b"--config")),
    },
];

/// Programs that do only what their arguments say, and so can be given a write that a person has approved.
const FILE_TOOLS: &str = "rm rmdir unlink shred truncate mv cp ln install mkdir touch tee dd chmod chown chgrp";

/// What a caller may say to any of them.
const CALLERS_VARIABLES: &str = "TERM COLORTERM NO_COLOR CLICOLOR* COLUMNS LINES LANG LC_* TZ GH_REPO GH_PROMPT_DISABLED \
    DOCKER_BUILDKIT DOCKER_DEFAULT_PLATFORM BUILDKIT_PROGRESS COMPOSE_PROJECT_NAME COMPOSE_PROFILES";

pub fn is_trusted(program: &OsStr) -> bool {
    TRUSTED.iter().any(|trusted| program == trusted.name)
}

fn shows_token(arguments: &[OsString]) -> bool {
    // Behind a flag, any word could be the command's.
    let after_flag = arguments.first().is_some_and(|first| first.as_encoded_bytes().starts_with(b"-"));
    let commands = &arguments[..if after_flag { arguments.len() } else { arguments.len().min(1) }];
    let runs_code = ["extension", "extensions", "ext", "alias", "config", "codespace", "cs"];
    arguments.iter().take(1).any(|first| runs_code.iter().any(|word| first == word))
        || commands.contains(&"auth".into()) && arguments != ["auth", "status"]
}

/// A `--jq` filter can print the environment.
fn reads_environment(arguments: &[OsString]) -> bool {
    let is_flag = |word: &[u8]| {
        word.starts_with(b"--jq")
            || word
                .strip_prefix(b"-")
                .is_some_and(|rest| rest.iter().take_while(|it| it.is_ascii_alphabetic()).any(|it| *it == b'q'))
    };
    let words: Vec<_> = arguments.iter().map(|word| word.as_encoded_bytes()).collect();
    let mut filters = (0..words.len()).filter(|at| is_flag(words[*at])).flat_map(|at| words[at..].iter().take(2));
    let names_it = |filter: &&[u8]| {
        let letters = filter
            .strip_prefix(b"-q")
            .unwrap_or(filter)
            .split(|byte| !byte.is_ascii_alphanumeric() && !b"._".contains(byte));
        letters.into_iter().any(|word| [&b"env"[..], b"ENV"].contains(&word.split_str(".").next().unwrap_or_default()))
    };
    filters.any(names_it)
}

impl Host {
    /// The command for a shim's call that has to run outside. `approved` is what a person has let it write.
    pub fn way_out(&self, words: &[OsString], approved: &[PathBuf], caller: &Environment) -> Result<Option<Command>> {
        let Some((name, arguments)) = words.split_first() else { return Ok(None) };
        let (person, mut rights) = (self.env.outside(), self.cell().rights.clone());
        let trusted = TRUSTED.iter().find(|it| name == it.name && !(it.stays_inside)(arguments));
        match trusted {
            Some(trusted) => trusted.widen(&mut rights, person),
            None if FILE_TOOLS.split_whitespace().any(|tool| name == tool) && !approved.is_empty() => {
                // The kernel grants the making and removing of a file with its folder.
                let existing = |path: &PathBuf| {
                    folder_of(&resolve_folders(path)).ancestors().find(|it| it.is_dir()).map(Path::to_owned)
                };
                let state = resolve(self.store.root());
                rights.hidden.retain(|secret| {
                    !approved.iter().any(|path| secret.starts_with(path) && !state.starts_with(secret))
                });
                rights.open.extend(approved.iter().filter(|path| !path.starts_with(&state)).filter_map(existing));
            }
            None => return Ok(None),
        }
        let Some(program) = sys::real_program(name, person) else { return Ok(None) };

        let mut env = person.in_dir(caller.cwd());
        let is_its_own = |name: &OsStr| trusted.is_some_and(|it| matches_any(it.variables, name));
        env.retain(|name| is_its_own(name) || !self.withheld.iter().any(|withheld| withheld == name));
        caller
            .vars()
            .filter(|(name, _)| matches_any(CALLERS_VARIABLES, name))
            .for_each(|(name, value)| env.set(name, value));
        let socket = socket_of(&self.store, &self.session);
        let path = [folder_of(&socket).join(REENTRY_FOLDER)].into_iter().chain(person.search_path());
        env.set("PATH", std::env::join_paths(path).unwrap_or_default());
        env.set(SOCKET_VARIABLE, socket);
        self.env.path("TMPDIR").inspect(|temp| env.set("TMPDIR", temp));
        // Each of these can be made to start a shell.
        ["PAGER", "GH_PAGER", "GLAB_PAGER"].into_iter().for_each(|name| env.set(name, "cat"));
        ["EDITOR", "VISUAL", "GH_EDITOR", "GIT_EDITOR", "BROWSER", "GH_BROWSER"]
            .into_iter()
            .for_each(|name| env.set(name, "false"));

        let mut command = env.confined(Cell::new(rights, self.cell().abi), person.clone()).command(program);
        command.arg0(name).args(arguments);
        Ok(Some(command))
    }
}

impl Trusted {
    fn widen(&self, rights: &mut Rights, person: &Environment) {
        let folders: Vec<_> = places::in_home(self.folders.split(' '), person).iter().map(|it| resolve(it)).collect();
        rights.hidden.retain(|secret| !folders.iter().any(|folder| secret.starts_with(folder)));
        let runtime = person.path("XDG_RUNTIME_DIR").unwrap_or(Path::new("/run"));
        let named =
            person.text("DOCKER_HOST").and_then(|host| host.strip_prefix("unix://")).filter(|_| self.name == "docker");
        rights
            .sockets
            .extend(self.sockets.split(' ').chain(named).map(|socket| runtime.join(socket)).chain(folders.clone()));
        // Its config and plug-ins stay read-only, or a download could replace them. Builds keep their state here.
        rights.write.extend(folders.into_iter().flat_map(|folder| [folder.join("buildx"), folder.join("cache")]));
    }
}

fn matches_any(patterns: &str, name: &OsStr) -> bool {
    patterns.split_whitespace().any(|pattern| wildcard_match(pattern.as_bytes(), name.as_encoded_bytes()))
}

/// Runs the command as if the caller had: with its streams, in its process group, and with its signals.
pub fn run_for(peer: &Peer, mut command: Command) -> Result<ExitStatus> {
    let program = PathBuf::from(command.get_program());
    let run = || {
        streams::pass_to(&mut command)?;
        peer.visit().map(|visit| protocol::send(&visit.socket, &Reply::Started)).transpose()?;
        attend(peer, command)
    };
    Ok(run().map_err(failed("run", &program))?)
}

/// Starts the command with this process's full rights, and waits for it. It is ended if the caller goes.
pub fn attend(peer: &Peer, mut command: Command) -> io::Result<ExitStatus> {
    let socket = peer.visit().ok_or(io::ErrorKind::NotConnected)?.socket.try_clone()?;
    let shares_keyboard = peer.process().share_group_with(&mut command);
    sys::unconfined(move || watch(command.spawn()?, &socket, shares_keyboard))
}

fn watch(mut child: Child, caller: &UnixStream, shares_keyboard: bool) -> io::Result<ExitStatus> {
    let (pid, (ended, running)) = (Pid::from_child(&child), io::pipe()?);
    std::thread::scope(|scope| {
        // It is not reaped yet, so its pid stays its own while signals may be sent.
        scope.spawn(move || {
            let exited = || waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
            let _ = rustix::io::retry_on_intr(exited);
            drop(running);
        });
        loop {
            let mut ready = [PollFd::new(&ended, PollFlags::IN), PollFd::new(caller, PollFlags::IN)];
            if rustix::io::retry_on_intr(|| poll(&mut ready, None)).is_err() || !ready[0].revents().is_empty() {
                return;
            }
            match protocol::receive(caller) {
                // Ctrl-Z has stopped all that it started, and the caller's shell may wake only its own.
                Ok(Notice::Signal { number: libc::SIGCONT, .. }) => wake_tree(pid),
                Ok(Notice::Signal { from_keyboard: true, .. }) if shares_keyboard => {}
                Ok(Notice::Signal { number, .. }) => _ = Signal::from_named_raw(number).map(|it| kill_process(pid, it)),
                Ok(Notice::Ended(_)) | Err(_) => {
                    let _ = kill_process(pid, Signal::TERM);
                    return;
                }
            }
        }
    });
    child.wait()
}

fn wake_tree(root: Pid) {
    let is_below = |peer: &Peer| peer.ancestry().any(|process| process.pid.cast_signed() == root.as_raw_pid());
    let tree = sys::running_processes().into_iter().flatten().filter_map(|it| Peer::of(it.pid)).filter(is_below);
    tree.filter_map(|peer| Pid::from_raw(peer.pid().cast_signed())).for_each(|pid| _ = kill_process(pid, Signal::CONT));
}

/// Has the caller start a program itself, inside the sandbox, and waits for its end.
pub fn start_at_caller(socket: &UnixStream, argv: &[OsString], env: &Environment) -> io::Result<ExitStatus> {
    protocol::send(socket, &Reply::Start { argv: Words::of(argv), vars: Variables::of(env) })?;
    match protocol::receive(socket)? {
        Notice::Ended(status) => Ok(ExitStatus::from_raw(status)),
        Notice::Signal { .. } => Err(io::ErrorKind::InvalidData.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_forge_tool_gets_no_credentials_to_print() {
        let stays = |line: &str| (TRUSTED[0].stays_inside)(&line.split(' ').map(OsString::from).collect::<Vec<_>>());
        for line in [
            "auth token",
            "auth status -t",
            "--hostname h auth token",
            "api x -iq env",
            "api user --jq env.GH_TOKEN",
            "api user -q$ENV",
            "api x --jq=[env]",
            "ext install .",
        ] {
            assert!(stays(line), "{line}");
        }
        for line in [
            "auth status",
            "pr view 7 --jq .environment",
            "pr create --title env",
            "api x -q .env",
            "pr create --head auth",
            "pr comment -b -\trequire\tenv",
        ] {
            assert!(!stays(line), "{line}");
        }
    }
}
