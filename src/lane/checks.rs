//! Running a contract's checks on a merged result, in a checkout of their own.

use std::time::Instant;

use super::contracts::RequiredCheck;

use super::error::some_of;
use super::{CheckPlace, Error, Lanes, Proposal, Result};
use crate::authority::events::Kind;
use crate::policy::contract::{CheckKind, DiffLimits, PolicyCheck};
use crate::policy::{Decision, wildcard_match};
use crate::provenance::{self, Sealer};
use crate::repo::{ObjectId, Range, WorktreeHead};
use crate::rules::LANE_INTEGRATE;
use crate::store::lanes::{CheckOutcome, CheckResult, CheckRun, Lane};
use crate::store::{self, Timestamp};

const NO_SETUP: &str = ". Checks run in a fresh checkout, and `lanes.setup` installs nothing there; \
    `lanekeeper init --detect` proposes it";
const EARLIER_FAILURE: &str = "an earlier check failed";

/// A lane merged with its target. No ref holds it yet.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub onto: ObjectId,
    pub commit: ObjectId,
    pub tree: ObjectId,
}

/// A check that is a shell line.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(super) struct CommandCheck {
    pub wanted: RequiredCheck,
    line: String,
}

impl RequiredCheck {
    fn skipped(&self, why: &str) -> CheckResult {
        CheckResult { outcome: CheckOutcome::Skipped, ..self.result(Some(why.to_owned())) }
    }

    pub(super) fn result(&self, failure: Option<String>) -> CheckResult {
        CheckResult {
            name: self.name(),
            what: self.what(),
            required: self.check.required,
            outcome: if failure.is_some() { CheckOutcome::Failed } else { CheckOutcome::Passed },
            detail: failure,
            output: String::new(),
            seconds: 0.0,
        }
    }
}

impl Lanes<'_> {
    /// Runs the quick checks, then the commands until a required one fails. `None` if there are no checks.
    pub(super) fn run_checks(&self, lane: &Lane, proposal: &Proposal, on: Candidate) -> Result<Option<CheckRun>> {
        if proposal.required_checks.is_empty() {
            return Ok(None);
        }
        let (mut results, mut commands) = (Vec::new(), Vec::new());
        for wanted in &proposal.required_checks {
            results.push(match &wanted.check.kind {
                CheckKind::Command(_) if wanted.is_untrusted_command() => wanted.skipped("not trusted"),
                CheckKind::Command(line) => {
                    commands.push(CommandCheck { wanted: wanted.clone(), line: line.clone() });
                    continue;
                }
                CheckKind::Diff(limits) => wanted.result(self.beyond_limits(limits, on)?),
                CheckKind::Policy(PolicyCheck::CleanJournal) => wanted.result(self.unapproved_stops(lane)?),
                CheckKind::Policy(PolicyCheck::ValidSeals) => wanted.result(self.bad_seals(on, proposal.tip)?),
                CheckKind::Manual(_) => match lane.sign_off_for(&wanted.name(), self.repo.tree_of(proposal.tip)?) {
                    Some(_) => wanted.result(None),
                    None => wanted.skipped("not signed off"),
                },
            });
        }
        if results.iter().any(blocks_the_rest) {
            results.extend(commands.iter().map(|command| command.wanted.skipped(EARLIER_FAILURE)));
        } else if !commands.is_empty() {
            results.extend(match lane.remote.is_some() && proposal.checks_run == CheckPlace::WithLane {
                true => self.check_on_host(lane, &commands, on.commit)?,
                false => self.check_here(lane, &commands, on.commit)?,
            });
        }
        let run = CheckRun {
            id: store::random_hex::<6>(),
            time: Timestamp::now(),
            tip: proposal.tip,
            target: proposal.target.clone(),
            onto: on.onto,
            tree: on.tree,
            results,
        };
        if run.passed() {
            provenance::record_check_run(self.store, on.tree, &run.id)?;
        }
        let outcome = if run.passed() { "passed" } else { "did not pass" };
        self.journal(Kind::LaneChecked, lane, format!("run {} {outcome} on tree {}", run.id, run.tree.short()))?;
        Ok(Some(run))
    }

    /// One result for each command.
    pub(super) fn check_here(
        &self,
        lane: &Lane,
        commands: &[CommandCheck],
        commit: ObjectId,
    ) -> Result<Vec<CheckResult>> {
        let left = self.teardown_of(lane)?.leftovers();
        if !left.is_empty() {
            self.context.progress.warn(&format!("the checks share the lane's ports with what still runs: {left}"));
        }
        let ran = self.run_commands(lane, commands, commit);
        let _git_lock = self.registry.inherited_lock(&lane.name)?;
        self.remove_scratch(lane)?;
        ran
    }

    fn run_commands(&self, lane: &Lane, commands: &[CommandCheck], commit: ObjectId) -> Result<Vec<CheckResult>> {
        let (mut results, mut is_prepared) = (Vec::new(), false);
        for CommandCheck { wanted, line } in commands {
            if results.iter().any(blocks_the_rest) {
                results.push(wanted.skipped(EARLIER_FAILURE));
                continue;
            }
            if !is_prepared {
                match self.prepare_scratch(lane, commit) {
                    Err(Error::Setup { line, how, output }) => {
                        let failure = Some(format!("the set-up command `{line}` {how}"));
                        results.push(CheckResult { output, ..wanted.result(failure) });
                        continue;
                    }
                    prepared => prepared?,
                }
                is_prepared = true;
            }
            self.context.progress.note(&format!("Checking: {}", wanted.name()));
            let started = Instant::now();
            let finished = self.run_in(&lane.scratch(), lane, line.as_bytes(), wanted.author)?;
            let seconds = started.elapsed().as_millis() as f64 / 1000.0;
            let lacks_setup = self.trusted_lines(|settings| &settings.setup)?.is_empty() && finished.misses_something();
            let hint = if lacks_setup { NO_SETUP } else { "" };
            let failure = finished.failure.map(|how| format!("{how}{hint}"));
            results.push(CheckResult { output: finished.output, seconds, ..wanted.result(failure) });
        }
        Ok(results)
    }

    /// Nothing comes from the lane's own folder but its submodules' commits, so its ignored files sway no check.
    fn prepare_scratch(&self, lane: &Lane, commit: ObjectId) -> Result<()> {
        let inherited_lock = self.registry.inherited_lock(&lane.name)?;
        self.remove_scratch(lane)?;
        let home = self.home()?;
        let (scratch, _) = self.check_out(lane, &home, &lane.scratch(), WorktreeHead::Detached(commit))?;
        let modules = if lane.is_active_here() { self.inside(lane)? } else { home };
        self.copy_submodules(&modules, &scratch)?;
        drop(inherited_lock);
        self.set_up(lane, &lane.scratch())
    }

    fn beyond_limits(&self, limits: &DiffLimits, on: Candidate) -> Result<Option<String>> {
        let counts = self.repo.line_counts(on.onto, on.tree)?;
        let is_allowed = |path: &std::path::Path| {
            let matches = |pattern: &String| {
                let pattern = pattern.trim_start_matches("./");
                let spellings = [pattern.to_owned(), pattern.replace("**/", "")];
                let path_bytes = path.as_os_str().as_encoded_bytes();
                path.starts_with(pattern) || spellings.iter().any(|it| wildcard_match(it.as_bytes(), path_bytes))
            };
            limits.paths.is_empty() || limits.paths.iter().any(matches)
        };
        let outside: Vec<_> = counts.iter().map(|count| &count.path).filter(|path| !is_allowed(path)).collect();
        let lines = counts.iter().map(|count| count.added + count.deleted).sum();
        let over = |size: u64, limit: Option<u64>, unit| {
            limit.filter(|limit| size > *limit).map(|limit| format!("changes {size} {unit}, of {limit} allowed"))
        };
        Ok((!outside.is_empty())
            .then(|| format!("changes {}", some_of(&outside)))
            .or_else(|| over(counts.len() as u64, limits.max_files, "files"))
            .or_else(|| over(lines, limits.max_lines, "lines")))
    }

    /// The commands that were stopped in the lane and never ran on an approval.
    fn unapproved_stops(&self, lane: &Lane) -> Result<Option<String>> {
        let events: Vec<_> = self.events_of(lane)?.into_iter().map(|numbered| numbered.entry).collect();
        let allowed = events.iter().filter(|event| event.decision == Some(Decision::Allow));
        let approved: Vec<_> = allowed.filter_map(|event| event.request.as_ref()).collect();
        let stopped = events.iter().filter(|event| {
            event.decision.is_some_and(|decision| decision != Decision::Allow)
                && event.request.as_ref().is_none_or(|request| !approved.contains(&request))
                // To ask for this very integration is no offence.
                && !event.rules.iter().any(|rule| rule == LANE_INTEGRATE.id)
        });
        let commands: Vec<_> = stopped.filter_map(|event| event.command.as_deref()).collect();
        Ok((!commands.is_empty()).then(|| format!("stopped and not approved: {}", some_of(&commands))))
    }

    fn bad_seals(&self, on: Candidate, tip: ObjectId) -> Result<Option<String>> {
        let bad = self.seal_reports(on.onto, tip)?.into_iter().filter(|report| !report.status.passes());
        let bad: Vec<_> = bad.map(|report| format!("{} is {}", report.commit.short(), report.status)).collect();
        Ok((!bad.is_empty()).then(|| some_of(&bad)))
    }

    pub(super) fn seal_reports(&self, base: ObjectId, tip: ObjectId) -> Result<Vec<provenance::Report>> {
        let verifier = self.sealer().verifier(Some(base))?;
        Ok(verifier.check_range(&Range::between(base, tip))?.collect::<Result<_, _>>()?)
    }

    pub(super) fn sealer(&self) -> Sealer<'_> {
        Sealer { repo: &self.repo, store: self.store, env: self.env, settings: &self.policy.config.provenance }
    }
}

fn blocks_the_rest(result: &CheckResult) -> bool {
    result.required && result.outcome == CheckOutcome::Failed
}
