//! `undo`

use anyhow::Result;

use super::{Context, Exit};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<Exit> {
    anyhow::bail!("`undo` is not built yet")
}
