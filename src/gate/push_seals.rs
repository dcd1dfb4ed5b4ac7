//! The seals of the commits that a push hands over.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::error::Result;
use crate::provenance::{Report, Sealer, Status, Verifier, transfer};
use crate::repo::Range;

/// Past this many, a push's failing commits are only counted.
const MOST_LISTED: usize = 20;

#[derive(Default)]
pub struct SealCheck {
    pub refused: Commits,
    /// Those that do not verify, and are let through.
    pub doubted: Commits,
    pub bad_signer_lines: Vec<usize>,
}

#[derive(Default)]
pub struct Commits {
    pub count: usize,
    pub listed: Vec<Report>,
}

impl SealCheck {
    /// The sender refuses only what is forged.
    pub(super) fn of_outgoing(sealer: Sealer<'_>, remote: &OsStr, updates: &[u8]) -> Result<Self> {
        let range = transfer::outgoing(sealer.repo, remote.as_bytes().into(), updates)?;
        Self::of(&sealer.verifier(None)?, &range, |status| status != Status::Forged)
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
