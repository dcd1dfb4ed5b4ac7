//! Cutting a transcript into rows, in flat memory.
//!
//! A JSON parser holds each string whole, and cannot go on after a fault. So this finds where a row ends, shortens its
//! long strings, and only then has it parsed. Rows may be one a line, or the items of one large document.

use std::io::{self, BufRead};
use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::Value;

use super::formats::LIST_KEY;

/// How much of a string is kept: more than the longest shell line that can be read.
const MAX_STRING: usize = 4 << 20;
/// The memory that a row may take once it is parsed, and roughly what each value adds to its text.
const MAX_ROW: usize = 16 << 20;
const VALUE_COST: usize = 100;

#[derive(Debug, PartialEq)]
pub enum Row {
    Whole(Value),
    /// Cut off, or not JSON.
    Unreadable,
    Oversized,
}

pub struct Rows<R> {
    input: R,
    text: Vec<u8>,
    cost: usize,
    /// The list whose items are being read as rows.
    list: Option<List>,
}

#[derive(Clone, Copy)]
enum List {
    Bare,
    InDocument,
}

impl<R: BufRead> Rows<R> {
    pub fn new(input: R) -> Self {
        Self { input, text: Vec::new(), cost: 0, list: None }
    }

    pub fn next(&mut self) -> io::Result<Option<Row>> {
        self.text.clear();
        self.cost = 0;
        while let Some(byte) = self.take_if(|_| true)? {
            match (byte, self.list) {
                // The last three make up a byte order mark.
                (b' ' | b'\t' | b'\r' | b'\n' | 0xef | 0xbb | 0xbf, _) | (b',', Some(_)) => {}
                (b'{', _) => return self.object().map(Some),
                (b'[', None) => self.list = Some(List::Bare),
                (b']', Some(List::Bare)) => self.list = None,
                (b']', Some(List::InDocument)) => {
                    // What follows the list says nothing of any call.
                    self.list = None;
                    self.object()?;
                    self.text.clear();
                    self.cost = 0;
                }
                _ => {
                    self.list = None;
                    self.input.skip_until(b'\n')?;
                    return Ok(Some(Row::Unreadable));
                }
            }
        }
        Ok(self.list.take().map(|_| Row::Unreadable))
    }

    /// Reads on from just inside an object.
    fn object(&mut self) -> io::Result<Row> {
        let mut depth = 1_usize;
        self.keep(b"{");
        while depth > 0 {
            let Some(byte) = self.take_if(|_| true)? else { return Ok(self.cut_off()) };
            match byte {
                // Within a document, objects are indented.
                b'\n' if self.input.fill_buf()?.first() == Some(&b'{') => return Ok(self.cut_off()),
                b' ' | b'\t' | b'\r' | b'\n' => continue,
                b'[' if depth == 1 && self.list.is_none() && self.is_at_list() => {
                    self.list = Some(List::InDocument);
                    self.keep(b"[]}");
                    break;
                }
                b'"' if !self.string()? => return Ok(self.cut_off()),
                b'"' | b',' => self.cost += VALUE_COST,
                b'{' | b'[' => (depth, self.cost) = (depth + 1, self.cost + VALUE_COST),
                b'}' | b']' => depth -= 1,
                _ => {}
            }
            self.keep(&[byte]);
        }
        Ok(if self.cost > MAX_ROW { Row::Oversized } else { parse(&self.text).map_or(Row::Unreadable, Row::Whole) })
    }

    fn cut_off(&mut self) -> Row {
        self.list = None;
        Row::Unreadable
    }

    fn is_at_list(&self) -> bool {
        let key = self.text.strip_suffix(b"\":").and_then(|text| text.strip_suffix(LIST_KEY.as_bytes()));
        key.is_some_and(|before| before.ends_with(b"\""))
    }

    /// Reads on from just inside a string, and keeps all but its last quote. False if the line ends first.
    fn string(&mut self) -> io::Result<bool> {
        self.keep(b"\"");
        let end = (self.text.len() + MAX_STRING).min(MAX_ROW);
        loop {
            let buffer = self.input.fill_buf()?;
            let plain = memchr::memchr3(b'"', b'\\', b'\n', buffer).unwrap_or(buffer.len());
            let kept = &buffer[..plain.min(end.saturating_sub(self.text.len()))];
            self.text.extend_from_slice(kept);
            self.cost += kept.len();
            self.input.consume(plain);
            match self.take_if(|byte| b"\"\\\n".contains(&byte))? {
                Some(b'"') => return Ok(true),
                Some(b'\\') => self.escape(self.text.len() < end)?,
                None if plain > 0 => {}
                _ => return Ok(false),
            }
        }
    }

    /// An escape is kept whole or not at all.
    fn escape(&mut self, is_kept: bool) -> io::Result<()> {
        let Some(letter) = self.take_if(|byte| byte != b'\n')? else { return Ok(()) };
        if is_kept {
            self.keep(&[b'\\', letter]);
            for _ in 0..if letter == b'u' { 4 } else { 0 } {
                let digit = self.take_if(|byte| byte.is_ascii_hexdigit())?;
                self.keep(digit.as_slice());
            }
        }
        Ok(())
    }

    fn keep(&mut self, bytes: &[u8]) {
        self.cost += bytes.len();
        if self.cost <= MAX_ROW {
            self.text.extend_from_slice(bytes);
        }
    }

    fn take_if(&mut self, fits: impl FnOnce(u8) -> bool) -> io::Result<Option<u8>> {
        let byte = self.input.fill_buf()?.first().copied().filter(|byte| fits(*byte));
        self.input.consume(byte.iter().len());
        Ok(byte)
    }
}

fn parse(row: &[u8]) -> Option<Value> {
    // JavaScript writes half of a surrogate pair where it has cut a string short.
    static SURROGATE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\\u[dD][89a-fA-F][0-9a-fA-F]{2}").expect("the pattern is valid"));
    let text = String::from_utf8_lossy(row);
    serde_json::from_str(&text).or_else(|_| serde_json::from_str(&SURROGATE.replace_all(&text, r"\ufffd"))).ok()
}

#[cfg(test)]
mod tests {
    use std::io::{BufReader, Read};

    use serde_json::json;

    use super::*;

    fn all(input: impl BufRead) -> Vec<Row> {
        let mut rows = Rows::new(input);
        let all = std::iter::from_fn(|| rows.next().unwrap()).collect();
        assert!(rows.text.capacity() <= 2 * MAX_ROW);
        all
    }

    /// The rows, which must not depend on where the buffer ends.
    fn shown(text: &[u8]) -> String {
        let rows = all(text);
        assert_eq!(rows, all(BufReader::with_capacity(1, text)));
        let show = |row: &Row| if let Row::Whole(row) = row { row.to_string() } else { format!("{row:?}") };
        rows.iter().map(show).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_row_that_is_cut_off_anywhere_costs_only_itself() {
        let row = br#"{"a": [1, {"b": "x\"\u00e9\\"}], "c": null}"#;
        for length in 1..row.len() {
            assert_eq!(shown(&[&row[..length], b"\n{\"n\":1}\n"].concat()), r#"Unreadable {"n":1}"#, "{length}");
            assert_eq!(shown(&[b"{\"n\":1}\r\n", &row[..length]].concat()), r#"{"n":1} Unreadable"#, "{length}");
        }
    }

    #[test]
    fn odd_bytes_and_other_lines_are_passed_over() {
        let text = b"\xef\xbb\xbf{\"a\":\"\xff\"}\r\n\r\n[INFO] up\n7\n{\"b\":\"\\ud83d\"}";
        assert_eq!(shown(text), "{\"a\":\"\u{fffd}\"} Unreadable Unreadable {\"b\":\"\u{fffd}\"}");
    }

    #[test]
    fn a_document_gives_its_head_and_then_each_message() {
        let document = json!({"id": 1, "messages": [{"messages": [2]}, {"n": 3}], "summary": {"a": "]"}});
        for text in [format!("{document}"), format!("{document:#}\n")] {
            assert_eq!(shown(text.as_bytes()), r#"{"id":1,"messages":[]} {"messages":[2]} {"n":3}"#);
        }
        assert_eq!(shown(b"[\n{\"n\":1},\n{\"n\":2}\n]"), r#"{"n":1} {"n":2}"#);
        assert_eq!(shown(b"{\"messages\":[{\"n\":1},"), r#"{"messages":[]} {"n":1} Unreadable"#);
    }

    #[test]
    fn a_long_string_is_shortened_and_the_rest_of_its_row_is_read() {
        let long = io::repeat(b'x').take(4 * MAX_ROW as u64);
        let rows = all(BufReader::new(br#"{"a":""#.chain(long).chain(&br#"\n\u00e9","b":1}"#[..])));
        assert_eq!(rows, [Row::Whole(json!({"a": "x".repeat(MAX_STRING), "b": 1}))]);
    }

    #[test]
    fn a_row_of_too_many_values_is_passed_over() {
        let text = format!("{{\"a\":[{}0]}}\n{{}}", "0,".repeat(MAX_ROW / VALUE_COST));
        assert_eq!(all(text.as_bytes()), [Row::Oversized, Row::Whole(json!({}))]);
    }
}
