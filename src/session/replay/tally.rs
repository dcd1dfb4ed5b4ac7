//! What a replay has found, in counts that do not grow with the transcripts.

use std::collections::{BTreeMap, BTreeSet};

use crate::clients::ToolCall;
use crate::clients::transcripts::Skipped;
use crate::policy::{Allowance, Finding};
use crate::rules::Tier;
use crate::store::redact;

/// In letters.
const EXAMPLE_LENGTH: usize = 200;

#[derive(Default)]
pub struct Tally {
    pub transcripts: u64,
    pub calls: u64,
    pub stopped: u64,
    /// The calls whose folder is not here.
    pub relocated: u64,
    /// The calls on which the gate failed.
    pub unjudged: u64,
    pub skipped: Skipped,
    pub rules: BTreeMap<String, Stops>,
    /// The stopped calls that allowances would let run, by all that each needs.
    allowable: BTreeMap<BTreeSet<Allowance>, u64>,
}

/// The calls that one rule stopped.
pub struct Stops {
    pub calls: u64,
    pub tier: Tier,
    pub reason: String,
    /// The shortest, without its secrets. Untrusted text.
    pub example: String,
    example_length: usize,
}

impl Tally {
    pub(super) fn add_stop(&mut self, call: &str, findings: &[Finding]) {
        self.stopped += 1;
        if let Some(needed) = findings.iter().map(|finding| finding.allowance).collect() {
            *self.allowable.entry(needed).or_default() += 1;
        }
        let mut counted = BTreeSet::new();
        for Finding { rule, tier, reason, .. } in findings {
            let stops = self.rules.entry(rule.clone()).or_insert_with(|| Stops {
                calls: 0,
                tier: *tier,
                reason: reason.clone(),
                example: String::new(),
                example_length: usize::MAX,
            });
            stops.calls += u64::from(counted.insert(rule));
            stops.tier = stops.tier.max(*tier);
            if call.len() < stops.example_length {
                stops.example = redact(call).chars().take(EXAMPLE_LENGTH).collect();
                stops.example_length = call.len();
            }
        }
    }

    /// How many of the stopped calls would have run with these allowances.
    pub fn saved_by(&self, allowances: &[Allowance]) -> u64 {
        let is_met = |needed: &BTreeSet<Allowance>| needed.iter().all(|allowance| allowances.contains(allowance));
        self.allowable.iter().filter(|(needed, _)| is_met(needed)).map(|(_, calls)| calls).sum()
    }
}

/// A call as its transcript has it: the line, or else the tool and its paths.
pub(super) fn spelled(call: &ToolCall) -> String {
    call.line.clone().unwrap_or_else(|| {
        let paths = call.files.iter().map(|(_, path)| path).chain(call.named.iter().map(|named| &named.path));
        paths.fold(call.tool.clone(), |text, path| text + " " + &path.to_string_lossy())
    })
}
