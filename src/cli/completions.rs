//! `completions` and `man`, both made from the definition of the commands.

use std::path::PathBuf;

use miette::{Result, miette};

use super::{Exit, ui};
use crate::gate::OwnCommand;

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

impl ManArgs {
    pub fn effects(&self) -> OwnCommand {
        OwnCommand::WritesFile(self.folder.join("lanekeeper.1"))
    }
}

pub fn run(args: Args, mut commands: clap::Command) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut commands, "lanekeeper", &mut script);
    ui::raw(&script);
    Ok(Exit::Yes)
}

pub fn man(args: ManArgs, commands: clap::Command) -> Result<Exit> {
    let written = std::fs::create_dir_all(&args.folder).and_then(|()| clap_mangen::generate_to(commands, &args.folder));
    let folder = args.folder.display();
    written.map_err(|error| {
        miette!(help = "name a folder that you can write to", "cannot write the manual pages to {folder}: {error}")
    })?;
    Ok(Exit::Yes)
}
