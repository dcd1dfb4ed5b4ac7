//! The git hooks' part in provenance.

use std::ffi::OsString;

use anyhow::Result;

use super::Exit;
use crate::authority::Session;
use crate::store::Store;
use crate::sys::Environment;

pub fn run(_: &str, _: &[OsString], _: &[u8], _: Option<&Session>, _: &Store, _: &Environment) -> Result<Exit> {
    Ok(Exit::Yes)
}
