//! What a program does: arguments become effects.

mod analyze;
mod define;
mod discard;
mod effect;
mod families;
mod foresight;
mod git_call;
mod options;
mod paths;
mod reader;
mod rule;
mod table;
mod text;
mod world;

pub use analyze::{ownership, read_argv, read_files, read_line, read_tool};
pub use discard::{CleanDepth, Discard, Ending, FileList, GitDiscard, GitPlace, Ignored, Overlooked};
pub use effect::{Analysis, BranchChange, BranchChangeKind, Effect, ForgeProject, Lease, OrdinaryWork, Side, Step};
pub use families::catalog;
pub use families::general::DOUBTS;
pub use families::own::{LANE_FORCE_REMOVE, LANE_INTEGRATE, LANE_REMOVE, OUTSIDE, OWN_COMMAND, PR_WRITE, STAGED_KEY};
pub use git_call::{CommitFlags, GitBuiltIn, GitCall};
pub use paths::{CACHE_NAMES, HOME_CACHES, HOME_SECRET_FOLDERS, HOME_SECRETS, HOME_SETTINGS, SYSTEM_SECRETS};
pub use paths::{is_output_file, is_output_folder};
pub use reader::Origin;
pub use rule::{Action, Actions, Loss, Rail, Reach, Rule, Safer, Tier};
pub use text::quoted;
pub use world::{CheckoutPaths, FileInfo, FileKind, Landmarks, Ownership, World};
