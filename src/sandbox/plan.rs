//! Working out a sandbox's rights from its workspace, its client and the config.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::error::{Error, Result};
use super::places::{self, DEVICES, FIRST_CACHES, MORE_CACHES, MORE_SECRETS, NAME_SERVICES};
use super::variables::Passed;
use crate::clients::Client;
use crate::gate::world::temp_folders;
use crate::policy::{self, Policy, wildcard_match};
use crate::repo::Location;
use crate::rules::{CACHE_NAMES, HOME_CACHES, HOME_SECRET_FOLDERS, HOME_SECRETS, HOME_SETTINGS, SYSTEM_SECRETS};
use crate::store::Store;
use crate::sys::fs::{Access, entries, resolve, resolve_all};
use crate::sys::{self, Abi, Cell, Environment, Rights};

/// Holds the kernel to an older Landlock, to see how a session would fare there.
const ABI_VARIABLE: &str = "LANEKEEPER_LANDLOCK_ABI";

/// What the doors read in the state folder.
const SHOWN_STATE: &str = "shims stand-ins startup git-hooks sessions processes lanes clients trust";
/// What serving a door writes there.
const SERVED_STATE: &str = "journal sessions processes requests grants snapshots lanes checkpoints checked-trees \
    attribution used git-hooks clients relays repositories ports";

/// This kernel's Landlock, if it is enough for a sandbox.
pub fn usable_abi(env: &Environment) -> Result<Abi> {
    let held = env.text(ABI_VARIABLE).and_then(|version| version.parse().ok()).map(Abi);
    let abi = held.into_iter().fold(Abi::of_kernel(), Abi::min);
    if abi >= Abi::FILES { Ok(abi) } else { Err(Error::NoLandlock) }
}

/// What a kernel that can confine files still lets through, in words.
pub fn gaps(abi: Abi) -> Option<&'static str> {
    match abi {
        _ if abi < Abi::SCOPES => Some("signals to other processes (Linux 6.12), or use of their sockets (Linux 7.1)"),
        _ if abi < Abi::SOCKET_PATHS => {
            Some("use of other processes' sockets, such as Docker's or ssh-agent's (Linux 7.1)")
        }
        _ => None,
    }
}

/// The environment for a git that lanekeeper itself starts in a lane's clone. Where there is no Landlock, no sandboxed
/// session can have written there.
pub fn for_clone(top: &Path, store: &Store, env: &Environment, policy: &Policy) -> Environment {
    let outside = env.outside();
    let Ok(abi) = usable_abi(outside) else { return env.clone() };
    let lender = Location::clone_around(top).map(|(_, loan)| loan.lender().to_owned());
    let plan = Plan { workspace: top, store, env: outside, policy, client: None };
    let mut inside = outside.in_dir(env.cwd());
    let passed = Passed::new(policy, None, outside);
    inside.retain(|name| !passed.withholds(name));
    let mut rights = plan.rights(vec![top.to_owned()], lender.as_deref());
    rights.hidden.retain(|secret| !secret.starts_with(top));
    inside.confined(Cell::new(rights, abi), outside.clone())
}

#[derive(Clone, Copy)]
pub(super) struct Plan<'a> {
    pub workspace: &'a Path,
    pub store: &'a Store,
    /// The person's.
    pub env: &'a Environment,
    pub policy: &'a Policy,
    pub client: Option<Client>,
}

impl Plan<'_> {
    /// Makes the folders that could not be made from inside, and returns the session's rights.
    pub fn prepare(&self, location: Option<&Location>) -> Result<Rights> {
        let is_installed = |program: &str| sys::real_program(program.as_ref(), self.env).is_some();
        let caches = FIRST_CACHES.into_iter().filter(|(program, _)| is_installed(program));
        let folders = caches.flat_map(|(_, folders)| folders.split(' '));
        let folders = folders.chain(self.client.iter().flat_map(|client| client.state_folders.iter().copied()));
        let state = SERVED_STATE.split_whitespace().map(|name| self.store.path(name));
        // A tool whose folder cannot be made would fail without the sandbox too.
        folders.filter_map(|name| places::in_home([name], self.env).pop()).chain(state).for_each(|folder| {
            let _ = Access::Private.make_folder(&folder);
        });

        let git_dirs = location.into_iter().flat_map(|found| [found.git_dir.clone(), found.common_dir.clone()]);
        let own: Vec<_> = git_dirs.chain([resolve(self.workspace)]).collect();
        let extra = self.configured(&self.policy.config.sandbox.write);
        for outer in own.iter().chain(&extra) {
            if let Some(inner) = self.vital().into_iter().find(|inner| inner.starts_with(outer)) {
                return Err(Error::TooWide { outer: outer.clone(), inner });
            }
        }
        Ok(self.rights(own, location.map(Location::repository)))
    }

    fn rights(&self, own: Vec<PathBuf>, repository: Option<&Path>) -> Rights {
        let settings = &self.policy.config.sandbox;
        let (extra, readable) = (self.configured(&settings.write), self.configured(&settings.read));
        let caches: Vec<_> = CACHE_NAMES.split_whitespace().map(|name| format!(".cache/{name}")).collect();
        let caches = words([HOME_CACHES, MORE_CACHES]).chain(caches.iter().map(String::as_str));
        let state = self.client.iter().flat_map(|client| client.state.iter().copied());

        // Whoever can write a folder can replace all in it.
        let mut guarded = self.vital();
        guarded.extend(repository.map(Path::to_owned).filter(|it| !own.contains(it)));
        let is_apart = |folder: &PathBuf| !guarded.iter().any(|inner| inner.starts_with(folder));
        let temp = temp_folders(self.env).map(Path::to_owned);
        let shared = existing(temp.chain(places::in_home(caches.chain(state), self.env))).filter(is_apart);

        let mut hidden = self.secrets();
        hidden.retain(|secret| !readable.iter().chain(&extra).any(|allowed| secret.starts_with(allowed)));
        hidden.extend(self.named_secrets());
        let root = resolve(self.store.root());
        // A link may lead out of the state folder.
        hidden.extend([root.clone(), resolve(&root.join("keys")), resolve(&root.join("snapshots")), "/dev".into()]);
        let mut shown: Vec<_> = readable.into_iter().filter(|it| !it.starts_with(&root)).collect();
        shown.retain(|path| hidden.iter().all(|secret| !secret.starts_with(path)));
        shown.extend(words([SHOWN_STATE]).map(|name| root.join(name)).chain(self.public_ssh_files()));

        Rights {
            write: own
                .into_iter()
                .chain(shared)
                .chain(words([DEVICES]).map(PathBuf::from))
                .chain(extra.clone())
                .collect(),
            frozen: self.client_settings(),
            open: Vec::new(),
            hidden,
            shown,
            sockets: words([NAME_SERVICES]).map(PathBuf::from).chain(extra).collect(),
        }
    }

    /// What decides how lanekeeper, or a git that it starts, acts outside the sandbox.
    fn vital(&self) -> Vec<PathBuf> {
        let named = ["HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"].into_iter().filter_map(|it| self.env.path(it));
        let all = named.chain([self.store.root()]).map(Path::to_owned).chain(policy::user_config_path(self.env));
        all.map(|path| resolve(&path)).filter(|path| !path.starts_with("/dev")).collect()
    }

    /// What `hide` names. A relative path counts in the main checkout too, whose files a lane can read.
    fn named_secrets(&self) -> Vec<PathBuf> {
        let main = Location::find(self.workspace).map(|found| found.main_checkout().to_owned());
        let plans = [*self].into_iter().chain(main.as_deref().map(|workspace| Plan { workspace, ..*self }));
        let named =
            plans.flat_map(|plan| self.policy.configs().flat_map(move |config| plan.configured(&config.sandbox.hide)));
        // A hole in the workspace has a price, which a file that is not there is not worth.
        named.filter(|secret| !secret.starts_with(self.workspace) || secret.exists()).collect()
    }

    /// What the config asks for that cannot be had as it is meant.
    pub fn caveats(&self) -> BTreeSet<String> {
        let inner = self.named_secrets().into_iter().filter(|secret| secret.starts_with(self.workspace));
        let inner = inner.map(|secret| {
            format!(
                "to hide {}, no file can be made or replaced beside it, or in a folder above it; keep it out of the workspace",
                secret.display()
            )
        });
        let absent = self.configured(&self.policy.config.sandbox.write).into_iter().filter(|path| !path.exists());
        inner
            .chain(absent.map(|path| format!("{} does not exist, so `[sandbox] write` cannot open it", path.display())))
            .collect()
    }

    fn secrets(&self) -> Vec<PathBuf> {
        let others = Client::all().filter(|client| Some(*client) != self.client);
        let names = words([HOME_SECRETS, HOME_SECRET_FOLDERS, MORE_SECRETS]);
        let mut secrets = places::in_home(names.chain(others.flat_map(|it| it.credentials.iter().copied())), self.env);
        // The registries that such a file names are worth keeping, unless it has a token too.
        let has_token = |file: &PathBuf| {
            let text = fs::read(file).unwrap_or_default();
            ["_auth", "AuthToken", "assword", "token"].iter().any(|mark| text.contains_str(mark))
        };
        secrets.extend(places::in_home(words([HOME_SETTINGS]), self.env).into_iter().filter(has_token));
        // A folder that is granted by its entries misses those made later, so `/etc` is split only where it has to be.
        let is_readable = |path: &PathBuf| rustix::fs::access(path, rustix::fs::Access::READ_OK).is_ok();
        let host_keys =
            entries(Path::new("/etc/ssh")).filter(|file| file.as_os_str().as_encoded_bytes().ends_with(b"_key"));
        secrets.extend(words([SYSTEM_SECRETS]).map(PathBuf::from).chain(host_keys).filter(is_readable));
        let signing_key = self.policy.config.provenance.signing_key.as_ref().map(|key| self.env.expand_home(key));
        let main = Location::find(self.workspace).map(|found| found.main_checkout().to_owned()).unwrap_or_default();
        secrets
            .extend(signing_key.map(|key| main.join(key)).filter(|key| key.extension().is_none_or(|it| it != "pub")));
        // A key may be a link into a folder of dotfiles.
        let linked = places::in_home([".ssh", ".aws"], self.env).into_iter().flat_map(|folder| entries(&folder));
        secrets.extend(linked.filter(|file| file.is_symlink() && !is_public(file)));
        resolve_all(&secrets).into_iter().filter(|secret| !secret.starts_with("/dev")).collect()
    }

    fn public_ssh_files(&self) -> impl Iterator<Item = PathBuf> {
        existing(places::in_home([".ssh"], self.env).into_iter().flat_map(|it| entries(&it)).filter(|it| is_public(it)))
    }

    /// Whatever the client would run, or obey, in a later session that has no sandbox.
    fn client_settings(&self) -> Vec<PathBuf> {
        let Some(client) = self.client else { return Vec::new() };
        let names = [client.user_file]
            .into_iter()
            .chain([client.other_settings, client.hook_folders, client.extensions].concat());
        places::in_home(names, self.env).iter().map(|path| resolve(path)).collect()
    }

    fn configured(&self, paths: &[PathBuf]) -> Vec<PathBuf> {
        let found = |path: &PathBuf| {
            let named = self.workspace.join(self.env.expand_home(path));
            let real = matching(&named).into_iter().map(|it| resolve(&it));
            // An earlier session may have left a link in the workspace, to have its target granted.
            let is_within = named.starts_with(self.workspace) && !path.starts_with("..");
            real.filter(move |real| !is_within || real.starts_with(self.workspace))
        };
        paths.iter().flat_map(found).collect()
    }
}

/// The paths that a pattern stands for now. `*` and `?` stay within one name.
fn matching(pattern: &Path) -> Vec<PathBuf> {
    pattern.iter().fold(vec![PathBuf::new()], |folders, part| {
        let bytes = part.as_encoded_bytes();
        let fits =
            |entry: &PathBuf| entry.file_name().is_some_and(|name| wildcard_match(bytes, name.as_encoded_bytes()));
        match bytes.find_byteset("*?") {
            Some(_) => folders.iter().flat_map(|folder| entries(folder)).filter(fits).collect(),
            None => folders.iter().map(|folder| folder.join(part)).collect(),
        }
    })
}

/// The rights of the thread that serves a sandbox's door: the sandbox's own, and the state folder without its keys.
pub(super) fn for_serving(sandbox: &Rights, store: &Store) -> Rights {
    let (mut rights, root) = (sandbox.clone(), resolve(store.root()));
    let snapshots = resolve(&root.join("snapshots"));
    rights.hidden.retain(|path| *path != root && *path != snapshots);
    rights.write.extend(existing(words([SERVED_STATE]).map(|name| root.join(name))));
    rights
}

/// The same, with no write to the state folder and no sight of its snapshots.
pub(super) fn for_sealing(sandbox: &Rights, store: &Store) -> Rights {
    let (mut rights, root) = (sandbox.clone(), resolve(store.root()));
    rights.hidden.retain(|path| *path != root);
    rights
}

fn is_public(file: &Path) -> bool {
    file.extension().is_some_and(|it| it == "pub") || file.ends_with("known_hosts") || file.ends_with("allowed_signers")
}

fn words<const N: usize>(lists: [&str; N]) -> impl Iterator<Item = &str> {
    lists.into_iter().flat_map(str::split_whitespace)
}

fn existing(paths: impl Iterator<Item = PathBuf>) -> impl Iterator<Item = PathBuf> {
    resolve_all(&Vec::from_iter(paths.filter(|path| path.exists()))).into_iter()
}
