//! Pull requests on GitHub and GitLab, through the user's own `gh` and `glab`.

mod error;
mod github;
mod github_checks;
mod gitlab;
mod hosts;
mod project;
mod pull_request;
mod tool;

pub use error::{Error, Result};
pub use hosts::ForgeKind;
pub use project::{Project, Projects};
pub use pull_request::{
    Check, CheckState, Comment, DiffLine, DiffSide, Forge, Link, NewPullRequest, Outgoing, PullRequest, PullState,
};

use crate::sys::Environment;

/// `project`'s forge. `source` is the project that branches are pushed to, which differs for a fork.
pub fn open(project: &Project, source: &Project, env: &Environment) -> Result<Box<dyn Forge>> {
    let tool = tool::Tool::find(project, env)?;
    let (project, source) = (project.clone(), source.clone());
    Ok(match project.kind {
        ForgeKind::GitHub => Box::new(github::GitHub { tool, project, source }),
        ForgeKind::GitLab => Box::new(gitlab::GitLab { tool, project, source }),
    })
}
