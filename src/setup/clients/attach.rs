//! Giving a client our hook for one run: by a flag or a variable where it has one, and otherwise on loan.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use serde_json::json;

use super::entry::HookCall;
use super::install::{self, Installed, Scope};
use super::receipt::{self, Receipts};
use super::settings::{self, Worktrees};
use super::switches::OffSwitch;
use super::{Error, Result, trust};
use crate::clients::{Attach, Client, OwnSandbox};
use crate::repo::Repo;
use crate::store::{self, Store};
use crate::sys::{self, Environment, Process};

/// Tells a plug-in which variables to take out again.
const WHILE_LOADING_VARIABLE: &str = "LANEKEEPER_WHILE_LOADING";

/// What a run must give back when its client has ended.
#[derive(Default)]
#[must_use]
pub struct Attachment {
    loan: Option<PathBuf>,
    /// What will keep the client from calling the hook all the same.
    pub off_switch: Option<OffSwitch>,
}

/// Changes a client's arguments and environment, or the project's settings, so that it calls our hook.
pub fn attach(
    store: &Store,
    client: Client,
    arguments: &mut Vec<OsString>,
    env: &mut Environment,
) -> Result<Attachment> {
    // The hook goes in regardless, since a stronger setting may switch hooks on again.
    let mut attachment = Attachment { loan: None, off_switch: OffSwitch::find(client, arguments, env) };
    let binary = install::own_binary(env)?;
    let call = HookCall { client, binary: &binary, label: Some("run"), hears_results: env.cell().is_some() };
    let fresh = || settings::with_hooks("", call, Worktrees::LeftAlone).map_err(Error::unfit(store.root()));
    let has_hook = install::has_hook(client, env);
    name_real_shell(client, env);
    set_while_loading(client, env);
    match client.attach {
        Attach::SettingsFlag(flag) => {
            let given = merge_settings(store, call, flag, arguments, env)?;
            attachment.off_switch = attachment.off_switch.or(given);
        }
        Attach::SettingsVariable { name, usual } => {
            let theirs = env.cwd().join(env.get(name).unwrap_or(usual.as_ref()));
            let text = receipt::read(&theirs)?.unwrap_or_default();
            let text = settings::with_hooks(&text, call, Worktrees::LeftAlone).map_err(Error::unfit(&theirs))?;
            env.set(name, stage(store, &[("settings.json", &text)])?.join("settings.json"));
        }
        Attach::ScriptFlag { flag, unless_first } => {
            attachment.off_switch = None;
            if arguments.first().is_none_or(|first| unless_first.iter().all(|word| first != word)) {
                let script = stage(store, &[("lanekeeper.js", &fresh()?)])?.join("lanekeeper.js");
                arguments.splice(..0, [flag.into(), script.into()]);
            }
        }
        // In a sandbox, `env` names a folder that only stands in for the user's.
        Attach::UserFile => attachment.loan = lend(&Receipts::open(store)?, client, Scope::User, env.outside())?,
        Attach::TrustedConfig => vouch_for_hook(call, arguments),
        Attach::PluginFlag(flag) => {
            let manifest = json!({"name": "lanekeeper", "hooks": "hooks.json"}).to_string();
            let folder = stage(store, &[("plugin.json", &manifest), ("hooks.json", &fresh()?)])?;
            arguments.splice(..0, [flag.into(), folder.into()]);
        }
        Attach::FolderVariable { name, file, beside } if !has_hook && env.get(name).is_none() => {
            env.set(name, stage(store, &[&[(file, &*fresh()?)], beside].concat())?);
        }
        Attach::FolderVariable { .. } | Attach::ProjectFile | Attach::ProjectFileAtTop => {
            attachment.loan = install_temporarily(store, client, has_hook, env)?;
        }
    }
    Ok(attachment)
}

impl Attachment {
    /// Takes a lent hook out again, unless another run still needs it or `init` has made it permanent.
    pub fn release(self, store: &Store) -> Result<()> {
        if self.loan.is_none() {
            return Ok(());
        }
        // The loan may have followed the client into its worktrees.
        let receipts = Receipts::open(store)?;
        for mut receipt in receipts.all()? {
            let Some(borrowers) = receipt.borrowers.as_mut().filter(|it| it.contains(&Process::current())) else {
                continue;
            };
            borrowers.retain(|process| *process != Process::current() && process.is_alive());
            if borrowers.is_empty() { receipts.reverse(&receipt).map(drop) } else { receipts.keep(&receipt) }?;
        }
        Ok(())
    }
}

/// The hook sees each line as the agent wrote it. A shell's shim would judge it again, with the client's own code
/// around it.
fn name_real_shell(client: Client, env: &mut Environment) {
    const SUITABLE: [&str; 2] = ["zsh", "bash"];
    let Some(variable) = client.shell_variable.filter(|name| env.get(name).is_none()) else { return };
    if !env.path("SHELL").is_some_and(|shell| SUITABLE.iter().any(|name| shell.ends_with(name)))
        && let Some(shell) = SUITABLE.iter().find_map(|name| sys::real_program(name.as_ref(), env))
    {
        env.set(variable, shell);
    }
}

fn set_while_loading(client: Client, env: &mut Environment) {
    let unset: Vec<_> = client
        .while_loading
        .iter()
        .filter(|(name, _)| env.get(name).or(env.get(&name.to_uppercase())).is_none())
        .collect();
    if !unset.is_empty() {
        unset.iter().for_each(|(name, value)| env.set(name, value));
        env.set(WHILE_LOADING_VARIABLE, unset.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(" "));
    }
}

/// Puts the hook in the project's untracked settings while this process lives, and returns the file if it has.
fn install_temporarily(store: &Store, client: Client, has_hook: bool, env: &Environment) -> Result<Option<PathBuf>> {
    let repo = Repo::discover(env.cwd(), env);
    let receipts = Receipts::open(store)?;
    let file = repo.as_ref().ok().and_then(|repo| Scope::Project(repo).file(client, env).ok());
    let lent = file.map(|file| receipts.find(&file)).transpose()?.flatten().and_then(|receipt| receipt.borrowers);
    if has_hook && lent.is_none() {
        return Ok(None);
    }
    let repo = repo?;
    let top = repo.work_dir()?;
    let relative = client.project_file;
    let refuse = |why: &str| Err(Error::Unattached(format!("{relative} {why}")));
    if matches!(client.attach, Attach::ProjectFileAtTop) && env.cwd() != top {
        return refuse("is only read at the top of the checkout");
    }
    if receipt::is_behind_link(&top.join(relative), top) {
        return refuse("is behind a symbolic link");
    }
    if install::is_tracked(&repo, &top.join(relative), env)? {
        let shares_hook = Installed::find(client, &top.join(relative)).is_some();
        return if shares_hook { Ok(None) } else { refuse("is tracked by git") };
    }
    lend(&receipts, client, Scope::Project(&repo), env)
}

fn lend(receipts: &Receipts, client: Client, scope: Scope<'_>, env: &Environment) -> Result<Option<PathBuf>> {
    let (mut receipt, text) = install::prepare(receipts, env, client, scope)?;
    let lent = receipt.borrowers.take();
    // An installed hook that names another binary is only brought up to date.
    let is_installed = lent.is_none() && Installed::find(client, &receipt.file).is_some();
    receipt.borrowers = (!is_installed).then(|| lent.into_iter().flatten().chain([Process::current()]).collect());
    let loan = Some(receipt.file.0.clone());
    receipts.apply(receipt, &text)?;
    Ok(loan)
}

/// The client takes the flag once, so our settings are laid into the caller's if there are any.
fn merge_settings(
    store: &Store,
    call: HookCall<'_>,
    flag: &str,
    arguments: &mut Vec<OsString>,
    env: &Environment,
) -> Result<Option<OffSwitch>> {
    let given = last_option(arguments, &[flag]);
    let (text, source) = match given.as_ref().map(|(_, value)| value) {
        None => (String::new(), PathBuf::new()),
        Some(json) if json.as_bytes().trim_ascii().starts_with(b"{") => (json.to_string_lossy().into(), flag.into()),
        Some(file) => {
            let missing = || Error::Unattached(format!("there is no settings file {}", file.display()));
            (receipt::read(&env.cwd().join(file))?.ok_or_else(missing)?, file.into())
        }
    };
    let off_switch = OffSwitch::in_text(call.client, &text, &source);
    // A sandbox could not write in a new lane.
    let worktrees = if settings::has_other_worktree_hook(&text, call.client) || env.cell().is_some() {
        Worktrees::LeftAlone
    } else {
        install::worktrees(call.client, env)
    };
    let text = settings::with_hooks(&text, call, worktrees).map_err(Error::unfit(&source))?;
    let file = stage(store, &[("settings.json", &text)])?.join("settings.json");
    arguments.splice(given.map_or(0..0, |(words, _)| words), [flag.into(), file.into()]);
    Ok(off_switch)
}

/// Codex skips a hook until its hash is trusted. This vouches for our hook alone, and for this run alone.
fn vouch_for_hook(call: HookCall<'_>, arguments: &mut Vec<OsString>) {
    let settings = trust::vouched_hook(call);
    // A `-c` after a subcommand can displace those before it, so ours go beside the caller's last.
    let at = last_option(arguments, &["-c", "--config"]).map_or(0, |(words, _)| words.start);
    arguments.splice(at..at, settings.into_iter().flat_map(|setting| ["-c".into(), setting.into()]));
}

fn options(arguments: &[OsString]) -> impl Iterator<Item = &OsString> {
    arguments.iter().take_while(|word| *word != "--")
}

/// The words that the last use of an option takes up, and its value.
fn last_option(arguments: &[OsString], names: &[&str]) -> Option<(std::ops::Range<usize>, OsString)> {
    let uses = options(arguments).enumerate().filter_map(|(at, word)| {
        match names.iter().find_map(|name| word.as_bytes().strip_prefix(name.as_bytes()))? {
            [] => Some((at..at + 2, arguments.get(at + 1)?.clone())),
            [b'=', value @ ..] => Some((at..at + 1, OsStr::from_bytes(value).to_owned())),
            _ => None,
        }
    });
    uses.last()
}

/// A folder in the state folder that holds these files. Its name is their hash, so runs can share it.
fn stage(store: &Store, files: &[(&str, &str)]) -> Result<PathBuf> {
    let folder = store.path("clients/attached").join(&store::digest(files.iter().map(|(_, text)| text))[..16]);
    for (name, text) in files {
        if receipt::read(&folder.join(name))?.as_deref() != Some(*text) {
            store::write_atomically(&folder.join(name), text.as_bytes())?;
        }
    }
    Ok(folder)
}

/// Says whether the client has a sandbox of its own, which is now off.
pub fn switch_off_sandbox(client: Client, arguments: &mut Vec<OsString>, env: &mut Environment) -> bool {
    match client.own_sandbox {
        Some(OwnSandbox::Variable(name, value)) => env.set(name, value),
        Some(OwnSandbox::Arguments { first, flags, value }) => {
            if let Some((words, _)) = last_option(arguments, flags) {
                arguments.splice(words, [flags[0].into(), value.into()]);
            }
            // The client takes its settings flag once, and the caller's own settings stand.
            if matches!(client.attach, Attach::SettingsFlag(flag) if last_option(arguments, &[flag]).is_some()) {
                return false;
            }
            arguments.splice(..0, first.iter().map(OsString::from));
        }
        None => return false,
    }
    true
}
