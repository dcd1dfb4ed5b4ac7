//! Pull requests, in terms that all forges share.

use serde::Serialize;

use super::error::Result;
use crate::names::named_enum;
use crate::store::redact;

/// One project's pull requests.
pub trait Forge {
    /// The newest for a branch, with an open one before any other.
    fn find(&self, branch: &str) -> Result<Option<PullRequest>>;
    fn get(&self, number: u64) -> Result<PullRequest>;
    fn create(&self, proposal: &NewPullRequest) -> Result<Link>;
    fn checks(&self, number: u64) -> Result<Vec<Check>>;
    fn comments(&self, number: u64) -> Result<Vec<Comment>>;
    /// Returns the comment's URL.
    fn comment(&self, pull: &PullRequest, body: &Outgoing, place: Option<&DiffLine>) -> Result<String>;
}

/// Text that may leave this machine: its secrets have been taken out.
#[derive(Debug, Clone)]
pub struct Outgoing(String);

impl Outgoing {
    pub fn new(text: &str) -> Self {
        Self(redact(&text.replace('\0', "")))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

pub struct NewPullRequest {
    pub title: Outgoing,
    pub body: Outgoing,
    pub head: String,
    pub base: String,
    pub draft: bool,
}

#[derive(Debug, Serialize)]
pub struct Link {
    pub number: u64,
    pub url: String,
}

#[derive(Debug, Serialize)]
pub struct PullRequest {
    pub number: u64,
    pub url: String,
    pub title: String,
    pub state: PullState,
    pub draft: bool,
    pub head: String,
    pub base: String,
    pub commit: String,
    /// Whether it is free of conflicts. `None` while the forge does not know.
    pub mergeable: Option<bool>,
    pub review: Option<Review>,
}

named_enum! {
    "state" enum PullState {
        Open = "open" | "opened" | "locked",
        Closed = "closed",
        Merged = "merged",
    }
}

named_enum! {
    "review" enum Review {
        Approved = "approved",
        ChangesRequested = "changes-requested" | "requested-changes",
        Required = "required" | "review-required" | "not-approved",
    }
}

#[derive(Debug, Serialize)]
pub struct Check {
    pub name: String,
    pub state: CheckState,
    pub url: Option<String>,
}

named_enum! {
    /// Ordered so that the greatest of several stands for them all.
    #[derive(PartialOrd, Ord)]
    "check state" enum CheckState {
        Skipped = "skipped",
        Passed = "passed",
        Pending = "pending",
        Failed = "failed",
    }
}

#[derive(Debug, Serialize)]
pub struct Comment {
    pub author: Option<String>,
    pub created: String,
    pub path: Option<String>,
    pub line: Option<u32>,
    pub body: String,
}

/// A line in a pull request's diff.
pub struct DiffLine {
    /// From the top of the repository.
    pub path: String,
    pub line: u32,
    pub side: DiffSide,
}

named_enum! {
    "side" enum DiffSide {
        New = "new" | "right",
        Old = "old" | "left",
    }
}
