//! The forms in which a command arrives at a door.

use std::ffi::OsString;
use std::path::Path;

use super::world::{Bounds, Disk};
use crate::clients::{FileAccess, NamedPath};
use crate::repo::Location;
use crate::rules::{self, Analysis, GitBuiltIn, Origin, Tier};
use crate::store::Store;
use crate::sys::Environment;

/// What wants to pass.
pub enum Operation<'a> {
    /// A shell line that an agent typed.
    Line(&'a [u8]),
    /// A program's real arguments.
    Argv(&'a [OsString]),
    /// A client's file tool call.
    Files(&'a [(FileAccess, &'a Path)]),
    /// Any other tool, and the paths in its arguments.
    Tool(&'a str, &'a [NamedPath]),
    /// Effects that the caller has worked out itself.
    Known(&'a Analysis),
    /// The same, for work that needs a person's sign-off. The text says why.
    Unreviewed(&'a Analysis, &'a str),
}

impl Operation<'_> {
    pub(super) fn read(&self, world: &Disk<'_>) -> Analysis {
        match self {
            Self::Line(line) => rules::read_line(line, Origin::Typed, world),
            Self::Argv(argv) => rules::read_argv(argv, world),
            Self::Files(files) => rules::read_files(files, world),
            Self::Tool(name, paths) => rules::read_tool(name, paths, world),
            Self::Known(analysis) | Self::Unreviewed(analysis, _) => (*analysis).clone(),
        }
    }

    pub(super) fn text(&self, analysis: &Analysis) -> String {
        match self {
            Self::Line(line) => String::from_utf8_lossy(line).into_owned(),
            Self::Argv(argv) => shell_words::join(argv.iter().map(|word| word.to_string_lossy())),
            Self::Files(_) | Self::Tool(..) | Self::Known(_) | Self::Unreviewed(..) => {
                analysis.steps.iter().map(|step| &*step.text).collect::<Vec<_>>().join("; ")
            }
        }
    }

    /// Whether it may run although the gate is broken: by the built-in rules, it only reads.
    pub fn is_harmless(&self, env: &Environment) -> bool {
        self.read_without_session(env).tier() == Tier::ReadOnly
    }

    pub(super) fn fires_git_hooks(&self, env: &Environment) -> bool {
        let analysis = self.read_without_session(env);
        analysis.effects().flat_map(|effect| &effect.git).any(|git| git.built_in() == Some(GitBuiltIn::CommitsOrPushes))
    }

    fn read_without_session(&self, env: &Environment) -> Analysis {
        let workspace = Location::find(env.cwd()).map_or_else(|| env.cwd().to_owned(), |found| found.top().to_owned());
        let bounds = Bounds::new(&workspace, Store::locate(env).ok().as_ref(), env);
        self.read(&Disk::new(env, &bounds))
    }
}
