//! A client that a person describes in their config, as one that takes hooks like a client in the table.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Component, Path};

use serde::{Deserialize, Serialize};

use super::spec::{Attach, ClientSpec, EntryShape, Moment, Tool};
use super::table::{self, ANY_PROVIDER, CLIENTS, USUAL};
use crate::names::{UnknownName, normal};

#[derive(Debug, thiserror::Error)]
pub enum BadDescription {
    #[error("`{0}` cannot name a client; use up to {LONGEST_NAME} letters, digits and `-`, starting with a letter")]
    Name(String),
    #[error("lanekeeper already knows `{0}`; remove this description, or choose another name")]
    Known(String),
    #[error("`{0}` is not a file's path from the home folder or the top of a checkout, such as `.acme/hooks.json`")]
    File(String),
    #[error("`{0}` is in the home folder; give `project_file` a path from the top of a checkout")]
    InHome(String),
    #[error("`{0}` holds {1}'s hook, which serves this client too; use `lanekeeper init --agent {1}`")]
    SharedFile(String, &'static str),
    #[error("`{0}` is not a program's name, or the end of its path")]
    Program(String),
    #[error("`{0}` is not a variable's name")]
    Marker(String),
    #[error("`{0}` is set in people's terminals too; name a variable that only the agent's commands have")]
    CommonMarker(String),
    #[error("`event` must be a name such as `PreToolUse`")]
    Event,
    #[error("{0} loads a plug-in, which has no `event` to choose; remove that key")]
    PluginEvent(&'static str),
    #[error("the tool `{0}` is listed twice; keep it under one kind")]
    RepeatedTool(String),
}

const LONGEST_NAME: usize = 32;
/// Stored names use these for something else.
const RESERVED_NAMES: [&str; 2] = ["all", "lanekeeper"];
/// Such a marker would make an agent of the person, who could then approve nothing.
const COMMON_VARIABLES: [&str; 9] = ["HOME", "LANG", "LOGNAME", "PATH", "PWD", "SHELL", "SHLVL", "TERM", "USER"];

/// One that no client in the table has.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct ClientName(String);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Keys")]
pub struct Description(Keys);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `like` and `user_file`")]
struct Keys {
    like: Like,
    user_file: File,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    project_file: Option<ProjectFile>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    programs: Vec<Program>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    markers: Vec<Marker>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    event: Option<String>,
    #[serde(default)]
    tools: Tools,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table of lists, such as `shell = [\"run\"]`")]
struct Tools {
    shell: Vec<String>,
    read: Vec<String>,
    write: Vec<String>,
    edit: Vec<String>,
    delete: Vec<String>,
    patch: Vec<String>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(into = "&'static str", try_from = "String")]
struct Like(&'static ClientSpec);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
struct File(String);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
struct ProjectFile(File);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
struct Program(String);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
struct Marker(String);

impl ClientName {
    /// An entry that says nothing else.
    pub(super) fn bare_spec(&self) -> ClientSpec {
        ClientSpec { name: kept(&self.0), folder: kept(&format!(".{}", self.0)), ..USUAL }
    }
}

impl Description {
    /// The entry that it stands for. It opens nothing to the agent: no scratch folder, and no state in a sandbox.
    pub(super) fn spec(&self, name: &ClientName) -> ClientSpec {
        let Keys { like: Like(like), user_file, project_file, programs, markers, event, tools } = &self.0;
        let programs: Vec<_> = programs.iter().map(|program| &*program.0).collect();
        let is_wanted = |(_, moment): &&(_, Moment)| !moment.is_about_worktrees();
        let events = match event {
            Some(event) => vec![(kept(event), Moment::BeforeTool)],
            None => like.events.iter().filter(is_wanted).copied().collect(),
        };
        let own_tools = tools.kinds().map(|(tool, names)| (tool, all_kept(names.iter().map(|it| it.to_lowercase()))));
        ClientSpec {
            aliases: all_kept(programs.iter().filter(|program| !program.contains('/')).map(|program| normal(program))),
            programs: all_kept(programs.iter().copied().chain([&*name.0])),
            markers: all_kept(markers.iter().map(|marker| &marker.0)),
            project_file: kept(&project_file.as_ref().map_or(user_file, |file| &file.0).0),
            user_file: kept(&user_file.0),
            own_variables: ANY_PROVIDER,
            entry: like.entry,
            events_at_top: like.events_at_top,
            fails_closed: like.fails_closed,
            blocks_on_status: like.blocks_on_status,
            events: events.leak(),
            tools: own_tools.into_iter().chain(like.tools.iter().copied()).collect::<Vec<_>>().leak(),
            directory_arguments: like.directory_arguments,
            dialect: like.dialect,
            // Only our own plug-in is sure to send them.
            has_call_ids: matches!(like.entry, EntryShape::Plugin(_)),
            attach: if project_file.is_some() { Attach::ProjectFile } else { Attach::UserFile },
            ..name.bare_spec()
        }
    }
}

impl Tools {
    fn kinds(&self) -> [(Tool, &[String]); 6] {
        let Self { shell, read, write, edit, delete, patch } = self;
        use Tool::{Delete, Edit, Patch, Read, Shell, Write};
        [(Shell, shell), (Read, read), (Write, write), (Edit, edit), (Delete, delete), (Patch, patch)]
    }
}

/// An entry lasts as long as the process, as those in the table do.
fn kept(text: &str) -> &'static str {
    text.to_owned().leak()
}

fn all_kept(words: impl Iterator<Item = impl AsRef<str>>) -> &'static [&'static str] {
    words.map(|word| kept(word.as_ref())).collect::<Vec<_>>().leak()
}

fn is_word(text: &str, also: &[char]) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || also.contains(&letter))
}

/// The path without `.` and doubled slashes, if it stays below the folder that it starts in.
fn inner_path(text: &str) -> Option<String> {
    let names = Path::new(text).components().filter(|part| *part != Component::CurDir).map(|part| match part {
        Component::Normal(name) => name.to_str().filter(|name| !name.starts_with(['~', '$'])),
        _ => None,
    });
    let path = names.collect::<Option<Vec<_>>>()?.join("/");
    (!path.is_empty() && !text.ends_with('/') && !text.contains(char::is_control)).then_some(path)
}

impl TryFrom<String> for ClientName {
    type Error = BadDescription;

    fn try_from(written: String) -> Result<Self, BadDescription> {
        let name = normal(&written);
        if table::named(&name).is_some() {
            return Err(BadDescription::Known(name));
        }
        let is_fit = is_word(&name, &['-']) && name.len() <= LONGEST_NAME && !RESERVED_NAMES.contains(&&*name);
        if is_fit { Ok(Self(name)) } else { Err(BadDescription::Name(name)) }
    }
}

impl TryFrom<Keys> for Description {
    type Error = BadDescription;

    fn try_from(keys: Keys) -> Result<Self, BadDescription> {
        match (&keys.event, keys.like.0.entry) {
            (Some(_), EntryShape::Plugin(_)) => return Err(BadDescription::PluginEvent(keys.like.0.name)),
            (Some(event), _) if !is_word(event, &['_', '-', '.']) => return Err(BadDescription::Event),
            _ => {}
        }
        let mut seen = BTreeSet::new();
        let tools = keys.tools.kinds().map(|(_, names)| names).concat();
        let repeated = tools.into_iter().find(|tool| !seen.insert(tool.to_lowercase()));
        repeated.map_or(Ok(Self(keys)), |tool| Err(BadDescription::RepeatedTool(tool)))
    }
}

impl TryFrom<String> for File {
    type Error = BadDescription;

    fn try_from(written: String) -> Result<Self, BadDescription> {
        let Some(path) = inner_path(written.strip_prefix("~/").unwrap_or(&written)) else {
            return Err(BadDescription::File(written));
        };
        let has_it = |spec: &&ClientSpec| [spec.user_file, spec.project_file].contains(&&*path);
        match CLIENTS.iter().find(has_it) {
            Some(owner) => Err(BadDescription::SharedFile(path, owner.name)),
            None => Ok(Self(path)),
        }
    }
}

impl TryFrom<String> for ProjectFile {
    type Error = BadDescription;

    fn try_from(written: String) -> Result<Self, BadDescription> {
        if written.starts_with('~') { Err(BadDescription::InHome(written)) } else { written.try_into().map(Self) }
    }
}

impl TryFrom<String> for Program {
    type Error = BadDescription;

    fn try_from(written: String) -> Result<Self, BadDescription> {
        if table::named(&normal(&written)).is_some() {
            return Err(BadDescription::Known(written));
        }
        // The whole of a path is an end of it too.
        let root = if written.starts_with('/') { "/" } else { "" };
        let path = inner_path(written.trim_start_matches('/')).map(|path| Self(format!("{root}{path}")));
        path.ok_or(BadDescription::Program(written))
    }
}

impl TryFrom<String> for Marker {
    type Error = BadDescription;

    fn try_from(name: String) -> Result<Self, BadDescription> {
        match name {
            _ if !is_word(&name, &['_']) => Err(BadDescription::Marker(name)),
            _ if COMMON_VARIABLES.contains(&&*name) => Err(BadDescription::CommonMarker(name)),
            _ => Ok(Self(name)),
        }
    }
}

impl TryFrom<String> for Like {
    type Error = UnknownName;

    fn try_from(name: String) -> Result<Self, UnknownName> {
        let known = || CLIENTS.iter().map(|spec| spec.name.to_owned()).collect();
        table::named(&normal(&name)).map(Self).ok_or_else(|| UnknownName { kind: "client", name, known: known() })
    }
}

impl From<Like> for &'static str {
    fn from(like: Like) -> Self {
        like.0.name
    }
}

impl PartialEq for Like {
    fn eq(&self, other: &Self) -> bool {
        self.0.name == other.0.name
    }
}

impl fmt::Debug for Like {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.0.name)
    }
}
