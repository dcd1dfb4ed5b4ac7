//! Which repository configs a person has read and trusted, and loading the policy that follows.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Result;
use super::supervisor::Supervisor;
use crate::clients::{self, Descriptions};
use crate::policy::{self, Layer, Policy, Trust};
use crate::store::repositories::Move;
use crate::store::{self, RawPath, Record, Store, Timestamp, record};
use crate::sys::Environment;

/// A repository's `.lanekeeper.toml`.
pub struct RepositoryConfig {
    pub path: PathBuf,
    pub layer: Layer,
}

#[derive(Serialize, Deserialize)]
struct Trusted {
    path: RawPath,
    time: Timestamp,
    by: String,
}

impl Record for Trusted {
    const VERSION: u32 = 1;
}

impl RepositoryConfig {
    pub fn read(main_checkout: &Path) -> Result<Option<Self>> {
        let path = main_checkout.join(policy::REPOSITORY_FILE);
        Ok(Layer::repository(&path)?.map(|layer| Self { path, layer }))
    }

    pub fn trust(&self, store: Option<&Store>) -> Result<Trust> {
        let found = store.map(|store| record::read::<Trusted>(&self.record_path(store))).transpose()?;
        Ok(if found.flatten().is_some() { Trust::Trusted } else { Trust::Untrusted })
    }

    pub fn grant_trust(&self, store: &Store, supervisor: &Supervisor) -> Result<()> {
        let trusted = Trusted { path: (&self.path).into(), time: Timestamp::now(), by: supervisor.to_string() };
        Ok(record::write(&self.record_path(store), &trusted)?)
    }

    /// Carries the trust in a moved repository's config, as it is now, over to the new place.
    pub fn follow(store: &Store, moved: &Move) -> Result<()> {
        let Some((from, to)) = moved.from.checkout.as_ref().zip(moved.to.checkout.as_ref()) else { return Ok(()) };
        // A config that cannot be read was never trusted.
        let Ok(Some(config)) = Self::read(to) else { return Ok(()) };
        let former = config.record_path_at(store, &from.join(policy::REPOSITORY_FILE));
        if let Some(trusted) = record::read::<Trusted>(&former)?.filter(|it| from != to && moved.covers(it.time)) {
            record::write(&config.record_path(store), &Trusted { path: (&config.path).into(), ..trusted })?;
            record::remove(&former)?;
        }
        Ok(())
    }

    fn record_path(&self, store: &Store) -> PathBuf {
        self.record_path_at(store, &self.path)
    }

    /// Trust is for this content in this place: the same commands mean something else in another repository.
    fn record_path_at(&self, store: &Store, place: &Path) -> PathBuf {
        let name = store::digest([place.as_os_str().as_bytes(), self.layer.text().as_bytes()]);
        store.path(format!("trust/{name}.json"))
    }
}

/// On a host: the policy that has come with a mirror, and stands in for every config file.
#[derive(Serialize, Deserialize)]
pub struct CarriedPolicy {
    pub policy: Policy,
}

impl Record for CarriedPolicy {
    const VERSION: u32 = 1;
}

impl CarriedPolicy {
    pub fn read(store: &Store, mirror: &Path) -> Result<Option<Self>> {
        Ok(record::read(&Self::path(store, mirror))?)
    }

    pub fn write(&self, store: &Store, mirror: &Path, _: &Supervisor) -> Result<()> {
        Ok(record::write(&Self::path(store, mirror), self)?)
    }

    fn path(store: &Store, mirror: &Path) -> PathBuf {
        store.path(format!("carried/{}.json", store::digest([mirror.as_os_str().as_bytes()])))
    }
}

/// The defaults, the user's config and the repository's, as they are on disk now.
pub fn load_policy(store: Option<&Store>, env: &Environment, main_checkout: Option<&Path>) -> Result<Policy> {
    if let Some((store, top)) = store.zip(main_checkout)
        && let Some(carried) = CarriedPolicy::read(store, top)?
    {
        return Ok(carried.policy);
    }
    let user = policy::user_config_path(env).map(|path| Layer::user(&path)).transpose()?.flatten();
    let repository = main_checkout.map(RepositoryConfig::read).transpose()?.flatten();
    let repository = repository.as_ref().filter(|config| !config.layer.is_empty());
    let repository = repository.map(|config| config.trust(store).map(|trust| (&config.layer, trust))).transpose()?;
    Ok(Policy::new(user.as_ref(), repository)?)
}

/// Makes this process know the clients that the user's config describes, or none if that cannot be read.
pub fn adopt_clients(env: &Environment) -> Result<()> {
    let described = load_policy(None, env, None).map(|policy| policy.config.clients);
    clients::adopt(described.as_ref().unwrap_or(&Descriptions::new()));
    described.map(drop)
}
