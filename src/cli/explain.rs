//! Verdicts and stops, in words.

use super::ui;
use crate::gate::{Assessment, Stop};
use crate::policy::{Decision, Finding};
use crate::store::redact;

/// More findings than this are only counted.
const MOST_FINDINGS: usize = 5;
const LONGEST_COMMAND: usize = 300;

/// What an agent reads when its command is stopped.
pub fn stop(stop: &Stop) -> String {
    let Stop { assessment, request } = stop;
    let way_on = match request {
        Some(request) => match &request.denial {
            Some(denial) => {
                let reason = denial.reason.as_ref().map_or(".".to_owned(), |reason| format!(": {}", ui::text(reason)));
                format!("The supervisor denied request {}{reason}", request.id)
            }
            None => format!(
                "A person may allow it with `lanekeeper approve {0}`.\nThen run it again; `lanekeeper wait {0}` returns when they have answered.",
                request.id
            ),
        },
        None => "It is denied, and no request was made.".to_owned(),
    };
    format!("stopped {}\nNothing was run. {way_on}", stopped(assessment))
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
        let detail =
            finding.detail.as_ref().map(|detail| format!(" ({})", shortened(&redact(detail)))).unwrap_or_default();
        let about = [
            ("step", (finding.command != assessment.command).then(|| command(&finding.command))),
            ("reason", Some(format!("{}{detail} [{}]", finding.reason, finding.rule))),
            ("policy", finding.objection.as_ref().map(ToString::to_string)),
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

fn command(command: &str) -> String {
    ui::text(shortened(&crate::authority::events::abridged(command)))
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(LONGEST_COMMAND) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
