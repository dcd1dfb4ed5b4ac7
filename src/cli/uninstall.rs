//! `uninstall`: take out of a repository what `init` put in.

use miette::Result;
use serde_json::json;

use super::{Context, Exit, agent_setup, ui};
use crate::lane::Lanes;
use crate::setup::clients::Scope;
use crate::setup::repository::{self, Change};

#[derive(clap::Args)]
#[command(
    after_help = "The state folder, with the shims, keys, journal and snapshots, serves every repository, and stays."
)]
pub struct Args {
    /// Remove the hooks that `init --user` put in your own client settings, and nothing else
    #[arg(long)]
    user: bool,
    #[command(flatten)]
    format: ui::Format,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (store, env) = (&context.store, context.env());
    if args.user {
        let removed = agent_setup::uninstall(context, Scope::User)?;
        args.format.show(&json!({ "agent_hooks_removed": removed }), || {
            ui::line(if removed {
                "Removed the hooks from your client settings."
            } else {
                "Your client settings have no hook."
            });
        })?;
        return Ok(Exit::Yes);
    }

    let repo = context.repo()?;
    let had_agents = repo.work_dir().is_ok() && agent_setup::uninstall(context, Scope::Project(&repo))?;
    context.timeline().map(|timeline| timeline.release()).transpose()?;
    let lanes = Lanes::of(context).and_then(|lanes| lanes.list(false)).unwrap_or_default();
    let (config, had_hooks) = repository::uninstall(store, repo.location(), env)?;

    args.format.show(
        &json!({ "config": config, "git_hooks_removed": had_hooks, "agent_hooks_removed": had_agents }),
        || {
            ui::line(match had_hooks {
                true => "Removed lanekeeper's git hooks, and put back any that were there before.",
                false => "lanekeeper has no git hooks here.",
            });
            if let Some(config) = &config {
                let path = ui::text(config.path.display());
                ui::line(match config.change {
                    Change::Removed => format!("Removed {path}."),
                    _ => format!("Kept {path}: it has your settings, was here before, or is in git."),
                });
            }
            for lane in &lanes {
                let work = if lane.is_dirty() == Some(true) { ", with uncommitted work" } else { "" };
                ui::line(format_args!(
                    "Lane {} stays at {}{work}.",
                    lane.lane.name,
                    ui::text(lane.lane.path.display())
                ));
            }
        },
    )?;
    Ok(Exit::Yes)
}
