//! `hook CLIENT`: an agent client's payload on stdin, and the answer in its dialect on stdout.

use std::ffi::OsString;

use miette::Result;

use super::{Exit, agent_worktree, briefing, explain, ui};
use crate::clients::{Client, Event, Payload, ToolCall, answer};
use crate::gate::Outcome;
use crate::gate::agent_hook::AgentHook;
use crate::sandbox;
use crate::sandbox::protocol::{Call, Words};
use crate::session::agent_hook;
use crate::sys::Peer;
use crate::sys::explained;
use crate::sys::streams::{Input, Stream};

/// `label` tells one of the client's hook entries from another.
pub fn run(client: Client, label: &[OsString], peer: &Peer) -> Result<Exit> {
    miette::ensure!(
        !Stream::Input.is_terminal(),
        help = "`lanekeeper check -- LINE` judges a line by hand",
        "`hook {client}` reads that client's payload from stdin"
    );
    if let Some(socket) = sandbox::client::socket(peer) {
        let words = [&["lanekeeper", "hook", client.name()].map(OsString::from), label].concat();
        // Without `run`, the gate below is broken, and lets only reads pass.
        if let Ok(answer) = sandbox::client::ask(socket, Call::Command(Words::of(&words)), &peer.env) {
            return Ok(Exit::Like(answer.status()));
        }
    }
    if !peer.is_served() {
        refuse_on_panic(client);
    }
    let payload = match Payload::read(client, Input) {
        Ok(payload) => payload,
        Err(fault) => {
            let fix = "Try a smaller call. If every call fails, check the hook's entry with `lanekeeper doctor`.";
            return Ok(refuse(client, &format!("the {client} hook refused its input, because {fault}. {fix}")));
        }
    };
    let entry = format!("{client} {label:?}");
    let hook = AgentHook::new(&payload, &entry, peer);
    match &payload.event {
        Event::BeforeTool(call) => return Ok(before_tool(client, &hook, call)),
        Event::AfterTool(output) => {
            let cwd = payload.cwd.as_deref().unwrap_or(peer.env.cwd());
            let denial = peer.env.cell().and_then(|cell| sandbox::denial::in_output(&cell.rights, output, cwd));
            denial.inspect(|denial| print(&answer::remark(&payload.event_name, &signed(&explained(denial)))));
        }
        Event::SessionStart => {
            print(&answer::briefing(payload.client, &briefing::of(&agent_hook::begin(&hook)?)));
        }
        // A hook that fails here would send the subagent back to work.
        Event::SubagentEnd => {
            if let Err(error) = agent_worktree::remove_if_untouched(&hook) {
                ui::warn(explained(&*error));
            }
        }
        Event::WorktreeCreate { name } => return agent_worktree::create(&hook, name),
        Event::WorktreeRemove { path } => return agent_worktree::remove(&hook, path),
        Event::Other => {}
    }
    Ok(Exit::Yes)
}

fn before_tool(installed_for: Client, hook: &AgentHook<'_>, call: &ToolCall) -> Exit {
    let sender = hook.payload.client;
    let answer = match agent_hook::admit(hook, call) {
        Ok(Outcome::Run(saved)) => match agent_hook::line_with_shims(hook, call) {
            Ok(line) => {
                explain::warn_if_unsaved(&saved);
                line.map(|line| answer::rewrite(&line)).or(answer::no_objection(sender))
            }
            Err(error) => {
                return refuse(
                    sender,
                    &format!("nothing was run, since git's hooks would be off: {}", explained(&error)),
                );
            }
        },
        Ok(Outcome::Stop(stop)) if sender == installed_for => {
            Some(answer::denial(sender, &signed(&explain::stop(&stop))))
        }
        // The sender is only inferred, so the answer must hold whoever reads it.
        Ok(Outcome::Stop(stop)) => return refuse(sender, &explain::stop(&stop)),
        Err(error) => return refuse(sender, &format!("nothing was run: {}", explained(&error))),
    };
    answer.inspect(print);
    Exit::Yes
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
