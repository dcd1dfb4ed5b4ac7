//! `supervisor`: the token by which a program can answer requests.

use miette::Result;
use serde_json::json;

use super::{Context, Exit, ui};
use crate::authority::events::{Event, Kind};
use crate::authority::supervisor::{Credential, INCARNATION_VARIABLE, TOKEN_VARIABLE};
use crate::gate::OwnCommand;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    format: ui::Format,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make the token, and print it this once
    Init,
    /// Replace the token, which voids the old one
    Rotate,
    /// Show the current incarnation, and whether the caller is the supervisor
    Show,
}

impl Args {
    pub fn effects(&self) -> OwnCommand {
        match self.command {
            Command::Show => OwnCommand::Reads,
            Command::Init | Command::Rotate => OwnCommand::Supervises,
        }
    }
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (credential, token) = match args.command {
        Command::Show => return show(args.format, context),
        Command::Init => Credential::init(&context.store, &context.supervisor()?)?,
        Command::Rotate => Credential::rotate(&context.store, &context.supervisor()?)?,
    };
    args.format.show(&json!({ "token": token.reveal(), "incarnation": credential.incarnation }), || {
        ui::note("Give these to the supervising program. The token is not shown again.");
        ui::line(format_args!(
            "{TOKEN_VARIABLE}={}\n{INCARNATION_VARIABLE}={}",
            token.reveal(),
            credential.incarnation
        ));
    })?;
    context
        .record(Event::new(Kind::SupervisorToken, None).saying(format!("incarnation {}", credential.incarnation)))?;
    Ok(Exit::Yes)
}

fn show(format: ui::Format, context: &Context) -> Result<Exit> {
    let (incarnation, created) =
        Credential::read(&context.store)?.map(|stored| (stored.incarnation, stored.created)).unzip();
    let caller = context.supervisor();
    format.show(&json!({ "incarnation": incarnation, "created": created, "is_supervisor": caller.is_ok() }), || {
        ui::line(ui::fields([
            (
                "incarnation",
                Some(
                    incarnation
                        .clone()
                        .unwrap_or_else(|| "none; `lanekeeper supervisor init` makes a token".to_owned()),
                ),
            ),
            ("created", created.map(|created| created.to_string())),
            (
                "you",
                Some(
                    caller
                        .as_ref()
                        .map_or_else(|why| format!("not the supervisor ({why})"), |_| "the supervisor".to_owned()),
                ),
            ),
        ]));
    })?;
    Ok(Exit::Yes)
}
