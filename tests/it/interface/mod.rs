//! What a release offers stays: its commands, flags and JSON fields. More may come.
//!
//! To pin another release, run these tests with `LANEKEEPER_TEST_PIN` naming its binary. That only adds lines.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::forge::github::github;
use crate::sandbox::Sandbox;

/// Commands that no help lists.
const ALIASES: [&str; 2] = ["key list", "lane stash push"];

/// Checks that `offered` finds every line of the listing in the sandbox's `lanekeeper`.
fn assert_kept(listing: &str, sandbox: &Sandbox, offered: fn(&Sandbox) -> BTreeSet<String>) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/interface").join(listing);
    let pinned: BTreeSet<_> = sandbox.read(&file).lines().map(str::to_owned).collect();
    if let Some(release) = std::env::var_os("LANEKEEPER_TEST_PIN") {
        let link = sandbox.root.join("bin/lanekeeper");
        fs::remove_file(&link).and_then(|()| std::os::unix::fs::symlink(release, &link)).unwrap();
        sandbox.write(file, offered(sandbox).union(&pinned).map(|line| format!("{line}\n")).collect::<String>());
        return;
    }
    assert!(pinned.len() > 100, "{listing} has lost its lines");
    let gone: Vec<_> = pinned.difference(&offered(sandbox)).cloned().collect();
    assert!(gone.is_empty(), "these are gone:\n{}", gone.join("\n"));
}

/// Each command, and each of its flags, as in `lanekeeper lane new --from`.
fn commands(sandbox: &Sandbox) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    let mut waiting: Vec<_> = ALIASES.iter().map(|alias| format!("lanekeeper {alias}")).collect();
    waiting.push("lanekeeper".to_owned());
    while let Some(command) = waiting.pop() {
        let help = sandbox.sh(&format!("{command} --help")).ok().text();
        let sections = help.split_once("Usage:").unwrap().1.split("\n\n").skip(1);
        for line in sections.filter(|section| !section.starts_with("Example")).flat_map(str::lines) {
            let term = line.trim_start();
            let (indent, term) = (line.len() - term.len(), term.split("  ").next().unwrap());
            if indent <= 6 && term.starts_with('-') {
                let flags = term.split([' ', ',', '[']).filter(|word| word.starts_with('-'));
                found.extend(flags.map(|flag| format!("{command} {flag}")));
            } else if indent == 2 && term != "help" && term.bytes().all(|it| it.is_ascii_lowercase() || it == b'-') {
                waiting.push(format!("{command} {term}"));
            }
        }
        found.insert(command);
    }
    found
}

/// The path to each field that the story prints, as in `lane list: [].branch`.
fn fields(sandbox: &Sandbox) -> BTreeSet<String> {
    fn collect(path: &str, value: &Value, found: &mut BTreeSet<String>) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| collect(&format!("{path}[]"), item, found)),
            Value::Object(fields) => {
                for (name, value) in fields {
                    // Any other key is data, such as a path.
                    let is_field = name.bytes().all(|it| it.is_ascii_lowercase() || it == b'_');
                    let path = format!("{path}.{}", if is_field { name } else { "*" });
                    collect(&path, value, found);
                    found.insert(path);
                }
            }
            _ => {}
        }
    }
    sandbox.write("../story.sh", include_str!("story.sh"));
    let code = sandbox.terminal("/bin/sh -x ../story.sh >../told 2>&1").code();
    assert_eq!(code, Some(0), "{}", sandbox.read("../told"));
    let mut found = BTreeSet::new();
    for file in fs::read_dir(sandbox.home.join("json")).unwrap().map(Result::unwrap) {
        let (command, text) = (file.file_name().into_string().unwrap(), sandbox.read(file.path()));
        assert!(!text.is_empty(), "`{command}` printed nothing in:\n{}", sandbox.read("../told"));
        for value in serde_json::Deserializer::from_str(&text).into_iter() {
            collect(&format!("{command}: "), &value.unwrap(), &mut found);
        }
    }
    found
}

#[test]
fn no_command_or_flag_is_gone() {
    assert_kept("commands.txt", &Sandbox::empty(), commands);
}

#[test]
fn no_json_field_is_gone() {
    let Some((sandbox, _forge)) = github(false, "SUCCESS") else { return };
    assert_kept("fields.txt", &sandbox, fields);
}
