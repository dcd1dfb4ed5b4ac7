//! `demo`

use anyhow::Result;

use super::Exit;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _env: &crate::sys::Environment) -> Result<Exit> {
    anyhow::bail!("`demo` is not built yet")
}
