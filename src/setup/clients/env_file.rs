//! Claude Code's environment file, which its shell reads before each command.

use std::fs::File;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;

use super::{Error, Result};
use crate::authority::Session;
use crate::setup::session_env;
use crate::store::Store;
use crate::sys::Environment;

/// Appends the lines that give a command what `run` would have given it. Other hooks write to the file too.
pub fn export_session(file: &Path, store: &Store, session: &Session, env: &Environment) -> Result<()> {
    let inside = session_env::prepare(store, session, env)?;
    let mut script = [b"\nexport PATH=", &*quoted(store.shims().as_os_str().as_bytes()), b":\"$PATH\"\n"].concat();
    for (name, value) in inside.vars().filter(|(name, value)| *name != "PATH" && env.raw(name) != Some(value)) {
        script.extend([b"export ", name.as_bytes(), b"=", &quoted(value.as_bytes()), b"\n"].concat());
    }
    for (name, _) in env.vars().filter(|(name, _)| inside.raw(name).is_none()) {
        script.extend([b"unset ", name.as_bytes(), b"\n"].concat());
    }
    // The hook runs again whenever the conversation is compacted or resumed.
    if std::fs::read(file).is_ok_and(|present| present.ends_with(&script)) {
        return Ok(());
    }
    let appended = File::options().append(true).create(true).open(file).and_then(|mut file| file.write_all(&script));
    appended.map_err(|cause| Error::File { doing: "write", path: file.to_owned(), cause })
}

fn quoted(bytes: &[u8]) -> Vec<u8> {
    [b"'", &*bytes.replace("'", r"'\''"), b"'"].concat()
}
