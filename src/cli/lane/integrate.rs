//! `lane integrate` and `lane check`.

use anyhow::Result;
use serde_json::{Value, json};

use super::{Which, analysis, new};
use crate::cli::{Context, Exit, ui};
use crate::lane::{self, CheckRun, IntegrateOptions, Integration, Lanes, Name, Outcome, Proposal, ReviewItem, State};
use crate::policy::settings::lanes::Strategy;
use crate::rules::{BranchChange, BranchChangeKind, Effect, LANE_INTEGRATE, Side};

/// How much of a failed check's output is shown. `lane evidence --json` has more.
const SHOWN_LINES: usize = 60;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    check: CheckArgs,
    /// prefer-ff, ff-only, merge or squash [default: prefer-ff]
    #[arg(long)]
    strategy: Option<Strategy>,
    /// The message of a merge or squash commit
    #[arg(long, short, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    message: Option<String>,
    /// Say what would happen, and run no check
    #[arg(long, conflicts_with = "sign_off")]
    dry_run: bool,
    /// Give your word on all that needs a person's
    #[arg(long)]
    sign_off: bool,
}

#[derive(clap::Args)]
pub struct CheckArgs {
    #[command(flatten)]
    which: Which,
    /// The target [default: the branch that the lane started from]
    #[arg(long, value_name = "BRANCH")]
    into: Option<String>,
}

pub fn run(args: &Args, format: ui::Format, lanes: &Lanes<'_>, context: &Context) -> Result<Exit> {
    let name = args.check.which.lane(lanes)?.name;
    let ended = attempt(args, &name, format, lanes, context);
    if format.json
        && let Some(lane::Error::Refused(refusal)) = ended.as_ref().err().and_then(anyhow::Error::downcast_ref)
    {
        ui::json(&unmoved(&name, &refusal.to_string()))?;
    }
    ended
}

fn attempt(args: &Args, name: &Name, format: ui::Format, lanes: &Lanes<'_>, context: &Context) -> Result<Exit> {
    let options = IntegrateOptions {
        into: args.check.into.as_deref(),
        strategy: args.strategy,
        message: args.message.as_deref(),
    };
    let mut proposal = lanes.propose(name, &options)?;
    if args.dry_run {
        return dry_run(&proposal, format, lanes);
    }
    if args.sign_off {
        lanes.accept(&mut proposal, |_| true, &context.supervisor()?.to_string())?;
    }
    if let Some(caller) = lanes.caller() {
        if !is_admitted(&proposal, context)? {
            format.show(&unmoved(name, "the gate stopped it"), || {})?;
            return Ok(Exit::No);
        }
        // With matters open, only an approval gets through the gate.
        lanes.accept(&mut proposal, |_| true, &format!("an approval for session {}", caller.id))?;
    } else if let Ok(supervisor) = context.supervisor() {
        lanes.accept(&mut proposal, |item| matches!(item, ReviewItem::Risk(_)), &supervisor.to_string())?;
    }

    let (integration, run) = lanes.integrate(&proposal)?;
    format.show(&report(name, &integration, run.as_ref()), || {
        run.iter().for_each(print_results);
        let (target, commit) = (&integration.target, integration.commit.map(|id| id.short()).unwrap_or_default());
        match integration.state {
            State::Conflict => print_conflicts(name, &integration),
            State::Integrated if proposal.has_landed => {
                ui::line(format_args!("{target} has all of lane {name} already."))
            }
            State::Integrated => ui::line(format_args!("Lane {name} has landed: {target} is at {commit}.")),
            _ => ui::line(format_args!("Lane {name} did not pass its checks, and {target} has not moved.")),
        }
    })?;
    run.iter().for_each(print_failures);
    Ok(Exit::from(integration.state == State::Integrated))
}

fn is_admitted(proposal: &Proposal, context: &Context) -> Result<bool> {
    let Proposal { lane, target, .. } = proposal;
    let (tip, strategy) = (proposal.tip.to_string(), proposal.strategy.to_string());
    // The gate finds whose lane it is by its folder, and by its branch if the folder is gone.
    let name = Some(lane.branch.as_str().into());
    let branch = BranchChange { repo: None, name, kind: BranchChangeKind::Advance, side: Side::Local };
    let effect = Effect {
        writes: vec![lane.path.0.clone()],
        branches: vec![branch],
        detail: proposal.why_open(),
        ..Effect::new(&LANE_INTEGRATE)
    };
    let mut analysis = analysis(&["integrate", lane.name.as_str(), "--into", target, "--strategy", &strategy], effect);
    analysis.steps[0].argv.push(Some(tip.into()));
    context.admits(&analysis)
}

fn dry_run(proposal: &Proposal, format: ui::Format, lanes: &Lanes<'_>) -> Result<Exit> {
    let (name, integration) = (&proposal.lane.name, lanes.rehearse(proposal)?);
    let mut report = report(name, &integration, None);
    report["dry_run"] = true.into();
    report["verify"] = proposal.check_names().into();
    report["needs_sign_off"] = proposal.open.iter().map(ReviewItem::name).collect();
    format.show(&report, || match integration.state {
        State::Conflict => print_conflicts(name, &integration),
        State::Integrated => ui::line(format_args!("{} has all of lane {name} already.", proposal.target)),
        _ => {
            ui::line(format_args!("Lane {name} merges cleanly into {} ({}).", proposal.target, proposal.strategy));
            let checks = proposal.check_names().into_iter().map(|check| ("would check", Some(check)));
            ui::fields(checks.chain([("needs a person", proposal.why_open())])).lines().for_each(ui::line);
        }
    })?;
    Ok(Exit::from(integration.state != State::Conflict))
}

pub fn check(args: &CheckArgs, format: ui::Format, lanes: &Lanes<'_>, context: &Context) -> Result<Exit> {
    let lane = args.which.lane(lanes)?;
    lanes.expect_entry(&lane)?;
    if !new::is_allowed("check", &lane.name, context)? {
        return Ok(Exit::No);
    }
    let options = IntegrateOptions { into: args.into.as_deref(), strategy: Some(Strategy::PreferFf), message: None };
    let (integration, run) = lanes.check(&lanes.propose(&lane.name, &options)?)?;
    format.show(&report(&lane.name, &integration, run.as_ref()), || match (&run, integration.state) {
        (Some(run), _) => print_results(run),
        (None, State::Conflict) => print_conflicts(&lane.name, &integration),
        (None, _) => ui::note("The lane's contract has no checks. Add them under `verify`."),
    })?;
    run.iter().for_each(print_failures);
    Ok(Exit::from(!matches!(integration.state, State::Conflict | State::Failed)))
}

fn report(name: &Name, integration: &Integration, run: Option<&CheckRun>) -> Value {
    json!({
        "name": name, "state": integration.state, "commit": integration.commit, "conflicts": integration.conflicts,
        "target": integration.target, "strategy": integration.strategy, "tip": integration.tip,
        "checks": run.map_or(&[][..], |run| &run.results),
    })
}

fn unmoved(name: &Name, why: &str) -> Value {
    json!({ "name": name, "state": State::Pending, "commit": null, "conflicts": [], "refused": why })
}

fn print_conflicts(name: &Name, integration: &Integration) {
    ui::line(format_args!("Lane {name} conflicts with {}, and nothing has changed:", integration.target));
    integration.conflicts.iter().for_each(|path| ui::line(format_args!("  {}", ui::text(path.display()))));
    ui::note(format_args!("Run `git merge {}` in the lane, resolve and commit, then try again.", integration.target));
}

pub fn print_results(run: &CheckRun) {
    for result in &run.results {
        let optional = if result.required { "" } else { " (optional)" };
        let detail = result.detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
        ui::line(ui::text(format_args!("  {:7} {}{optional}{detail}", result.outcome, result.name)));
    }
}

fn print_failures(run: &CheckRun) {
    for result in run.results.iter().filter(|result| result.outcome == Outcome::Failed && !result.output.is_empty()) {
        let lines: Vec<_> = result.output.lines().collect();
        let end = lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n  ");
        ui::note(format_args!("The output of `{}` ends:\n  {end}", ui::text(&result.name)));
    }
}
