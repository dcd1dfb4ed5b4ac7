//! What can go wrong with a forge.

use crate::repo;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum Error {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Repo(#[from] repo::Error),
    #[error("there is no remote `{0}`")]
    #[diagnostic(help("add it with `git remote add`, or name another with --remote"))]
    NoRemote(String),
    #[error("{0} is no project on a forge")]
    #[diagnostic(help("name one with --repo HOST/OWNER/NAME"))]
    NoProject(String),
    #[error("cannot tell what forge {0} is")]
    #[diagnostic(help("run `git config lanekeeper.forge github` (or `gitlab`), or add --forge"))]
    UnknownForge(String),
    #[error("{0} is not on PATH")]
    #[diagnostic(help("install it, then run `{0} auth login`"))]
    MissingTool(&'static str),
    #[error("{tool} is not logged in to {host}")]
    #[diagnostic(help("run `{tool} auth login --hostname {host}`"))]
    LoggedOut { tool: &'static str, host: String },
    #[error("{tool} failed: {said}")]
    Failed { tool: &'static str, said: String },
    #[error("{tool}'s answer is not what was expected ({why})")]
    #[diagnostic(help("check that {tool} is up to date"))]
    Unexpected { tool: &'static str, why: String },
    #[error("line {line} of {path} is not in the diff")]
    #[diagnostic(help("comment on a changed line, or leave out --path and --line"))]
    OutsideDiff { path: String, line: u32 },
}
