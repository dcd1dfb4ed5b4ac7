//! The permissions of tracked files and folders, of which git keeps only one bit.

use std::collections::BTreeMap;

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::id::Version;
use super::preload::Seen;

/// The permissions that most plain files of a checkout have. Those of programs and folders follow, as from a umask.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct UsualMode(u32);

impl Default for UsualMode {
    fn default() -> Self {
        Self(0o644)
    }
}

impl UsualMode {
    pub fn of(self, version: Version) -> u32 {
        self.of_kind(version.mode)
    }

    fn of_kind(self, kind: u32) -> u32 {
        if kind == Version::FILE { self.0 } else { self.0 | (self.0 & 0o444) >> 2 }
    }
}

#[derive(Default)]
pub struct Modes {
    pub usual: UsualMode,
    pub unusual: BTreeMap<BString, u32>,
}

impl Modes {
    pub(super) fn of(seen: &[Seen<'_>]) -> Self {
        let mut counts = BTreeMap::<u32, usize>::new();
        seen.iter().filter(|it| it.kind == Version::FILE).for_each(|it| *counts.entry(it.mode).or_default() += 1);
        let usual = counts.into_iter().max_by_key(|(_, count)| *count).map(|(mode, _)| UsualMode(mode));
        let usual = usual.unwrap_or_default();
        let unusual = seen.iter().filter(|it| it.mode != usual.of_kind(it.kind));
        Self { usual, unusual: unusual.map(|it| (it.name.into(), it.mode)).collect() }
    }
}
