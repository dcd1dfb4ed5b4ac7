//! An operation, judged.

use crate::policy::{Facts, Verdict};
use crate::rules::{Analysis, Loss};
use crate::snapshot::Coverage;

pub struct Assessment {
    pub command: String,
    pub verdict: Verdict,
    pub coverage: Coverage,
    /// Why the snapshot that the coverage promised could not be made.
    pub(super) save_failure: Option<String>,
    pub(super) analysis: Analysis,
    pub(super) facts: Vec<Vec<Facts>>,
}

impl Assessment {
    /// What would be lost and whether it can be brought back, in words.
    pub fn loss(&self) -> Option<String> {
        let permanent = self.verdict.findings.iter().any(|finding| finding.loss == Loss::Permanent);
        let parts = [
            if self.save_failure.is_some() { self.coverage.at_risk() } else { self.coverage.describe() },
            self.save_failure.as_ref().map(|failure| format!("Saving it failed: {failure}.")),
            permanent.then(|| "No snapshot can bring back what this destroys.".to_owned()),
        ];
        parts.into_iter().flatten().reduce(|all, part| all + " " + &part)
    }
}
