//! Why a caller has no authority, or a request no answer.

use crate::policy;
use crate::store::{self, RequestId, SESSION_VARIABLE};

pub const TOKEN_VARIABLE: &str = "LANEKEEPER_SUPERVISOR_TOKEN";
pub const INCARNATION_VARIABLE: &str = "LANEKEEPER_SUPERVISOR_ID";

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum Error {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Config(#[from] policy::Error),
    #[error("{SESSION_VARIABLE} names no stored session, so the state folder may have been deleted")]
    #[diagnostic(help("leave this shell, and start a new one with `lanekeeper run`"))]
    LostSession,
    #[error("there is no request {0}")]
    #[diagnostic(help("`lanekeeper requests` shows them"))]
    UnknownRequest(RequestId),
    #[error("request {id} is {state}")]
    #[diagnostic(help("run the command again to get a new one"))]
    Settled { id: RequestId, state: &'static str },
    #[error("request {0} has no grant to revoke")]
    #[diagnostic(help("`lanekeeper deny {0}` refuses a request"))]
    NoGrant(RequestId),
    #[error("a standing grant is for agents in a repository, and this request is not from one")]
    #[diagnostic(help("approve it without --always"))]
    NoRepository,
    #[error("`{0}` has arguments that only running it reveals, so no standing grant can name it")]
    #[diagnostic(help("approve it without --always, or give its rule some time with `--rule --for 1h`"))]
    NotExact(String),
    #[error("only the supervisor may do this, and this is an agent's session")]
    #[diagnostic(help("ask a person to run it in their own terminal"))]
    InSession,
    #[error("only the supervisor may do this")]
    #[diagnostic(help("run it at a terminal, or set {TOKEN_VARIABLE} and {INCARNATION_VARIABLE}"))]
    NoTerminal,
    #[error("{TOKEN_VARIABLE} and {INCARNATION_VARIABLE} are not the current pair")]
    #[diagnostic(help("`lanekeeper supervisor rotate` makes a new one"))]
    WrongToken,
    #[error("there is a supervisor token already")]
    #[diagnostic(help("`lanekeeper supervisor rotate` replaces it"))]
    SupervisorExists,
}
