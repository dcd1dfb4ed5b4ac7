//! `init`: a repository's config, its git hooks, the shims, and agent clients' hooks.

use miette::Result;
use serde_json::json;

use super::{Context, Exit, agent_setup, detect, ui};
use crate::authority::trust;
use crate::clients::Client;
use crate::gate::OwnCommand;
use crate::repo::{Location, Repo};
use crate::session;
use crate::setup::clients::Scope;
use crate::setup::git_hooks::scripts::{Installed, Scripts, State};
use crate::setup::repository::{self, Change, ConfigFile};
use crate::setup::shims;
use crate::store::Timestamp;

#[derive(clap::Args)]
#[command(after_help = "It is safe to run again: do so after installing a hook manager, or moving the repository.

Examples:
  lanekeeper init --detect
  lanekeeper init --agent claude --agent codex")]
pub struct Args {
    #[arg(long, value_name = "CLIENT")]
    #[arg(help = format!("Also add the hook to this client's settings: {}", Client::names()))]
    agent: Vec<Client>,
    /// Use the client's settings in your home folder, which serve every repository
    #[arg(long, requires = "agent")]
    user: bool,
    /// Propose set-up, checks, allowances and the sandbox from the project's files, and ask to trust them
    #[arg(long, conflicts_with = "user")]
    detect: bool,
    /// Take the proposal without being asked
    #[arg(long, short, requires = "detect")]
    yes: bool,
    #[command(flatten)]
    format: ui::Format,
}

impl Args {
    pub fn effects(&self) -> OwnCommand {
        OwnCommand::AsTyped(if self.user { &["init", "--user"] } else { &["init"] })
    }
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (store, env) = (&context.store, context.env());
    let needs_none = args.user && Location::find(env.cwd()).is_none();
    let repo = (!needs_none).then(|| context.repo()).transpose()?;
    let location = repo.as_ref().map(Repo::location);
    // A broken config is reported before anything changes.
    let policy = trust::load_policy(Some(store), env, location.map(Location::main_checkout))?;
    location.inspect(|location| session::start_tracking(store, location, Timestamp::now()));
    let shimmed = shims::install(store, env, &policy.config.shims)?;
    let scope = repo.as_ref().filter(|_| !args.user).map_or(Scope::User, Scope::Project);
    let agents = agent_setup::install(context, &args.agent, scope)?;
    let (config, hooks) = location.map(|location| repository::install(store, location, env)).transpose()?.unzip();
    let config = config.flatten();
    let detected =
        repo.as_ref().filter(|_| args.detect).map(|repo| detect::propose(repo, args.yes, context)).transpose()?;

    let shims = json!({ "folder": store.shims().to_string_lossy(), "programs": shimmed });
    args.format.show(
        &json!({ "config": config, "git_hooks": hooks, "shims": shims, "agent_hooks": agents, "detected": detected }),
        || {
            let shims = format!("{} programs in {}", shimmed.len(), store.shims().display());
            ui::line(describe(config.as_ref(), hooks.as_ref(), shims));
            ui::note("Next: start an agent with `lanekeeper run --lane NAME -- COMMAND`.");
        },
    )?;
    if let Some(state @ State::Bypassed(_)) = location.map(|it| Scripts::of(it, env).state()).transpose()? {
        ui::warn(format_args!("{}; `git config --show-origin core.hooksPath` shows why.", ui::text(state)));
    }
    Ok(Exit::Yes)
}

fn describe(config: Option<&ConfigFile>, hooks: Option<&Installed>, shims: String) -> String {
    let config = config.map(|config| {
        format!("{} ({})", config.path.display(), if config.change == Change::Written { "new" } else { "kept" })
    });
    let chained: Vec<_> = hooks.iter().flat_map(|hooks| &hooks.chained).map(|hook| hook.name()).collect();
    let fields = ui::fields([
        ("Config", config),
        ("Git hooks", hooks.map(|hooks| hooks.folder.display().to_string())),
        ("Still run", (!chained.is_empty()).then(|| format!("your {}", chained.join(", ")))),
        ("Shims", Some(shims)),
    ]);
    format!("lanekeeper is set up.\n{fields}")
}
