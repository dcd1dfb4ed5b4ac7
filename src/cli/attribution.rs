//! `attribution`: find commits by who made them.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use miette::Result;

use super::listing::Listing;
use super::verify::warn_of_missing_notes;
use super::{Context, Exit, ui};
use crate::provenance::attribution::{Attribution, AttributionIndex, Query, Total};
use crate::provenance::{Field, Sealer};
use crate::repo::Range;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  lanekeeper attribution HEAD
  lanekeeper attribution --task PAY-12
  lanekeeper attribution --summary --verified
  lanekeeper attribution --summary --range main..HEAD
  lanekeeper attribution --summary --at HEAD")]
pub struct Args {
    /// Show this one commit
    #[arg(conflicts_with_all = ["Filter", "summary", "range"])]
    commit: Option<OsString>,
    #[arg(long = "commit", hide = true, conflicts_with_all = ["commit", "Filter", "summary", "range"])]
    commit_as_flag: Option<OsString>,
    #[command(flatten)]
    filter: Filter,
    /// Count commits and lines by agent and model
    #[arg(long)]
    summary: bool,
    /// Look only at these commits, written as for `git log` [default: every branch and tag]
    #[arg(long)]
    range: Option<OsString>,
    /// Also count the lines that survive at this revision, and with no --range look only at its history
    #[arg(long, value_name = "REV", requires = "summary")]
    at: Option<OsString>,
    #[command(flatten)]
    format: ui::Format,
}

#[derive(clap::Args)]
struct Filter {
    /// Only this agent's commits
    #[arg(long)]
    agent: Option<String>,
    /// Only this model's
    #[arg(long)]
    model: Option<String>,
    /// Only this session's
    #[arg(long)]
    session: Option<String>,
    /// Only this mission's
    #[arg(long)]
    mission: Option<String>,
    /// Only this task's
    #[arg(long)]
    task: Option<String>,
    /// Only commits whose seals verify
    #[arg(long)]
    verified: bool,
}

impl From<Filter> for Query {
    fn from(filter: Filter) -> Self {
        let wanted = [
            (Field::Name, filter.agent),
            (Field::Model, filter.model),
            (Field::Session, filter.session),
            (Field::Mission, filter.mission),
            (Field::Task, filter.task),
        ];
        let claims = wanted.into_iter().filter_map(|(field, value)| Some((field, value?)));
        Self { claims: claims.collect(), verified_only: filter.verified }
    }
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (repo, policy) = (context.repo()?, context.policy()?);
    let sealer = Sealer { repo: &repo, store: &context.store, env: context.env(), settings: &policy.config.provenance };
    let query = Query::from(args.filter);
    warn_of_missing_notes(&repo, &policy)?;
    let commit = |name: OsString| repo.commit_of(name.as_bytes().into());
    if let Some(name) = args.commit.or(args.commit_as_flag) {
        let found = sealer.attribution(commit(name)?)?;
        return args.format.show(&found, || show_one(&found)).map(|()| Exit::Yes);
    }
    let (at, range) = (args.at.map(commit).transpose()?, args.range.map(|it| repo.range([it.as_bytes().into()])));
    let index = match range.transpose()?.or(at.map(|at| Range { tips: vec![at], hidden: Vec::new() })) {
        Some(range) => sealer.index_of(&range)?,
        None => sealer.index()?,
    };
    if args.summary {
        let totals = at.map_or_else(|| index.summary(&query), |at| sealer.summary_at(&index, &query, at))?;
        args.format.show(&totals, || show_totals(&totals))?;
    } else if args.format.json {
        list_as_json(&index, &query)?;
    } else {
        list(&index, &query)?;
    }
    Ok(Exit::Yes)
}

fn standing(found: &Attribution) -> String {
    if found.status.passes() { found.status.to_string() } else { format!("unverified ({})", found.status) }
}

fn show_one(found: &Attribution) {
    ui::line(format_args!("{} {}", found.commit, ui::text(&found.subject)));
    let facts = [("status", Some(standing(found))), ("author", Some(found.author.clone()))];
    let own = found.claims.iter().map(|(label, value)| (label.as_str(), value.as_str().map(str::to_owned)));
    let others = found.claims.get(Field::Includes.label()).and_then(|others| others.as_array()).into_iter().flatten();
    let others = others.filter_map(|other| other.as_object()).map(|other| {
        let words = other.iter().map(|(label, value)| format!("{label} {}", value.as_str().unwrap_or_default()));
        ("includes", Some(words.collect::<Vec<_>>().join(", ")))
    });
    let lines = ("lines", Some(format!("+{} -{}", found.lines.added, found.lines.removed)));
    ui::line(ui::fields(facts.into_iter().chain(own).chain(others).chain([lines])));
}

fn list(index: &AttributionIndex, query: &Query) -> Result<()> {
    let mut rows = Vec::new();
    index.each(query, |found| {
        let [agent, model, task] =
            [Field::Name, Field::Model, Field::Task].map(|field| found.claim(field).unwrap_or_else(|| "-".into()));
        rows.push([found.commit[..10].to_owned(), standing(&found), agent, model, task, found.subject]);
    })?;
    match rows.is_empty() {
        true => ui::note("No agent's commit matches."),
        false => ui::table(["commit", "status", "agent", "model", "task", "subject"], rows),
    }
    Ok(())
}

fn list_as_json(index: &AttributionIndex, query: &Query) -> Result<()> {
    let (mut output, mut separator) = (Listing::default(), "");
    output.write("[");
    index.each(query, |found| {
        output.write(std::mem::replace(&mut separator, ","));
        output.write(serde_json::json!(found).to_string());
    })?;
    output.write("]\n");
    Ok(())
}

fn show_totals(totals: &[Total]) {
    if totals.is_empty() {
        return ui::note("No agent's commit matches.");
    }
    let row = |total: &Total| {
        let [agent, model] = [&total.agent, &total.model].map(|name| name.clone().unwrap_or_else(|| "-".into()));
        let claims = if total.verified { "verified" } else { "unverified" };
        let [commits, added, removed] = [total.commits, total.added, total.removed].map(|count| count.to_string());
        [agent, model, claims.to_owned(), commits, added, removed]
    };
    if totals.iter().all(|total| total.surviving.is_none()) {
        return ui::table(["agent", "model", "claims", "commits", "added", "removed"], totals.iter().map(row));
    }
    let longer = |total: &Total| {
        let [agent, model, claims, commits, added, removed] = row(total);
        [agent, model, claims, commits, added, removed, ui::or_dash(total.surviving)]
    };
    ui::table(["agent", "model", "claims", "commits", "added", "removed", "surviving"], totals.iter().map(longer));
}
