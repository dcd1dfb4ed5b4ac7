//! The hook that stays until `uninstall`, and the files in which one may be found.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::entry::HookCall;
use super::receipt::{self, Receipt, Receipts};
use super::settings::{self, Events, Worktrees};
use super::{Error, Result};
use crate::clients::{Attach, Client};
use crate::repo::{Facts, Location, Repo};
use crate::setup::git_hooks::Hook;
use crate::store::{RawPath, Store};
use crate::sys::Environment;

/// Whose settings.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    /// This checkout's.
    Project(&'a Repo),
    User,
}

/// Our hook in one file.
#[derive(Debug, Serialize)]
pub struct Installed {
    pub client: Client,
    pub file: RawPath,
    /// As the file names it: a bare name where git tracks the file, which must then hold no path on this machine.
    pub binary: String,
    /// The setting in the file that switches all hooks off.
    pub off_switch: Option<&'static str>,
}

/// Adds our hook to a client's settings until `uninstall`.
pub fn install(store: &Store, env: &Environment, client: Client, scope: Scope<'_>) -> Result<Installed> {
    let receipts = Receipts::open(store)?;
    let (mut receipt, text) = prepare(&receipts, env, client, scope)?;
    let file = receipt.file.clone();
    receipt.borrowers = None;
    receipts.apply(receipt, &text)?;
    let binary = settings::binary_in(&text, client).unwrap_or_default();
    Ok(Installed { client, file, binary, off_switch: settings::off_switch(&text, client) })
}

/// The receipt for a client's file, and the text that the file should have.
pub(super) fn prepare(
    receipts: &Receipts,
    env: &Environment,
    client: Client,
    scope: Scope<'_>,
) -> Result<(Receipt, String)> {
    let file = scope.file(client, env)?;
    let mut receipt = receipts.find(&file)?.unwrap_or_else(|| Receipt::new(client, &file));
    let own = own_binary(env)?;
    let mut call = HookCall { client, binary: &own, label: Some("user"), hears_results: env.cell().is_some() };
    if let Scope::Project(repo) = scope {
        let relative = client.project_file;
        let location = repo.location();
        receipt.repository = Some(location.repository().into());
        receipt.clone = location.loan.as_ref().map(|_| location.top().into());
        call.label = None;
        match is_tracked(repo, &file, repo.env())? {
            true => call.binary = "lanekeeper",
            false => receipt.exclusion = Some(format!("/{relative}")),
        }
        if receipt.leads_out_of_clone() {
            return Err(Error::Unattached(format!("{relative} is behind a symbolic link")));
        }
    }
    let present = receipt::read(&file)?.unwrap_or_default();
    for beside in client.overrules.iter().map(|name| file.with_file_name(name)) {
        let theirs = receipt::read(&beside)?.unwrap_or_default();
        if let Some(event) = settings::event_at_stake(&present, &theirs, client) {
            return Err(Error::WouldOverrule { file, beside, event });
        }
    }
    let text = settings::with_hooks_at(Events::of(client), &present, call, worktrees(client, env));
    let text = text.map_err(Error::unfit(&file))?;
    Ok((receipt, text))
}

/// Takes our hook out of every client's settings in a scope, and returns the files that had it.
pub fn uninstall(store: &Store, env: &Environment, scope: Scope<'_>) -> Result<Vec<PathBuf>> {
    let receipts = Receipts::open(store)?;
    let repository = match scope {
        Scope::Project(repo) => Some(RawPath::from(repo.location().repository())),
        Scope::User => None,
    };
    let mut ours = receipts.all()?;
    // An earlier release filed a clone's receipt under the clone.
    let is_here = |receipt: &Receipt| scope.file(receipt.client, env).is_ok_and(|file| file == *receipt.file);
    ours.retain(|receipt| {
        receipt.repository == repository || (repository.is_some() && receipt.repository.is_some() && is_here(receipt))
    });
    // A hook that has lost its receipt goes too, unless it came with the repository.
    for client in Client::all() {
        let Some(found) = scope.file(client, env).ok().and_then(|file| Installed::find(client, &file)) else {
            continue;
        };
        if Path::new(&found.binary).is_absolute() && !ours.iter().any(|receipt| receipt.file == found.file) {
            let mut receipt = Receipt::new(client, &found.file);
            receipt.repository.clone_from(&repository);
            receipt.exclusion = Some(format!("/{}", client.project_file));
            ours.push(receipt);
        }
    }
    let reversed = ours.into_iter().map(|receipt| Ok(receipts.reverse(&receipt)?.then_some(receipt.file.0)));
    reversed.filter_map(Result::transpose).collect()
}

/// Each file that has our hook, among this checkout's and the user's.
pub fn installed(env: &Environment) -> Vec<Installed> {
    let files = |client| files_of(client, env).into_iter().filter_map(move |file| Installed::find(client, &file));
    Client::all().flat_map(files).collect()
}

/// Whether a client that starts here finds our hook in its settings, and the program that it names.
pub fn has_hook(client: Client, env: &Environment) -> bool {
    let mut found = files_of(client, env).into_iter().filter_map(|file| Installed::find(client, &file));
    found.any(|it| it.gap(env).is_none() && which::which_in(it.binary, env.raw("PATH"), env.cwd()).is_ok())
}

/// Why a hook that is in a file misses calls.
#[derive(Clone, Copy)]
pub enum Gap {
    Edited,
    NotAtTop,
}

impl Installed {
    /// For a client that starts here.
    pub fn gap(&self, env: &Environment) -> Option<Gap> {
        let (client, file) = (self.client, &*self.file);
        let is_read = !matches!(client.attach, Attach::ProjectFileAtTop)
            || *file == env.cwd().join(client.project_file)
            || client.user_path(env).as_deref() == Some(file);
        let text = receipt::read(file).ok().flatten().unwrap_or_default();
        (!settings::sees_every_call(&text, client)).then_some(Gap::Edited).or((!is_read).then_some(Gap::NotAtTop))
    }

    pub(super) fn find(client: Client, file: &Path) -> Option<Self> {
        let text = receipt::read(file).ok()??;
        let binary = settings::binary_in(&text, client)?;
        Some(Self { client, file: file.into(), binary, off_switch: settings::off_switch(&text, client) })
    }
}

impl Scope<'_> {
    /// Where the client's hook goes.
    pub fn file(self, client: Client, env: &Environment) -> Result<PathBuf> {
        match self {
            _ if Hook::named(client.name().as_ref()).is_some() => Err(Error::GitHookName(client)),
            Self::Project(_) if !client.reads_projects() => Err(Error::UserOnly(client)),
            Self::Project(repo) => Ok(repo.work_dir()?.join(client.project_file)),
            Self::User => client.user_path(env).ok_or(Error::NoHome),
        }
    }
}

/// The files that a client started here would read its hooks from.
pub(super) fn files_of(client: Client, env: &Environment) -> Vec<PathBuf> {
    let top = Location::find(env.cwd()).and_then(|found| found.work_dir);
    let project = client.project_files().filter_map(|file| Some(top.as_ref()?.join(file)));
    let mut files: Vec<_> = project.chain(client.user_path(env)).collect();
    files.dedup();
    files
}

pub(super) fn worktrees(client: Client, env: &Environment) -> Worktrees {
    let mut texts = files_of(client, env).into_iter().filter_map(|file| receipt::read(&file).ok()?);
    if texts.any(|text| settings::has_other_worktree_hook(&text, client)) {
        Worktrees::LeftAlone
    } else {
        Worktrees::Lanes
    }
}

pub(super) fn is_tracked(repo: &Repo, file: &Path, env: &Environment) -> Result<bool> {
    Ok(Facts::new(Repo::open(repo.location().clone(), env)?).is_tracked(file))
}

pub(super) fn own_binary(env: &Environment) -> Result<String> {
    let binary = crate::setup::binary(env)?;
    binary.into_os_string().into_string().map_err(|binary| Error::OddBinary(binary.into()))
}
