//! Every family's programs and rules.

use crate::rules::table::Program;
use crate::rules::{Rule, paths};

/// Gathers one table from each of these families.
macro_rules! gather {
    ($table:ident: $($family:ident)*) => { &[$(super::$family::$table),*] };
}

static PROGRAMS: &[&[Program]] = gather!(PROGRAMS:
    git files permissions shells readers editors find wrappers archives network secrets inline runners make languages
    forges vcs system packages disks containers kubernetes infrastructure clouds services windows databases migrations
    formatters own processes machine stores terminals python registries edges messaging devices toolchains nosql
);

static RULES: &[&[&Rule]] = gather!(RULES:
    git files permissions shells wrappers network secrets languages forges vcs system packages disks containers
    kubernetes infrastructure clouds databases own general processes
);

/// Every built-in rule.
pub fn catalog() -> impl Iterator<Item = &'static Rule> {
    RULES.iter().copied().flatten().chain(paths::table::RULES).copied()
}

pub fn programs() -> impl Iterator<Item = &'static Program> {
    PROGRAMS.iter().copied().flatten()
}

#[cfg(test)]
mod tests {
    use super::programs;
    use crate::rules::table::{Judge, is_well_formed};

    #[test]
    fn no_program_is_in_two_families() {
        let mut seen = std::collections::HashSet::new();
        let names = programs().flat_map(|program| program.names.split(' '));
        let repeated: Vec<_> = names.filter(|name| name.is_empty() || !seen.insert(*name)).collect();
        assert_eq!(repeated, [""; 0]);
    }

    #[test]
    fn every_row_is_well_formed() {
        let mut wrong = Vec::new();
        for program in programs() {
            let Judge::Table(table) = &program.judge else { continue };
            let patterns = table.rows.iter().map(|(pattern, _)| *pattern).chain(table.dry_run);
            wrong.extend(patterns.filter(|pattern| !is_well_formed(pattern, table.syntax)));
        }
        assert_eq!(wrong, [""; 0]);
    }
}
