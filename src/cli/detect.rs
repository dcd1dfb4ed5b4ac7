//! `init --detect`: show a proposed config once, then write and trust it.

use std::fs;

use miette::Result;
use serde::Serialize;

use super::{Context, trust, ui};
use crate::authority::trust::RepositoryConfig;
use crate::policy::REPOSITORY_FILE;
use crate::repo::Repo;
use crate::sandbox;
use crate::setup::detect::{INCLUDE_FILE, Proposal};
use crate::sys::fs::{Access, Draft, failed};

#[derive(Serialize)]
pub struct Detected {
    #[serde(flatten)]
    proposal: Proposal,
    written: bool,
    trusted: bool,
}

pub fn propose(repo: &Repo, is_agreed: bool, context: &Context) -> Result<Detected> {
    let (top, env) = (repo.location().main_checkout(), context.general_env());
    let proposal = Proposal::for_repository(&Repo::discover(top, env)?, sandbox::usable_abi(env).is_ok())?;
    let include: String = proposal.include.iter().map(|line| format!("{line}\n")).collect();
    let files = [(REPOSITORY_FILE, proposal.config()), (INCLUDE_FILE, include)];
    for (name, text) in files.iter().filter(|(_, text)| !text.is_empty()) {
        ui::note(format_args!("Proposed for {name}:\n{}", trust::quoted(text)));
    }
    if proposal.verify.is_empty() {
        ui::warn("no tests were found, so lanes will land unchecked until `[contract]` has a `verify`.");
    }
    let mut detected = Detected { proposal, written: false, trusted: false };
    let present = RepositoryConfig::read(top)?;
    // What is trusted must be no more than what was shown.
    let is_comment = |line: &str| line.trim_start().chars().next().is_none_or(|first| first == '#');
    let is_proposal = |text: &str| text.strip_suffix(&files[0].1).is_some_and(|rest| rest.lines().all(is_comment));
    if present.as_ref().is_some_and(|config| !config.layer.is_empty() && !is_proposal(config.layer.text())) {
        ui::note(format_args!(
            "{REPOSITORY_FILE} has settings already, so it stays. Copy in what you want, and run `lanekeeper trust`."
        ));
        return Ok(detected);
    }
    let is_asked = !is_agreed && ui::can_ask();
    if is_asked && !ui::ask("Write this, and trust it to loosen the rules and to run its commands?") {
        return Ok(detected);
    }

    // A file of comments may hold the person's own.
    let kept = present
        .filter(|config| config.layer.is_empty())
        .map(|config| format!("{}\n\n", config.layer.text().trim_end()));
    let [(_, config), (_, include)] = files;
    for (name, text) in [(REPOSITORY_FILE, kept.map(|kept| kept + &config)), (INCLUDE_FILE, Some(include))] {
        let (path, Some(text)) = (top.join(name), text.filter(|text| !text.is_empty())) else { continue };
        let mode = fs::metadata(&path).map_or(0o644, |found| std::os::unix::fs::MetadataExt::mode(&found));
        let draft = Draft::beside(&path, Access::Mode(mode), text.as_bytes());
        draft
            .and_then(|draft| draft.replace(&path))
            .map_err(failed("write", &path))
            .map_err(crate::setup::Error::from)?;
    }
    detected.written = true;
    detected.trusted = (is_agreed || is_asked) && context.supervisor().is_ok();
    match RepositoryConfig::read(top)? {
        Some(config) if detected.trusted => trust::grant(&config, repo, context)?,
        _ => ui::note("It is written. Run `lanekeeper trust` at a terminal to put it in force."),
    }
    Ok(detected)
}
