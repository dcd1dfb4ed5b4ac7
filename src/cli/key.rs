//! `key`: the HMAC key that seals commits.

use miette::Result;
use serde_json::json;

use super::{Context, Exit, ui};
use crate::authority::events::{Event, Kind};
use crate::authority::keys::{Key, Keyring, Purpose};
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
    /// List the keys by id, without their secrets
    #[command(alias = "list")]
    Show,
    /// Seal with a new key from now on; old seals still verify
    Rotate,
    /// Print the current secret, for a CI that verifies seals
    Export,
}

impl Args {
    pub fn effects(&self) -> OwnCommand {
        match self.command {
            Command::Show => OwnCommand::Reads,
            Command::Rotate | Command::Export => OwnCommand::Supervises,
        }
    }
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let keyring = match args.command {
        Command::Show => Keyring::read(&context.store, Purpose::Seal)?,
        Command::Rotate => {
            let keyring = Keyring::rotate(&context.store, Purpose::Seal)?;
            context.record(Event::new(Kind::KeyRotated, None).saying(format!("now {}", keyring.current.id())))?;
            Some(keyring)
        }
        Command::Export => {
            let key = Keyring::read_or_make(&context.store, Purpose::Seal)?.current;
            args.format.show(&json!({ "id": key.id(), "secret": key.reveal() }), || ui::line(key.reveal()))?;
            return Ok(Exit::Yes);
        }
    };
    let state = |index| if index == 0 { "current" } else { "retired" };
    let keys: Vec<(usize, &Key)> = keyring.iter().flat_map(Keyring::keys).enumerate().collect();
    let report =
        keys.iter().map(|(index, key)| json!({ "id": key.id(), "state": state(*index), "created": key.created }));
    args.format.show(&report.collect::<Vec<_>>(), || match keys.is_empty() {
        true => ui::note("There is no key yet. The first sealed commit makes one."),
        false => ui::table(
            ["id", "state", "created"],
            keys.iter().map(|(index, key)| [key.id(), state(*index).to_owned(), key.created.to_string()]),
        ),
    })?;
    Ok(Exit::Yes)
}
