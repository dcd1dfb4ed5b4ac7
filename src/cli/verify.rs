//! `verify`: check the seals of a range of commits.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use miette::{IntoDiagnostic, Result};
use serde_json::json;

use super::listing::Listing;
use super::{Context, Exit, ui};
use crate::policy::Policy;
use crate::policy::settings::Place;
use crate::provenance::{BadLine, Field, Report, Sealer, Status};
use crate::repo::{ObjectId, Range, RefName, Repo};

#[derive(clap::Args)]
#[command(
    after_help = "Only `verified` and `unsealed` pass. The others are `stale`, `squashed`, `unknown-key` and `forged`.

Examples:
  lanekeeper verify
  lanekeeper verify origin/main..HEAD --require-seal
  lanekeeper verify 'HEAD^!'"
)]
pub struct Args {
    /// Commits, as for `git log` [default: what HEAD adds to the default branch, or else all of its history]
    range: Vec<OsString>,
    /// Fail on commits that have no seal, too
    #[arg(long)]
    require_seal: bool,
    /// Read the allowed signers from this commit [default: the A of A..B, or else the default branch]
    #[arg(long, value_name = "REV")]
    base: Option<OsString>,
    /// Read the allowed signers from this file
    #[arg(long, value_name = "FILE", conflicts_with = "base")]
    signers: Option<PathBuf>,
    #[command(flatten)]
    format: ui::Format,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (repo, policy) = (context.repo()?, context.policy()?);
    let sealer = Sealer { repo: &repo, store: &context.store, env: context.env(), settings: &policy.config.provenance };
    let range = match args.range.is_empty() {
        true => usual_range(&repo, sealer.default_base()?)?,
        false => repo.range(args.range.iter().map(|word| word.as_bytes().into()))?,
    };
    let verifier = match (&args.signers, &args.base) {
        (Some(file), _) => sealer.verifier_with(file)?,
        (_, Some(base)) => sealer.verifier(Some(repo.commit_of(base.as_bytes().into())?))?,
        _ => sealer.verifier(range.hidden.first().copied())?,
    };
    warn_of_bad_signers(verifier.bad_signer_lines());
    warn_of_missing_notes(&repo, &policy)?;
    let passes = |status: Status| status.passes() && !(args.require_seal && status == Status::Unsealed);
    // People's commits would bury the rest of a history that nobody asked to see.
    let lists_unsealed = !args.range.is_empty() || !range.hidden.is_empty() || args.require_seal;

    let reports = verifier.check_range(&range)?;
    let mut output = Listing::default();
    let (mut counts, mut error) = (Vec::<(Status, usize)>::new(), None);
    output.write(if args.format.json { "{\"commits\":[" } else { "" });
    for report in reports {
        let mut report = match report {
            Ok(report) => report,
            Err(failed) => {
                error = Some(miette::Report::from(failed));
                break;
            }
        };
        if report.status == Status::Unsealed && args.require_seal {
            report.fix = Some("make the commit in an agent session, or verify without --require-seal");
        }
        if args.format.json {
            output.write(if counts.is_empty() { "" } else { "," });
            output.write(serde_json::to_vec(&report).into_diagnostic()?);
        } else if lists_unsealed || report.status != Status::Unsealed {
            output.write(describe(&report) + "\n");
        }
        match counts.iter_mut().find(|(status, _)| *status == report.status) {
            Some((_, count)) => *count += 1,
            None => counts.push((report.status, 1)),
        }
    }

    counts.sort_by_key(|(status, _)| *status as u8);
    let passed = error.is_none() && counts.iter().all(|(status, _)| passes(*status));
    if args.format.json {
        let counts: serde_json::Map<_, _> = counts.iter().map(|(status, n)| (status.to_string(), json!(n))).collect();
        output.write(format!("],\"counts\":{},\"passed\":{passed}}}\n", json!(counts)));
    } else if error.is_none() {
        let counts = counts.iter().map(|(status, count)| format!("{count} {status}")).collect::<Vec<_>>().join(", ");
        output.write(if counts.is_empty() { "No commits in that range.\n".to_owned() } else { counts + "\n" });
    }
    error.map_or(Ok(passed.into()), Err)
}

fn usual_range(repo: &Repo, base: Option<ObjectId>) -> Result<Range> {
    let Some(head) = repo.head()? else { return Ok(Range::default()) };
    Ok(Range { tips: vec![head], hidden: base.filter(|base| !repo.is_ancestor(head, *base)).into_iter().collect() })
}

pub fn short(id: ObjectId) -> String {
    id.to_hex_with_len(10).to_string()
}

/// A commit on one line, and under it what is wrong and what to do.
pub fn describe(report: &Report) -> String {
    let (id, subject) = (short(report.commit), ui::text(&report.subject));
    let who = maker(report).map(|who| format!("[{who}] ")).unwrap_or_default();
    let line = format!("{id}  {:11}  {who}{subject}", report.status);
    match report.fix {
        Some(fix) => format!("{line}\n  Why: {}.\n  Fix: {}.", report.reason, fix.replace("COMMIT", &id)),
        None => line,
    }
}

pub fn warn_of_bad_signers(lines: &[BadLine]) {
    for BadLine { number, why } in lines {
        ui::warn(format_args!("line {number} of the allowed signers allows nobody: {why}"));
    }
}

/// A clone does not fetch notes, and without them every commit would pass as a person's.
pub fn warn_of_missing_notes(repo: &Repo, policy: &Policy) -> Result<()> {
    let wants_notes = policy.configs().any(|config| config.provenance.place == Place::Notes);
    if wants_notes && !repo.remote_names().is_empty() && repo.notes()?.is_empty() {
        let (remote, notes) = (repo.push_remote(None), RefName::notes());
        let fetch = format!("git fetch {} {notes}:{notes}", shell_words::quote(&remote));
        ui::warn(format_args!("this project keeps its seals in notes, and there are none here; `{fetch}` gets them"));
    }
    Ok(())
}

/// The agent and the model, marked unless they are facts.
pub fn maker(report: &Report) -> Option<String> {
    let who: Vec<_> = [Field::Name, Field::Model].into_iter().filter_map(|field| report.claims.get(field)).collect();
    let mark = if report.status == Status::Verified { "" } else { "claims " };
    (!who.is_empty()).then(|| format!("{mark}{}", ui::text(who.join(", "))))
}
