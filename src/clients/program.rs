//! Which client a command line starts.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use super::Client;
use crate::names::listed;
use crate::sys::{self, Environment};

/// Programs that start another, which their arguments name.
const LAUNCHERS: &str = "npx pnpx bunx uvx npm pnpm yarn bun node env nice nohup timeout sh bash zsh";
/// The words that may stand between the two.
const LAUNCHER_VERBS: &str = "exec dlx x";

impl Client {
    /// The client that starting this program starts: by its name, or by that of the file which it is a link to.
    pub fn started_as(program: &OsStr, env: &Environment) -> Option<Self> {
        Self::of_program(program).or_else(|| {
            let is_path = program.as_encoded_bytes().contains(&b'/');
            let found = if is_path { env.cwd().join(program) } else { sys::real_program(program, env)? };
            let real = found.canonicalize().ok()?;
            Self::all().find(|client| client.is_program(&real))
        })
    }

    /// The client that a command may well start, in a way that gives `run` no say in its arguments.
    pub fn suspected_in(program: &OsStr, arguments: &[OsString]) -> Option<Self> {
        let name = Path::new(program).file_name()?.to_str()?;
        if !listed(LAUNCHERS, name) {
            return Self::all().find(|client| client.vague_programs.iter().any(|vague| program == *vague));
        }
        let mut words = arguments.iter().filter_map(|word| word.to_str()).flat_map(str::split_whitespace);
        let is_passed_over = |word: &str| {
            word.starts_with(|first: char| first == '-' || first.is_ascii_digit())
                || word.contains('=')
                || listed(LAUNCHERS, word)
                || listed(LAUNCHER_VERBS, word)
        };
        let started = Path::new(words.find(|word| !is_passed_over(word))?);
        let without_version = started.file_name()?.to_str()?.split('@').next()?;
        without_version.parse().ok().or_else(|| Self::all().find(|client| client.is_program(started)))
    }

    /// Whether a process with these arguments is this client, in whatever role.
    pub fn is_process(self, words: &[OsString]) -> bool {
        program_of(words).is_some_and(|it| self.is_program(it) || Self::of_program(it.as_os_str()) == Some(self))
    }

    pub fn is_program(self, path: &Path) -> bool {
        self.programs.iter().any(|ending| path.ends_with(ending))
    }
}

/// A process's program, or its script if it is Node or Python.
pub fn program_of(words: &[OsString]) -> Option<&Path> {
    let mut names = words.iter().filter(|word| !word.as_encoded_bytes().starts_with(b"-")).map(Path::new);
    let first = names.next()?;
    let is_python = first.file_stem().is_some_and(|name| name == "python" || name == "python3");
    if first.ends_with("node") || is_python { names.next() } else { Some(first) }
}
