//! The timeline: a checkout's states over time, whatever changed them.
//!
//! A `State` holds only how a checkout differs from its HEAD. A `Point` stores only how its state differs from the one
//! before. Rewinding turns a state into a `Snapshot`, which `Undo` brings back like any other.

mod capture;
mod changes;
mod fork;
mod log;
mod lookup;
mod rewind;
mod state;
mod take;
mod thin;
mod when;

pub use changes::{Change, Period};
pub use fork::ForkPoint;
pub use log::Timeline;
pub use rewind::Rewind;
pub use take::{Occasion, Taken};
pub use thin::Timelines;
pub use when::When;
