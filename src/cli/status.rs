//! `status`: the mode, the session and the doors in force here.

use miette::Result;
use serde_json::json;

use super::{Context, Exit, ui};
use crate::authority::request::Request;
use crate::authority::trust::RepositoryConfig;
use crate::policy::Trust;
use crate::setup::clients;
use crate::setup::git_hooks::scripts::{Scripts, State};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    format: ui::Format,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (store, env) = (&context.store, context.env());
    let location = context.repo()?.location().clone();
    let session = context.stored_session()?;
    let policy = context.policy()?;
    // A session's policy is pinned, so a file that has broken since is no error to it.
    let config = RepositoryConfig::read(location.main_checkout())
        .or_else(|error| session.as_ref().map(|_| None).ok_or(error))?;
    let trusted = config.as_ref().map(|config| config.trust(Some(store))).transpose()? == Some(Trust::Trusted);
    let config = config.map(|config| (config.path, trusted || config.layer.is_empty()));
    let untrusted_mode = policy.untrusted.as_ref().map(|config| config.mode()).filter(|mode| *mode != policy.mode());
    let tier = policy.usual_tier();
    let hooks = Scripts::of(&location, env).state()?;
    let on_path = env.search_path().any(|folder| folder == store.shims());
    let lane = session.as_ref().and_then(|session| Some(session.lane.as_ref()?.name.clone()));
    let mut agents: Vec<_> = clients::installed(env).iter().map(|found| found.client.name()).collect();
    agents.dedup();
    let requests = context.readable(Request::pending(store)?).len();

    let report = json!({
        "repository": location.top().to_string_lossy(),
        "config": config.as_ref().map(|(path, trusted)| json!({ "path": path.to_string_lossy(), "trusted": trusted })),
        "mode": policy.mode(), "untrusted_mode": untrusted_mode, "tier": tier,
        "session": session.as_ref().map(|session| &session.id), "lane": lane,
        "git_hooks": hooks.name(), "agent_hooks": agents, "shims_on_path": on_path,
        "requests": requests, "state": store.root().to_string_lossy(),
    });
    args.format.show(&report, || {
        let config = match &config {
            Some((path, true)) => path.display().to_string(),
            Some((path, false)) => format!("{}, which can only tighten until `lanekeeper trust`", path.display()),
            None => "none".to_owned(),
        };
        let also = untrusted_mode.map(|mode| format!(", and {mode} where that is stricter")).unwrap_or_default();
        let hooks = match hooks {
            State::InForce(_) => hooks.to_string(),
            state => format!("{state}; run `lanekeeper init`"),
        };
        ui::line(ui::text(location.top().display()));
        ui::line(ui::fields([
            ("Config", Some(config)),
            ("Mode", Some(format!("{}{also}; runs up to tier {} ({})", policy.mode(), u8::from(tier), tier.name()))),
            ("Session", Some(session.as_ref().map_or("none".to_owned(), |session| session.id.to_string()))),
            ("Lane", lane),
            ("Git hooks", Some(hooks)),
            ("Agent hooks", (!agents.is_empty()).then(|| agents.join(", "))),
            ("Shims", Some(if on_path { "on PATH" } else { "on PATH only under `lanekeeper run`" }.to_owned())),
            ("Requests", (requests > 0).then(|| format!("{requests} waiting; `lanekeeper requests` lists them"))),
            ("State", Some(store.root().display().to_string())),
        ]));
    })?;
    Ok(Exit::Yes)
}
