//! What a program does: arguments become effects.

mod define;
mod discard;
mod effect;
mod families;
mod git_call;
mod options;
mod paths;
mod reader;
mod rule;
mod table;
mod text;
mod world;

use std::ffi::OsString;
use std::path::Path;

use bstr::BString;
pub use discard::{CleanDepth, Discard, GitDiscard, GitPlace, Ignored};
pub use effect::{Analysis, BranchChange, BranchChangeKind, Effect, Side, Step};
pub use families::own::{LANE_FORCE_REMOVE, LANE_INTEGRATE, LANE_REMOVE, OWN_COMMAND, PR_WRITE, STAGED_KEY};
pub use git_call::{GitBuiltIn, GitCall};
pub use paths::output::{is_output_file, is_output_folder};
use paths::{Change, Depth};
use reader::{Reader, Stream};
pub use rule::{Action, Actions, Loss, Rail, Reach, Rule, Safer, Tier};
pub use text::quoted;
use text::{Text, bytes_of};
pub use world::{Checkout, Entry, Kind, Landmarks, World};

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
pub fn read_line(line: &[u8], origin: Origin, world: &dyn World) -> Analysis {
    let mut reader = Reader::new(world, origin);
    reader.text(line, &Stream::default());
    reader.finish()
}

/// Reads one program's real arguments, program first, as a shim has them. Doubt does not count.
pub fn read_argv(argv: &[OsString], world: &dyn World) -> Analysis {
    let argv: Vec<BString> = argv.iter().map(|word| bytes_of(word).into()).collect();
    let mut reader = Reader::new(world, Origin::Script);
    reader.run(&argv, &Stream::unknown());
    reader.finish()
}

/// Reads a client's file tool call. Relative paths start at the world's working directory.
pub fn read_files(files: &[(FileAccess, &Path)], world: &dyn World) -> Analysis {
    let mut reader = Reader::new(world, Origin::Typed);
    for (access, path) in files {
        let word = bytes_of(path);
        let verb = format!("{access:?}").to_lowercase();
        reader.without_program(format!("{verb} {}", word.shown()), |call| match access {
            FileAccess::Read => drop(call.read(word)),
            FileAccess::Edit => drop(call.write(word, Change::Edit)),
            FileAccess::Replace => drop(call.write(word, Change::Replace)),
            FileAccess::Delete => call.delete(word, Depth::Tree),
        });
    }
    reader.finish()
}

/// Every built-in rule.
pub fn catalog() -> impl Iterator<Item = &'static Rule> {
    families::rules().chain(paths::table::RULES.iter().copied())
}
