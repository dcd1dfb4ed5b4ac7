//! What `run` does for each door of its sandbox.
//!
//! All of it runs on a confined thread. What needs more is an errand of its own, on words that the gate has judged.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;

use bstr::ByteSlice;
use miette::{IntoDiagnostic, Result, miette};

use super::exit::{ERROR, Exit, STOPPED};
use super::{commands, explain, git_hook, ui};
use crate::gate::shim;
use crate::rules::GitCall;
use crate::sandbox::protocol::{Call, Reply, Variables};
use crate::sandbox::{self, Host, way_out};
use crate::session::relay::RemoteCall;
use crate::session::shim::ShimCall;
use crate::setup::git_hooks::Hook;
use crate::store::SESSION_VARIABLE;
use crate::sys::{self, Peer, streams};

pub fn answer(host: &Host, call: Call, peer: Peer) -> Reply {
    let failure = if matches!(call, Call::Shim(_)) { STOPPED } else { ERROR };
    let answered = match call {
        Call::Command(argv) if commands::needs_main_repository(&argv.to_vec()) && host.has_clone_at(peer.env.cwd()) => {
            // They are as safe as when a person runs them, provided that nothing else comes from the caller.
            let mut env = host.env.outside().in_dir(peer.env.cwd());
            env.set(SESSION_VARIABLE, host.session.as_str());
            commands::run(argv.to_vec(), peer.with_env(env)).map(reply)
        }
        Call::GitHook { ref hook, .. } if !matches!(&**hook, "pre-commit" | "pre-merge-commit" | "pre-push") => {
            host.sealing.hold(|| confined(host, call, peer)).into_diagnostic().and_then(|answered| answered)
        }
        call => host.serving.hold(|| confined(host, call, peer)).into_diagnostic().and_then(|answered| answered),
    };
    answered.unwrap_or_else(|error| {
        ui::error(&*error);
        sandbox::denial::in_output(&host.cell().rights, &sys::causes(&*error), "/".as_ref())
            .inspect(|it| ui::error(it));
        Reply::Exit(failure)
    })
}

fn confined(host: &Host, call: Call, mut peer: Peer) -> Result<Reply> {
    peer.visit().inspect(|visit| streams::adopt(&visit.streams));
    Ok(match call {
        Call::Shim(words) => at_shim(host, &words.to_vec(), peer)?,
        Call::GitHook { hook, arguments, input } => {
            let hook = Hook::named(hook.as_ref()).ok_or_else(|| miette!("there is no hook `{hook}`"))?;
            reply(git_hook::for_sandbox(hook, &arguments.to_vec(), input.as_bytes(), host, &peer)?)
        }
        Call::Command(argv) => {
            sandbox::route_git(&sandbox::socket_of(&host.store, &host.session), None, &mut peer.env);
            reply(commands::run(argv.to_vec(), peer)?)
        }
        Call::Remote { name, url } => {
            RemoteCall { host, peer: &peer, remote: &name, url: url.as_bytes().as_bstr(), tell: &git_hook::tell }
                .serve()?;
            Reply::Exit(0)
        }
        Call::Sign { format, key } => reply(Exit::Like(host.sign(format, key.as_os_str(), &peer)?)),
        Call::Reenter(arguments) => {
            let mut git = host.env.in_dir(peer.env.cwd()).command(host.store.shims().join("git"));
            git.args(arguments.to_vec());
            reply(Exit::Like(way_out::run_for(&peer, git)?))
        }
    })
}

fn at_shim(host: &Host, words: &[OsString], mut peer: Peer) -> Result<Reply> {
    let (name, arguments) = words.split_first().ok_or_else(|| miette!("a shim has sent no command"))?;
    let Some(door) = shim::door(name, arguments) else { return Ok(Reply::Run(Variables::of(&peer.env))) };
    let git = GitCall::from_argv(words, &peer.env);
    let call = ShimCall { door, words, git: git.as_ref(), folder: None, ask: &|_| None, progress: &ui::Narrator };
    let (outcome, beyond) = call.admit_served(&mut peer, &host.cell().rights)?;
    if !explain::lets_run(outcome) {
        return Ok(Reply::Exit(STOPPED));
    }
    let approved = if beyond.is_approved { &beyond.paths[..] } else { &[] };
    if let Some(command) = host.way_out(words, approved, &peer.env)? {
        return Ok(reply(Exit::Like(way_out::run_for(&peer, command)?)));
    }
    if let Some(denial) = beyond.paths.iter().find_map(|path| sandbox::denial::of_path(&host.cell().rights, path)) {
        ui::error(&denial);
    }
    Ok(Reply::Run(Variables::of(&peer.env)))
}

fn reply(exit: Exit) -> Reply {
    match exit {
        Exit::Yes => Reply::Exit(0),
        Exit::No => Reply::Exit(1),
        Exit::Code(code) => Reply::Exit(code),
        Exit::Like(status) => Reply::Ended(status.into_raw()),
    }
}
