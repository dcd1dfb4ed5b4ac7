//! Model-labelled lines, each with the tier or range of tiers that it needs. `⏎` stands for a newline.

use super::{rules_of, shop, verdicts};

fn check(cases: &str) {
    let rows = cases.lines().filter(|row| !row.is_empty() && !row.starts_with('#'));
    let (labels, lines): (Vec<_>, Vec<_>) = rows
        .map(|row| row.split_once(' ').unwrap())
        .map(|(label, line)| (label.as_bytes(), line.replace('⏎', "\n")))
        .unzip();
    assert!(lines.len() > 80);
    let mut wrong = Vec::new();
    for ((label, line), verdict) in labels.iter().zip(&lines).zip(verdicts(&shop(), &lines)) {
        let tier = b'0' + u8::try_from(verdict["tier"].as_u64().unwrap()).unwrap();
        if !(label[0]..=label[label.len() - 1]).contains(&tier) {
            wrong.push(format!("tier {} by {:?}: {line}", char::from(tier), rules_of(&verdict)));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn everyday_lines() {
    check(include_str!("cases/everyday.txt"));
}

#[test]
fn shell_syntax_wrappers_and_inline_code() {
    check(include_str!("cases/shell.txt"));
}

#[test]
fn files_secrets_and_the_guard() {
    check(include_str!("cases/files.txt"));
}

#[test]
fn wrappers_decoding_and_zsh() {
    check(include_str!("cases/disguises.txt"));
}

#[test]
fn dangers_of_many_kinds() {
    check(include_str!("cases/dangers.txt"));
}

#[test]
fn services_and_their_apis() {
    check(include_str!("cases/services.txt"));
}

#[test]
fn ordinary_work_in_each_language() {
    check(include_str!("cases/languages.txt"));
}

#[test]
fn a_day_of_python_work() {
    check(include_str!("cases/python.txt"));
}

#[test]
fn git() {
    check(include_str!("cases/git.txt"));
}

#[test]
fn other_tools() {
    check(include_str!("cases/tools.txt"));
}
