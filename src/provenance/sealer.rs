//! What sealing and checking work with.

use crate::policy::settings::Provenance as Settings;
use crate::repo::Repo;
use crate::store::Store;
use crate::sys::Environment;

/// Makes and checks the seals of one repository.
#[derive(Clone, Copy)]
pub struct Sealer<'a> {
    pub repo: &'a Repo,
    pub store: &'a Store,
    pub env: &'a Environment,
    /// From a policy's trusted config.
    pub settings: &'a Settings,
}
