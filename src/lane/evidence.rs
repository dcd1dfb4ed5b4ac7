//! The evidence packet: what a lane was for, what it did, and who vouched for it. As JSON and as Markdown.

use std::fmt::{self, Write};
use std::path::PathBuf;

use serde::Serialize;

use super::list::Standing;
use super::{Lanes, Result};
use crate::authority::events::Event;
use crate::policy::{Contract, Decision};
use crate::provenance::{Field, Report};
use crate::repo::{BranchName, ObjectId};
use crate::store::journal::Numbered;
use crate::store::lanes::{Actor, CheckOutcome, CheckRun, Closure, Integration, Lane, LaneName, SignOff};
use crate::store::{self, RequestId, SessionId, Timestamp};

/// A pull request's text has a size limit, and the JSON has the rest.
const OUTPUT_LINES: usize = 40;

#[derive(Serialize)]
pub struct Evidence {
    version: u32,
    pub lane: LaneName,
    pub branch: BranchName,
    pub target: Option<BranchName>,
    tip: Option<ObjectId>,
    creator: Actor,
    pub contract: Contract,
    pub closure: Option<Closure>,
    sessions: Vec<SessionId>,
    commits: Vec<Report>,
    checks: Option<CheckRun>,
    checks_standing: Option<Standing>,
    sign_offs: Vec<SignOff>,
    approvals: Vec<Moment<RequestId>>,
    snapshots: Vec<Moment<String>>,
    integration: Option<Integration>,
}

/// A command, with the approval that let it run or the snapshot that was taken for it.
#[derive(Serialize)]
struct Moment<Id> {
    id: Id,
    time: Timestamp,
    command: String,
}

impl Lanes<'_> {
    pub fn evidence(&self, lane: &Lane) -> Result<Evidence> {
        let overview = self.overview(lane.clone())?;
        let tip = overview.tip.or(lane.landed.as_ref().map(|landed| landed.tip));
        // Once it has landed, the target no longer shows where the lane's work begins.
        let base = lane.landed.as_ref().and_then(|landed| landed.onto);
        let base = base.or(self.target_tip(lane)?).unwrap_or(lane.source.commit);
        let events = self.events_of(lane)?;
        let approval = |event: &Event| event.request.clone().filter(|_| event.decision == Some(Decision::Allow));
        Ok(Evidence {
            version: 1,
            lane: lane.name.clone(),
            branch: lane.branch.clone(),
            target: lane.target.clone(),
            tip,
            creator: lane.creator.clone(),
            contract: self.contracts(lane)?.main().clone(),
            closure: lane.closure.clone(),
            sessions: self.sessions_of(lane)?.into_iter().map(|session| session.id).collect(),
            commits: tip.map(|tip| self.seal_reports(base, tip)).transpose()?.unwrap_or_default(),
            checks: lane.checks.clone(),
            checks_standing: overview.checks,
            sign_offs: lane.sign_offs.clone(),
            approvals: moments(&events, approval),
            snapshots: moments(&events, |event| event.snapshot.clone()),
            integration: lane.integration.clone(),
        })
    }

    /// Writes the packet to the state folder, and returns its JSON file and its Markdown file.
    pub fn file_evidence(&self, lane: &Lane) -> Result<[PathBuf; 2]> {
        let evidence = self.evidence(lane)?;
        let paths =
            ["json", "md"].map(|ending| self.registry.path(format!("evidence/{}-{}.{ending}", lane.name, lane.id)));
        let json =
            serde_json::to_vec_pretty(&evidence).map_err(|error| store::Error::io("write", &paths[0])(error.into()))?;
        store::write_atomically(&paths[0], &json)?;
        store::write_atomically(&paths[1], evidence.markdown().as_bytes())?;
        Ok(paths)
    }
}

fn moments<Id: PartialEq>(events: &[Numbered<Event>], id_of: impl Fn(&Event) -> Option<Id>) -> Vec<Moment<Id>> {
    let moment = |numbered: &Numbered<Event>| {
        let command = numbered.entry.command.clone().unwrap_or_default();
        Some(Moment { id: id_of(&numbered.entry)?, time: numbered.time, command })
    };
    let mut moments: Vec<_> = events.iter().filter_map(moment).collect();
    // One run of a command is journalled at each door.
    moments.dedup_by(|later, earlier| later.id == earlier.id);
    moments
}

impl Evidence {
    pub fn markdown(&self) -> String {
        let mut text = String::new();
        self.write_markdown(&mut text).expect("writing to a string cannot fail");
        text
    }

    fn write_markdown(&self, out: &mut String) -> fmt::Result {
        let contract = &self.contract;
        writeln!(out, "## {}\n", plain(contract.title().unwrap_or_else(|| format!("Lane {}", self.lane))))?;
        let summary = self.closure.as_ref().and_then(|closure| closure.summary.as_ref());
        let objective = contract.objective.as_ref().filter(|objective| Some(*objective) != contract.title().as_ref());
        for paragraph in [objective, summary].into_iter().flatten() {
            writeln!(out, "{}\n", paragraph.lines().map(plain).collect::<Vec<_>>().join("\n"))?;
        }
        let landing = |last: &Integration| format!("{} ({}, {})", last.state, last.strategy, last.target);
        let facts = [
            ("Lane", Some(format!("{}, on {}", self.lane, self.branch))),
            ("Contract", Some(format!("{}, risk {}", contract.kind, contract.risk))),
            ("Mission", contract.mission.clone()),
            ("Task", contract.task.clone()),
            ("Integration", self.integration.as_ref().map(landing)),
        ];
        for (label, value) in facts {
            value.map(|value| writeln!(out, "- {label}: {}", plain(value))).transpose()?;
        }
        for criterion in self.closure.iter().flat_map(|closure| &closure.ticked) {
            writeln!(out, "- [x] {}", plain(criterion))?;
        }

        let commit = |report: &Report| {
            let agent = report.claims.get(Field::Name).unwrap_or_default();
            [report.commit.short(), report.subject.clone(), report.status.to_string(), agent]
        };
        table(out, "Commits", ["Commit", "Subject", "Seal", "Agent"], self.commits.iter().rev().map(commit))?;
        self.checks.as_ref().map(|run| self.write_checks(out, run)).transpose()?;
        let signed =
            |given: &SignOff| [given.what.clone(), given.tree.short(), given.by.clone(), given.time.to_string()];
        table(out, "Sign-offs", ["Item", "Tree", "By", "Time"], self.sign_offs.iter().map(signed))?;
        table(out, "Approvals", ["Request", "Command", "Time"], self.approvals.iter().map(Moment::row))?;
        table(out, "Snapshots", ["Snapshot", "Command", "Time"], self.snapshots.iter().map(Moment::row))
    }

    fn write_checks(&self, out: &mut String, run: &CheckRun) -> fmt::Result {
        let rows = run.results.iter().map(|result| {
            let optional = if result.required { "" } else { " (optional)" };
            [result.name.clone(), format!("{}{optional}", result.outcome), result.detail.clone().unwrap_or_default()]
        });
        table(out, "Checks", ["Check", "Result", "Detail"], rows)?;
        writeln!(
            out,
            "\nRun {} on tree {}, the lane merged with {}.",
            run.id,
            run.tree.short(),
            plain(run.target.to_string())
        )?;
        if self.checks_standing == Some(Standing::Void) {
            writeln!(out, "**The lane has changed since, so these results are void.**")?;
        }
        for result in run.results.iter().filter(|result| !result.output.trim().is_empty()) {
            let lines: Vec<_> = result.output.lines().collect();
            let end = &lines[lines.len().saturating_sub(OUTPUT_LINES)..];
            let open = if result.outcome == CheckOutcome::Failed { " open" } else { "" };
            // Indented, since no output can end an indented block early as it could a fenced one.
            let block: String =
                end.iter().map(|line| format!("    {}\n", line.replace(char::is_control, " "))).collect();
            writeln!(
                out,
                "\n<details{open}><summary>Output</summary>\n\n{}\n\n{block}\n</details>",
                plain(&result.name)
            )?;
        }
        Ok(())
    }
}

impl<Id: ToString> Moment<Id> {
    fn row(&self) -> [String; 3] {
        [self.id.to_string(), self.command.clone(), self.time.to_string()]
    }
}

fn table<const N: usize>(
    out: &mut String,
    heading: &str,
    header: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> fmt::Result {
    let rows: String = rows.map(|row| format!("| {} |\n", row.map(plain).join(" | "))).collect();
    if rows.is_empty() {
        return Ok(());
    }
    write!(out, "\n### {heading}\n\n| {} |\n{}|\n{rows}", header.join(" | "), "|---".repeat(N))
}

/// Someone's text on one line, with nothing in it that Markdown would act on.
fn plain(text: impl AsRef<str>) -> String {
    let mut escaped = String::new();
    for letter in text.as_ref().chars() {
        if "\\`*_[]<>|#~&".contains(letter) {
            escaped.push('\\');
        }
        escaped.push(if letter.is_control() { ' ' } else { letter });
    }
    escaped
}
