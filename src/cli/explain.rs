//! Verdicts, stops and requests, in words.

use super::ui;
use crate::authority::grant::Precision;
use crate::authority::request::Request;
use crate::gate::{Assessment, Outcome, Recourse, Saved, Stop};
use crate::policy::{Decision, Finding};
use crate::store::redact;
use crate::sys::explained;

/// More findings than this are only counted.
const MOST_FINDINGS: usize = 5;
const LONGEST_COMMAND: usize = 300;

/// Says whatever the caller must know of an outcome, and whether the command may run.
pub fn lets_run(outcome: Outcome) -> bool {
    match outcome {
        Outcome::Run(saved) => warn_if_unsaved(&saved),
        Outcome::Stop(stopped) => {
            ui::fail(stop(&stopped));
            return false;
        }
    }
    true
}

pub fn warn_if_unsaved(saved: &Saved) {
    if let Saved::Failed(why) = saved {
        ui::warn(format_args!("lanekeeper saved no snapshot, so `undo` cannot take this back: {}", ui::text(why)));
    }
}

/// What an agent reads when its command is stopped.
pub fn stop(stop: &Stop) -> String {
    let Stop { assessment, recourse } = stop;
    let way_on = match recourse {
        Recourse::Request(request, _) => match &request.denial {
            Some(denial) => {
                let reason = denial.reason.as_ref().map_or(".".to_owned(), |reason| format!(": {}", ui::text(reason)));
                format!("The supervisor denied request {}{reason}", request.id)
            }
            None => format!(
                "A person may allow it with `lanekeeper approve {0}`.\nThen run it again; `lanekeeper wait {0}` returns when they have answered.",
                request.id
            ),
        },
        Recourse::None => "It is denied, and no request was made.".to_owned(),
        Recourse::Unfiled(error) => format!("No request could be made: {}", ui::text(explained(error))),
    };
    let cause = match recourse {
        Recourse::Request(_, Some(id)) => format!(" Approval {id} does not hold, because a commit has changed since."),
        _ => String::new(),
    };
    format!("stopped {}\nNothing was run.{cause} {way_on}", stopped(assessment))
}

/// The command, its tier, and the findings that stop it.
pub fn stopped(assessment: &Assessment) -> String {
    let verdict = &assessment.verdict;
    let details = details(assessment, verdict.stopped().collect());
    format!("`{}`: tier {} ({})\n{details}", command(&assessment.command), verdict.tier, verdict.tier_name)
}

/// All that `check` has to say.
pub fn check(assessment: &Assessment) -> String {
    let verdict = &assessment.verdict;
    let summary =
        format!("{}: tier {} ({}) in mode {}", verdict.decision, verdict.tier, verdict.tier_name, verdict.mode);
    let telling = |finding: &&Finding| finding.decision != Decision::Allow || finding.tier == verdict.tier;
    format!("{summary}\n{}", details(assessment, verdict.findings.iter().filter(telling).collect()))
        .trim_end()
        .to_owned()
}

fn details(assessment: &Assessment, mut findings: Vec<&Finding>) -> String {
    findings.sort_by_key(|finding| std::cmp::Reverse((finding.decision, finding.tier)));
    let mut lines: Vec<(&str, String)> = Vec::new();
    for finding in findings.iter().take(MOST_FINDINGS) {
        let detail = finding
            .detail
            .as_ref()
            .map(|detail| format!(" ({})", ui::cut(&redact(detail), LONGEST_COMMAND)))
            .unwrap_or_default();
        let about = [
            ("step", (finding.command != assessment.command).then(|| command(&finding.command))),
            ("reason", Some(format!("{}{detail} [{}]", finding.reason, finding.rule))),
            ("policy", finding.objection.as_ref().map(ToString::to_string)),
            ("allowed", allowed(finding)),
            ("safer", finding.safer.clone().filter(|_| finding.decision != Decision::Allow)),
        ];
        for line in about.into_iter().filter_map(|(label, value)| Some((label, value?))) {
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
    }
    let more = findings.len().checked_sub(MOST_FINDINGS).filter(|more| *more > 0);
    let ends = [("and", more.map(|more| format!("{more} more findings"))), ("at risk", assessment.loss())];
    ui::fields(lines.into_iter().map(|(label, value)| (label, Some(value))).chain(ends))
}

/// What lets a finding run unasked, or would.
fn allowed(finding: &Finding) -> Option<String> {
    Some(match (&finding.grant, finding.allowance, finding.decision) {
        (Some(grant), ..) => format!("by the standing grant {grant}"),
        (None, allowance, Decision::Allow) => format!("by the allowance {}", allowance?),
        (None, allowance, _) => format!(
            "unasked with the allowance {0}, which a person gives with `run --allow {0}` or `approve ID --always`",
            allowance?
        ),
    })
}

fn command(command: &str) -> String {
    ui::text(ui::cut(&crate::authority::events::abridged(command), LONGEST_COMMAND))
}

pub fn asker(request: &Request) -> String {
    let Some(session) = &request.subject.session else { return "a shell of yours".to_owned() };
    let lane = request.lane.as_ref().map(|lane| format!(" in lane {lane}")).unwrap_or_default();
    format!("{} ({session}){lane}", request.subject.agent.as_deref().unwrap_or("an agent"))
}

/// All that the supervisor needs to decide. Each stopped step is listed, since a long line may be cut.
pub fn request(request: &Request) -> String {
    let head = [
        ("command", Some(request.command.clone())),
        ("in", Some(request.cwd.display().to_string())),
        ("task", request.subject.task.clone()),
    ];
    let needs = request.needs.iter().flat_map(|need| {
        let step = (need.command != request.command).then(|| need.command.clone());
        let program = need.program.as_ref().map_or("it".to_owned(), |name| format!("`{name}`"));
        let open = format!(
            "Only running the line reveals its arguments, so {program} may get any that cross no further rail."
        );
        [
            ("step", step),
            ("reason", Some(format!("{} [{}]", need.reason, need.rule))),
            ("open", (need.precision == Precision::LateArguments).then_some(open)),
            ("allowance", need.allowance.map(|it| format!("{it} would cover it, and `approve --always` gives that."))),
        ]
    });
    let fields = ui::fields(head.into_iter().chain(needs).chain([("at risk", request.loss.clone())]));
    let (tier, age) = (request.tier, ui::age(request.created.age()));
    format!(
        "Request {}: tier {tier} ({}), from {}, {age} ago\n{fields}",
        request.id,
        tier.name(),
        ui::text(asker(request))
    )
}
