//! Where variables have moved the clients' files to.

use std::path::{Path, PathBuf};

use super::Client;
use super::paths::is_within;
use super::spec::WorktreeFolder;

#[derive(Debug, Default)]
pub struct Moved(Vec<Move>);

/// The paths in a client's entry that begin with `start` are at `to`.
#[derive(Debug)]
struct Move {
    client: Client,
    start: &'static str,
    to: PathBuf,
}

impl Moved {
    /// Every variable that moves some client's files.
    pub fn variables() -> impl Iterator<Item = &'static str> {
        Client::all().flat_map(Client::movers).map(|(name, _)| name)
    }

    /// `value` gives a variable's path.
    pub fn by(value: impl Fn(&str) -> Option<PathBuf>) -> Self {
        let value = &value;
        let moves = |client: Client| {
            client.movers().filter_map(move |(name, start)| Some(Move { client, start, to: value(name)? }))
        };
        Self(Client::all().flat_map(moves).collect())
    }

    /// The moved files that hold our hook, or that could switch it off.
    pub fn hook_settings(&self) -> impl Iterator<Item = PathBuf> {
        self.0.iter().flat_map(|moved| moved.client.settings().filter_map(|file| moved.place_of(file)))
    }

    pub fn is_hook_setting(&self, path: &Path) -> bool {
        self.0.iter().any(|moved| path.starts_with(&moved.to)) && self.hook_settings().any(|file| file == path)
    }

    pub fn is_scratch(&self, path: &Path) -> bool {
        self.holds(path, |client| client.scratch)
    }

    pub fn is_credential(&self, path: &Path) -> bool {
        self.holds(path, |client| client.credentials)
    }

    pub fn is_memory(&self, path: &Path) -> bool {
        self.holds(path, |client| client.memory_folders)
    }

    /// Where a path in a client's entry may be: below `base`, and wherever it has been moved to.
    pub fn places(&self, client: Client, name: &str, base: Option<&Path>) -> Vec<PathBuf> {
        let moved = self.0.iter().filter(|moved| moved.client == client).filter_map(|moved| moved.place_of(name));
        base.map(|base| base.join(name)).into_iter().chain(moved).collect()
    }

    /// The folders in which a client makes worktrees of the checkout at `top`.
    pub fn worktree_folders(&self, client: Client, home: Option<&Path>, top: &Path) -> Vec<PathBuf> {
        let places = |folder: &WorktreeFolder| match *folder {
            WorktreeFolder::InHome(name) => self.places(client, name, home),
            WorktreeFolder::InCheckout(name) => vec![top.join(name)],
            WorktreeFolder::BesideCheckout(ending) => {
                let mut beside = top.as_os_str().to_owned();
                beside.push(ending);
                vec![beside.into()]
            }
        };
        client.worktrees.iter().flat_map(places).collect()
    }

    fn holds(&self, path: &Path, patterns: impl Fn(Client) -> &'static [&'static str]) -> bool {
        self.0.iter().any(|moved| {
            let Ok(inner) = path.strip_prefix(&moved.to) else { return false };
            let usual = Path::new(moved.start).join(inner);
            patterns(moved.client).iter().any(|pattern| is_within(&usual, pattern))
        })
    }
}

impl Move {
    fn place_of(&self, name: &str) -> Option<PathBuf> {
        Some(self.to.join(Path::new(name).strip_prefix(self.start).ok()?).components().collect())
    }
}
