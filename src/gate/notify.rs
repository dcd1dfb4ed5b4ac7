//! Starting the user's notify command for a new request.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use crate::authority::request::Request;
use crate::policy::settings::CommandLine;
use crate::sys::{Environment, is_shim_folder};

/// Does not wait for it. The request travels in variables, so that no shell can take an agent's text for code.
pub fn start(command: &CommandLine, request: &Request, env: &Environment) -> io::Result<()> {
    let env = env.outside();
    // It is the user's command, so it does not go through the agent's shims.
    let path = std::env::join_paths(env.search_path().filter(|folder| !is_shim_folder(folder)));
    let shown: String = request.command.chars().map(|letter| if letter.is_control() { ' ' } else { letter }).collect();
    let mut process = env.command(&command.program);
    process.args(&command.arguments).env("PATH", path.map_err(io::Error::other)?).process_group(0);
    process.env("LANEKEEPER_REQUEST", request.id.as_str()).env("LANEKEEPER_REQUEST_COMMAND", shown);
    process.env("LANEKEEPER_REQUEST_TIER", request.tier.to_string());
    process.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    crate::sys::unconfined(move || process.spawn().map(drop))
}
