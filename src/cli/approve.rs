//! `approve`, `deny` and `revoke`: the supervisor's answers.

use std::time::Duration;

use miette::Result;
use serde_json::json;

use super::{Context, Exit, explain, grants, ui};
use crate::authority::events::{Event, Kind};
use crate::authority::grant::{DEFAULT_LIFETIME, Extent, Grant, StandingGrant};
use crate::authority::request::Request;
use crate::policy::settings::Span;
use crate::rules::Tier;
use crate::store::{RequestId, Session};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  lanekeeper approve 7f3a91c2
  lanekeeper approve 7f3a91c2 --always
  lanekeeper approve 7f3a91c2 --rule --for 1h
  lanekeeper approve 7f3a91c2 --tier 2 --for 30m")]
pub struct Args {
    /// The request
    pub id: RequestId,
    /// Keep it for every session in the repository: the allowance that covers it, or else this exact command
    #[arg(long, conflicts_with_all = ["rule", "tier"])]
    always: bool,
    /// Also allow whatever the same rules stop in this session
    #[arg(long, conflicts_with = "tier")]
    rule: bool,
    /// Also allow everything up to this tier in this session, short of rails
    #[arg(long, value_name = "N")]
    tier: Option<Tier>,
    /// How long the approval lasts [default: 10m; with --always, until it is revoked]
    #[arg(long = "for", value_name = "TIME")]
    lifetime: Option<Span>,
    #[command(flatten)]
    consent: ui::Consent,
    #[command(flatten)]
    format: ui::Format,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  lanekeeper deny 7f3a91c2 --reason 'Open a pull request instead.'")]
pub struct DenyArgs {
    /// The request
    pub id: RequestId,
    /// What the agent is told
    #[arg(long, short = 'm')]
    reason: Option<String>,
    #[command(flatten)]
    format: ui::Format,
}

#[derive(clap::Args)]
pub struct RevokeArgs {
    /// The request that was approved
    pub id: RequestId,
    #[command(flatten)]
    format: ui::Format,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let request = Request::get(&context.store, &args.id)?;
    request.expect_open(&context.store)?;
    let extent = args.tier.map_or(if args.rule { Extent::Rule } else { Extent::Once }, Extent::Tier);
    let lifetime = args.lifetime.map_or(DEFAULT_LIFETIME, |span| span.0);
    ui::note(explain::request(&request));
    if args.always {
        return run_always(&args, &request, context);
    }
    let session = request.subject.session.as_ref().map(|id| Session::find(&context.store, id)).transpose()?;
    if session.flatten().is_some_and(|session| session.ended.is_some()) {
        ui::warn("that session has ended, and an approval holds only in the session that asked.");
    }
    if !args.consent.given(&format!("Approve {}?", terms(extent, lifetime)))? {
        return Ok(Exit::No);
    }
    let grant = approve(context, &request, extent, lifetime)?;
    let report = json!({ "id": grant.id, "state": "approved", "extent": grant.extent, "expires": grant.expires });
    args.format.show(&report, || ui::line(format_args!("Approved {}: {}.", grant.id, terms(extent, lifetime))))?;
    Ok(Exit::Yes)
}

fn run_always(args: &Args, request: &Request, context: &Context) -> Result<Exit> {
    let (draft, lifetime) = (request.standing_grant(&context.store)?, args.lifetime.map(|span| span.0));
    let terms = standing_terms(&draft, lifetime);
    if !args.consent.given(&format!("Approve {terms}?"))? {
        return Ok(Exit::No);
    }
    let grant = approve_always(context, request, lifetime)?;
    let mut report = grants::report(&grant);
    (report["state"], report["extent"]) = ("approved".into(), "always".into());
    args.format.show(&report, || {
        ui::line(format_args!("Approved {0}: {terms}. `lanekeeper revoke {0}` takes it back.", grant.id))
    })?;
    Ok(Exit::Yes)
}

pub fn approve_always(context: &Context, request: &Request, lifetime: Option<Duration>) -> Result<StandingGrant> {
    let grant = request.approve_always(&context.store, &context.supervisor()?, lifetime)?;
    let terms = standing_terms(&grant, lifetime);
    context.record(about(Kind::Approved, request).saying(format!("{terms}, by {}", grant.approver)))?;
    Ok(grant)
}

fn standing_terms(grant: &StandingGrant, lifetime: Option<Duration>) -> String {
    let end = lifetime.map_or("until it is revoked".to_owned(), |it| format!("for {}", String::from(Span(it))));
    format!("{} for every agent in this repository, {end}", grants::covered(grant))
}

/// Each answer authenticates afresh: the token may have been rotated while the question stood.
pub fn approve(context: &Context, request: &Request, extent: Extent, lifetime: Duration) -> Result<Grant> {
    let grant = request.approve(&context.store, &context.supervisor()?, extent, lifetime)?;
    context.record(about(Kind::Approved, request).saying(format!(
        "{}, by {}",
        terms(extent, lifetime),
        grant.approver
    )))?;
    Ok(grant)
}

pub fn refuse(context: &Context, request: &mut Request, reason: Option<String>) -> Result<()> {
    request.deny(&context.store, &context.supervisor()?, reason.clone())?;
    context.record(Event { message: reason, ..about(Kind::Denied, request) })?;
    Ok(())
}

pub fn deny(args: DenyArgs, context: &Context) -> Result<Exit> {
    refuse(context, &mut Request::get(&context.store, &args.id)?, args.reason)?;
    args.format.show(&json!({ "id": args.id, "state": "denied" }), || ui::line(format_args!("Denied {}.", args.id)))?;
    Ok(Exit::Yes)
}

pub fn revoke(args: RevokeArgs, context: &Context) -> Result<Exit> {
    let supervisor = context.supervisor()?;
    let request = Request::get(&context.store, &args.id)?;
    request.revoke(&context.store, &supervisor)?;
    context.record(about(Kind::Revoked, &request).saying(format!("by {supervisor}")))?;
    args.format
        .show(&json!({ "id": args.id, "state": "revoked" }), || ui::line(format_args!("Revoked {}.", args.id)))?;
    Ok(Exit::Yes)
}

fn terms(extent: Extent, lifetime: Duration) -> String {
    let lifetime = String::from(Span(lifetime));
    match extent {
        Extent::Once => format!("one run within {lifetime}"),
        Extent::Rule => format!("all that these rules stop in the session, for {lifetime}"),
        Extent::Tier(tier) => format!("this, and all up to tier {tier} in the session, for {lifetime}"),
    }
}

fn about(kind: Kind, request: &Request) -> Event {
    Event {
        session: request.subject.session.clone(),
        lane: request.lane.clone(),
        tier: Some(request.tier),
        command: Some(request.command.clone()),
        request: Some(request.id.clone()),
        ..Event::new(kind, None)
    }
}
