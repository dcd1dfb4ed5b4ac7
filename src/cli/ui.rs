//! Output. Results go to stdout and narration to stderr, and nothing that passes through can steer a terminal.

use std::cell::OnceCell;
use std::fmt::{Display, Write as _};
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use miette::{Diagnostic, IntoDiagnostic};
use serde::Serialize;
use unicode_truncate::UnicodeTruncateStr;

use crate::session::Progress;
use crate::sys;
use crate::sys::streams::Stream;

thread_local! {
    /// The first error in writing to stdout.
    static OUTPUT_ERROR: OnceCell<io::Error> = const { OnceCell::new() };
}

/// Someone else's text, on one line, with whatever could move the cursor or reorder letters spelled out.
pub fn text(text: impl Display) -> String {
    escaped(&text.to_string(), &[])
}

fn escaped(text: &str, kept: &[char]) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        let invisible = matches!(letter, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}');
        match (letter.is_control() || invisible) && !kept.contains(&letter) {
            true => shown.extend(letter.escape_default()),
            false => shown.push(letter),
        }
    }
    shown
}

/// Exact bytes on stdout, for a path, a diff or a script.
pub fn raw(bytes: &[u8]) {
    if let Err(error) = Stream::Output.write(bytes) {
        OUTPUT_ERROR.with(|first| _ = first.set(error));
    }
}

/// Whether stdout has failed, so that a long listing can stop.
pub fn output_ended() -> bool {
    OUTPUT_ERROR.with(|first| first.get().is_some())
}

/// Why output was lost. A reader that closed its pipe has all that it wanted, so that is no error.
pub fn output_error() -> Option<String> {
    OUTPUT_ERROR
        .with(|first| first.get().filter(|error| error.kind() != io::ErrorKind::BrokenPipe).map(ToString::to_string))
}

/// A result. Pass others' text through `text` first, so that it cannot add lines.
pub fn line(line: impl Display) {
    raw((escaped(&line.to_string(), &['\n', '\t']) + "\n").as_bytes());
}

/// A result as one line of JSON.
pub fn json(value: &impl Serialize) -> miette::Result<()> {
    let mut bytes = serde_json::to_vec(value).into_diagnostic()?;
    bytes.push(b'\n');
    raw(&bytes);
    Ok(())
}

/// Rows under a header, in aligned columns.
pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
    let rows: Vec<_> =
        [header.map(str::to_uppercase)].into_iter().chain(rows.into_iter().map(|row| row.map(text))).collect();
    let widths: [_; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let mut all = String::new();
    for row in &rows {
        let cells = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell}{}", " ".repeat(width + 2 - cell.chars().count())));
        let _ = writeln!(all, "{}", cells.collect::<String>().trim_end());
    }
    raw(all.as_bytes());
}

/// Labelled values, one a line. Those that are `None` are left out.
pub fn fields<'a>(fields: impl IntoIterator<Item = (&'a str, Option<String>)>) -> String {
    let fields: Vec<_> =
        fields.into_iter().filter_map(|(label, value)| Some((format!("{label}:"), text(value?)))).collect();
    let width = fields.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
    fields.iter().map(|(label, value)| format!("  {label:width$} {value}")).collect::<Vec<_>>().join("\n")
}

/// A command, cut to fit a table's column.
pub fn shortened(command: &str) -> String {
    cut(command, 61)
}

/// At most this many columns of the text, with a mark where the rest was.
pub fn cut(text: &str, columns: usize) -> String {
    if text.unicode_truncate(columns).0 == text {
        return text.to_owned();
    }
    format!("{}…", text.unicode_truncate(columns.saturating_sub(1)).0)
}

/// A table's cell.
pub fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "-".to_owned(), |value| value.to_string())
}

/// A length of time in its largest unit, such as `3h`.
pub fn age(span: Duration) -> String {
    let units = [(86_400, 'd'), (3600, 'h'), (60, 'm')];
    let (size, unit) = units.into_iter().find(|(size, _)| span.as_secs() >= *size).unwrap_or((1, 's'));
    format!("{}{unit}", span.as_secs() / size)
}

/// Narration.
pub fn note(message: impl Display) {
    narrate(None, message);
}

pub fn warn(message: impl Display) {
    narrate(Some(("warning:", "33")), message);
}

/// A failure or a refusal, under the program's name.
pub fn fail(message: impl Display) {
    narrate(Some(("lanekeeper:", "1;31")), message);
}

/// An error with its causes, and on a line of its own what to do about it.
pub fn error(error: &dyn Diagnostic) {
    fail(sys::causes(error));
    if let Some(hint) = error.help() {
        narrate(Some(("hint:", "36")), hint);
    }
}

fn narrate(label: Option<(&str, &str)>, message: impl Display) {
    let plain = std::env::var_os("NO_COLOR").is_some_and(|set| !set.is_empty())
        || std::env::var_os("TERM").is_none_or(|term| term == "dumb");
    let label = match label {
        Some((label, colour)) if !plain && Stream::Error.is_terminal() => format!("\x1b[{colour}m{label}\x1b[0m "),
        Some((label, _)) => format!("{label} "),
        None => String::new(),
    };
    // There is nowhere left to report a failure to write to stderr.
    let _ = Stream::Error.write(format!("{label}{}\n", escaped(&message.to_string(), &['\n', '\t'])).as_bytes());
}

/// Whether a question would be both seen and answered.
pub fn can_ask() -> bool {
    Stream::Input.is_terminal() && Stream::Error.is_terminal()
}

/// A question, with the cursor left behind it.
pub fn prompt(question: &str) {
    let _ = Stream::Error.write(format!("{} ", text(question)).as_bytes());
}

/// Asks for a yes. Anything else is a no.
pub fn ask(question: &str) -> bool {
    prompt(&format!("{question} [y/N]"));
    sys::read_line().is_ok_and(|answer| matches!(&*answer.trim().to_lowercase(), "y" | "yes"))
}

/// The `--yes` flag of a command that asks first.
#[derive(Debug, Clone, Copy, clap::Args)]
pub struct Consent {
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

impl Consent {
    pub fn given(self, question: &str) -> miette::Result<bool> {
        miette::ensure!(self.yes || Stream::Input.is_terminal(), help = "add --yes", "there is no terminal to ask at");
        Ok(self.yes || ask(question))
    }
}

/// The `--json` flag of a command that reports.
#[derive(Debug, Clone, Copy, clap::Args)]
pub struct Format {
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

impl Format {
    /// Prints `value` as JSON if that was asked for, and otherwise calls `plain`.
    pub fn show(self, value: &impl Serialize, plain: impl FnOnce()) -> miette::Result<()> {
        if self.json {
            return json(value);
        }
        plain();
        Ok(())
    }
}

/// Progress, told on stderr.
pub struct Narrator;

impl Progress for Narrator {
    fn note(&self, message: &str) {
        note(message);
    }

    fn warn(&self, message: &str) {
        warn(message);
    }

    fn files(&self, done: usize, total: usize) {
        const WIDTH: usize = 30;
        static IS_DRAWN: AtomicBool = AtomicBool::new(false);
        let bar = match (done.min(total) * WIDTH).checked_div(total) {
            Some(filled) => format!("Checking out [{:WIDTH$}] {done}/{total} files", "=".repeat(filled)),
            None => String::new(),
        };
        if (IS_DRAWN.swap(total > 0, Ordering::Relaxed) || total > 0) && Stream::Error.is_terminal() {
            let _ = Stream::Error.write(format!("\r\x1b[K{bar}").as_bytes());
        }
    }
}
