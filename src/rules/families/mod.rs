//! The programs that have rules, a family to a file.

pub mod archives;
pub mod clouds;
pub mod containers;
pub mod databases;
pub mod disks;
pub mod editors;
pub mod files;
pub mod find;
pub mod forges;
pub mod general;
pub mod git;
pub mod infrastructure;
pub mod inline;
pub mod kubernetes;
pub mod languages;
pub mod make;
pub mod migrations;
pub mod network;
pub mod own;
pub mod packages;
pub mod permissions;
pub mod readers;
pub mod runners;
pub mod secrets;
pub mod services;
pub mod shells;
mod sql;
pub mod system;
pub mod vcs;
pub mod windows;
pub mod wrappers;

use bstr::ByteSlice;

use super::Rule;
use super::reader::Call;
use super::table::{Judge, Program};
use super::text::{Text, listed};

/// Gathers each family's tables. One with rules of its own is marked `+`.
macro_rules! families {
    ($($family:ident $(+ $rules:ident)?),* $(,)?) => {
        static PROGRAMS: &[&[Program]] = &[$($family::PROGRAMS),*];
        static RULES: &[&[&Rule]] = &[$($($family::$rules,)?)*];
    };
}

families! {
    git + RULES,
    files + RULES,
    permissions + RULES,
    shells + RULES,
    readers,
    editors,
    find,
    wrappers + RULES,
    archives,
    network + RULES,
    secrets + RULES,
    inline,
    runners,
    make,
    languages + RULES,
    forges + RULES,
    vcs + RULES,
    system + RULES,
    packages + RULES,
    disks + RULES,
    containers + RULES,
    kubernetes + RULES,
    infrastructure + RULES,
    clouds + RULES,
    services,
    windows,
    databases + RULES,
    migrations + RULES,
    own + RULES,
    general + RULES,
}

pub fn rules() -> impl Iterator<Item = &'static Rule> {
    RULES.iter().copied().flatten().copied()
}

fn program(name: &str) -> Option<&'static Program> {
    PROGRAMS.iter().copied().flatten().find(|program| listed(program.names, name))
}

/// The names that a program may be listed under: `python3.12` is `python`, and `mkfs.ext4` is `mkfs`.
fn spellings(name: &str) -> [&str; 4] {
    let gnu = name
        .strip_prefix('g')
        .filter(|rest| listed("rm mv cp ln sed find xargs tar chmod chown timeout dd shred", rest));
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-');
    let stem = name
        .split_once('.')
        .filter(|(stem, rest)| *rest == "exe" || listed("mkfs fsck", stem) || stem.starts_with("kafka-"));
    [name, gnu.unwrap_or_default(), unversioned, stem.map_or("", |(stem, _)| stem)]
}

pub fn judge(call: &mut Call) {
    if !call.program.base_name().is_known() {
        if !shells::runs_download(call, call.program) {
            call.doubt(&format!("the program `{}`", call.program.shown()));
        }
        return;
    }
    if call.program.contains(&b'/') && shells::local_program(call) {
        return;
    }
    if let Some(subcommand) = call.name.strip_prefix("git-").filter(|_| !is_program(call.program)) {
        let git = &call.program[..call.program.len() - subcommand.len() - 1];
        return call.run(&[&[git.into(), subcommand.into()], call.args].concat());
    }
    dispatch(call);
    if call.scope().is_captured && shells::prints_setup(call) {
        call.print(b"");
    }
}

fn dispatch(call: &mut Call) {
    let found = spellings(call.name).into_iter().find_map(|name| Some((name, program(name)?)));
    // A disk that ignores case finds `RM`.
    let folded = || ["rm", "git", "sudo"].into_iter().find(|name| name.eq_ignore_ascii_case(call.name));
    let Some((name, program)) = found.or_else(|| folded().and_then(|name| Some((name, program(name)?)))) else {
        return call.hit(&general::RUN);
    };
    if matches!(call.args, [first, ..] if first == "--help")
        || matches!(call.args, [only] if listed("--version -version", only))
    {
        return;
    }
    call.name = name;
    match &program.judge {
        Judge::Always(rule) => call.hit(rule),
        Judge::Table(table) => table.judge(call),
        Judge::Code(judge) => judge(call),
    }
}

/// Whether a word names a program that has rules, with or without a folder.
pub fn is_program(word: &[u8]) -> bool {
    !word.contains_str(" ") && spellings(word.base_name().text()).into_iter().any(|name| program(name).is_some())
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_program_is_in_two_families() {
        let mut seen = std::collections::HashSet::new();
        let names = super::PROGRAMS.iter().copied().flatten().flat_map(|program| program.names.split(' '));
        let repeated: Vec<_> = names.filter(|name| name.is_empty() || !seen.insert(*name)).collect();
        assert_eq!(repeated, [""; 0]);
    }
}
