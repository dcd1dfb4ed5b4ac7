//! The tool calls in a transcript's rows, each once.

use std::collections::{HashSet, VecDeque};
use std::hash::{BuildHasher, Hash, RandomState};
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

use super::formats::{CallShape, FORMATS, Format, ToolName};
use super::rows::{Row, Rows};
use crate::clients::ToolCall;

/// A shorter id may be a counter, which starts again in each session or turn.
const UNIQUE_ID_LENGTH: usize = 16;
/// How many keys are sure to be remembered. A call has one or two.
const REMEMBERED: usize = 200_000;

#[derive(Debug)]
pub struct PastCall {
    pub call: ToolCall,
    /// The client's folder, if a row so far has named it.
    pub cwd: Option<PathBuf>,
}

/// The rows that were passed over.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Skipped {
    /// Cut off, not JSON, or with a call that lacks its command or path.
    pub unreadable: u64,
    pub oversized: u64,
    /// Of a type that no client is known to write.
    pub unknown: u64,
}

/// The latest calls, over all transcripts: a resumed session copies those of the one before it.
#[derive(Default)]
pub struct Seen {
    hasher: RandomState,
    transcripts: usize,
    newer: HashSet<u64>,
    older: HashSet<u64>,
}

impl Seen {
    /// `message` is the id of the call's row, which may be written again, with the call's place in it.
    fn is_new(&mut self, call: &ToolCall, id: Option<&str>, message: Option<(&str, usize)>) -> bool {
        let content = (self.transcripts, &call.tool, &call.line, &call.files, &call.named);
        let is_new_id = id.is_none_or(|id| self.insert((id, (id.len() < UNIQUE_ID_LENGTH).then_some(content))));
        is_new_id && message.is_none_or(|message| self.insert((self.transcripts, message, id)))
    }

    fn insert(&mut self, key: impl Hash) -> bool {
        if self.newer.len() == REMEMBERED {
            self.older = std::mem::take(&mut self.newer);
        }
        let key = self.hasher.hash_one(key);
        self.newer.insert(key) && !self.older.contains(&key)
    }
}

/// One transcript, of any client. It ends early if reading fails, and `finish` then says why.
pub struct Calls<'a, R> {
    rows: Rows<R>,
    seen: &'a mut Seen,
    skipped: &'a mut Skipped,
    cwd: Option<PathBuf>,
    waiting: VecDeque<ToolCall>,
    /// Whether some row is a client's. `None` before the first row.
    is_transcript: Option<bool>,
    failure: Option<io::Error>,
}

impl<'a, R: BufRead> Calls<'a, R> {
    pub fn new(input: R, seen: &'a mut Seen, skipped: &'a mut Skipped) -> Self {
        seen.transcripts += 1;
        let (cwd, waiting, is_transcript, failure) = Default::default();
        Self { rows: Rows::new(input), seen, skipped, cwd, waiting, is_transcript, failure }
    }

    /// Whether it was a transcript. An empty file is one that has not begun.
    pub fn finish(self) -> io::Result<bool> {
        self.failure.map_or(Ok(self.is_transcript != Some(false)), Err)
    }

    fn read(&mut self, row: &Value) {
        if let Some(cwd) = cwd_in(row) {
            self.cwd = Some(cwd.to_owned());
        }
        let mut formats = FORMATS.iter().filter(|format| format.knows(row)).peekable();
        match formats.peek() {
            Some(_) => self.is_transcript = Some(true),
            None => self.skipped.unknown += 1,
        }
        let mut is_whole = true;
        for format in formats {
            for shape in format.calls.iter().filter(|shape| row["type"] == shape.row) {
                for (place, tool, found) in shape.calls_in(row) {
                    let client = format.tools_of.parse().expect("a format names a client in the table");
                    let Ok(call) = ToolCall::of(client, tool, found.pointer(shape.arguments)) else {
                        is_whole = false;
                        continue;
                    };
                    let id = found.pointer(shape.id).and_then(Value::as_str).filter(|id| !id.is_empty());
                    if self.seen.is_new(&call, id, row["id"].as_str().map(|message| (message, place))) {
                        self.waiting.push_back(call);
                    }
                }
            }
        }
        self.skipped.unreadable += u64::from(!is_whole);
    }
}

impl<R: BufRead> Iterator for Calls<'_, R> {
    type Item = PastCall;

    fn next(&mut self) -> Option<PastCall> {
        while self.waiting.is_empty() {
            let row = self.rows.next().map_err(|error| self.failure = Some(error)).ok()??;
            self.is_transcript.get_or_insert(false);
            match row {
                Row::Whole(row) => self.read(&row),
                Row::Unreadable => self.skipped.unreadable += 1,
                Row::Oversized => self.skipped.oversized += 1,
            }
        }
        Some(PastCall { call: self.waiting.pop_front()?, cwd: self.cwd.clone() })
    }
}

/// The folder that a row says its client is in.
pub(super) fn cwd_in(row: &Value) -> Option<&Path> {
    let places = FORMATS.iter().flat_map(|format| format.cwd);
    let mut places = places.filter(|(kind, _)| kind.is_none_or(|kind| row["type"] == kind));
    let can_be_path = |text: &&str| (1..4096).contains(&text.len()) && !text.contains('\0');
    places.find_map(|(_, place)| row.pointer(place)?.as_str().filter(can_be_path)).map(Path::new)
}

impl Format {
    fn knows(&self, row: &Value) -> bool {
        self.types.iter().any(|kind| row["type"] == *kind) || self.marks.iter().any(|key| row.get(key).is_some())
    }
}

impl CallShape {
    /// Each call, after its place in the row and its tool's name.
    fn calls_in<'a>(&self, row: &'a Value) -> impl Iterator<Item = (usize, &'a str, &'a Value)> {
        let found = match row.pointer(self.at) {
            Some(Value::Array(list)) => &list[..],
            one => one.map(std::slice::from_ref).unwrap_or_default(),
        };
        let calls = found.iter().enumerate().filter(|(_, call)| self.kind.is_none_or(|kind| call["type"] == kind));
        calls.filter_map(|(place, call)| match self.tool {
            ToolName::At(name) => Some((place, call.pointer(name)?.as_str()?, call)),
            ToolName::Always(name) => Some((place, name, call)),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::clients::Client;

    fn lines(seen: &mut Seen, calls: &[(&str, &str)]) -> Vec<String> {
        let row = |(id, line): &(&str, &str)| {
            json!({"type": "call-started", "toolUseId": id, "name": "Bash", "input": {"command": line}}).to_string()
        };
        let text = calls.iter().map(row).collect::<Vec<_>>().join("\n");
        Calls::new(text.as_bytes(), seen, &mut Skipped::default()).filter_map(|past| past.call.line).collect()
    }

    #[test]
    fn a_long_id_is_one_call_everywhere_and_a_counter_only_in_its_own_transcript() {
        let (mut seen, long) = (Seen::default(), "toolu_01A09q90qw90lq917835");
        let calls = [(long, "a"), (long, "a"), ("call_0", "b"), ("call_0", "b"), ("call_0", "c"), ("call_1", "c")];
        assert_eq!(lines(&mut seen, &calls), ["a", "b", "c", "c"]);
        assert_eq!(lines(&mut seen, &calls), ["b", "c", "c"]);
    }

    #[test]
    fn only_the_latest_calls_are_remembered() {
        let mut seen = Seen::default();
        assert!((0..=2 * REMEMBERED).all(|call| seen.insert(call)));
        assert!(!seen.insert(REMEMBERED));
        assert!(seen.insert(0_usize));
    }

    #[test]
    fn each_format_has_a_clients_tools_and_knows_the_rows_that_hold_its_calls() {
        for format in FORMATS {
            assert!(format.tools_of.parse::<Client>().is_ok(), "{}", format.name);
            assert!(format.calls.iter().all(|shape| format.types.contains(&shape.row)), "{}", format.name);
        }
    }
}
