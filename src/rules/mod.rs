//! What a program does: arguments become effects.

mod define;
mod discard;
mod effect;
mod families;
mod rule;

use std::ffi::OsString;
use std::path::Path;

pub use discard::{CleanDepth, Discard, GitDiscard, Ignored};
pub use effect::{BranchChange, BranchChangeKind, Effect, Reading, Side, Step};
pub use families::git::table::{GIT_COMMIT, GIT_FORCE_PUSH, GIT_PUSH, GIT_PUSH_DELETE};
pub use families::own::{LANE_FORCE_REMOVE, LANE_INTEGRATE, LANE_REMOVE, PR_WRITE, STAGED_KEY};
pub use rule::{Action, Actions, Loss, Rail, Reach, Rule, Safer, Tier};

/// What the rules may ask about the machine.
pub trait World {}

/// Who wrote a line, which decides whether doubt counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// An agent typed it: what cannot be resolved is tier 3.
    Typed,
    /// A program passed it to a shell: the PATH shims will see the real arguments.
    Script,
}

/// What a client's file tool does to a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileAccess {
    Read,
    Edit,
    Replace,
    Delete,
}

/// Reads a shell line.
pub fn read_line(_line: &[u8], _origin: Origin, _world: &dyn World) -> Reading {
    Reading { parsed: true, steps: Vec::new() }
}

/// Reads one program's real arguments, program first, as a shim has them. Doubt does not count.
pub fn read_argv(_argv: &[OsString], _world: &dyn World) -> Reading {
    Reading { parsed: true, steps: Vec::new() }
}

/// Reads a client's file tool call. Relative paths start at the world's working directory.
pub fn read_files(_files: &[(FileAccess, &Path)], _world: &dyn World) -> Reading {
    Reading { parsed: true, steps: Vec::new() }
}

/// Every built-in rule.
pub fn catalog() -> impl Iterator<Item = &'static Rule> {
    [families::git::table::RULES, families::own::RULES].into_iter().flatten().copied()
}
