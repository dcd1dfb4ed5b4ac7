//! This binary under another program's name: pass the gate, then become that program.

use std::ffi::{OsStr, OsString};
use std::ops::ControlFlow;
use std::path::Path;

use super::{explain, lane, ui};
use crate::authority::caller;
use crate::authority::grant::Door;
use crate::gate::{self, Assessment, Gate, GateRequest, Operation, Outcome, shim};
use crate::setup::{doctor, session_env, usage};
use crate::sys::{self, Peer};

pub const STOPPED: u8 = 126;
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
            ui::fail(&error);
            return if matches!(error, shim::Error::Missing(_)) { NOT_FOUND } else { STOPPED };
        }
    };

    let words: Vec<_> = std::iter::once(name.to_owned()).chain(arguments.iter().cloned()).collect();
    if let Some(door) = shim::door(name, arguments) {
        match pass(door, &words, folder, &mut peer) {
            Ok(Outcome::Run) => {}
            Ok(Outcome::Stop(stop)) => {
                ui::fail(explain::stop(&stop));
                return STOPPED;
            }
            Err(_) if Operation::Argv(&words).is_harmless(&peer.env) => {}
            Err(error) => {
                ui::fail(format_args!("{} was not run: {:#}", name.display(), anyhow::Error::from(error)));
                return STOPPED;
            }
        }
    }

    let in_lane = match (name == "git").then(|| lane::stash::at_shim(arguments, &peer)) {
        Some(ControlFlow::Break(status)) => return status,
        handed_on => handed_on.and_then(ControlFlow::continue_value).flatten(),
    };
    let mended = in_lane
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

fn pass(door: Door, words: &[OsString], folder: Option<&Path>, peer: &mut Peer) -> gate::Result<Outcome> {
    let store = caller::store_for(peer, folder)?;
    let gate = match Gate::for_agent(&store, peer)? {
        // A person is asked once, by the program's own shim, rather than at the shell as well.
        None if door != Door::Shell => Gate::for_person(&store, peer)?,
        agent => agent,
    };
    let Some(gate) = gate else { return Ok(Outcome::Run) };
    usage::note(&store, door);
    if let Err(error) = session_env::at_shim(&store, gate.session(), words, &mut peer.env) {
        ui::warn(format_args!("lanekeeper's git hooks may not run: {:#}", anyhow::Error::from(error)));
    }
    let ask = |assessment: &Assessment| {
        ui::fail(explain::stopped(assessment));
        ui::ask("Run it?")
    };
    let ask = (gate.session().is_none() && ui::can_ask()).then_some(&ask as _);
    gate.admit(&GateRequest { ask, ..GateRequest::new(door, Operation::Argv(words)) })
}
