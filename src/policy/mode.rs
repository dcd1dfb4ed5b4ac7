//! Modes: what runs without asking, and what happens to the rest.

use crate::names::named_enum;
use crate::rules::{Reach, Tier};

named_enum! {
    #[derive(Default)]
    "mode" enum Mode {
        Suggest = "suggest" | "plan" | "planning" | "review" | "review-only",
        #[default]
        Safe = "safe" | "default" | "interactive",
        LocalAuto = "local-auto" | "local" | "auto-local",
        WorktreeAuto = "worktree-auto" | "worktree" | "auto-worktree",
        AllowAllLocal = "allow-all-local" | "all-local" | "local-all" | "yolo-local",
        AllowAll = "allow-all" | "all" | "yolo",
        Ci = "ci" | "headless" | "noninteractive" | "non-interactive",
    }
}

impl Mode {
    /// Whether it is meant to run with nobody watching, and yet to ask.
    pub fn is_auto(self) -> bool {
        !matches!(self, Self::Suggest | Self::Safe | Self::Ci)
    }

    /// The tier up to which everything runs.
    pub fn tier(self) -> Tier {
        match self {
            Self::Suggest => Tier::ReadOnly,
            Self::Safe | Self::LocalAuto | Self::WorktreeAuto | Self::AllowAllLocal | Self::Ci => Tier::Dev,
            Self::AllowAll => Tier::Dangerous,
        }
    }

    /// Whether a person is there to ask. Where none is, no approval or allowance counts either.
    pub(super) fn asks(self) -> bool {
        !matches!(self, Self::Suggest | Self::Ci)
    }

    /// Whether an effect above that tier runs all the same.
    pub(super) fn also_runs(self, tier: Tier, reach: Reach, recoverable: bool) -> bool {
        match self {
            Self::LocalAuto | Self::WorktreeAuto => match tier {
                Tier::Dangerous => recoverable && reach <= Reach::History,
                _ => reach == Reach::History,
            },
            Self::AllowAllLocal => reach <= Reach::Machine,
            Self::Suggest | Self::Safe | Self::AllowAll | Self::Ci => false,
        }
    }
}
