//! Who may do what: keys, sessions, the supervisor, requests and grants.

pub mod caller;
pub mod events;
pub mod grant;
mod ids;
pub mod keys;
pub mod request;
mod session;
mod subsession;
pub mod supervisor;
pub mod trust;

pub use ids::{RequestId, SessionId};
pub use session::{Binding, Fork, Identity, LaneBinding, SESSION_VARIABLE, Session};

pub use crate::clients::Client;
use crate::{policy, store};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Config(#[from] policy::Error),
    #[error("`{0}` is no id; an id is the letters and digits that lanekeeper printed")]
    BadId(String),
    #[error("there is no session {0}; `lanekeeper session list` shows them")]
    UnknownSession(SessionId),
    #[error("{SESSION_VARIABLE} names no stored session; start one with `lanekeeper run`, or unset it")]
    LostSession,
    #[error("there is no request {0}; `lanekeeper requests` shows them")]
    UnknownRequest(RequestId),
    #[error("request {id} is {state}; run the command again to get a new one")]
    Settled { id: RequestId, state: request::State },
    #[error("request {0} has no grant to revoke; `lanekeeper deny {0}` refuses a request")]
    NoGrant(RequestId),
    #[error("{0}")]
    NotSupervisor(supervisor::Refusal),
    #[error("there is a supervisor token already; `lanekeeper supervisor rotate` replaces it")]
    SupervisorExists,
    #[error("the scope {} {why}; correct the contract's `scope`", root.display())]
    Scope { root: std::path::PathBuf, why: &'static str },
}
