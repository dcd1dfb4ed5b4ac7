//! Shell lines that give a client's commands the shims, where `run` did not start the client.

use std::fs::File;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::{Error, Result};
use crate::setup::search_path::{join, session_folders};
use crate::setup::template::quoted;
use crate::setup::{session_env, shims};
use crate::store::{Session, Store};
use crate::sys::Environment;
use crate::sys::fs::failed;

/// Appends what `run` would have set to the client's environment file, which other hooks write to as well.
pub fn export_session(file: &Path, store: &Store, session: &Session, env: &Environment) -> Result<()> {
    let inside = session_env::prepare(store, session, env)?;
    let mut script = [b"\n", &*export_path(store)?, b"\n"].concat();
    for (name, value) in inside.vars().filter(|(name, value)| *name != "PATH" && env.raw(name) != Some(value)) {
        script.extend([b"export ", name.as_bytes(), b"=", &quoted(value), b"\n"].concat());
    }
    for (name, _) in env.vars().filter(|(name, _)| inside.raw(name).is_none()) {
        script.extend([b"unset ", name.as_bytes(), b"\n"].concat());
    }
    // The hook runs again whenever the conversation is compacted or resumed.
    if std::fs::read(file).is_ok_and(|present| present.ends_with(&script)) {
        return Ok(());
    }
    let appended = File::options().append(true).create(true).open(file).and_then(|mut file| file.write_all(&script));
    Ok(appended.map_err(failed("write", file))?)
}

/// `line`, with the shims put first on its `PATH`. `None` if they are on it already.
pub fn with_shims(line: &str, store: &Store, session: &Session, env: &Environment) -> Result<Option<String>> {
    if env.search_path().any(|folder| folder == store.shims()) {
        return Ok(None);
    }
    shims::install(store, env, &session.policy.config.shims)?;
    let export = String::from_utf8(export_path(store)?).map_err(|_| Error::OddStateFolder(store.root().into()))?;
    Ok(Some(format!("{export}; {line}")))
}

fn export_path(store: &Store) -> Result<Vec<u8>> {
    let first = join(session_folders(store))?;
    Ok([b"export PATH=", &*quoted(first), b":\"$PATH\""].concat())
}
