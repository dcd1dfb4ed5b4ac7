//! `check`: the verdict on a line, without running or storing anything.

use std::ffi::OsString;
use std::io::{BufRead, BufReader};
use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;
use miette::{IntoDiagnostic, Result, bail};
use serde::Serialize;

use super::{Context, Exit, explain, ui};
use crate::gate::{Gate, Operation};
use crate::policy::{Allowance, Decision, Layer, Mode, Verdict};
use crate::rules::{self, Tier};
use crate::snapshot::Coverage;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  lanekeeper check -- 'git reset --hard'
  lanekeeper check --mode local-auto --json -- 'rm -rf src'
  lanekeeper check --batch < lines.txt")]
pub struct Args {
    #[command(flatten)]
    format: ui::Format,
    #[command(flatten)]
    authority: Authority,
    /// Read a command line from each line of stdin, and print JSON for each
    #[arg(long, conflicts_with = "line")]
    batch: bool,
    /// A shell line, or a command's separate words
    #[arg(required_unless_present = "batch", trailing_var_arg = true)]
    line: Vec<OsString>,
}

/// The flags that say what may run.
#[derive(clap::Args)]
pub struct Authority {
    /// suggest, safe, local-auto, worktree-auto, allow-all-local, allow-all or ci
    #[arg(long)]
    mode: Option<Mode>,
    /// The highest tier that runs without asking, from 0 to 3
    #[arg(long, value_name = "N")]
    tier: Option<Tier>,
    /// Work that runs without asking: feature-branches, pull-requests or containers
    #[arg(long, value_name = "NAME[,NAME]", value_delimiter = ',')]
    allow: Vec<Allowance>,
}

impl Authority {
    pub fn layer(&self) -> Layer {
        Layer::authority(self.mode, self.tier, &self.allow)
    }
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    verdict: &'a Verdict,
    at_risk: &'a Coverage,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let gate = context.gate_with(args.authority.layer())?;
    if args.batch {
        return batch(&gate);
    }
    if let [first, second, ..] = &args.line[..]
        && first.as_bytes().contains(&b' ')
        && !context.env().cwd().join(first).exists()
    {
        let [first, second] = [first, second].map(|word| ui::text(word.display()));
        bail!(
            help = "put flags before the line, and all of the line in one argument",
            "`{second}` follows the line `{first}`"
        );
    }
    let assessment = gate.assess(&Operation::Line(&joined(&args.line)), None, &gate.world())?;
    let report = Report { verdict: &assessment.verdict, at_risk: &assessment.coverage };
    args.format.show(&report, || ui::line(explain::check(&assessment)))?;
    Ok(Exit::from(assessment.verdict.decision == Decision::Allow))
}

/// One argument is a line. Several are a command's words, which the caller's shell has already split.
fn joined(words: &[OsString]) -> Vec<u8> {
    let spelled = |word: &OsString| {
        let word = word.as_bytes();
        // Only a word that is nothing but an operator may cut the command short.
        let is_operator = |byte: &u8| b";&|<>".contains(byte);
        let hides_rest = word.starts_with(b"#")
            || (word.find_byteset(b";&|").is_some() && !word.iter().all(|it| is_operator(it) || it.is_ascii_digit()));
        let needs_quotes = word.is_empty()
            || hides_rest
            || word.iter().any(|byte| byte.is_ascii_whitespace() || b"'\"\\()".contains(byte));
        match words.len() > 1 && needs_quotes {
            true => rules::quoted(word).into(),
            false => word.to_vec(),
        }
    };
    words.iter().map(spelled).collect::<Vec<_>>().join(&b' ')
}

fn batch(gate: &Gate) -> Result<Exit> {
    let mut input = BufReader::with_capacity(1 << 16, crate::sys::streams::Input);
    let (mut line, mut output) = (Vec::new(), Vec::new());
    let mut world = gate.world();
    while !ui::output_ended() && input.read_until(b'\n', &mut line).into_diagnostic()? > 0 {
        let text = line.strip_suffix(b"\n").unwrap_or(&line);
        let text = text.strip_suffix(b"\r").unwrap_or(text);
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        serde_json::to_writer(&mut output, &gate.verdict(&Operation::Line(text), &world)?).into_diagnostic()?;
        output.push(b'\n');
        line.clear();
        // A caller may wait for this answer before it sends more, and the disk may change meanwhile.
        if !input.buffer().contains(&b'\n') {
            ui::raw(&std::mem::take(&mut output));
            world = gate.world();
        }
    }
    Ok(Exit::Yes)
}
