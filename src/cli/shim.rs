//! This binary under another program's name: pass the gate, then become that program.

use std::ffi::{OsStr, OsString};
use std::ops::ControlFlow;
use std::path::Path;

use super::exit::STOPPED;
use super::{explain, lane, ui};
use crate::gate::{Assessment, shim};
use crate::rules::GitCall;
use crate::sandbox::client::Answer;
use crate::session::shim::{Passage, ShimCall};
use crate::setup::{doctor, session_env};
use crate::shell::is_shell;
use crate::sys::explained;
use crate::sys::{self, Peer};

const NOT_FOUND: u8 = 127;

/// Returns only if the program does not run. `folder` is where the shim was found.
pub fn run(name: &OsStr, folder: Option<&Path>, argv: &[OsString], mut peer: Peer) -> u8 {
    if doctor::is_probe(&peer.env) {
        ui::line(doctor::PROBE_ANSWER);
        return STOPPED;
    }
    let arguments = argv.get(1..).unwrap_or_default();
    let program = match shim::choose(name, arguments, &mut peer.env) {
        Ok(program) => program,
        Err(error) => {
            ui::error(&error);
            return if matches!(error, shim::Error::Missing(_)) { NOT_FOUND } else { STOPPED };
        }
    };

    if is_shell(name) {
        session_env::for_shell(&mut peer.env);
    }
    let words: Vec<_> = std::iter::once(name.to_owned()).chain(arguments.iter().cloned()).collect();
    let git = GitCall::from_argv(&words, &peer.env);
    if let Some(door) = shim::door(name, arguments) {
        match (ShimCall { door, words: &words, git: git.as_ref(), folder, ask: &ask, progress: &ui::Narrator })
            .admit(&program, &mut peer)
        {
            Ok(Passage::Judged(outcome)) => {
                if !explain::lets_run(outcome) {
                    return STOPPED;
                }
            }
            Ok(Passage::Answered(Answer::Run(env))) => peer.env = env,
            Ok(Passage::Answered(Answer::Ended(status))) => return sys::pass_on(status),
            Err(error) => {
                ui::fail(format_args!("{} was not run: {}", name.display(), explained(&error)));
                return STOPPED;
            }
        }
    }

    let for_alias = git.as_ref().and_then(|git| session_env::alias_command(git, folder, &peer.env));
    let in_lane = match git.map(|git| lane::stash::at_shim(git, &peer.env)) {
        Some(ControlFlow::Break(status)) => return status,
        handed_on => handed_on.and_then(ControlFlow::continue_value).flatten(),
    };
    let mended = in_lane
        .or(for_alias)
        .or_else(|| session_env::login_command(&words, folder, &peer.env))
        .map(|arguments| [&argv[..1], &arguments].concat());
    let mut error = sys::exec(&program, mended.as_deref().unwrap_or(argv), &peer.env);
    if error.raw_os_error() == Some(libc::ENOEXEC) {
        // A script with no `#!` line, which a shell would run itself.
        let words = ["sh".into(), program.clone().into()].into_iter().chain(arguments.iter().cloned());
        error = sys::exec(Path::new("/bin/sh"), &words.collect::<Vec<_>>(), &peer.env);
    }
    ui::fail(format_args!("cannot run {}: {error}", program.display()));
    if error.kind() == std::io::ErrorKind::NotFound { NOT_FOUND } else { STOPPED }
}

fn ask(assessment: &Assessment) -> Option<bool> {
    ui::can_ask().then(|| {
        ui::fail(explain::stopped(assessment));
        ui::ask("Run it?")
    })
}
