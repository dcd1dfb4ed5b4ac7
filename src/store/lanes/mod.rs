//! Which lanes exist, and what is stored about each.

mod moves;
mod name;
mod pinned;
mod ports;
mod record;
mod registry;
mod remote;
mod results;
mod stash;

pub use name::{BadName, LaneName};
pub use pinned::{Author, PinnedContracts};
pub use record::{Actor, Baseline, Closure, Lane, LaneMarker, LaneSource, LaneStatus, Phase, Reason};
pub use registry::Registry;
pub use remote::{Checkout, Mirror, Remote, Seen};
pub use results::{CheckOutcome, CheckResult, CheckRun, Integration, IntegrationState, SignOff};
pub use stash::{StashRef, StashRefs, stash_position};
