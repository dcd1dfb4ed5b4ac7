//! `shell-init`: the lines that put the shims on a person's own `PATH`.

use miette::Result;

use super::{Context, Exit, ui};
use crate::authority::trust;
use crate::setup::{shims, startup};
use crate::sys::explained;

#[derive(clap::Args)]
#[command(after_help = "Add one of these at the end of your shell's start-up file:
  eval \"$(lanekeeper shell-init bash)\"    # ~/.bashrc
  eval \"$(lanekeeper shell-init zsh)\"     # ~/.zshrc
  lanekeeper shell-init fish | source     # ~/.config/fish/config.fish

In a repository with a .lanekeeper.toml, you are then asked before a dangerous command, and what you discard is saved.")]
pub struct Args {
    #[arg(ignore_case = true)]
    shell: Shell,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (store, env) = (&context.store, context.env());
    let lines = match args.shell {
        Shell::Bash | Shell::Zsh => startup::for_posix_shell(store)?,
        Shell::Fish => startup::for_fish(store)?,
    };
    // A fault here must not leave the shell without the shims that there are.
    let refresh =
        || Ok::<_, miette::Report>(shims::install(store, env, &trust::load_policy(None, env, None)?.config.shims)?);
    if let Err(error) = refresh() {
        ui::warn(format_args!("lanekeeper's shims were not refreshed: {}", explained(&*error)));
    }
    ui::raw(&lines);
    Ok(Exit::Yes)
}
