//! The seals of the commits that a push hands over.

use super::error::Result;
use crate::provenance::{self, BadLine, Report, Sealer, Status, Verifier, transfer};
use crate::repo::{self, Note, Range, Repo};

/// Past this many, a push's failing commits are only counted.
const MOST_LISTED: usize = 20;

#[derive(Default)]
pub struct SealCheck {
    pub refused: Commits,
    /// Those that do not verify, and are let through.
    pub doubted: Commits,
    pub bad_signer_lines: Vec<BadLine>,
    pub unsent_notes: Option<provenance::Error>,
}

#[derive(Default)]
pub struct Commits {
    pub count: usize,
    pub listed: Vec<Report>,
}

impl SealCheck {
    /// The sender refuses only what is forged.
    pub(super) fn of_outgoing(sealer: Sealer<'_>, range: &Range) -> Result<Self> {
        Self::of(&sealer.verifier(None)?, range, |status| status != Status::Forged)
    }

    /// Sends the range's notes ahead of a push that passes. A remote that takes none still gets the commits.
    pub fn send_notes(&mut self, repo: &Repo, range: &Range, send: impl FnOnce(&[Note]) -> repo::Result<()>) {
        if self.refused.count == 0 {
            self.unsent_notes = repo.notes_in(range).and_then(|notes| send(&notes)).err().map(transfer::unsent_notes);
        }
    }

    pub(super) fn of_incoming(sealer: Sealer<'_>, updates: &[u8]) -> Result<Self> {
        // The server's HEAD is its default branch, which has not moved yet.
        let (range, verifier) = (transfer::incoming(sealer.repo, updates)?, sealer.verifier(sealer.repo.head()?)?);
        Self::of(&verifier, &range, |status| sealer.settings.server_accepts.contains(&status))
    }

    fn of(verifier: &Verifier<'_>, range: &Range, accepts: impl Fn(Status) -> bool) -> Result<Self> {
        let mut check = Self { bad_signer_lines: verifier.bad_signer_lines().to_vec(), ..Self::default() };
        for report in verifier.check_range(range)? {
            let report = report?;
            let commits = match report.status {
                status if !accepts(status) => &mut check.refused,
                status if !status.passes() => &mut check.doubted,
                _ => continue,
            };
            commits.count += 1;
            commits.listed.extend((commits.count <= MOST_LISTED).then_some(report));
        }
        Ok(check)
    }
}
