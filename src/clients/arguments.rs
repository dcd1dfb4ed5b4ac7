//! The paths in the arguments of a tool that the table does not describe, such as an MCP server's.
//!
//! All that there is to go by is what the tool and each argument are called, and how a value is spelled.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use heck::ToSnakeCase;
use serde_json::{Map, Value};

use crate::names::listed;

/// What a client's file tool does to a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum FileAccess {
    Read,
    Edit,
    Replace,
    Delete,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct NamedPath {
    pub access: FileAccess,
    pub path: PathBuf,
    pub whereabouts: Whereabouts,
}

/// What the arguments say of the machine that a path is on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Whereabouts {
    /// It starts with `~` or `file:`.
    Here,
    /// `/a/b` may as well be part of a URL.
    Unsaid,
    /// They also name a repository, a bucket or a host.
    Elsewhere,
}

/// What a tool does, by the first of these words in its name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Verb {
    /// Sees names, and no content.
    List,
    Read,
    Edit,
    Write,
    Copy,
    Move,
    Delete,
}

const VERBS: [(Verb, &str); 7] = [
    (Verb::List, "list ls glob tree stat exists"),
    (Verb::Read, "read get view open show cat search find grep fetch load upload send attach"),
    (Verb::Edit, "edit append patch replace insert modify update touch mkdir chmod chown"),
    (Verb::Write, "write overwrite save create put store download export screenshot truncate"),
    (Verb::Copy, "copy cp"),
    (Verb::Move, "move mv rename"),
    (Verb::Delete, "delete remove rm rmdir unlink trash"),
];
/// A tool that makes or deletes one of these only refers to a file.
const NOT_FILES: &str = "issue comment review request message breakpoint bookmark session terminal todo task";
/// Arguments that choose among a tool's verbs.
const VERB_ARGUMENTS: &str = "action operation op command mode tool tool_name";
const REMOTE_ARGUMENTS: &str = "owner repo repository project_id projectId repo_id repositoryId pull_number pullNumber \
    bucket host hostname pod container container_id sandbox_id endpoint base_url baseUrl";

// The words of an argument's name.
const PROSE: &str = "body message msg query q search pattern regex regexp text content contents prompt description title \
    subject summary comment note notes reason instruction instructions question answer thought plan string str value \
    values code script expression sql command cmd diff patch label labels term terms keyword keywords replacement \
    exclude excludes ignore line lines observations selector";
const PATHS: &str = "path paths file files filename filenames filepath filepaths dir dirs directory directories folder \
    folders source sources src destination dest dst target attachment attachments include";
const ADDRESSES: &str = "url urls uri uris href link endpoint route";
const SOURCES: &str = "source sources src from input old original template attachment attachments";
const OUTPUTS: &str = "output out outfile save";
const DESTINATIONS: &str = "destination dest dst";
/// Destinations, for a tool that takes a file from one place to another.
const TARGETS: &str = "to target new";
/// Where a tool works, which is not what it changes.
const SETTINGS: &str = "cwd root repo repository project workspace working workdir base";

/// `tool` is spelled as the client sent it, since its capitals may part its words.
pub fn named_paths(tool: &str, arguments: &Map<String, Value>) -> Vec<NamedPath> {
    let name = Name::of(tool.rsplit("__").next().unwrap_or(tool));
    let verb = name.verb().filter(|_| !name.has(NOT_FILES)).unwrap_or(Verb::Read);
    let mut found = Vec::new();
    Scope { verb, is_remote: false }.object(&Name::of(""), arguments, &mut found);
    found
}

/// A tool's or an argument's name, in snake case.
struct Name(String);

impl Name {
    fn of(name: &str) -> Self {
        Self(name.to_snake_case())
    }

    fn has(&self, list: &str) -> bool {
        self.0.split('_').any(|word| listed(list, word))
    }

    /// The last word says what a thing is: `file_text` is text, and `text_file` a file.
    fn is(&self, list: &str) -> bool {
        self.0.rsplit('_').next().is_some_and(|word| listed(list, word))
    }

    fn verb(&self) -> Option<Verb> {
        self.0.split('_').find_map(|word| VERBS.iter().find(|(_, list)| listed(list, word)).map(|(verb, _)| *verb))
    }
}

/// What holds for an object's values, and for the objects inside it.
#[derive(Clone, Copy)]
struct Scope {
    verb: Verb,
    is_remote: bool,
}

impl Scope {
    fn object(self, name: &Name, object: &Map<String, Value>, found: &mut Vec<NamedPath>) {
        let chosen = VERB_ARGUMENTS.split(' ').filter_map(|key| object.get(key)?.as_str());
        let verb = chosen.filter(|word| word.len() < 64 && !word.contains(' ')).find_map(|word| Name::of(word).verb());
        let is_remote = |(key, value): (&String, &Value)| {
            listed(REMOTE_ARGUMENTS, key) && !value.is_null() && !value.as_str().is_some_and(starts_like_a_path)
        };
        let scope = Self { verb: verb.unwrap_or(self.verb), is_remote: self.is_remote || object.iter().any(is_remote) };
        for (key, value) in object {
            match name.is(PATHS) && starts_like_a_path(key) {
                // A table of files and their contents.
                true => scope.text(name, key, found),
                false => scope.value(&Name::of(key), value, found),
            }
        }
    }

    fn value(self, name: &Name, value: &Value, found: &mut Vec<NamedPath>) {
        match value {
            Value::Object(object) => self.object(name, object, found),
            Value::Array(items) => items.iter().for_each(|item| self.value(name, item, found)),
            Value::String(text) if !name.is(PROSE) => self.text(name, text, found),
            _ => {}
        }
    }

    fn text(self, name: &Name, text: &str, found: &mut Vec<NamedPath>) {
        let (text, names_a_path) = (text.trim(), name.is(PATHS));
        // A `source` may be code, and a `target` a sentence.
        let quotes_a_path = [" ", "'", "\""].iter().any(|mark| text.split(mark).skip(1).any(starts_like_a_path));
        if text.is_empty() || text.contains(char::is_control) || quotes_a_path || (text.contains(' ') && !names_a_path)
        {
            return;
        }
        let (path, whereabouts) = match local_path(text) {
            Some(path) => (path, Whereabouts::Here),
            None if name.is(ADDRESSES) || text.contains("://") || !(names_a_path || starts_like_a_path(text)) => return,
            None if self.is_remote && !name.has("local") => (text.into(), Whereabouts::Elsewhere),
            None => (text.into(), Whereabouts::Unsaid),
        };
        found.extend(self.accesses(name).iter().map(|&access| NamedPath { access, path: path.clone(), whereabouts }));
    }

    fn accesses(self, name: &Name) -> &'static [FileAccess] {
        use FileAccess::*;
        match self.verb {
            _ if name.has(OUTPUTS) || name.has(DESTINATIONS) => &[Replace],
            Verb::List => &[],
            Verb::Read => &[Read],
            _ if name.has(SETTINGS) => &[Read],
            Verb::Copy | Verb::Move if name.has(TARGETS) => &[Replace],
            Verb::Move => &[Read, Delete],
            Verb::Copy => &[Read],
            Verb::Delete => &[Delete],
            _ if name.has(SOURCES) => &[Read],
            Verb::Edit => &[Edit],
            Verb::Write => &[Replace],
        }
    }
}

fn starts_like_a_path(text: &str) -> bool {
    ["/", "./", "../", "~/"].iter().any(|start| text.starts_with(start))
}

/// The path, if its spelling shows that it is on this machine.
fn local_path(text: &str) -> Option<PathBuf> {
    let in_home = ["~", "$HOME", "${HOME}"].iter().find_map(|home| text.strip_prefix(home));
    if let Some(rest) = in_home.filter(|rest| rest.is_empty() || rest.starts_with('/')) {
        return Some(format!("~{rest}").into());
    }
    let (_, address) = text.split_once(':').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file"))?;
    let address = address.strip_prefix("//").map_or(address, |rest| rest.strip_prefix("localhost").unwrap_or(rest));
    let path = address.split(['?', '#']).next().filter(|path| starts_like_a_path(path))?;
    let bytes: Vec<u8> = percent_encoding::percent_decode_str(path).take_while(|byte| *byte != 0).collect();
    Some(OsString::from_vec(bytes).into())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn named(tool: &str, arguments: Value) -> String {
        let paths = named_paths(tool, arguments.as_object().unwrap());
        let shown = paths.iter().map(|it| format!("{:?} {} {:?}", it.access, it.path.display(), it.whereabouts));
        shown.collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn the_names_of_the_tool_and_the_argument_say_what_happens_to_a_path() {
        for (tool, arguments, expected) in [
            ("mcp__fs__writeFile", json!({"filePath": "a b.txt"}), "Replace a b.txt Unsaid"),
            ("mcp__write__get_edit_history", json!({"path": "a"}), "Read a Unsaid"),
            ("fs-copy", json!({"from": "/a", "to": "$HOME/b"}), "Read /a Unsaid, Replace ~/b Here"),
            ("MCP:rename", json!({"path": "a", "new_path": "b"}), "Read a Unsaid, Delete a Unsaid, Replace b Unsaid"),
            ("render", json!({"input_file": "a", "output_file": "b"}), "Read a Unsaid, Replace b Unsaid"),
            ("files", json!({"steps": [{"op": "append", "path": "a"}, {"path": "b"}]}), "Edit a Unsaid, Read b Unsaid"),
            ("write_all", json!({"files": {"~/a": "/b"}, "cwd": "/c"}), "Replace ~/a Here, Read /c Unsaid"),
            ("create_issue", json!({"file": "a"}), "Read a Unsaid"),
            ("put", json!({"bucket": "b", "path": "a"}), "Replace a Elsewhere"),
            ("list_directory", json!({"path": "~/.ssh"}), ""),
        ] {
            assert_eq!(named(tool, arguments), expected, "{tool}");
        }
    }

    #[test]
    fn a_file_address_is_decoded_and_no_other_address_is_a_path() {
        for address in ["file:///a/b%20c", "FILE://localhost/a/b%20c#top", "file:/a/%62%20c?x=1"] {
            assert_eq!(named("navigate", json!({"url": address})), "Read /a/b c Here");
        }
        for address in ["https://example.com/a", "/login", "file://server/share", "file:name"] {
            assert_eq!(named("navigate", json!({"url": address})), "");
        }
    }
}
