//! What would keep a client that starts here from calling our hook.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

use super::install::files_of;
use super::{receipt, settings};
use crate::clients::Client;
use crate::repo::Location;
use crate::store::PersonFolders;
use crate::sys::Environment;

/// A flag, a variable or a setting.
pub struct OffSwitch {
    name: &'static str,
    file: Option<PathBuf>,
}

impl OffSwitch {
    pub fn find(client: Client, arguments: &[OsString], env: &Environment) -> Option<Self> {
        let words: Vec<_> =
            arguments.iter().filter_map(|word| word.to_str()).take_while(|word| *word != "--").collect();
        let given = client.off_switch(&words, |name| Some(env.raw(name)?.as_encoded_bytes().to_vec()));
        given.map(|name| Self { name, file: None }).or_else(|| {
            settings_of(client, env)
                .into_iter()
                .find_map(|file| Self::in_text(client, &receipt::read(&file).ok()??, &file))
        })
    }

    /// For the arguments of `env`, `npx`, a shell or the like, which may set variables too.
    pub fn behind_launcher(client: Client, arguments: &[OsString], env: &Environment) -> Option<Self> {
        let words = arguments.iter().filter_map(|word| word.to_str()).flat_map(str::split_whitespace);
        let mut env = env.clone();
        words.clone().filter_map(|word| word.split_once('=')).for_each(|(name, value)| env.set(name, value));
        Self::find(client, &Vec::from_iter(words.filter(|word| *word != "--").map(OsString::from)), &env)
    }

    pub(super) fn in_text(client: Client, text: &str, source: &Path) -> Option<Self> {
        Some(Self { name: settings::off_switch(text, client)?, file: Some(source.to_owned()) })
    }
}

impl fmt::Display for OffSwitch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.file.as_ref().map(|file| format!(" in {}", file.display())).unwrap_or_default();
        write!(f, "`{}`{place} switches its hooks off", self.name)
    }
}

pub(super) fn settings_of(client: Client, env: &Environment) -> Vec<PathBuf> {
    let (top, moved) = (Location::find(env.cwd()).and_then(|found| found.work_dir), PersonFolders::of(env).moved());
    let places = |name: &&str| {
        let mut places = moved.places(client, name, env.home());
        // A moved file stands in for the usual one.
        places.drain(..places.len().saturating_sub(1));
        places
            .into_iter()
            .chain(top.iter().map(|top| top.join(name)))
            .chain([Path::new("/etc").join(name)])
            .collect::<Vec<_>>()
    };
    let mut files = files_of(client, env);
    files.extend(client.other_settings.iter().flat_map(places));
    files.retain(|file| file.is_file());
    files
}
