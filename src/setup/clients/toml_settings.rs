//! Settings in TOML, with and without our `[[hooks]]` tables. All else in them, comments included, stays.

use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item, Table};

use super::entry::handler_binary;
use super::unfit::Unfit;

const HOOKS: &str = "hooks";
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// `text` with a table for each of these events and entries, in place of any earlier ones of ours.
pub fn with_hooks(text: &str, wanted: &[(&str, Value)]) -> Result<String, Unfit> {
    let mut document = parse(text)?;
    remove_ours(&mut document);
    // `hooks = []` is a list too, and cannot stand beside `[[hooks]]`.
    let present = document.remove(HOOKS).filter(|item| !item.as_array().is_some_and(|list| list.is_empty()));
    let present = present.map(Item::into_array_of_tables).transpose().map_err(|_| Unfit::NotTables)?;
    let mut tables = present.unwrap_or_default();
    for (event, entry) in wanted {
        let mut table = Table::new();
        table["event"] = (*event).into();
        table["command"] = entry["command"].as_str().unwrap_or_default().into();
        table["timeout"] = entry["timeout"].as_i64().unwrap_or_default().into();
        tables.push(table);
    }
    document[HOOKS] = tables.into();
    Ok(written_like(text, &document))
}

/// `text` without our tables. `None` if they were all that it held.
pub fn without_hooks(text: &str) -> Result<Option<String>, Unfit> {
    let mut document = parse(text)?;
    if !remove_ours(&mut document) {
        return Ok(Some(text.to_owned()));
    }
    Ok(Some(written_like(text, &document)).filter(|rest| !rest.trim().is_empty()))
}

/// The binary that our tables in `text` call, if it has any.
pub fn binary_in(text: &str) -> Option<String> {
    parse(text).ok()?.remove(HOOKS)?.into_array_of_tables().ok()?.iter().find_map(binary_of)
}

fn binary_of(table: &Table) -> Option<String> {
    handler_binary(&json!({"command": table.get("command")?.as_str()?}))
}

/// Says whether there were any.
fn remove_ours(document: &mut DocumentMut) -> bool {
    let present = document.get(HOOKS).cloned().and_then(|item| item.into_array_of_tables().ok());
    let Some(mut tables) = present.filter(|all| all.iter().any(|it| binary_of(it).is_some())) else { return false };
    tables.retain(|table| binary_of(table).is_none());
    if tables.is_empty() {
        document.remove(HOOKS);
    } else {
        document[HOOKS] = tables.into();
    }
    true
}

fn parse(text: &str) -> Result<DocumentMut, Unfit> {
    let parsed = text.trim_start_matches(BYTE_ORDER_MARK).parse::<DocumentMut>();
    parsed.map_err(|error| {
        let before = error.span().and_then(|span| text.as_bytes().get(..span.start)).unwrap_or_default();
        Unfit::NotToml { line: before.split(|byte| *byte == b'\n').count(), why: error.message().to_owned() }
    })
}

/// With the byte order mark and the line ends that `original` has.
fn written_like(original: &str, document: &DocumentMut) -> String {
    let mark = if original.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
    let text = format!("{mark}{document}");
    if original.contains("\r\n") { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text }
}
