//! `pr status` and `pr checks`.

use miette::Result;
use serde::Serialize;

use super::Site;
use crate::cli::{Exit, ui};
use crate::forge::{Check, CheckState, Comment, PullRequest};

#[derive(Serialize)]
struct Checks {
    /// The worst of them. `None` when there are none.
    checks_state: Option<CheckState>,
    checks: Vec<Check>,
}

#[derive(Serialize)]
struct Status {
    #[serde(flatten)]
    pull: PullRequest,
    #[serde(flatten)]
    checks: Checks,
    #[serde(skip_serializing_if = "Option::is_none")]
    comments: Option<Vec<Comment>>,
}

impl Checks {
    fn of(site: &Site<'_>, pull: &PullRequest) -> Result<Self> {
        let mut checks = site.forge.checks(pull.number)?;
        checks.sort_by_key(|check| std::cmp::Reverse(check.state));
        Ok(Self { checks_state: checks.first().map(|check| check.state), checks })
    }

    fn summary(&self) -> String {
        let counts =
            self.checks.chunk_by(|a, b| a.state == b.state).map(|same| format!("{} {}", same.len(), same[0].state));
        counts.reduce(|all, count| all + ", " + &count).unwrap_or_else(|| "none reported".to_owned())
    }
}

pub fn checks(site: &Site<'_>, pull: &PullRequest, format: ui::Format) -> Result<Exit> {
    let all = Checks::of(site, pull)?;
    format.show(&all, || {
        let row = |check: &Check| [check.state.to_string(), check.name.clone(), check.url.clone().unwrap_or_default()];
        if !all.checks.is_empty() {
            ui::table(["state", "check", "url"], all.checks.iter().map(row));
        }
        ui::note(format_args!("Checks: {}.", all.summary()));
    })?;
    Ok(all.checks_state.is_some_and(|worst| worst <= CheckState::Passed).into())
}

pub fn status(site: &Site<'_>, pull: PullRequest, with_comments: bool, format: ui::Format) -> Result<Exit> {
    let comments = with_comments.then(|| site.forge.comments(pull.number)).transpose()?;
    let status = Status { checks: Checks::of(site, &pull)?, comments, pull };
    format.show(&status, || {
        let Status { pull, checks, comments } = &status;
        ui::line(format_args!("#{} {}", pull.number, ui::text(&pull.title)));
        ui::line(ui::fields([
            ("state", Some(format!("{}{}", pull.state, if pull.draft { " (draft)" } else { "" }))),
            ("branch", Some(format!("{} into {}", pull.head, pull.base))),
            ("conflicts", pull.mergeable.map(|clean| if clean { "none" } else { "yes" }.to_owned())),
            ("review", pull.review.map(|review| review.to_string())),
            ("checks", Some(checks.summary())),
            ("url", Some(pull.url.clone())),
        ]));
        comments.iter().flatten().for_each(show_comment);
    })?;
    Ok(Exit::Yes)
}

fn show_comment(comment: &Comment) {
    let line = comment.line.map(|line| format!(":{line}")).unwrap_or_default();
    let place = comment.path.as_ref().map(|path| format!(" on {path}{line}")).unwrap_or_default();
    let author = comment.author.as_deref().unwrap_or("somebody");
    ui::line(format_args!("\n{}", ui::text(format_args!("{author}{place}, {}", comment.created))));
    comment.body.lines().for_each(|line| ui::line(format_args!("  {line}")));
}
