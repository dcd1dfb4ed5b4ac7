//! `hook CLIENT`: an agent client's payload on stdin, and the answer in its dialect on stdout.

use std::ffi::OsString;
use std::io::{self, IsTerminal};

use anyhow::{Context as _, Result, anyhow};

use super::{Context, Exit, agent_worktree, explain, ui};
use crate::authority::Binding;
use crate::clients::{Client, Event, Payload, ShimRoute, ToolCall, answer};
use crate::gate::Outcome;
use crate::gate::agent_hook::Hook;
use crate::setup::{clients, repository};
use crate::sys::Peer;

/// `label` tells one of the client's hook entries from another.
pub fn run(client: Client, label: &[OsString], peer: &Peer) -> Result<Exit> {
    anyhow::ensure!(
        !io::stdin().is_terminal(),
        "`hook {client}` reads that client's payload from stdin; `lanekeeper check -- LINE` judges a line by hand"
    );
    refuse_on_panic(client);
    let payload = match Payload::read(client, io::stdin().lock()) {
        Ok(payload) => payload,
        Err(fault) => {
            let fix = "Try a smaller call. If every call fails, check the hook's entry with `lanekeeper doctor`.";
            return Ok(refuse(client, &format!("the {client} hook refused its input, because {fault}. {fix}")));
        }
    };
    let entry = format!("{client} {label:?}");
    let hook = Hook::new(&payload, &entry, peer);
    match &payload.event {
        Event::BeforeTool(call) => return Ok(before_tool(client, &hook, call)),
        Event::SessionStart => session_start(&hook)?,
        Event::WorktreeCreate { name } => return agent_worktree::create(&hook, name),
        Event::WorktreeRemove { path } => return agent_worktree::remove(&hook, path),
        Event::Other => {}
    }
    Ok(Exit::Yes)
}

fn before_tool(installed_for: Client, hook: &Hook<'_>, call: &ToolCall) -> Exit {
    let sender = hook.payload.client;
    let answer = match hook.admit(call) {
        Ok(Outcome::Run) => match hook.line_without_git_hooks(call).map(|line| with_shims(hook, line)).transpose() {
            Ok(line) => line.flatten().map(|line| answer::rewrite(&line)).or(answer::no_objection(sender)),
            Err(error) => {
                return refuse(sender, &format!("nothing was run, since git's hooks would be off: {error:#}"));
            }
        },
        Ok(Outcome::Stop(stop)) if sender == installed_for => {
            Some(answer::denial(sender, &signed(&explain::stop(&stop))))
        }
        // The sender is only inferred, so the answer must hold whoever reads it.
        Ok(Outcome::Stop(stop)) => return refuse(sender, &explain::stop(&stop)),
        Err(error) => return refuse(sender, &format!("nothing was run: {:#}", anyhow!(error))),
    };
    answer.inspect(print);
    Exit::Yes
}

fn with_shims(hook: &Hook<'_>, line: &str) -> Result<Option<String>> {
    let Context { store, peer } = Context::new(hook.peer.clone())?;
    Ok(clients::with_shims(line, &store, &hook.session(&store)?, &peer.env)?)
}

/// Denies in the client's dialect, and also in the one way that every client understands.
fn refuse(client: Client, reason: &str) -> Exit {
    print(&answer::denial(client, &signed(reason)));
    ui::fail(reason);
    Exit::Code(answer::REFUSED)
}

fn refuse_on_panic(client: Client) {
    std::panic::set_hook(Box::new(move |panic| {
        let _ = refuse(client, &format!("stopped by a bug in lanekeeper; please report it: {panic}"));
        std::process::exit(answer::REFUSED.into());
    }));
}

fn signed(reason: &str) -> String {
    format!("lanekeeper: {reason}")
}

fn print(answer: &serde_json::Value) {
    ui::raw(format!("{answer}\n").as_bytes());
}

/// Starts the session where the client started, and gives the client's commands the shims.
fn session_start(hook: &Hook<'_>) -> Result<()> {
    let context = Context::new(hook.peer.clone())?;
    let session = hook.session(&context.store)?;
    Binding::sweep(&context.store);
    if let ShimRoute::EnvFile(variable) = hook.payload.client.shims
        && let Some(file) = hook.peer.env.path(variable)
    {
        let exported = clients::export_session(file, &context.store, &session, &hook.peer.env);
        exported.context("cannot put the shims on the client's PATH")?;
    }
    repository::repair(&context.store, &hook.peer.env).context("cannot put the git hooks back")
}
