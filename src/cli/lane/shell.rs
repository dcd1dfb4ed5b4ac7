//! `lane shell`: a person's own shell in a lane.

use std::os::unix::process::CommandExt;
use std::path::Path;

use miette::{Result, bail, ensure};

use crate::cli::{Exit, ui};
use crate::lane::Lanes;
use crate::store::lanes::LaneName;

#[derive(clap::Args)]
pub struct Args {
    pub name: LaneName,
}

pub fn run(args: &Args, lanes: &Lanes<'_>) -> Result<Exit> {
    ensure!(lanes.caller().is_none(), help = "use `lanekeeper run --lane NAME -- CMD`", "`lane shell` is for a person");
    let env = lanes.shell_env(&args.name)?;
    let shell = env.path("SHELL").unwrap_or(Path::new("/bin/sh"));
    ui::note(format_args!("You are in lane {}, with no guard. `exit` leaves it.", args.name));
    if lanes.get(&args.name)?.sandboxed {
        ui::warn("a sandboxed agent has written its files, hooks and git config, and this shell is not confined.");
    }
    let error = env.command(shell).exec();
    bail!(help = "check $SHELL", "cannot run {}: {error}", shell.display())
}
