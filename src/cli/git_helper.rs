//! This binary as one of the programs that a sandboxed git starts: each hands its work to `run`.

use std::ffi::OsString;
use std::fs::File;
use std::io;

use miette::{Result, miette};

use super::Exit;
use crate::sandbox::Helper;
use crate::sandbox::client::{self, ask, ask_with};
use crate::sandbox::protocol::{Call, SignatureFormat, Words};
use crate::sys::fs::failed;
use crate::sys::{self, Peer};

pub fn run(helper: Helper, arguments: &[OsString], peer: &Peer) -> Result<Exit> {
    let (socket, env) = (socket(peer)?, &peer.env);
    let format = match (helper, arguments) {
        (Helper::Remote, [name, url]) => {
            let call = Call::Remote { name: name.to_string_lossy().into(), url: url.into() };
            return Ok(Exit::Like(ask(socket, call, env)?.status()));
        }
        (Helper::Remote, _) => miette::bail!("git gives a remote's helper its name and its URL"),
        (Helper::Gpg, _) => SignatureFormat::OpenPgp,
        (Helper::SshKeygen, _) => SignatureFormat::Ssh,
    };
    let Some(key) = format.key_in(arguments) else {
        // Checking a signature needs no secret.
        let program = format.usual_program();
        return Ok(Exit::Like(env.command(program).args(arguments).status().map_err(failed("run", program.as_ref()))?));
    };
    let call = Call::Sign { format, key: key.into() };
    let answer = match arguments.last().filter(|_| helper == Helper::SshKeygen) {
        Some(file) => {
            let signature = OsString::from_iter([&**file, ".sig".as_ref()]);
            let payload = File::open(file).map_err(failed("read", file.as_ref()))?;
            let signature = File::create(&signature).map_err(failed("write", signature.as_ref()))?;
            ask_with(socket, call, env, [&payload, &signature, &io::stderr()])?
        }
        None => ask(socket, call, env)?,
    };
    Ok(Exit::Like(answer.status()))
}

/// As the `git` of a program on the way out, whose credentials the workspace's config must not get at.
pub fn reenter(arguments: &[OsString], peer: &Peer) -> Result<Exit> {
    let mut env = peer.env.clone();
    env.retain(|_| false);
    sys::ignore_broken_pipes();
    Ok(Exit::Like(ask(socket(peer)?, Call::Reenter(Words::of(arguments)), &env)?.status()))
}

fn socket(peer: &Peer) -> Result<&std::path::Path> {
    client::socket(peer).ok_or_else(|| miette!("this program is only for git, inside lanekeeper's sandbox"))
}
