//! `key`: the keys that seal commits.

use miette::Result;
use serde_json::json;

use super::{Context, Exit, ui};
use crate::authority::events::{Event, Kind};
use crate::authority::keys::{Key, Keyring, Purpose};
use crate::gate::OwnCommand;
use crate::provenance::{Sealer, Shared, Whose};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    format: ui::Format,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make a signing key, seal with it, and add it to this project's allowed signers
    Share {
        /// Also add the keys of the hosts that have run this repository's remote lanes
        #[arg(long)]
        hosts: bool,
    },
    /// List the secret keys by id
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
            Command::Share { .. } => OwnCommand::AsTyped(&["key", "share"]),
            Command::Rotate | Command::Export => OwnCommand::Supervises,
        }
    }
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let keyring = match args.command {
        Command::Share { hosts } => {
            return share(if hosts { Whose::HostsToo } else { Whose::Own }, args.format, context);
        }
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

fn share(whose: Whose, format: ui::Format, context: &Context) -> Result<Exit> {
    let (repo, policy) = (context.repo()?, context.policy()?);
    let sealer = Sealer { repo: &repo, store: &context.store, env: context.env(), settings: &policy.config.provenance };
    let shared = sealer.share_key(whose)?;
    let Shared { key, key_file, made, configured, allowed_signers, added, hosts } = &shared;
    if configured.is_some() {
        context.record(Event::new(Kind::KeyRotated, None).saying(format!("now {key}")))?;
    }
    format.show(&shared, || {
        let (file, signers) = (ui::text(key_file.display()), ui::text(allowed_signers.display()));
        ui::line(format_args!("{} {key}, in {file}.", if *made { "Made the key" } else { "Your key is" }));
        if let Some(config) = configured {
            ui::line(format_args!("Named it in {}, so sessions that start from now on seal with it.", ui::text(config.display())));
        }
        ui::line(format_args!("{} {signers}.", if *added { "Added it to" } else { "It is already in" }));
        hosts.iter().for_each(|host| ui::line(format_args!("Added the key of host {}.", ui::text(host))));
        if (*added || !hosts.is_empty()) && allowed_signers.starts_with(repo.location().top()) {
            ui::note("Commit that file to the default branch and push it. From then on any clone can verify your agents' commits.");
        }
    })?;
    Ok(Exit::Yes)
}
