//! `requests` and `wait`: the stopped commands, from the supervisor's side and from the agent's.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use miette::{IntoDiagnostic, Result, miette};
use serde_json::{Value, json};

use super::answer::{Answer, READING_TIME};
use super::{Context, Exit, explain, grants, ui};
use crate::authority::request::{Request, State};
use crate::gate::OwnCommand;
use crate::lane::remote::{Hosts, WhichRequests};
use crate::policy::settings::{HostName, Span};
use crate::store::RequestId;
use crate::sys::Keyboard;

const POLL: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  lanekeeper requests\n  lanekeeper requests --watch")]
pub struct Args {
    /// Show each request as it arrives, and answer it with one key
    #[arg(long, conflicts_with_all = ["all", "json"])]
    watch: bool,
    /// Also list those that are answered or expired
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    format: ui::Format,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  lanekeeper wait 7f3a91c2 --timeout 5m")]
pub struct WaitArgs {
    /// The request
    pub id: RequestId,
    /// Give up after this long, in seconds or as in 5m
    #[arg(long, value_name = "TIME", default_value = "10m")]
    timeout: Span,
    #[command(flatten)]
    format: ui::Format,
}

impl Args {
    pub fn effects(&self) -> OwnCommand {
        if self.watch { OwnCommand::Supervises } else { OwnCommand::Reads }
    }
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    if args.watch {
        return watch(context);
    }
    let requests =
        listed(if args.all { WhichRequests::All } else { WhichRequests::Pending }, &Hosts::of(context), context)?;
    let entry = |(request, state, host): &Listed| {
        let mut entry = report(request, *state);
        entry["host"] = json!(host);
        entry
    };
    args.format.show(&requests.iter().map(entry).collect::<Vec<_>>(), || {
        if requests.is_empty() {
            return ui::note("No request is waiting.");
        }
        let row = |(request, state, _): &Listed| {
            let (age, tier) = (ui::age(request.created.age()), request.tier.to_string());
            [request.id.to_string(), state.to_string(), age, tier, explain::asker(request), request.command.clone()]
        };
        ui::table(["id", "state", "age", "tier", "from", "command"], requests.iter().map(row));
    })?;
    Ok(Exit::Yes)
}

/// With the host that has it, if one does.
type Listed = (Request, State, Option<HostName>);

/// Those made here and in remote lanes, oldest first.
fn listed(which: WhichRequests, hosts: &Hosts, context: &Context) -> Result<Vec<Listed>> {
    let read = if matches!(which, WhichRequests::All) { Request::all } else { Request::pending };
    let mut all = Vec::new();
    for request in context.readable(read(&context.store)?) {
        let state = request.state(&context.store)?;
        all.push((request, state, None));
    }
    for (mirror, request, state) in hosts.requests(&which) {
        // A host may be this very account, reached through a command.
        if all.iter().all(|(known, ..)| known.id != request.id) {
            all.push((request, state, Some(mirror.host)));
        }
    }
    all.sort_by_key(|(request, ..)| request.created);
    Ok(all)
}

fn report(request: &Request, state: State) -> Value {
    let finding = |need: &crate::authority::grant::StoppedEffect| json!({ "rule": need.rule, "tier": need.tier, "rail": need.rail, "command": need.command, "reason": need.reason, "allowance": need.allowance });
    json!({
        "id": request.id,
        "state": state,
        "created": request.created,
        "session": request.subject.session,
        "agent": request.subject.agent,
        "lane": request.lane,
        "cwd": request.cwd,
        "command": request.command,
        "tier": request.tier,
        "findings": request.needs.iter().map(finding).collect::<Vec<_>>(),
        "loss": request.loss,
        "denial": request.denial,
    })
}

fn watch(context: &Context) -> Result<Exit> {
    let keyboard = Keyboard::open()
        .map_err(|_| miette!(help = "a program can poll `lanekeeper requests --json`", "--watch needs a terminal"))?;
    let is_quit = |key| matches!(key, Some(b'q' | 3 | 4));
    let (mut seen, hosts) = (HashSet::new(), Hosts::of(context));
    let pending = || -> Result<Vec<Request>> {
        hosts.revive();
        let remote = hosts.requests(&WhichRequests::Pending).into_iter().map(|(_, request, _)| request);
        Ok(Request::pending(&context.store)?.records.into_iter().chain(remote).collect())
    };
    ui::note("Watching for requests. Press q to stop.");
    loop {
        let Some(request) = pending()?.into_iter().find(|request| seen.insert(request.id.clone())) else {
            if is_quit(keyboard.key(POLL).into_diagnostic()?) {
                return Ok(Exit::Yes);
            }
            continue;
        };
        // Someone who is typing has not seen it.
        while let Some(key) = keyboard.key(READING_TIME).into_diagnostic()? {
            if matches!(key, 3 | 4) {
                return Ok(Exit::Yes);
            }
        }
        let standing = request.standing_grant(&context.store).ok();
        let always = standing
            .as_ref()
            .map(|it| format!("\n[!] always, in this repository: {}", grants::covered(it)))
            .unwrap_or_default();
        ui::note(format_args!(
            "\n{}\n[y] approve once  [r] this rule for 10m  [n] deny  [s] skip  [q] quit{always}",
            explain::request(&request)
        ));
        let answered = loop {
            let key = keyboard.key(POLL).into_diagnostic()?;
            match key.and_then(|key| Answer::of_key(key.into())) {
                _ if is_quit(key) => return Ok(Exit::Yes),
                Some(Answer::Deny(_)) => {
                    ui::prompt("Tell the agent why, or only press Enter:");
                    break Answer::Deny(keyboard.line().into_diagnostic()?).give(&request, &hosts, context);
                }
                Some(answer) => break answer.give(&request, &hosts, context),
                None if key == Some(b's') => break Ok("Skipped."),
                None if pending()?.iter().all(|other| other.id != request.id) => {
                    break Ok("It needs no answer any more.");
                }
                None => {}
            }
        };
        answered.map_or_else(|error| ui::error(&*error), ui::note);
    }
}

pub fn wait(args: WaitArgs, context: &Context) -> Result<Exit> {
    let started = Instant::now();
    let (request, state) = loop {
        let request = Request::get(&context.store, &args.id)?;
        let state = request.state(&context.store)?;
        if state != State::Pending || started.elapsed() >= args.timeout.0 {
            break (request, state);
        }
        std::thread::sleep(POLL);
    };
    let may_run = state == State::Approved || (state == State::Lapsed && request.is_covered(&context.store)?);
    args.format.show(&report(&request, state), || {
        let more = match (state, request.denial.as_ref().and_then(|denial| denial.reason.as_ref())) {
            _ if may_run => "; run the command again.".to_owned(),
            (State::Denied, Some(reason)) => format!(": {}", ui::text(reason)),
            _ => ".".to_owned(),
        };
        ui::line(format_args!("Request {} is {state}{more}", request.id));
    })?;
    Ok(Exit::from(may_run))
}
