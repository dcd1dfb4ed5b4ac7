//! `hook`: the entry for git's hooks and for agent clients' hooks.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use miette::Result;

use super::{Exit, agent_hook, git_hook, ui};
use crate::authority::grant::Door;
use crate::authority::trust;
use crate::clients::Client;
use crate::setup::git_hooks::Hook;
use crate::setup::{doctor, usage};
use crate::store::Store;
use crate::sys::Peer;

#[derive(clap::Args)]
#[command(after_help = "`lanekeeper init` and `lanekeeper run` install these. To call one from a hook manager:
  lanekeeper hook prepare-commit-msg \"$@\"")]
pub struct Args {
    /// The installed script that is calling: also run the hook that it stands in front of
    #[arg(long, value_name = "SCRIPT")]
    from: Option<PathBuf>,
    #[arg(help = format!("A git hook's name, or one of {}", Client::names()))]
    name: OsString,
    /// The arguments that git gave the hook
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

impl Args {
    /// Reads a plain call, given the words after the program's name. clap would take longer than the hook's work.
    pub fn quickly(words: &[OsString]) -> Option<Self> {
        let is_flag = |word: &OsString| word.as_encoded_bytes().starts_with(b"-");
        let (from, name, arguments) = match words {
            [hook, flag, from, name, arguments @ ..] if hook == "hook" && flag == "--from" => {
                (Some(from.into()), name, arguments)
            }
            [hook, name, arguments @ ..] if hook == "hook" && !words.iter().any(is_flag) => (None, name, arguments),
            _ => return None,
        };
        Some(Self { from, name: name.clone(), arguments: arguments.to_vec() })
    }

    /// Reads git's call of a link to this binary that has a hook's name.
    pub fn of_link(link: &Path, arguments: &[OsString]) -> Option<Self> {
        let name = link.file_name().filter(|name| Hook::named(name).is_some())?;
        Some(Self { from: Some(link.to_owned()), name: name.to_owned(), arguments: arguments.to_vec() })
    }
}

pub fn run(args: Args, peer: &Peer) -> Result<Exit> {
    let env = &peer.env;
    if doctor::is_probe(env) {
        ui::line(doctor::PROBE_ANSWER);
        // The one status that git and every client take for a refusal.
        return Ok(Exit::Code(super::ERROR));
    }
    if let Some(hook) = Hook::named(&args.name) {
        miette::ensure!(!peer.is_served(), "a git hook runs inside the sandbox");
        // For their markers. A fault in the config is for the gate to report, which spares a person's work.
        let _ = trust::adopt_clients(env);
        return git_hook::run(hook, args.from.map(|from| env.cwd().join(from)).as_deref(), &args.arguments, peer);
    }
    let named = || args.name.to_str()?.parse::<Client>().ok();
    if named().is_none() {
        trust::adopt_clients(env)?;
    }
    let Some(client) = named() else {
        let clients = Client::names();
        miette::bail!(
            help = format!("name a git hook, such as pre-push, or one of {clients}"),
            "there is no hook `{}`",
            args.name.display()
        );
    };
    let answered = agent_hook::run(client, &args.arguments, peer);
    if let Ok(store) = Store::locate(env) {
        usage::note(&store, Door::AgentHook);
    }
    answered
}
