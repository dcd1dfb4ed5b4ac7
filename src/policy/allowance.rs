//! Allowances: named kinds of work above tier 1 that may run unasked.

use crate::names::named_enum;

named_enum! {
    #[derive(PartialOrd, Ord)]
    "allowance" enum Allowance {
        FeatureBranches = "feature-branches",
        PullRequests = "pull-requests",
        Containers = "containers",
    }
}

impl Allowance {
    pub const ALL: [Self; 3] = [Self::FeatureBranches, Self::PullRequests, Self::Containers];

    pub fn covers(self) -> &'static str {
        match self {
            Self::FeatureBranches => "pushing feature branches",
            Self::PullRequests => "opening, editing and commenting on this project's pull requests",
            Self::Containers => "building, starting and stopping local containers",
        }
    }
}
