//! One running sandbox, as `run` knows it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::client_folder::ClientFolder;
use super::error::Result;
use super::git_config;
use super::plan::{self, Plan};
use super::variables::Passed;
use crate::gate::world::temp_folders;
use crate::repo::{Location, Remote, Repo};
use crate::setup::this_binary;
use crate::store::{self, HOME_VARIABLE, Session, SessionId, Store};
use crate::sys::fs::{failed, resolve};
use crate::sys::{Cell, Environment, Rights, is_shim_folder};

pub const SOCKET_VARIABLE: &str = "LANEKEEPER_SOCKET";
/// Its `git` is the one that a program on the way out finds, and runs inside again.
pub const REENTRY_FOLDER: &str = "reentry";

pub fn socket_of(store: &Store, session: &SessionId) -> PathBuf {
    store.path(format!("sandboxes/{session}/open/socket"))
}

pub struct Host {
    pub store: Store,
    pub session: SessionId,
    /// The sandbox's environment, with its cell and the person's own environment.
    pub env: Environment,
    /// For the threads that serve it.
    pub serving: Cell,
    /// For those that write in the workspace, where any name may be a link to the state folder.
    pub sealing: Cell,
    /// Those that the repository had at the start, and that only `run` can reach.
    pub remotes: Vec<Remote>,
    /// The main repository's git folder, and the same if the sandbox cannot write it.
    pub repository: Option<PathBuf>,
    pub trusted_repository: Option<PathBuf>,
    /// What the person should know of it.
    pub notes: Vec<String>,
    /// The variables that have stayed outside.
    pub withheld: Vec<OsString>,
    pub client_folder: Option<ClientFolder>,
    /// These two go when the session ends.
    pub(super) folder: PathBuf,
    pub(super) own_temp: Option<PathBuf>,
}

impl Host {
    /// `person` is the environment that `run` was given, and `session_env` the one that it made of that.
    pub fn new(store: &Store, session: &Session, person: &Environment, session_env: &Environment) -> Result<Self> {
        let abi = plan::usable_abi(person)?;
        let client = session.client();
        let (location, policy) = (Location::find(&session.workspace), &session.policy);
        let plan = Plan { workspace: &session.workspace, store, env: person, policy, client };
        let mut rights = plan.prepare(location.as_ref())?;

        let socket = socket_of(store, &session.id);
        let folder = resolve(&store.path(format!("sandboxes/{}", session.id)));
        let open = folder.join("open");
        store::make_private_dir(&open)?;
        rights.shown.push(open.clone());
        rights.sockets.push(open.clone());
        // `> /dev/stdout` opens the file behind the stream again.
        let streams = ["1", "2"].into_iter().filter_map(|it| Path::new("/proc/self/fd").join(it).canonicalize().ok());
        rights.write.extend(streams.filter(|file| file.is_file()));

        let mut notes = Vec::from_iter(plan::gaps(abi).map(|gaps| format!("this kernel cannot stop {gaps}")));
        notes.extend(plan.caveats());
        let mut inside = session_env.clone();
        let passed = Passed::new(policy, client, person);
        let withheld: Vec<_> =
            inside.vars().map(|(name, _)| name.to_owned()).filter(|name| passed.withholds(name)).collect();
        withheld.iter().for_each(|name| inside.remove(name));
        if !withheld.is_empty() {
            let names = withheld.join(std::ffi::OsStr::new(", "));
            notes.push(format!("the sandbox is without {}; `[sandbox] pass_env` lets a variable in", names.display()));
        }
        inside.set(SOCKET_VARIABLE, &socket);
        super::pnpm::name_store(&session.workspace, &mut inside);
        let client_folder = client.map(|it| ClientFolder::make(it, &folder.join("client"), &mut inside));
        let client_folder = client_folder.transpose()?.flatten();
        rights.write.extend(client_folder.iter().map(|it| it.stand_in.clone()));
        let usual_temp = person.path("TMPDIR").or(temp_folders(person).next()).map(resolve).unwrap_or_default();
        let own_temp = (!rights.may_write(&usual_temp)).then(|| TempDir::with_prefix_in("lanekeeper-", &usual_temp));
        let own_temp = own_temp.transpose().map_err(failed("write in", &usual_temp))?;
        if let Some(temp) = &own_temp {
            rights.write.push(temp.path().to_owned());
            notes.push(format!(
                "{} holds your home or repository, so the sandbox has its own $TMPDIR",
                usual_temp.display()
            ));
            inside.set("TMPDIR", temp.path());
        }
        let repository = location.as_ref().map(Location::repository);
        let trusted_repository = repository.filter(|it| !rights.may_write(it)).map(Path::to_owned);
        if let Some(shared) = repository.filter(|_| trusted_repository.is_none()) {
            notes.push(format!(
                "the sandbox can write {}, with its history, hooks and config; a new lane (`--lane NAME`) cannot",
                shared.display()
            ));
        }

        let outside = without_reach_of(&rights, person, store);
        let repo = repository.map(|it| Repo::discover(it, &outside)).transpose()?;
        let mut remotes = repo.as_ref().map(Repo::remotes).unwrap_or_default();
        // A folder that the sandbox can write has hooks and config of the sandbox's choosing.
        remotes.retain(|remote| !remote.folders().any(|it| rights.may_write(it) || rights.may_write(&resolve(it))));
        git_config::write(&open, location.as_ref(), &remotes, &mut inside)?;
        store::point_link(&open.join(REENTRY_FOLDER).join("git"), &this_binary()?)?;
        Ok(Self {
            serving: Cell::new(plan::for_serving(&rights, store), abi),
            sealing: Cell::new(plan::for_sealing(&rights, store), abi),
            env: inside.confined(Cell::new(rights, abi), outside),
            store: store.clone(),
            session: session.id.clone(),
            remotes,
            repository: repository.map(Path::to_owned),
            trusted_repository,
            notes,
            withheld,
            client_folder,
            own_temp: own_temp.map(TempDir::keep),
            folder,
        })
    }

    /// Whether this folder is in a clone whose main repository the sandbox cannot write.
    pub fn has_clone_at(&self, folder: &Path) -> bool {
        let is_ours =
            |found: Location| found.loan.is_some() && self.trusted_repository.as_deref() == Some(found.repository());
        Location::find(folder).filter(|found| self.cell().rights.may_write(&found.git_dir)).is_some_and(is_ours)
    }

    pub fn cell(&self) -> &Cell {
        self.env.cell().expect("a host's environment is made with one")
    }
}

/// The person's environment, with no folder on `PATH` in which the sandbox could put a program.
fn without_reach_of(rights: &Rights, person: &Environment, store: &Store) -> Environment {
    let is_safe = |folder: &PathBuf| {
        folder.is_absolute()
            && !is_shim_folder(folder)
            && !rights.may_write(folder)
            && !rights.may_write(&resolve(folder))
    };
    let mut outside = person.clone();
    outside.set("PATH", std::env::join_paths(person.search_path().filter(is_safe)).unwrap_or_default());
    outside.set(HOME_VARIABLE, store.root());
    outside
}
