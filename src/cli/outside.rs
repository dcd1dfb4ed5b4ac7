//! `outside`: one command without the sandbox, which a person has to approve.

use std::ffi::OsString;

use miette::{IntoDiagnostic, Result};

use super::{Context, Exit};
use crate::gate::OwnCommand;
use crate::sandbox::way_out;
use crate::sys;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  lanekeeper outside -- npm publish
  lanekeeper outside -- git clone git@example.com:team/private.git vendor/private")]
pub struct Args {
    /// The command and its arguments. It gets the environment that `run` was started with
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
    command: Vec<OsString>,
}

impl Args {
    pub fn effects(&self) -> OwnCommand {
        OwnCommand::LeavesSandbox(self.command.clone())
    }
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let (env, name) = (context.env().outside().in_dir(context.env().cwd()), &args.command[0]);
    // The approval is for all that it does, so no shim asks again.
    let found = if name.as_encoded_bytes().contains(&b'/') {
        Some(env.cwd().join(name))
    } else {
        sys::real_program(name, &env)
    };
    let Some(program) = found else {
        miette::bail!(help = "name it by its path", "there is no `{}` on the PATH outside the sandbox", name.display());
    };
    let mut command = env.command(program);
    command.args(&args.command[1..]);
    Ok(Exit::Like(match context.peer.is_served() {
        true => way_out::run_for(&context.peer, command)?,
        false => sys::supervise(&mut command, std::time::Duration::from_secs(3600), || {}).into_diagnostic()?,
    }))
}
