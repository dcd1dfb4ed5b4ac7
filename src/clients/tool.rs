//! What a client's tool call would do: run a shell line, touch files, or neither.

use std::path::PathBuf;

use serde_json::{Map, Value};

use super::Client;
use super::arguments::{FileAccess, NamedPath, named_paths};
use super::fields::{self, BadPayload, Fields, Result};
use super::spec::Tool;

pub(super) const TOOL: &[&str] = &["tool_name", "toolName", "tool"];
const COMMAND: &[&str] = &["command", "cmd"];
const PATH: &[&str] = &["file_path", "path", "filePath", "notebook_path", "absolute_path", "target_file"];
const PATCH: &[&str] = &["patchText", "patch", "input", "command"];

#[derive(Debug)]
pub struct ToolCall {
    /// In lower case.
    pub tool: String,
    pub id: Option<String>,
    /// Where it runs, from the payload's directory.
    pub directory: Option<PathBuf>,
    pub line: Option<String>,
    pub files: Vec<(FileAccess, PathBuf)>,
    /// The other paths in its arguments, whose use can only be inferred.
    pub named: Vec<NamedPath>,
}

impl ToolCall {
    pub(super) fn read(client: Client, payload: Fields<'_>) -> Result<Self> {
        let tool = payload.required(TOOL)?;
        let call = Self::of(client, tool, payload.get(&["tool_input", "toolArgs", "args", "input"]))?;
        Ok(Self { id: payload.label(&["tool_use_id", "callID", "tool_call_id"]), ..call })
    }

    pub(super) fn of(client: Client, tool: &str, arguments: Option<&Value>) -> Result<Self> {
        let decoded;
        let arguments = match arguments {
            Some(Value::Object(arguments)) => arguments,
            // Copilot may send the arguments as JSON inside a string, and a patch as bare text.
            Some(Value::String(text)) => {
                decoded = match fields::parse(text.as_bytes()) {
                    Ok(Value::Object(arguments)) => arguments,
                    Err(error @ BadPayload::TooMany) => return Err(error),
                    _ => Map::from_iter([("input".into(), (**text).into())]),
                };
                &decoded
            }
            _ => &Map::new(),
        };
        Self::with_arguments(client, tool.trim(), Fields(arguments))
    }

    pub(super) fn with_arguments(client: Client, name: &str, arguments: Fields<'_>) -> Result<Self> {
        let (id, directory, line, files, named) = Default::default();
        let call = Self { tool: name.to_lowercase(), id, directory, line, files, named };
        // The tool reads one of these names and ignores the rest, so a call that has several is judged by all.
        let file = |access| {
            arguments.required(PATH)?;
            let mut paths: Vec<_> = PATH.iter().filter_map(|name| arguments.get(&[name])?.as_str()).collect();
            paths.dedup();
            Ok(paths.into_iter().map(|path| (access, path.into())).collect())
        };
        let patch = arguments.get(PATCH).and_then(Value::as_str).map(patched_files).unwrap_or_default();
        let Some(tool) = client.tool(&call.tool) else { return Ok(call.naming(name, arguments)) };
        let files = match tool {
            Tool::Shell => return call.running(client, arguments),
            Tool::Shells => return Ok(Self { line: Some(separate_lines(arguments)?), ..call }),
            Tool::Watch if arguments.get(COMMAND).is_some() => return call.running(client, arguments),
            // Copilot reports a patch as `Edit` in Claude Code's dialect.
            Tool::Patch | Tool::Edit | Tool::Write if !patch.is_empty() && arguments.get(PATH).is_none() => Ok(patch),
            Tool::Patch => Err(BadPayload::Missing("*** Update File:")),
            Tool::Write => file(FileAccess::Replace),
            Tool::Edit => file(FileAccess::Edit),
            Tool::Editor => file(match arguments.text(&["command"])? {
                Some("view") => FileAccess::Read,
                Some("create") => FileAccess::Replace,
                _ => FileAccess::Edit,
            }),
            Tool::Delete => file(FileAccess::Delete),
            Tool::Read if arguments.get(PATH).is_some_and(Value::is_string) => {
                return Ok(Self { files: file(FileAccess::Read)?, ..call }.naming(name, arguments));
            }
            Tool::Watch | Tool::Read => return Ok(call.naming(name, arguments)),
        };
        Ok(Self { files: files?, ..call })
    }

    fn naming(self, tool: &str, arguments: Fields<'_>) -> Self {
        let mut named = named_paths(tool, arguments.0);
        named.retain(|named| self.files.iter().all(|(_, known)| *known != named.path));
        Self { named, ..self }
    }

    fn running(self, client: Client, arguments: Fields<'_>) -> Result<Self> {
        let line = match COMMAND.iter().find_map(|name| arguments.0.get(*name)) {
            Some(Value::String(line)) => line.clone(),
            Some(Value::Array(words)) => {
                let words: Option<Vec<_>> = words.iter().map(Value::as_str).collect();
                shell_words::join(words.ok_or(BadPayload::NotText(COMMAND[0]))?)
            }
            Some(_) => return Err(BadPayload::NotText(COMMAND[0])),
            None => return Err(BadPayload::Missing(COMMAND[0])),
        };
        let directory = arguments.text(client.directory_arguments)?.map(PathBuf::from);
        Ok(Self { directory, line: Some(line), ..self })
    }
}

/// One line that does what a list of commands does. Each is quoted, so that none can hide a part of the next.
fn separate_lines(arguments: Fields<'_>) -> Result<String> {
    const LIST: &str = "commands";
    fn line(command: &Value) -> Option<String> {
        let Some(words) = command.get("args").filter(|words| !words.is_null()) else {
            return Some(command.get("command").unwrap_or(command).as_str()?.to_owned());
        };
        let words: Option<Vec<_>> =
            [&command["command"]].into_iter().chain(words.as_array()?).map(Value::as_str).collect();
        Some(shell_words::join(words?))
    }
    let alone = arguments.get(&["command"]).map(|_| Value::Object(arguments.0.clone()));
    let given = [LIST, "cmd", "input"].into_iter().filter_map(|name| arguments.get(&[name])).chain(&alone);
    let commands = given.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    let lines: Vec<_> = commands.map(line).collect::<Option<_>>().ok_or(BadPayload::NotText(LIST))?;
    match &lines[..] {
        [] => Err(BadPayload::Missing(LIST)),
        [only] => Ok(only.clone()),
        _ => Ok(lines.iter().map(|line| shell_words::join(["bash", "-c", line])).collect::<Vec<_>>().join("\n")),
    }
}

/// The files that a `*** Begin Patch` text names. Clients accept an indented header, so this does too.
pub fn patched_files(patch: &str) -> Vec<(FileAccess, PathBuf)> {
    let mut files: Vec<(FileAccess, PathBuf)> = Vec::new();
    for (header, path) in patch.lines().filter_map(|line| line.trim().strip_prefix("*** ")?.split_once(':')) {
        let access = match header {
            "Add File" => FileAccess::Replace,
            "Update File" => FileAccess::Edit,
            "Delete File" => FileAccess::Delete,
            "Move to" => {
                if let Some((source, _)) = files.last_mut() {
                    *source = FileAccess::Delete;
                }
                FileAccess::Replace
            }
            _ => continue,
        };
        files.push((access, path.trim().into()));
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_names_each_file_with_what_happens_to_it() {
        let patch = "*** Begin Patch\r\n*** Add File: a: b.txt\r\n+*** Delete File: only text\n\
                     *** Update File: old\n*** Move to: new\n@@\n-x\n+y\n  *** Update File: /c\n\
                     *** Delete File: d\n*** End Patch\n";
        let expected = [
            (FileAccess::Replace, "a: b.txt"),
            (FileAccess::Delete, "old"),
            (FileAccess::Replace, "new"),
            (FileAccess::Edit, "/c"),
            (FileAccess::Delete, "d"),
        ];
        assert_eq!(patched_files(patch), expected.map(|(access, path)| (access, path.into())));
    }
}
