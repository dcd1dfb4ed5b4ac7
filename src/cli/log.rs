//! `log`: reading and checking the journal.

use std::str::FromStr;

use miette::Result;

use super::{Context, Exit, ui};
use crate::authority::events::{Event, Filter};
use crate::lane::remote::Hosts;
use crate::policy::Decision;
use crate::policy::settings::HostName;
use crate::rules::Tier;
use crate::store::journal::{Journal, Numbered};
use crate::store::{Session, SessionId, Timestamp};

#[derive(clap::Args)]
#[command(
    args_conflicts_with_subcommands = false,
    after_help = "Examples:
  lanekeeper log --decision escalate --since 2h
  lanekeeper log --lane fix-auth --json
  lanekeeper log verify"
)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// Only this session's entries
    #[arg(long, value_name = "ID")]
    session: Option<SessionId>,
    /// Only this lane's entries
    #[arg(long, value_name = "NAME")]
    lane: Option<String>,
    /// Only entries of this tier
    #[arg(long, value_name = "N")]
    tier: Option<Tier>,
    /// allow, escalate or deny
    #[arg(long)]
    decision: Option<Decision>,
    /// From this time: an age such as 2h, a date, or an RFC 3339 time
    #[arg(long, value_name = "TIME")]
    since: Option<Moment>,
    /// Up to this time
    #[arg(long, value_name = "TIME")]
    until: Option<Moment>,
    /// Only the newest N entries; 0 is all [default: 50, or all with --json]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    format: ui::Format,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Check that no entry was edited, removed or cut off
    Verify,
}

#[derive(Clone, Copy)]
struct Moment(Timestamp);

impl FromStr for Moment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Timestamp::typed(text, &jiff::tz::TimeZone::UTC)
            .map(Self)
            .ok_or_else(|| "write an age (2h), a date in UTC (2030-01-31) or an RFC 3339 time".to_owned())
    }
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let journal = Journal::of(&context.store);
    if let Some(Command::Verify) = args.command {
        return verify(&journal, args.format);
    }
    let limit = args.limit.unwrap_or(if args.format.json { 0 } else { 50 });
    let filter = Filter {
        session: args.session,
        lane: args.lane,
        tier: args.tier,
        decision: args.decision,
        since: args.since.map(|moment| moment.0),
        until: args.until.map(|moment| moment.0),
        // One more shows whether any are left out.
        newest: if limit == 0 { usize::MAX } else { limit.saturating_add(1) },
    };
    let mut entries = newest_first(&filter, context)?;
    if limit > 0 && entries.len() > limit {
        entries.truncate(limit);
        if args.limit.is_none() {
            ui::note(format_args!("The newest {limit} entries; `--limit 0` shows all."));
        }
    }
    entries.reverse();
    args.format.show(&entries, || print(&Vec::from_iter(entries.iter().map(|it| it.numbered.clone()))))?;
    Ok(Exit::Yes)
}

#[derive(serde::Serialize)]
struct Entry {
    #[serde(flatten)]
    numbered: Numbered<Event>,
    /// The machine whose journal has it, if that is not this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    host: Option<HostName>,
}

fn newest_first(filter: &Filter, context: &Context) -> Result<Vec<Entry>> {
    let is_here = filter.session.as_ref().is_some_and(|id| Session::get(&context.store, id).is_ok());
    let mut entries = Vec::new();
    for (mirror, found) in if is_here { Vec::new() } else { Hosts::of(context).journal(filter) } {
        entries.extend(found.into_iter().map(|numbered| Entry { numbered, host: Some(mirror.host.clone()) }));
    }
    let has_remote = !entries.is_empty();
    // A session is on one machine.
    if filter.session.is_none() || !has_remote {
        let own = filter.entries(&context.store, |_| true)?;
        entries.splice(..0, own.into_iter().map(|numbered| Entry { numbered, host: None }));
    }
    if has_remote {
        entries.sort_by_key(|it| std::cmp::Reverse((it.numbered.time, it.numbered.seq)));
        // Two mirrors on one host share its journal.
        entries.dedup_by_key(|it| (it.numbered.time, it.numbered.seq, it.numbered.entry.event));
    }
    Ok(entries)
}

pub fn print(entries: &[Numbered<Event>]) {
    if entries.is_empty() {
        return ui::note("No entries.");
    }
    let row = |Numbered { time, entry, .. }: &Numbered<Event>| {
        let notes = [
            entry.message.clone(),
            entry.request.as_ref().map(|id| format!("request {id}")),
            entry.snapshot.as_ref().map(|id| format!("snapshot {id}")),
        ];
        let notes = notes.into_iter().flatten().collect::<Vec<_>>().join(", ");
        let what = match &entry.command {
            Some(command) if notes.is_empty() => command.clone(),
            Some(command) => format!("{command}  ({notes})"),
            None => notes,
        };
        let event = entry.decision.map_or_else(|| entry.event.to_string(), |decision| decision.to_string());
        let time = humantime::format_rfc3339_seconds(time.system_time()).to_string();
        [
            time,
            ui::or_dash(entry.session.as_ref()),
            ui::or_dash(entry.lane.as_ref()),
            ui::or_dash(entry.door),
            ui::or_dash(entry.tier),
            event,
            what,
        ]
    };
    ui::table(["time", "session", "lane", "door", "tier", "event", "what"], entries.iter().map(row));
}

fn verify(journal: &Journal, format: ui::Format) -> Result<Exit> {
    let audit = journal.verify()?;
    let report = serde_json::json!({ "ok": audit.fault.is_none(), "entries": audit.entries, "dropped": audit.dropped, "fault": audit.fault });
    format.show(&report, || match &audit.fault {
        None => ui::line(format_args!("The journal is whole: {} entries.", audit.entries)),
        Some(fault) => ui::line(format_args!("The journal is broken: {}.", ui::text(fault))),
    })?;
    Ok(Exit::from(audit.fault.is_none()))
}
