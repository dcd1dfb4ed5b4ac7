//! A client in the table, and how to recognise one.

use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::described;
use super::spec::{Attach, ClientSpec, Moment, Tool};
use super::table::CLIENTS;
use crate::names::{UnknownName, normal};
use crate::sys::Environment;

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(into = "&'static str", try_from = "String")]
pub struct Client(&'static ClientSpec);

impl Client {
    /// Those in the table, and then those that the person has described.
    pub fn all() -> impl Iterator<Item = Self> {
        CLIENTS.iter().chain(described::specs()).map(Self)
    }

    /// Every client's name, for a message.
    pub fn names() -> String {
        Self::all().map(Self::name).collect::<Vec<_>>().join(", ")
    }

    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// The client that a program is, by its file name.
    pub fn of_program(program: &OsStr) -> Option<Self> {
        Path::new(program).file_stem()?.to_str()?.parse().ok()
    }

    /// The client whose agent started this process, with the client's own session id if it gives one.
    pub fn marked_in(env: &Environment) -> Option<(Self, Option<&str>)> {
        let client = Self::all().find(|client| client.markers.iter().any(|name| env.get(name).is_some()))?;
        Some((client, client.session_variables.iter().find_map(|name| env.text(name))))
    }

    /// Whether some client's tool of this name does nothing but run a line.
    pub fn is_shell_tool(name: &str) -> bool {
        Self::all().any(|client| matches!(client.own_tool(name), Some(Tool::Shell | Tool::Shells)))
    }

    /// Whether it runs git for itself.
    pub fn keeps_house(self) -> bool {
        !self.repositories.is_empty() || !self.worktrees.is_empty() || self.checkpoint_refs.is_some()
    }

    /// Whether a project's settings can hold its hook.
    pub fn reads_projects(self) -> bool {
        !matches!(self.attach, Attach::UserFile)
    }

    /// The files in a checkout that it reads hooks from.
    pub fn project_files(self) -> impl Iterator<Item = &'static str> {
        self.shared_file.into_iter().chain(self.reads_projects().then_some(self.project_file))
    }

    /// The variables that move its files, each with the start of the paths that it replaces.
    pub fn movers(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.moved_by.into_iter().chain(self.0.also_moved_by.iter().copied())
    }

    /// Every file that holds our hook or could switch it off, each as the table spells it.
    pub fn settings(self) -> impl Iterator<Item = &'static str> {
        self.project_files().chain([self.user_file]).chain(self.0.other_settings.iter().copied())
    }

    /// Whether these variables are those of its agent's command, and not of a program that it runs for itself.
    pub fn marks_a_command(self, env: &Environment) -> bool {
        self.markers.iter().any(|name| !self.own_markers.contains(name) && env.get(name).is_some())
    }

    /// The flag or variable with which it would run no hooks.
    pub fn off_switch(self, arguments: &[&str], variable: impl Fn(&str) -> Option<Vec<u8>>) -> Option<&'static str> {
        // A flag may be two arguments, or an option's attached value, as in `-cfeatures.hooks=false`.
        let is_given = |flag: &&str| {
            let words: Vec<_> = flag.split(' ').collect();
            arguments.windows(words.len()).any(|window| window == words)
                || arguments.iter().any(|word| word.starts_with('-') && word.ends_with(flag))
        };
        let is_set = |name: &&str| variable(name).is_some_and(|value| !matches!(&value[..], b"" | b"0" | b"false"));
        self.off_flags.iter().copied().find(is_given).or_else(|| self.off_variables.iter().copied().find(is_set))
    }

    /// Where `user_file` is. `None` if there is no home folder.
    pub fn user_path(self, env: &Environment) -> Option<PathBuf> {
        self.in_home(Path::new(self.user_file), env)
    }

    /// Where a path from the home folder is, once `moved_by` has had its say.
    pub fn in_home(self, file: &Path, env: &Environment) -> Option<PathBuf> {
        let moved = self.moved_by.and_then(|(name, start)| Some(env.path(name)?.join(file.strip_prefix(start).ok()?)));
        moved.or_else(|| Some(env.home()?.join(file)))
    }

    pub(super) fn tool(self, name: &str) -> Option<Tool> {
        self.then_the_others().find_map(|client| client.own_tool(name))
    }

    pub(super) fn moment(self, event: &str) -> Option<Moment> {
        let mut known = self.then_the_others().flat_map(|client| client.0.events.iter().chain(client.0.other_events));
        known.find(|(name, _)| name.eq_ignore_ascii_case(event)).map(|(_, moment)| *moment)
    }

    fn own_tool(self, name: &str) -> Option<Tool> {
        self.tools.iter().find(|(_, names)| names.contains(&name)).map(|(tool, _)| *tool)
    }

    /// Clients take over each other's names from one version to the next, and a name that nobody knows is not judged.
    fn then_the_others(self) -> impl Iterator<Item = Self> {
        std::iter::once(self).chain(CLIENTS.iter().map(Self))
    }
}

impl std::ops::Deref for Client {
    type Target = ClientSpec;

    fn deref(&self) -> &ClientSpec {
        self.0
    }
}

impl PartialEq for Client {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Client {}

impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

impl std::str::FromStr for Client {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        let wanted = normal(name);
        let known = || Self::all().map(|client| client.to_string()).collect();
        let found = Self::all().find(|client| client.is_named(&wanted));
        found.ok_or_else(|| UnknownName { kind: "client", name: name.to_owned(), known: known() })
    }
}

/// For a name that we have stored, which must stay readable when its description is gone.
impl TryFrom<String> for Client {
    type Error = UnknownName;

    fn try_from(name: String) -> Result<Self, UnknownName> {
        name.parse().or_else(|unknown| name.try_into().map(described::by_name_alone).map(Self).map_err(|_| unknown))
    }
}

impl From<Client> for &'static str {
    fn from(client: Client) -> Self {
        client.name
    }
}
