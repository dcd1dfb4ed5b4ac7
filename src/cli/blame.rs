//! `blame`: who made each line of a file.

use std::collections::HashMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use bstr::ByteSlice;
use miette::Result;
use serde::Serialize;

use super::verify::{maker, short, warn_of_bad_signers, warn_of_missing_notes};
use super::{Context, Exit, ui};
use crate::provenance::{Blame, Field, Sealer, Status};
use crate::repo::ObjectId;

const UNCOMMITTED: &str = "uncommitted";

#[derive(clap::Args)]
#[command(
    after_help = "It follows renames, as `git blame` does. An agent and a model are facts only on a `verified` line.

Examples:
  lanekeeper blame src/cart.rs
  lanekeeper blame src/cart.rs -L 40,60 --at main"
)]
pub struct Args {
    /// A file that git tracks
    file: PathBuf,
    /// Only these lines, written as for `git blame`: 40,60 or 40,+5 or :FUNCTION
    #[arg(short = 'L', value_name = "RANGE")]
    ranges: Vec<OsString>,
    /// The file as it is at this revision [default: as it is in the checkout]
    #[arg(long, value_name = "REV")]
    at: Option<OsString>,
    #[command(flatten)]
    format: ui::Format,
}

#[derive(Serialize)]
struct Listed<'a> {
    lines: Vec<Line<'a>>,
}

#[derive(Serialize)]
struct Line<'a> {
    line: usize,
    #[serde(flatten)]
    source: &'a Source,
    text: std::borrow::Cow<'a, str>,
}

/// What the lines of one commit share.
#[derive(Serialize, Default)]
struct Source {
    commit: Option<ObjectId>,
    status: &'static str,
    verified: bool,
    agent: Option<String>,
    model: Option<String>,
    author: Option<String>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (repo, policy) = (context.repo()?, context.policy()?);
    let sealer = Sealer { repo: &repo, store: &context.store, env: context.env(), settings: &policy.config.provenance };
    let at = args.at.map(|name| repo.commit_of(name.as_bytes().into())).transpose()?;
    let verifier = sealer.verifier(None)?;
    warn_of_bad_signers(verifier.bad_signer_lines());
    warn_of_missing_notes(&repo, &policy)?;
    let blame = sealer.blame(&verifier, &args.file, at, &args.ranges)?;
    match args.format.json {
        true => list_as_json(&blame)?,
        false => list(&blame),
    }
    Ok(Exit::Yes)
}

fn list_as_json(blame: &Blame) -> Result<()> {
    let sources = blame.commits.iter().map(|(id, report)| {
        let [agent, model] = [Field::Name, Field::Model].map(|field| report.claims.get(field));
        let (status, verified) = (report.status.into(), report.status == Status::Verified);
        (Some(*id), Source { commit: Some(*id), status, verified, agent, model, author: Some(report.author.clone()) })
    });
    let sources: HashMap<_, _> = sources.chain([(None, Source { status: UNCOMMITTED, ..Source::default() })]).collect();
    let lines = blame.lines.iter();
    let lines = lines.map(|it| Line { line: it.number, source: &sources[&it.commit], text: it.text.to_str_lossy() });
    ui::json(&Listed { lines: lines.collect() })
}

fn list(blame: &Blame) {
    const WIDEST_NAME: usize = 40;
    let who = blame.commits.iter().map(|(id, report)| {
        let person = || ui::text(report.author.rsplit_once(" <").map_or("", |(name, _)| name));
        (id, report.status, ui::cut(&maker(report).unwrap_or_else(person), WIDEST_NAME))
    });
    let who: Vec<_> = who.collect();
    let width = who.iter().map(|(.., who)| who.chars().count()).max().unwrap_or(0).min(WIDEST_NAME);
    let margin = |id: &str, status: &str, who: &str| format!("{id:10}  {status:11}  {who:width$}");
    let margins = who.iter().map(|(id, status, who)| (Some(**id), margin(&short(**id), (*status).into(), who)));
    let margins: HashMap<_, _> = margins.chain([(None, margin("-", UNCOMMITTED, ""))]).collect();
    let digits = blame.lines.last().map_or(0, |last| last.number.to_string().len());
    let rows = blame.lines.iter().map(|it| format!("{}  {:digits$}  {}", margins[&it.commit], it.number, it.text));
    rows.reduce(|all, row| all + "\n" + &row).into_iter().for_each(ui::line);
}
