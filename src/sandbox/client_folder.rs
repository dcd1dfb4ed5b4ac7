//! A folder of links that stands in for a client's own.
//!
//! Whoever may make a file in a folder may replace any file there. So a client that has to make files beside its settings
//! makes them in this folder, where the settings are links to files that stay read-only.

use std::fs;
use std::path::{Path, PathBuf};

use super::error::Result;
use crate::clients::Client;
use crate::store;
use crate::sys::Environment;
use crate::sys::fs::{entries, failed, folder_of};

pub struct ClientFolder {
    client: Client,
    real: PathBuf,
    pub stand_in: PathBuf,
}

impl ClientFolder {
    /// Makes it in `within`, and points the client at it. `None` if the client needs none.
    pub fn make(client: Client, within: &Path, env: &mut Environment) -> Result<Option<Self>> {
        let Some((variable, start)) = client.moved_by.filter(|_| client.crowds_settings) else { return Ok(None) };
        let folder = Path::new(if start.is_empty() { client.folder } else { start });
        let Some(real) = client.in_home(folder, env) else { return Ok(None) };
        let stand_in = within.join(folder);
        store::make_private_dir(&stand_in)?;
        // The file in which the hook is lent may be still to come.
        let lent = client.user_path(env).filter(|_| !client.reads_projects());
        for entry in entries(&real).filter(|it| !is_database(it)).chain(lent) {
            let name = stand_in.join(entry.file_name().unwrap_or_default());
            match is_role_file(&entry, client).then(|| fs::read(&entry)) {
                Some(Ok(text)) => store::write_atomically(&name, &text)?,
                _ => store::point_link(&name, &entry)?,
            }
        }
        env.set(variable, within.join(start).components().as_path());
        Ok(Some(Self { client, real, stand_in }))
    }

    /// Keeps a login that the client has saved as a new file. All else that it made here is dropped.
    pub fn keep_login(&self) -> Result<()> {
        for name in self.client.credentials.iter().filter_map(|it| Path::new(it).file_name()) {
            // The move comes first, so that the file cannot become a link after it is looked at.
            let taken = folder_of(&self.stand_in).join(name);
            let is_moved = fs::rename(self.stand_in.join(name), &taken).is_ok();
            if is_moved && taken.symlink_metadata().is_ok_and(|found| found.is_file()) {
                let login = fs::read(&taken).map_err(failed("read", &taken))?;
                store::write_atomically(&self.real.join(name), &login)?;
            }
        }
        Ok(())
    }
}

/// SQLite follows a link, and then makes its journal beside the real file.
fn is_database(file: &Path) -> bool {
    file.extension().is_some_and(|it| it.as_encoded_bytes().starts_with(b"sqlite"))
}

/// Codex follows no link to a subagent's settings.
fn is_role_file(file: &Path, client: Client) -> bool {
    let is_its_own = |name: &str| Path::new(name).file_name() == file.file_name();
    file.extension().is_some_and(|it| it == "toml") && file.is_file() && !client.settings().any(is_its_own)
}
