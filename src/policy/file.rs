//! Reading config and contract files, with errors that name the file, the line and the fix.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use toml::de::{DeTable, DeValue};

use super::{Allowance, Config, Contract, Mode};
use crate::names::UnknownName;
use crate::rules::Tier;
use crate::sys::Environment;
use crate::sys::fs::is_absent;

pub const REPOSITORY_FILE: &str = ".lanekeeper.toml";
/// They name programs that run with no guard, or say what the guard is told.
const PERSONAL_KEYS: [&str; 3] = ["notify", "hosts", "clients"];
const MAX_SIZE: u64 = 1 << 20;

pub fn user_config_path(env: &Environment) -> Option<PathBuf> {
    let folder = env.path("XDG_CONFIG_HOME").map(Path::to_owned).or_else(|| Some(env.home()?.join(".config")))?;
    Some(folder.join("lanekeeper/config.toml"))
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("{}{}: {message}", path.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct Error {
    path: PathBuf,
    line: Option<usize>,
    message: String,
}

/// The values that one file, or the flags, set. They are known to be valid.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub struct Layer {
    #[serde(skip)]
    path: PathBuf,
    text: String,
    values: Value,
}

impl Layer {
    /// The user's config. `None` if there is no such file.
    pub fn user(path: &Path) -> Result<Option<Self>, Error> {
        Self::read(path)?.map(Self::parse_toml::<Config>).transpose()
    }

    /// A repository's config. `None` if there is no such file.
    pub fn repository(path: &Path) -> Result<Option<Self>, Error> {
        let Some(layer) = Self::user(path)? else { return Ok(None) };
        match PERSONAL_KEYS.into_iter().find(|key| layer.values.get(key).is_some()) {
            Some(key) => {
                let message = format!("`{key}` is yours, not the repository's; move it to your own config");
                Err(layer.error_at(layer.text.to_ascii_lowercase().find(key), message))
            }
            None => Ok(Some(layer)),
        }
    }

    /// A contract in TOML or JSON, bare or under a `contract` key.
    pub fn contract(path: &Path) -> Result<Self, Error> {
        #[derive(serde::Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Wrapped {
            #[serde(rename = "contract")]
            _contract: Contract,
        }
        let missing = || Self::empty(path).error("no such file; give the path of a TOML or JSON contract");
        let layer = Self::read(path)?.ok_or_else(missing)?;
        if layer.text.trim().is_empty() {
            return Err(layer.error("it is empty; write the contract's fields in it"));
        }
        let is_json = layer.text.trim_start().starts_with('{') || path.extension().is_some_and(|end| end == "json");
        let layer = if is_json { layer.parse_json::<Value>() } else { layer.parse_toml::<Value>() }?;
        let is_wrapped = layer.values.get("contract").is_some();
        let mut layer = match (is_json, is_wrapped) {
            (true, true) => layer.parse_json::<Wrapped>(),
            (true, false) => layer.parse_json::<Contract>(),
            (false, true) => layer.parse_toml::<Wrapped>(),
            (false, false) => layer.parse_toml::<Contract>(),
        }?;
        if !is_wrapped {
            layer.values = json!({ "contract": layer.values });
        }
        Ok(layer)
    }

    /// The text of the config at `path` with one key set, and all else as it was written.
    pub fn text_with(path: &Path, table: &str, key: &str, value: &str) -> Result<String, Error> {
        let layer = Self::user(path)?.unwrap_or_else(|| Self::empty(path));
        let mut document: toml_edit::DocumentMut = layer.text.parse().map_err(|error| layer.error(error))?;
        let written = document.iter().map(|(name, _)| name).find(|name| tidy_key(name) == table);
        let written = written.unwrap_or(table).to_owned();
        document.entry(&written).or_insert_with(toml_edit::table)[key] = toml_edit::value(value);
        Ok(document.to_string())
    }

    /// The flags that say what may run.
    pub fn authority(mode: Option<Mode>, tier: Option<Tier>, allow: &[Allowance]) -> Self {
        Self::flags(json!({ "mode": mode, "tier": tier, "allow": allow }))
    }

    /// The flags that say what the work is for.
    pub fn purpose(mission: Option<&str>, task: Option<&str>) -> Self {
        Self::flags(json!({ "contract": { "mission": mission, "task": task } }))
    }

    /// `--sandbox`, if it was given.
    pub fn sandbox(is_asked_for: bool) -> Self {
        Self::flags(if is_asked_for { json!({ "sandbox": { "enabled": true } }) } else { json!({}) })
    }

    fn flags(values: Value) -> Self {
        Self { values: tidy_json(values), ..Self::empty(Path::new("the command line")) }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether it sets nothing, as with a file of comments.
    pub fn is_empty(&self) -> bool {
        self.values.as_object().is_none_or(serde_json::Map::is_empty)
    }

    pub(super) fn values(&self) -> &Value {
        &self.values
    }

    fn empty(path: &Path) -> Self {
        Self { path: path.to_owned(), text: String::new(), values: json!({}) }
    }

    fn read(path: &Path) -> Result<Option<Self>, Error> {
        let mut layer = Self::empty(path);
        let mut bytes = Vec::new();
        // Checked first, because opening a FIFO would wait for ever.
        let read = std::fs::metadata(path).and_then(|found| match found.is_file() {
            true => std::fs::File::open(path)?.take(MAX_SIZE + 1).read_to_end(&mut bytes),
            false => Err(io::Error::other("it is not a plain file")),
        });
        match read {
            Err(error) if is_absent(&error) => Ok(None),
            Err(error) => Err(layer.error(format!("cannot read it: {error}"))),
            Ok(length) if length as u64 > MAX_SIZE => Err(layer.error("it is over 1 MiB, which is the limit")),
            Ok(_) => {
                layer.text = decode(&bytes).ok_or_else(|| layer.error("it is not UTF-8 text; save it as UTF-8"))?;
                Ok(Some(layer))
            }
        }
    }

    fn parse_toml<T: DeserializeOwned>(self) -> Result<Self, Error> {
        let located = |error: toml::de::Error| self.error_at(error.span().map(|span| span.start), error.message());
        let mut table = DeTable::parse(&self.text).map_err(located)?;
        tidy_toml(table.get_mut()).map_err(|at| self.error_at(Some(at), "this key is set twice; remove one"))?;
        T::deserialize(toml::de::Deserializer::from(table.clone())).map_err(located)?;
        let values = serde::Deserialize::deserialize(toml::de::Deserializer::from(table)).map_err(located)?;
        Ok(Self { values, ..self })
    }

    fn parse_json<T: DeserializeOwned>(self) -> Result<Self, Error> {
        let values = serde_json::from_str(&self.text).map(tidy_json);
        let values = values.map_err(|error| Error { line: Some(error.line()), ..self.error(error) })?;
        // Tidied values have no positions, so the line comes from the same fault in the text as it was written, or
        // else from the first word that the message quotes.
        T::deserialize(&values).map_err(|error| {
            let message = error.to_string();
            let quoted = message.split('`').nth(1).map(|word| format!("\"{}\"", word.to_ascii_lowercase()));
            let located = self.error_at(quoted.and_then(|word| self.text.to_ascii_lowercase().find(&word)), &message);
            let as_written = serde_json::from_str::<T>(&self.text).err();
            let same = as_written.filter(|written| written.to_string().starts_with(&message));
            Error { line: same.map(|written| written.line()).or(located.line), ..located }
        })?;
        Ok(Self { values, ..self })
    }

    pub(super) fn error(&self, message: impl ToString) -> Error {
        self.error_at(None, message)
    }

    fn error_at(&self, offset: Option<usize>, message: impl ToString) -> Error {
        let line = offset.map(|offset| self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1);
        let message = message.to_string();
        Error { path: self.path.clone(), line, message: with_suggestion(&message).unwrap_or(message) }
    }
}

/// UTF-8, or the UTF-16 that Windows tools write, with plain line ends and spaces.
fn decode(bytes: &[u8]) -> Option<String> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    (!is_malformed).then(|| text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " "))
}

fn tidy_key(key: &str) -> String {
    crate::names::normal(key).replace('-', "_")
}

/// Normalises keys and trims strings, keeping their positions. The error is the position of a repeated key.
fn tidy_toml(table: &mut DeTable<'_>) -> Result<(), usize> {
    fn tidy(value: &mut DeValue<'_>) -> Result<(), usize> {
        match value {
            DeValue::Table(table) => tidy_toml(table)?,
            DeValue::Array(items) => items.iter_mut().try_for_each(|item| tidy(item.get_mut()))?,
            DeValue::String(text) => *text = text.trim().to_owned().into(),
            _ => {}
        }
        Ok(())
    }
    for (mut key, mut value) in std::mem::take(table) {
        let at = key.span().start;
        *key.get_mut() = tidy_key(key.get_ref()).into();
        tidy(value.get_mut())?;
        if table.insert(key, value).is_some() {
            return Err(at);
        }
    }
    Ok(())
}

/// As `tidy_toml`. A null means that the key is not set.
fn tidy_json(value: Value) -> Value {
    match value {
        Value::Object(map) => {
            let set = map.into_iter().filter(|(_, value)| !value.is_null());
            set.map(|(key, value)| (tidy_key(&key), tidy_json(value))).collect()
        }
        Value::Array(items) => items.into_iter().map(tidy_json).collect(),
        Value::String(text) => text.trim().into(),
        other => other,
    }
}

/// Rewords serde's "unknown field `a`, expected one of `b`, `c`".
fn with_suggestion(message: &str) -> Option<String> {
    let mut quoted = message.strip_prefix("unknown field ")?.split('`').skip(1).step_by(2).map(str::to_owned);
    Some(UnknownName { kind: "key", name: quoted.next()?, known: quoted.collect() }.to_string())
}
