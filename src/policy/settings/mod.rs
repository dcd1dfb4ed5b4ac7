//! The config's tables that tune other parts, rather than judge commands.

mod hosts;
pub mod lanes;
mod provenance;
mod sandbox;

use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use hosts::{Host, HostName, Hosts};
pub use lanes::Lanes;
pub use provenance::{Place, Provenance, SealStatus, TrailerTemplate};
pub use sandbox::Sandbox;

/// Changes to the list of shimmed programs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Shims {
    pub add: Vec<String>,
    pub remove: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Journal {
    pub max_size: Size,
}

impl Default for Journal {
    fn default() -> Self {
        Self { max_size: Size(256 << 20) }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Snapshots {
    /// The most that is saved of one file, or of one repository's orphaned commits.
    pub max_file: Size,
    pub max_snapshot: Size,
    /// The most that all snapshots take together.
    pub max_total: Size,
    pub max_age: Span,
    /// Whether sessions take points.
    pub timeline: bool,
}

impl Default for Snapshots {
    fn default() -> Self {
        Self {
            max_file: Size(256 << 20),
            max_snapshot: Size(1 << 30),
            max_total: Size(4 << 30),
            max_age: Span(Duration::from_secs(30 * 86_400)),
            timeline: true,
        }
    }
}

/// A number of bytes, written as a number or as text such as `"100 MB"`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "serde_json::Value")]
pub struct Size(pub u64);

impl TryFrom<serde_json::Value> for Size {
    type Error = String;

    fn try_from(value: serde_json::Value) -> Result<Self, String> {
        let bytes = value.as_u64().or_else(|| Some(value.as_str()?.parse::<bytesize::ByteSize>().ok()?.0));
        bytes.map(Self).ok_or_else(|| format!("{value} is no size; write one like \"100 MB\""))
    }
}

/// A length of time, written as text such as `"30d"`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Span(pub Duration);

impl std::str::FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // Lower case, since `M` would mean months.
        let seconds = text.trim().parse().map(Duration::from_secs);
        let span = seconds.or_else(|_| humantime::parse_duration(&text.trim().to_lowercase()));
        span.map(Self).map_err(|_| format!("`{text}` is no length of time; write one like 90s, 10m, 2h or 30d"))
    }
}

impl TryFrom<String> for Span {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Span> for String {
    fn from(span: Span) -> Self {
        humantime::format_duration(span.0).to_string()
    }
}

/// A program and its arguments, written with shell quoting. No shell runs it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct CommandLine {
    pub program: String,
    pub arguments: Vec<String>,
}

impl TryFrom<String> for CommandLine {
    type Error = String;

    fn try_from(line: String) -> Result<Self, String> {
        let mut words = shell_words::split(&line).map_err(|error| format!("`{line}` has a {error}"))?.into_iter();
        let program = words.next().ok_or("the command is empty; name a program")?;
        Ok(Self { program, arguments: words.collect() })
    }
}

impl From<CommandLine> for String {
    fn from(line: CommandLine) -> Self {
        shell_words::join([line.program].into_iter().chain(line.arguments))
    }
}
