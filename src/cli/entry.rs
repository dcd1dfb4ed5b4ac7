//! Telling a shim, a hook and a command apart by the name that the program was started under.

use std::ffi::{OsStr, OsString};
use std::io::{self, IsTerminal};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::exit::{ERROR, Exit, STOPPED};
use super::{commands, git_helper, hook, serve, shim, ui};
use crate::sandbox::{Helper, REENTRY_FOLDER, server};
use crate::setup;
use crate::sys::{self, Environment, Peer, is_shim_folder};

/// Runs the program with these arguments, its own name first, and returns the exit status.
pub fn main(argv: Vec<OsString>) -> u8 {
    sys::reserve_standard_streams();
    let mut peer = Peer::current();
    let called_as = called_as(&argv, &peer.env);
    let name = called_as.file_name().unwrap_or_default();
    // A login shell's name starts with a dash.
    let name = OsStr::from_bytes(name.as_bytes().strip_prefix(b"-").unwrap_or(name.as_bytes()));
    let folder = called_as.parent();
    let is_shim = || setup::shims::usual().any(|usual| name == usual) || folder.is_some_and(is_shim_folder);

    let words = argv.get(1..).unwrap_or_default();
    if let Some(helper) = Helper::named(name) {
        return finish(git_helper::run(helper, words, &peer));
    } else if name == "git" && folder.is_some_and(|folder| folder.ends_with(REENTRY_FOLDER)) {
        return finish(git_helper::reenter(words, &peer));
    } else if name != "lanekeeper" && is_shim() {
        exit_on_panic(STOPPED);
        return shim::run(name, folder, &argv, peer);
    }
    exit_on_panic(ERROR);
    sys::ignore_broken_pipes();
    server::answer_with(serve::answer);
    match hook::Args::of_link(&called_as, words).or_else(|| hook::Args::quickly(words)) {
        Some(args) => finish(hook::run(args, &peer)),
        None => {
            peer.at_terminal = io::stdin().is_terminal() || io::stderr().is_terminal();
            finish(commands::run(argv, peer))
        }
    }
}

/// The path that this program was found at. `argv[0]` is the caller's to choose, so it comes second.
fn called_as(argv: &[OsString], env: &Environment) -> PathBuf {
    let given = Path::new(argv.first().map_or(OsStr::new("lanekeeper"), |name| name));
    // As a script's interpreter, the invoked path is the script's.
    let is_ours = |path: &PathBuf| path.file_name() == given.file_name() || path.parent().is_some_and(is_shim_folder);
    env.cwd().join(sys::invoked_path().filter(is_ours).as_deref().unwrap_or(given))
}

fn finish(result: miette::Result<Exit>) -> u8 {
    let result = match ui::output_error() {
        Some(error) => Err(miette::miette!("cannot write the output: {error}")),
        None => result,
    };
    match result {
        Ok(Exit::Yes) => 0,
        Ok(Exit::No) => 1,
        Ok(Exit::Like(status)) => sys::pass_on(status),
        Ok(Exit::Code(code)) => code,
        Err(error) => {
            ui::error(&*error);
            ERROR
        }
    }
}

/// A bug must stop the command, with the status that this door's caller takes for a refusal.
fn exit_on_panic(status: u8) {
    std::panic::set_hook(Box::new(move |panic| {
        ui::fail(format_args!("stopped by a bug in lanekeeper; please report it: {panic}"));
        std::process::exit(status.into());
    }));
}
