//! `lane integrate` and `lane check`.

use miette::Result;
use serde_json::{Value, json};

use super::report::With;
use super::{Which, remove};
use crate::cli::verify::describe;
use crate::cli::{Exit, Planned, ui};
use crate::gate::{Force, OwnCommand};
use crate::lane::{self, CheckPlace, IntegrateOptions, Lanes, Proposal, ReviewItem, SignOffs};
use crate::policy::settings::lanes::Strategy;
use crate::provenance::Report;
use crate::repo::BranchName;
use crate::session::Progress;
use crate::store::lanes::{CheckOutcome, CheckRun, Integration, IntegrationState, LaneName};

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
    /// Sign off all that needs a person's review
    #[arg(long)]
    sign_off: bool,
    /// Then push the target
    #[arg(long)]
    push: bool,
    /// Then remove the lane
    #[arg(long)]
    remove: bool,
}

#[derive(clap::Args)]
pub struct CheckArgs {
    #[command(flatten)]
    pub which: Which,
    /// The target [default: the branch that the lane started from]
    #[arg(long, value_name = "BRANCH")]
    into: Option<BranchName>,
    /// Run a remote lane's checks on this machine, and not on its host
    #[arg(long)]
    here: bool,
}

impl CheckArgs {
    fn options(&self) -> IntegrateOptions<'_> {
        let checks_run = if self.here { CheckPlace::Here } else { CheckPlace::WithLane };
        IntegrateOptions { into: self.into.as_ref(), checks_run, ..Default::default() }
    }
}

pub fn plan<'a>(args: &Args, format: ui::Format, lanes: Lanes<'a>) -> Result<Planned<'a>> {
    lanes.expect_no_mirror()?;
    let name = args.check.which.lane(&lanes)?.name;
    let options = IntegrateOptions {
        strategy: args.strategy,
        message: args.message.as_deref(),
        push: args.push,
        ..args.check.options()
    };
    let mut proposal = reporting_refusal(lanes.propose(&name, &options), &name, format)?;
    if args.dry_run {
        let effects = if args.push { OwnCommand::Fetches } else { OwnCommand::Reads };
        return Ok(Planned::new(effects, move || dry_run(&proposal, format, &lanes)));
    }
    let given = if args.sign_off { SignOffs::All } else { SignOffs::Implied };
    let removal = args.remove.then(|| OwnCommand::RemovesLanes(vec![proposal.lane.clone()], Force::No));
    let effects = OwnCommand::Several([proposal.effects()].into_iter().chain(removal).collect());
    let (effects, removes) = (if args.sign_off { OwnCommand::Supervises } else { effects }, args.remove);
    let stopped = format.json.then(|| unmoved(&name, "the gate stopped it"));
    Ok(Planned::new(effects, move || run(&mut proposal, given, removes, format, &lanes)).if_stopped(stopped))
}

/// A program that asked for JSON gets it for a refusal too.
fn reporting_refusal<T>(result: lane::Result<T>, name: &LaneName, format: ui::Format) -> Result<T> {
    if let Err(lane::Error::Refused(refusal)) = &result {
        format.show(&unmoved(name, &refusal.to_string()), || {})?;
    }
    Ok(result?)
}

fn run(proposal: &mut Proposal, given: SignOffs, removes: bool, format: ui::Format, lanes: &Lanes<'_>) -> Result<Exit> {
    let (integration, run) = reporting_refusal(lanes.integrate(proposal, given), &proposal.lane.name, format)?;
    let name = &proposal.lane.name;
    let has_landed = integration.state == IntegrationState::Integrated;
    let unverified = announce_unverified(&integration, lanes);
    let pushed = (has_landed && proposal.push_to.is_some()).then(|| lanes.push(proposal)).transpose();
    let removed = (has_landed && removes && pushed.is_ok())
        .then(|| lanes.remove(name, proposal.lane.shown_path(), Force::No))
        .transpose();
    let more = json!({ "pushed": matches!(pushed, Ok(Some(()))), "removed": matches!(removed, Ok(Some(_))), "unverified": unverified });
    format.show(&With { report: report(name, &integration, run.as_ref()), more }, || {
        run.iter().for_each(print_results);
        let (target, commit) = (&integration.target, integration.commit.map(|id| id.short()).unwrap_or_default());
        match integration.state {
            IntegrationState::Conflict => print_conflicts(name, &integration),
            IntegrationState::Integrated if proposal.has_landed => {
                ui::line(format_args!("{target} has all of lane {name} already."))
            }
            IntegrationState::Integrated => ui::line(format_args!("Lane {name} has landed: {target} is at {commit}.")),
            _ => ui::line(format_args!("Lane {name} did not pass its checks, and {target} has not moved.")),
        }
    })?;
    run.iter().for_each(print_failures);
    if let Some(upstream) = pushed?.and(proposal.push_to.as_ref()) {
        ui::note(format_args!("Pushed to {upstream}."));
    }
    removed?.iter().for_each(remove::tell);
    Ok(Exit::from(has_landed))
}

fn announce_unverified(integration: &Integration, lanes: &Lanes<'_>) -> Vec<Report> {
    let verb = match integration.state {
        IntegrationState::Integrated => "now has",
        IntegrationState::Pending => "would get",
        _ => return Vec::new(),
    };
    let reports = lanes.unverified(integration);
    let reports =
        reports.inspect_err(|error| ui::Narrator.warn_of("the seals were not checked", error)).unwrap_or_default();
    for report in &reports {
        ui::warn(format_args!(
            "{} {verb} a commit that fails `lanekeeper verify`:\n{}",
            integration.target,
            describe(report)
        ));
    }
    reports
}

fn dry_run(proposal: &Proposal, format: ui::Format, lanes: &Lanes<'_>) -> Result<Exit> {
    let name = &proposal.lane.name;
    let rehearsed = lanes.heed_upstream(proposal).and_then(|()| lanes.rehearse(proposal));
    let integration = reporting_refusal(rehearsed, name, format)?;
    let open: Vec<_> = proposal.open.iter().map(ReviewItem::name).collect();
    let unverified = announce_unverified(&integration, lanes);
    let more =
        json!({ "dry_run": true, "verify": proposal.check_names(), "needs_sign_off": open, "unverified": unverified });
    let report = With { report: report(name, &integration, None), more };
    format.show(&report, || match integration.state {
        IntegrationState::Conflict => print_conflicts(name, &integration),
        IntegrationState::Integrated => ui::line(format_args!("{} has all of lane {name} already.", proposal.target)),
        _ => {
            ui::line(format_args!("Lane {name} merges cleanly into {} ({}).", proposal.target, proposal.strategy));
            let checks = proposal.check_names().into_iter().map(|check| ("would check", Some(check)));
            ui::fields(checks.chain([("needs a person", proposal.why_open())])).lines().for_each(ui::line);
        }
    })?;
    Ok(Exit::from(integration.state != IntegrationState::Conflict))
}

pub fn check(name: &LaneName, args: &CheckArgs, format: ui::Format, lanes: &Lanes<'_>) -> Result<Exit> {
    let options = IntegrateOptions { strategy: Some(Strategy::PreferFf), ..args.options() };
    let (integration, run) = lanes.check(&lanes.propose(name, &options)?)?;
    format.show(&report(name, &integration, run.as_ref()), || match (&run, integration.state) {
        (Some(run), _) => print_results(run),
        (None, IntegrationState::Conflict) => print_conflicts(name, &integration),
        (None, _) => ui::note("The lane's contract has no checks. Add them under `verify`."),
    })?;
    run.iter().for_each(print_failures);
    Ok(Exit::from(!matches!(integration.state, IntegrationState::Conflict | IntegrationState::Failed)))
}

fn report(name: &LaneName, integration: &Integration, run: Option<&CheckRun>) -> Value {
    json!({
        "name": name, "state": integration.state, "commit": integration.commit, "conflicts": integration.conflicts,
        "target": integration.target, "strategy": integration.strategy, "tip": integration.tip,
        "checks": run.map_or(&[][..], |run| &run.results),
    })
}

fn unmoved(name: &LaneName, why: &str) -> Value {
    json!({ "name": name, "state": IntegrationState::Pending, "commit": null, "conflicts": [], "refused": why })
}

fn print_conflicts(name: &LaneName, integration: &Integration) {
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
    for result in
        run.results.iter().filter(|result| result.outcome == CheckOutcome::Failed && !result.output.is_empty())
    {
        let lines: Vec<_> = result.output.lines().collect();
        let end = lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n  ");
        ui::note(format_args!("The output of `{}` ends:\n  {end}", ui::text(&result.name)));
    }
}
