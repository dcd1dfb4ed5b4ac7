//! The text of a client's settings, with and without our entries. All else in it, comments included, stays.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::entry::{Form, HookCall, handler_binary, plugin_binary};
use super::toml_settings;
use super::unfit::Unfit;
use crate::clients::{Client, EntryShape, Moment};

/// JSON with comments. A client would not load anything looser, so our hook in it would never run.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Whether our hooks make the client's worktrees. Only one hook can, so ours give way to any other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Worktrees {
    Lanes,
    LeftAlone,
}

/// Where a JSON file has its events.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Events {
    UnderHooks,
    AtTop,
}

impl Events {
    /// In the files that `init` writes.
    pub fn of(client: Client) -> Self {
        if client.events_at_top { Self::AtTop } else { Self::UnderHooks }
    }
}

/// General settings, which may be empty, with our entries in place of any earlier ones.
pub fn with_hooks(text: &str, call: HookCall<'_>, worktrees: Worktrees) -> Result<String, Unfit> {
    with_hooks_at(Events::UnderHooks, text, call, worktrees)
}

pub fn with_hooks_at(place: Events, text: &str, call: HookCall<'_>, worktrees: Worktrees) -> Result<String, Unfit> {
    let wanted = |entry: Value| -> Vec<_> {
        let mut wanted = events(call.client, |moment| worktrees == Worktrees::Lanes || !moment.is_about_worktrees());
        let results = call.client.other_events.iter().filter(|(_, moment)| matches!(moment, Moment::AfterTool));
        wanted.extend(results.filter(|_| call.hears_results));
        wanted.into_iter().map(|(event, moment)| (event, call.at(moment, &entry))).collect()
    };
    let (version, wanted) = match call.form() {
        Form::Json { version, entry } => (version, wanted(entry)),
        Form::Toml(entry) => return toml_settings::with_hooks(text, &wanted(entry)),
        Form::Script(script) if text.is_empty() || plugin_binary(text).is_some() => return Ok(script),
        Form::Script(_) => return Err(Unfit::Foreign),
    };
    let root = parse(text)?;
    let top = root.object_value_or_create().ok_or(Unfit::NotAnObject("it"))?;
    let names = top.properties().into_iter().filter_map(|it| it.name()?.decoded_value().ok());
    if names.filter(|name| name == "hooks").count() > 1 {
        return Err(Unfit::Repeated);
    }
    if let Some(version) = version
        && top.get("version").is_none()
    {
        top.insert(0, "version", version.into());
    }
    let hooks = match place {
        Events::UnderHooks => top.object_value_or_create("hooks").ok_or(Unfit::NotAnObject("its `hooks`"))?,
        Events::AtTop => top,
    };
    let present = hooks.to_serde_value().unwrap_or_default();
    let has = |(event, entry): &(&str, Value)| present[event].as_array().is_some_and(|entries| entries.contains(entry));
    if wanted.iter().all(has) && handlers(&present).filter_map(handler_binary).count() == wanted.len() {
        return Ok(root.to_string());
    }
    remove_ours(&hooks);
    for (event, entry) in wanted {
        hooks.array_value_or_create(event).ok_or(Unfit::NotAList(event))?.append(input(entry));
    }
    Ok(root.to_string())
}

/// `text` without our entries. `None` if they were all that it held.
pub fn without_hooks(text: &str, client: Client) -> Result<Option<String>, Unfit> {
    match client.entry {
        EntryShape::Plugin(_) => return Ok(plugin_binary(text).is_none().then(|| text.to_owned())),
        EntryShape::Toml => return toml_settings::without_hooks(text),
        _ => {}
    }
    let root = parse(text)?;
    let Some(top) = root.object_value() else { return Ok(Some(text.to_owned())) };
    let inner = top.get("hooks").filter(|it| it.object_value().is_some_and(|hooks| remove_ours(&hooks)));
    if !remove_ours(&top) && inner.is_none() {
        return Ok(Some(text.to_owned()));
    }
    if let Some(property) = inner.filter(|it| it.object_value().is_some_and(|hooks| hooks.properties().is_empty())) {
        property.remove();
    }
    let rest = root.to_string();
    let bare: String = rest.split_whitespace().collect();
    // Qwen numbers each file that it loads.
    let unnumbered = bare.replace(|letter: char| letter.is_ascii_digit(), "");
    Ok((!matches!(&*unnumbered, "{}" | r#"{"version":}"# | r#"{"$version":}"#)).then_some(rest))
}

/// The binary that our entries in `text` call, if it has any.
pub fn binary_in(text: &str, client: Client) -> Option<String> {
    match client.entry {
        EntryShape::Plugin(_) => plugin_binary(text),
        EntryShape::Toml => toml_settings::binary_in(text),
        _ if client.events_at_top => handlers(&value(text)).find_map(handler_binary),
        _ => handlers(&value(text)["hooks"]).find_map(handler_binary),
    }
}

/// Whether our entries in `text` are still shown every tool call, before it runs.
pub fn sees_every_call(text: &str, client: Client) -> bool {
    if matches!(client.entry, EntryShape::Plugin(_) | EntryShape::Toml) {
        return true;
    }
    let settings = value(text);
    let hooks = if client.events_at_top { &settings } else { &settings["hooks"] };
    let is_whole = |entry: &&Value| matches!(entry["matcher"].as_str(), None | Some("" | "*" | ".*"));
    events(client, |moment| matches!(moment, Moment::BeforeTool)).iter().all(|(event, _)| {
        let whole = Value::from_iter(hooks[event].as_array().into_iter().flatten().filter(is_whole).cloned());
        handlers_of(&whole).any(|handler| handler_binary(handler).is_some())
    })
}

/// One of our events that has hooks in the settings `beside`, and that the file of hooks `text` does not overrule yet.
pub fn event_at_stake(text: &str, beside: &str, client: Client) -> Option<&'static str> {
    let (own, theirs) = (value(text), value(beside));
    let mut ours = events(client, |_| true).into_iter().map(|(event, _)| event);
    ours.find(|event| own[event].is_null() && handlers_of(&theirs["hooks"][event]).next().is_some())
}

/// Whether another program already makes the client's worktrees.
pub fn has_other_worktree_hook(text: &str, client: Client) -> bool {
    let settings = value(text);
    let events = events(client, |moment| matches!(moment, Moment::WorktreeCreate | Moment::WorktreeRemove));
    let mut entries = events.iter().flat_map(|(event, _)| handlers_of(&settings["hooks"][event]));
    entries.any(|handler| handler_binary(handler).is_none())
}

/// The setting in `text`, which is JSON or TOML, that switches our hook off.
pub fn off_switch(text: &str, client: Client) -> Option<&'static str> {
    let settings = Some(value(text)).filter(Value::is_object).or_else(|| toml::from_str(text).ok())?;
    client.off_settings.iter().find(|setting| setting.holds_in(&settings)).map(|setting| setting.key())
}

fn events(client: Client, is_wanted: impl Fn(Moment) -> bool) -> Vec<(&'static str, Moment)> {
    client.events.iter().copied().filter(|(_, moment)| is_wanted(*moment)).collect()
}

fn parse(text: &str) -> Result<CstRootNode, Unfit> {
    Ok(CstRootNode::parse(text.trim_start_matches('\u{feff}'), &SYNTAX)?)
}

fn value(text: &str) -> Value {
    parse(text).ok().and_then(|root| root.to_serde_value()).unwrap_or_default()
}

fn handlers(hooks: &Value) -> impl Iterator<Item = &Value> {
    hooks.as_object().into_iter().flat_map(|events| events.values()).flat_map(handlers_of)
}

/// An event's entries are handlers, or groups of them.
fn handlers_of(entries: &Value) -> impl Iterator<Item = &Value> {
    let entries = entries.as_array().into_iter().flatten();
    entries.flat_map(|entry| entry["hooks"].as_array().map_or(std::slice::from_ref(entry), Vec::as_slice))
}

/// Removes our handlers and whatever that empties, and says whether there were any.
fn remove_ours(hooks: &CstObject) -> bool {
    let mut removed = false;
    for event in hooks.properties() {
        if let Some(entries) = event.array_value().filter(remove_from) {
            removed = true;
            if entries.elements().is_empty() {
                event.remove();
            }
        }
    }
    removed
}

fn remove_from(entries: &CstArray) -> bool {
    let mut removed = false;
    for entry in entries.elements() {
        let group = entry.as_object().and_then(|group| group.array_value("hooks")).filter(remove_from);
        removed |= group.is_some();
        if is_ours(&entry) || group.is_some_and(|group| group.elements().is_empty()) {
            entry.remove();
            removed = true;
        }
    }
    removed
}

fn is_ours(handler: &CstNode) -> bool {
    handler.to_serde_value().as_ref().and_then(handler_binary).is_some()
}

fn input(value: Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => flag.into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.into_iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.into_iter().map(|(name, value)| (name, input(value))).collect())
        }
    }
}
