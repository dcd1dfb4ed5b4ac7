//! Whether a snapshot can bring back all that some discards would lose.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Serialize;

use super::plan::Plan;
use super::scan::LossScanner;
use crate::policy::settings::Snapshots;
use crate::rules::Discard;
use crate::sys::Environment;

/// Finding it out writes nothing, and reads no file that would be saved.
pub enum Coverage {
    /// Nothing is discarded.
    NothingAtRisk,
    /// Saving the plan saves all of it.
    Covered(Plan),
    /// Some of it is past a cap, or could not be looked at. The plan names that, and saves the rest.
    Uncovered(Plan),
}

impl Coverage {
    pub fn of(discards: &[&Discard], env: &Environment, settings: &Snapshots) -> Self {
        Self::with_precautions(discards, &[], env, settings)
    }

    /// The precautions get the room that is left, and never leave it uncovered.
    pub fn with_precautions(
        discards: &[&Discard],
        precautions: &[&Discard],
        env: &Environment,
        settings: &Snapshots,
    ) -> Self {
        if discards.is_empty() && precautions.is_empty() {
            return Self::NothingAtRisk;
        }
        let mut scanner = LossScanner::new(env, settings);
        scanner.discards(discards);
        scanner.precautions(precautions);
        Self::found_by(scanner)
    }

    /// Without some files, of which there are copies elsewhere.
    pub fn sparing(discard: &Discard, spared: BTreeSet<PathBuf>, env: &Environment, settings: &Snapshots) -> Self {
        let mut scanner = LossScanner::new(env, settings);
        scanner.spared = spared;
        scanner.discards(&[discard]);
        Self::found_by(scanner)
    }

    pub(super) fn found_by(scanner: LossScanner<'_>) -> Self {
        let plan = Plan::of(scanner);
        if plan.losses.uncovered.count == 0 { Self::Covered(plan) } else { Self::Uncovered(plan) }
    }

    pub fn is_whole(&self) -> bool {
        !matches!(self, Self::Uncovered(_))
    }

    /// Whether all of it was looked at, and git has a copy of all but build output.
    pub fn loses_nothing(&self) -> bool {
        matches!(self, Self::Covered(plan) if plan.losses.lost.is_empty() && !plan.losses.may_be_more)
    }

    pub fn plan(&self) -> Option<&Plan> {
        match self {
            Self::NothingAtRisk => None,
            Self::Covered(plan) | Self::Uncovered(plan) => Some(plan),
        }
    }

    /// A sentence on what would be lost, whether or not it is saved.
    pub fn at_risk(&self) -> Option<String> {
        self.plan()?.losses.named().map(|lost| lost + ".")
    }

    /// Whole sentences on what would be lost, and whether it is saved first.
    ///
    /// `None` if nothing would be but build output and what git has a copy of.
    pub fn describe(&self) -> Option<String> {
        match self {
            Self::NothingAtRisk => None,
            Self::Covered(plan) => {
                let skipped = &plan.losses.skipped;
                let but = if skipped.is_empty() { String::new() } else { format!(" It leaves out {skipped}.") };
                plan.losses
                    .named()
                    .map(|lost| format!("{lost}. A snapshot is saved first, for `lanekeeper undo`.{but}"))
            }
            Self::Uncovered(plan) => {
                let lost = plan.losses.named().map(|lost| lost + ". ").unwrap_or_default();
                Some(format!("{lost}Not recoverable: no snapshot covers {}.", plan.losses.uncovered))
            }
        }
    }
}

impl Serialize for Coverage {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct AtRisk<'a> {
            covered: bool,
            #[serde(flatten)]
            plan: &'a Plan,
        }
        self.plan().map(|plan| AtRisk { covered: self.is_whole(), plan }).serialize(serializer)
    }
}
