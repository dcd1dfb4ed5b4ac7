//! `replay`: what would have been stopped in past sessions.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::PathBuf;

use miette::Result;
use serde::Serialize;

use super::check::Authority;
use super::{Context, Exit, ui};
use crate::clients::transcripts::{self, Skipped};
use crate::policy::Allowance;
use crate::rules::Tier;
use crate::session::replay::{Replayer, Tally};
use crate::sys::fs::resolve;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  lanekeeper replay
  lanekeeper replay --mode local-auto --allow feature-branches
  lanekeeper replay --json session.jsonl")]
pub struct Args {
    #[command(flatten)]
    format: ui::Format,
    #[command(flatten)]
    authority: Authority,
    /// Transcripts of Claude Code, Codex, Gemini, Copilot or Qwen [default: this repository's]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
}

#[derive(Serialize)]
struct Report<'a> {
    transcripts: u64,
    calls: u64,
    stopped: u64,
    rules: Vec<RuleReport<'a>>,
    allowances: [Saving; Allowance::ALL.len()],
    saved_by_all: u64,
    relocated: u64,
    unjudged: u64,
    skipped: Skipped,
}

#[derive(Serialize)]
struct RuleReport<'a> {
    rule: &'a str,
    stopped: u64,
    tier: Tier,
    reason: &'a str,
    example: String,
}

#[derive(Serialize)]
struct Saving {
    allowance: Allowance,
    saves: u64,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let mut replayer = Replayer::new(context, args.authority.layer())?;
    if args.files.is_empty() {
        replayer.replay_project();
    }
    let mut named = HashSet::new();
    for file in args.files.iter().map(|file| context.env().cwd().join(file)) {
        if named.insert(resolve(&file)) {
            replayer.replay(&file)?;
        }
    }
    let tally = replayer.finish();
    let report = Report::of(&tally);
    args.format.show(&report, || report.print())?;
    report.qualify();
    Ok(Exit::Yes)
}

impl<'a> Report<'a> {
    fn of(tally: &'a Tally) -> Self {
        let Tally { transcripts, calls, stopped, relocated, unjudged, skipped, .. } = *tally;
        let rules = tally.rules.iter().map(|(rule, stops)| RuleReport {
            rule,
            stopped: stops.calls,
            tier: stops.tier,
            reason: &stops.reason,
            example: ui::text(&stops.example),
        });
        let mut rules: Vec<_> = rules.collect();
        rules.sort_by_key(|rule| Reverse(rule.stopped));
        let allowances = Allowance::ALL.map(|allowance| Saving { allowance, saves: tally.saved_by(&[allowance]) });
        let saved_by_all = tally.saved_by(&Allowance::ALL);
        Self { transcripts, calls, stopped, rules, allowances, saved_by_all, relocated, unjudged, skipped }
    }

    fn print(&self) {
        if self.transcripts == 0 {
            return;
        }
        let (calls, transcripts) = (counted(self.calls, "call"), counted(self.transcripts, "transcript"));
        let rate = 100.0 * self.stopped as f64 / self.calls.max(1) as f64;
        ui::line(format!("{} of {calls} in {transcripts} would have been stopped: {rate:.1} in 100.", self.stopped));
        if self.stopped == 0 {
            return;
        }
        ui::line("");
        let row = |it: &RuleReport<'_>| {
            [it.stopped.to_string(), it.rule.to_owned(), it.tier.to_string(), ui::shortened(&it.example)]
        };
        ui::table(["stops", "rule", "tier", "example"], self.rules.iter().map(row));
        ui::line("");
        let each = self.allowances.iter().map(|it| [it.saves.to_string(), format!("--allow {}", it.allowance)]);
        ui::table(["saves", "allowance"], each.chain([[self.saved_by_all.to_string(), "all of them".to_owned()]]));
    }

    /// Says what the figures leave out.
    fn qualify(&self) {
        if self.transcripts == 0 {
            let clients = transcripts::client_names();
            ui::note(format!("This repository has no transcripts of {clients}. To read others, name their files."));
        }
        let Skipped { unreadable, oversized, unknown } = self.skipped;
        for (rows, why) in [(unreadable, "cut off or unreadable"), (oversized, "too large"), (unknown, "unknown type")]
        {
            if rows > 0 {
                ui::note(format!("Skipped {}: {why}.", counted(rows, "row")));
            }
        }
        if self.relocated > 0 {
            ui::note(format!("Judged {} as if made here, for want of the folder.", counted(self.relocated, "call")));
        }
        if self.unjudged > 0 {
            ui::warn(format!("the figures leave out {} that could not be judged", counted(self.unjudged, "call")));
        }
    }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
