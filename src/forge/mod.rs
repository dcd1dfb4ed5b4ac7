//! Pull requests on GitHub and GitLab, through the user's own `gh` and `glab`.

mod github;
mod gitlab;
mod project;
mod tool;

use serde::Serialize;

pub use project::{Kind, Project};

use crate::policy::named_enum;
use crate::repo;
use crate::store::redact;
use crate::sys::Environment;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Repo(#[from] repo::Error),
    #[error("there is no remote `{0}`; add it with `git remote add`, or name another with --remote")]
    NoRemote(String),
    #[error("{0} is no project on a forge; name one with --repo HOST/OWNER/NAME")]
    NoProject(String),
    #[error("cannot tell what forge {0} is; run `git config lanekeeper.forge github` (or `gitlab`), or add --forge")]
    UnknownForge(String),
    #[error("{0} is not on PATH; install it, then run `{0} auth login`")]
    MissingTool(&'static str),
    #[error("{tool} is not logged in to {host}; run `{tool} auth login --hostname {host}`")]
    LoggedOut { tool: &'static str, host: String },
    #[error("{tool} failed: {said}")]
    Failed { tool: &'static str, said: String },
    #[error("{tool}'s answer is not what was expected ({why}); check that {tool} is up to date")]
    Unexpected { tool: &'static str, why: String },
    #[error("line {line} of {path} is not in the diff; comment on a changed line, or leave out --path and --line")]
    OutsideDiff { path: String, line: u32 },
}

/// One project's pull requests.
pub trait Forge {
    /// The newest for a branch, with an open one before any other.
    fn find(&self, branch: &str) -> Result<Option<PullRequest>>;
    fn get(&self, number: u64) -> Result<PullRequest>;
    fn create(&self, proposal: &Proposal) -> Result<Link>;
    fn checks(&self, number: u64) -> Result<Vec<Check>>;
    fn comments(&self, number: u64) -> Result<Vec<Comment>>;
    /// Returns the comment's URL.
    fn comment(&self, pull: &PullRequest, body: &Outgoing, place: Option<&Place>) -> Result<String>;
}

/// `project`'s forge. `source` is the project that branches are pushed to, which differs for a fork.
pub fn open(project: &Project, source: &Project, env: &Environment) -> Result<Box<dyn Forge>> {
    let tool = tool::Tool::find(project, env)?;
    let (project, source) = (project.clone(), source.clone());
    Ok(match project.kind {
        Kind::GitHub => Box::new(github::GitHub { tool, project, source }),
        Kind::GitLab => Box::new(gitlab::GitLab { tool, project, source }),
    })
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

pub struct Proposal {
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
    pub state: State,
    pub draft: bool,
    pub head: String,
    pub base: String,
    pub commit: String,
    /// Whether it is free of conflicts. `None` while the forge does not know.
    pub mergeable: Option<bool>,
    pub review: Option<Review>,
}

named_enum! {
    "state" enum State {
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
pub struct Place {
    /// From the top of the repository.
    pub path: String,
    pub line: u32,
    pub side: Side,
}

named_enum! {
    "side" enum Side {
        New = "new" | "right",
        Old = "old" | "left",
    }
}
