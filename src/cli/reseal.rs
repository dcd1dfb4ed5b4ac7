//! `reseal`: the supervisor adopts stale or squashed commits.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;
use miette::Result;
use serde_json::json;

use super::verify::short;
use super::{Context, Exit, ui};
use crate::authority::events::{Event, Kind};
use crate::provenance::{Report, Sealer};

#[derive(clap::Args)]
#[command(
    after_help = "Each commit gets a new seal and an Agent-Adopted-By trailer, so it and the commits after it get new ids.
One whose seal is in a note keeps its id. No file changes."
)]
pub struct Args {
    /// Commits of the current branch. A range such as main..HEAD means its stale and squashed commits
    #[arg(default_value = "HEAD")]
    commits: Vec<OsString>,
    #[command(flatten)]
    format: ui::Format,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let supervisor = context.supervisor()?;
    let (repo, policy) = (context.repo()?, context.policy()?);
    let sealer = Sealer { repo: &repo, store: &context.store, env: context.env(), settings: &policy.config.provenance };
    let verifier = sealer.verifier(None)?;
    let mut wanted: Vec<Report> = Vec::new();
    for word in args.commits.iter().map(|word| word.as_bytes().as_bstr()) {
        if !word.contains_str("..") {
            wanted.push(verifier.check_one(repo.commit_of(word)?)?);
            continue;
        }
        for report in verifier.check_range(&repo.range([word])?)? {
            wanted.extend(Some(report?).filter(|report| report.status.can_be_adopted()));
        }
    }
    if wanted.is_empty() {
        args.format.show(&json!({ "adopted": [] }), || ui::note("No commit there is stale or squashed."))?;
        return Ok(Exit::Yes);
    }

    let adoption = sealer.adopt(wanted, &supervisor)?;
    // The record comes first, so that no adoption is ever off it.
    for (old, new) in &adoption.adopted {
        let message = format!("{supervisor} adopted {} commit {} as {new}", old.status, old.commit);
        context.record(Event::new(Kind::Resealed, None).saying(message))?;
    }
    if !adoption.notes.is_empty() {
        // So that the new notes can be pushed.
        repo.merge_fetched_notes()?;
    }
    repo.add_notes(&adoption.notes)?;
    repo.swap_head(adoption.old_head, adoption.new_head, "lanekeeper: reseal")?;

    let adopted = adoption.adopted.iter();
    let adopted = adopted
        .map(|(old, new)| json!({ "old": old.commit.to_string(), "was": old.status, "commit": new.to_string() }));
    let report = json!({ "adopted": adopted.collect::<Vec<_>>(), "head": adoption.new_head.to_string() });
    args.format.show(&report, || {
        for (old, new) in &adoption.adopted {
            let subject = ui::text(&old.subject);
            ui::line(format_args!("Adopted {} ({}) as {}: {subject}", short(old.commit), old.status, short(*new)));
        }
        if adoption.moved > 0 {
            ui::note(format_args!("Later commits have new ids too: {}.", adoption.moved));
        }
        match adoption.new_head == adoption.old_head {
            true => {
                ui::note("Only notes have changed. If the commits are pushed, `git push REMOTE refs/notes/lanekeeper`.")
            }
            false => ui::note(format_args!("To take it back: git reset --soft {}", short(adoption.old_head))),
        }
    })?;
    Ok(Exit::Yes)
}
