//! Signing a commit or a tag for a git inside the sandbox, with a key that stays outside.

use std::ffi::{OsStr, OsString};
use std::io::{Read, Seek, Write};
use std::process::ExitStatus;

use bstr::{BString, ByteSlice};

use super::error::{Error, Result};
use super::host::Host;
use super::protocol::SignatureFormat;
use super::way_out;
use crate::repo::{Repo, global_config, path_of};
use crate::sys::Peer;
use crate::sys::fs::failed;
use crate::sys::streams::{self, Input};

const LARGEST: u64 = 16 << 20;

impl SignatureFormat {
    /// The program that git would use by itself.
    pub fn usual_program(self) -> &'static str {
        match self {
            Self::OpenPgp => "gpg",
            Self::Ssh => "ssh-keygen",
        }
    }

    /// The key that git names, if these arguments are its request to sign.
    pub fn key_in(self, arguments: &[OsString]) -> Option<&OsStr> {
        match (self, arguments) {
            (Self::OpenPgp, [_, flags, key]) if flags == "-bsau" => Some(key),
            (Self::Ssh, [_, verb, _, _, _, key, .., _]) if verb == "sign" => Some(key),
            _ => None,
        }
    }
}

impl Host {
    pub fn sign(&self, format: SignatureFormat, asked_key: &OsStr, peer: &Peer) -> Result<ExitStatus> {
        let person = self.env.outside().in_dir("/");
        let repo = self.trusted_repository.as_deref().map(|it| Repo::discover(it, &person)).transpose()?;
        let setting = |key: &str| repo.as_ref().map_or_else(|| global_config(key).pop(), |repo| repo.config(key));
        let expanded = |value: BString| OsString::from(person.expand_home(path_of(&value)));
        let program = match format {
            SignatureFormat::OpenPgp => setting("gpg.openpgp.program").or_else(|| setting("gpg.program")),
            SignatureFormat::Ssh => setting("gpg.ssh.program"),
        };
        let mut command = person.command(program.map_or_else(|| format.usual_program().into(), expanded));
        let relays = self.store.path("relays");
        let mut public_key = tempfile::NamedTempFile::new_in(&relays).map_err(failed("write in", &relays))?;
        match (format, setting("user.signingKey")) {
            (SignatureFormat::OpenPgp, key) => {
                command.args(["--status-fd=2", "-bsau"]).arg(key.map_or_else(|| asked_key.to_owned(), expanded))
            }
            (SignatureFormat::Ssh, Some(key)) if key.starts_with(b"key::") || key.starts_with(b"ssh-") => {
                public_key
                    .write_all(key.strip_prefix(b"key::").unwrap_or(&key))
                    .map_err(failed("write in", &relays))?;
                command.args(["-Y", "sign", "-n", "git", "-U", "-f"]).arg(public_key.path())
            }
            (SignatureFormat::Ssh, Some(key)) => command.args(["-Y", "sign", "-n", "git", "-f"]).arg(expanded(key)),
            (SignatureFormat::Ssh, None) => {
                return Err(Error::Withheld("no config outside the sandbox sets user.signingKey".to_owned()));
            }
        };

        let mut payload = Vec::new();
        Input.take(LARGEST).read_to_end(&mut payload).map_err(failed("read", "the commit".as_ref()))?;
        if !payload.starts_with_str("tree ") && !payload.starts_with_str("object ") {
            return Err(Error::Withheld("the sandbox gets only commits and tags signed".to_owned()));
        }
        let run = || {
            let mut input = tempfile::tempfile_in(&relays)?;
            input.write_all(&payload).and_then(|()| input.rewind())?;
            streams::pass_to(&mut command)?;
            command.stdin(input);
            way_out::attend(peer, command)
        };
        Ok(run().map_err(failed("run", format.usual_program().as_ref()))?)
    }
}
