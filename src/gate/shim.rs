//! The PATH shim's door: which calls it judges, and finding the real program without ever looping back to a shim.

use std::ffi::{OsStr, OsString};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::admit::{GateRequest, Saved};
use super::assess::Gate;
use super::operation::Operation;
use super::store_access::StoreAccess;
use crate::authority::grant::Door;
use crate::shell::is_shell;
use crate::sys::{self, Environment};

/// Holds a `Trail`, so that a shim can tell when the program that it chose has called it straight back.
const TRAIL_VARIABLE: &str = "LANEKEEPER_SHIM_TRAIL";
/// Deeper than any recursive build.
const MAX_DEPTH: u64 = 200;
/// How often one call may come back after each program on `PATH` has had its turn.
const MAX_RETURNS: usize = 8;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum Error {
    #[error("{0}: command not found: only lanekeeper's shim has that name on PATH")]
    #[diagnostic(help("install {0}, or run `lanekeeper init` to refresh the shims"))]
    Missing(String),
    #[error("{name}: {} keeps calling lanekeeper's shim back", program.display())]
    #[diagnostic(help("put the real {name} on PATH"))]
    Loop { name: String, program: PathBuf },
}

/// The door that a call is at. `None` for a shell with no `-c` string, whose commands meet the shims one by one.
pub fn door(name: &OsStr, arguments: &[OsString]) -> Option<Door> {
    let has_c = |word: &OsString| matches!(word.as_bytes(), [b'-' | b'+', letters @ ..] if !letters.starts_with(b"-") && letters.contains(&b'c'));
    match is_shell(name) {
        true => arguments.iter().any(has_c).then_some(Door::Shell),
        false => Some(Door::Shim),
    }
}

/// The names in one of the lists in `shims/`.
pub fn listed(list: &'static str) -> impl Iterator<Item = &'static str> {
    list.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace)
}

/// The programs whose shims only save.
pub fn writers() -> impl Iterator<Item = &'static str> {
    listed(include_str!("../../shims/writers.txt"))
}

impl Gate {
    /// Saves what one of the `writers` replaces, as far as it can. `None` for a program that has to be judged.
    pub fn save_for_writer(&self, words: &[OsString]) -> Option<Saved> {
        let name = writers().find(|name| words.first().is_some_and(|program| program == name))?;
        if self.session.policy.configs().any(|config| config.shims.add.iter().any(|added| added == name)) {
            return None;
        }
        let request = GateRequest::new(Door::Shim, Operation::Argv(words));
        Some(match self.only_save(&request) {
            Ok(saved) => saved,
            // In a client's sandbox nothing can be saved, and its hook has seen the line.
            Err(_) if self.store_access(Door::Shim).is_ok_and(|it| it != StoreAccess::Direct) => Saved::NotNeeded,
            Err(error) => Saved::Failed(sys::explained(&error)),
        })
    }
}

/// The program to become. Notes the choice in `env`.
///
/// A version manager may look the name up again and land on this shim. That call goes further along `PATH`.
pub fn choose(name: &OsStr, arguments: &[OsString], env: &mut Environment) -> Result<PathBuf, Error> {
    let last = env.text(TRAIL_VARIABLE).and_then(Trail::parse).unwrap_or_default();
    let mut trail = Trail {
        depth: last.depth.saturating_add(1),
        process: hash((name, std::process::id())),
        call: hash((name, arguments, env.cwd())),
        tried: Vec::new(),
    };
    // A shell may honestly `exec` another shell.
    if trail.call == last.call || (trail.process == last.process && !is_shell(name)) {
        trail.tried = last.tried;
    }

    let shown = || name.to_string_lossy().into_owned();
    let fresh = sys::real_programs(name, env).find(|program| !trail.tried.contains(&hash(program)));
    let is_return = fresh.is_none();
    let program = fresh.or_else(|| sys::real_programs(name, env).last()).ok_or_else(|| Error::Missing(shown()))?;
    let returns = trail.tried.iter().filter(|tried| **tried == hash(&program)).count();
    if trail.depth > MAX_DEPTH || (is_return && returns > MAX_RETURNS) {
        return Err(Error::Loop { name: shown(), program });
    }
    trail.tried.push(hash(&program));
    env.set(TRAIL_VARIABLE, trail.encode());
    Ok(program)
}

#[derive(Default)]
struct Trail {
    depth: u64,
    process: u64,
    call: u64,
    tried: Vec<u64>,
}

impl Trail {
    fn parse(text: &str) -> Option<Self> {
        let numbers: Vec<_> =
            text.split('.').map(|number| u64::from_str_radix(number, 16).ok()).collect::<Option<_>>()?;
        let [depth, process, call, ref tried @ ..] = numbers[..] else { return None };
        Some(Self { depth, process, call, tried: tried.to_vec() })
    }

    fn encode(&self) -> String {
        let numbers = [&self.depth, &self.process, &self.call].into_iter().chain(&self.tried);
        numbers.map(|number| format!("{number:x}")).collect::<Vec<_>>().join(".")
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
