//! `trust`: let this repository's config loosen the rules and run its commands.

use miette::{Result, miette};
use serde_json::json;

use super::{Context, Exit, ui};
use crate::authority::events::{Event, Kind};
use crate::authority::trust::RepositoryConfig;
use crate::policy::{REPOSITORY_FILE, Trust};
use crate::repo::Repo;
use crate::session;
use crate::store::Timestamp;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    consent: ui::Consent,
    #[command(flatten)]
    format: ui::Format,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let repo = context.repo()?;
    let config = RepositoryConfig::read(repo.location().main_checkout())?;
    let config = config
        .ok_or_else(|| miette!(help = "`lanekeeper init` writes one", "this repository has no {REPOSITORY_FILE}"))?;
    let path = ui::text(config.path.display());
    if config.trust(Some(&context.store))? == Trust::Untrusted {
        ui::note(format_args!("{path}:\n{}", quoted(config.layer.text())));
        if !args.consent.given("Trust it to loosen the rules and to run its commands?")? {
            return Ok(Exit::No);
        }
        grant(&config, &repo, context)?;
    }
    let report = json!({ "path": config.path.to_string_lossy(), "trusted": true });
    args.format.show(&report, || {
        ui::line(format_args!("{path} is trusted as it now is, for sessions that start from now on."))
    })?;
    Ok(Exit::Yes)
}

/// A file's text, set off from ours.
pub fn quoted(text: &str) -> String {
    text.lines().map(|line| format!("  | {}\n", ui::text(line))).collect()
}

pub fn grant(config: &RepositoryConfig, repo: &Repo, context: &Context) -> Result<()> {
    session::start_tracking(&context.store, repo.location(), Timestamp::now());
    config.grant_trust(&context.store, &context.supervisor()?)?;
    context.record(Event::new(Kind::Trusted, None).saying(ui::text(config.path.display())))?;
    Ok(())
}
