//! What a person sees of many agents: `watch`, `report`, and requests that need no answer any more.

mod report;
mod requests;
mod watch;
