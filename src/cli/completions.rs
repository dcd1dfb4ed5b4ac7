//! `completions` and `man`, both made from the definition of the commands.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{Exit, commands, ui};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  lanekeeper completions fish > ~/.config/fish/completions/lanekeeper.fish")]
pub struct Args {
    shell: clap_complete::Shell,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  lanekeeper man ~/.local/share/man/man1")]
pub struct ManArgs {
    folder: PathBuf,
}

pub fn run(args: Args) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut commands::definition(), "lanekeeper", &mut script);
    ui::raw(&script);
    Ok(Exit::Yes)
}

pub fn man(args: ManArgs) -> Result<Exit> {
    let written = std::fs::create_dir_all(&args.folder)
        .and_then(|()| clap_mangen::generate_to(commands::definition(), &args.folder));
    written.with_context(|| format!("cannot write the manual pages to {}", args.folder.display()))?;
    Ok(Exit::Yes)
}
