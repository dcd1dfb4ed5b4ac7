//! Our hook in agent clients' settings: installing it, finding it, and taking it out.

mod attach;
mod exports;
mod layout;
mod receipt;
mod settings;

use std::path::{Path, PathBuf};

pub use attach::{Attachment, attach};
pub use exports::{export_session, with_shims};
use layout::Call;
use receipt::{Receipt, Receipts};
use serde::Serialize;
use settings::Worktrees;

use crate::authority::Client;
use crate::repo::facts::Facts;
use crate::repo::{self, Location, Repo};
use crate::store::{self, RawPath, Store};
use crate::sys::Environment;
use crate::sys::fs::FileError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Repo(#[from] repo::Error),
    #[error(transparent)]
    Setup(#[from] super::Error),
    #[error("{} was left as it is, because {why}; correct it or move it aside", path.display())]
    Unfit { path: PathBuf, why: settings::Unfit },
    #[error("{0}; check that it is yours and writable")]
    File(#[from] FileError),
    #[error("a client's settings cannot name {}, which is not UTF-8; install lanekeeper elsewhere", .0.display())]
    OddBinary(PathBuf),
    #[error("there is no place for the user's settings; set HOME")]
    NoHome,
    #[error("{0}")]
    Unattached(String),
}

impl Error {
    fn unfit(path: &Path) -> impl FnOnce(settings::Unfit) -> Self {
        move |why| Self::Unfit { path: path.to_owned(), why }
    }
}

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
    Ok(Installed { client, file, binary, off_switch: settings::off_switch(&text) })
}

/// The receipt for a client's file, and the text that the file should have.
fn prepare(receipts: &Receipts, env: &Environment, client: Client, scope: Scope<'_>) -> Result<(Receipt, String)> {
    let file = scope.file(client, env)?;
    let mut receipt = receipts.find(&file)?.unwrap_or_else(|| Receipt::new(client, &file));
    let own = own_binary(env)?;
    let mut call = Call { client, binary: &own, label: Some("user") };
    if let Scope::Project(repo) = scope {
        let relative = layout::project_file(client);
        receipt.repository = Some((&repo.location().common_dir).into());
        call.label = None;
        match is_tracked(repo, &file, env)? {
            true => call.binary = "lanekeeper",
            false => receipt.exclusion = Some(format!("/{relative}")),
        }
    }
    let present = receipt::read(&file)?.unwrap_or_default();
    let text = settings::with_hooks(&present, call, worktrees(env)).map_err(Error::unfit(&file))?;
    Ok((receipt, text))
}

/// Takes our hook out of every client's settings in a scope, and returns the files that had it.
pub fn uninstall(store: &Store, env: &Environment, scope: Scope<'_>) -> Result<Vec<PathBuf>> {
    let receipts = Receipts::open(store)?;
    let repository = match scope {
        Scope::Project(repo) => Some(RawPath::from(&repo.location().common_dir)),
        Scope::User => None,
    };
    let mut ours = receipts.all()?;
    ours.retain(|receipt| receipt.repository == repository);
    // A hook that has lost its receipt goes too, unless it came with the repository.
    for client in Client::ALL {
        let Some(found) = scope.file(client, env).ok().and_then(|file| Installed::find(client, &file)) else {
            continue;
        };
        if Path::new(&found.binary).is_absolute() && !ours.iter().any(|receipt| receipt.file == found.file) {
            let mut receipt = Receipt::new(client, &found.file);
            receipt.repository.clone_from(&repository);
            receipt.exclusion = Some(format!("/{}", layout::project_file(client)));
            ours.push(receipt);
        }
    }
    let reversed = ours.into_iter().map(|receipt| Ok(receipts.reverse(&receipt)?.then_some(receipt.file.0)));
    reversed.filter_map(Result::transpose).collect()
}

/// Each file that has our hook, among this checkout's and the user's.
pub fn installed(env: &Environment) -> Vec<Installed> {
    let files = |client| files_of(client, env).into_iter().filter_map(move |file| Installed::find(client, &file));
    Client::ALL.into_iter().flat_map(files).collect()
}

impl Installed {
    fn find(client: Client, file: &Path) -> Option<Self> {
        let text = receipt::read(file).ok()??;
        let binary = settings::binary_in(&text, client)?;
        Some(Self { client, file: file.into(), binary, off_switch: settings::off_switch(&text) })
    }
}

impl Scope<'_> {
    fn file(self, client: Client, env: &Environment) -> Result<PathBuf> {
        match self {
            Self::Project(repo) => Ok(repo.work_dir()?.join(layout::project_file(client))),
            Self::User => layout::user_file(client, env).ok_or(Error::NoHome),
        }
    }
}

/// The files that a client started here would read its hooks from.
fn files_of(client: Client, env: &Environment) -> Vec<PathBuf> {
    let shared = (client == Client::Claude).then_some(".claude/settings.json");
    let top = Location::find(env.cwd()).and_then(|found| found.work_dir);
    let project =
        shared.into_iter().chain([layout::project_file(client)]).filter_map(|file| Some(top.as_ref()?.join(file)));
    let mut files: Vec<_> = project.chain(layout::user_file(client, env)).collect();
    files.dedup();
    files
}

fn worktrees(env: &Environment) -> Worktrees {
    let mut texts = files_of(Client::Claude, env).into_iter().filter_map(|file| receipt::read(&file).ok()?);
    if texts.any(|text| settings::has_other_worktree_hook(&text)) { Worktrees::LeftAlone } else { Worktrees::Lanes }
}

fn is_tracked(repo: &Repo, file: &Path, env: &Environment) -> Result<bool> {
    Ok(Facts::new(Repo::open(repo.location().clone(), env)?).is_tracked(file))
}

fn own_binary(env: &Environment) -> Result<String> {
    let binary = super::binary(env)?;
    binary.into_os_string().into_string().map_err(|binary| Error::OddBinary(binary.into()))
}
