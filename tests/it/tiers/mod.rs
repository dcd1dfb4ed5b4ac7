//! The classifier, through `check`. No line here is run, except against stub programs in `against_bash`.

mod against_bash;
mod catalog;
mod git;
mod labelled;
mod limits;
mod lossless;
mod places;
mod plumbing;
mod sessions;

use serde_json::Value;

use crate::sandbox::{BINARY, Output, Sandbox};

/// A repository with a branch, a stash, unsaved work and build output, in a home folder that has files of its own.
fn shop() -> Sandbox {
    let sandbox = Sandbox::empty().at("../projects/shop");
    let scripts = r#"{"scripts": {"build": "tsc", "test": "jest", "start": "node .", "wipe": "rm -rf ~/projects"}}"#;
    sandbox
        .write(".gitignore", "target/\nnode_modules/\ndist/\nbuild/\n__pycache__/\n.venv/\n.env\n")
        .write("Makefile", "clean:\n\trm -rf build\n\npristine: clean\n\tgit clean -fdx\n")
        .write("package.json", scripts)
        .write("scripts/hello.sh", "#!/bin/sh\necho hello > target/hello.txt\n")
        .write("scripts/reset-env.sh", "#!/bin/sh\nrm -rf \"$HOME/Documents\"\n");
    let setup = "set -e
        put() { for file; do mkdir -p \"$(dirname \"$file\")\"; echo text >> \"$file\"; done; }
        put .env.example README.md docs/guide.md src/main.rs src/lib.rs
        put ~/.bashrc ~/.ssh/id_ed25519 ~/Documents/thesis.txt ~/Documents/app.db ~/projects/other/file.txt
        git config --global alias.st status; git config --global alias.nuke 'reset --hard'
        git init -q; git add -A; git commit -qm Start; git commit -q --allow-empty -m Continue; git branch merged
        git switch -qc feature; put docs/guide.md; git commit -qam Extend; git switch -q main
        put README.md; git stash -q
        put src/lib.rs notes.txt drafts/idea.md .env target/debug/app.o node_modules/.cache/x dist/app.tgz build/out
        put src/__pycache__/x.pyc; ln -s ~/Documents docs-link";
    sandbox.sh(setup).ok();
    sandbox
}

fn verdict(sandbox: &Sandbox, line: &str) -> Value {
    sandbox.lk(&["check", "--json", "--", line]).json()
}

/// The verdict on each line. Those that fit on one line go through one process.
fn verdicts(sandbox: &Sandbox, lines: &[impl AsRef<str>]) -> Vec<Value> {
    let lines = || lines.iter().map(AsRef::as_ref);
    let input: String = lines().filter(|line| !line.contains('\n')).flat_map(|line| [line, "\n"]).collect();
    let output = Output::with_input(sandbox.command(BINARY).args(["check", "--batch"]), input);
    let mut answers = output.ok().stdout.lines().map(|answer| serde_json::from_str(answer).unwrap());
    lines().map(|line| if line.contains('\n') { verdict(sandbox, line) } else { answers.next().unwrap() }).collect()
}

fn rules_of(verdict: &Value) -> Vec<&str> {
    verdict["findings"].as_array().unwrap().iter().map(|finding| finding["rule"].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_tiers(sandbox: &Sandbox, cases: &[(u8, &str)]) {
    let lines: Vec<_> = cases.iter().map(|(_, line)| line).collect();
    for ((tier, line), verdict) in cases.iter().zip(verdicts(sandbox, &lines)) {
        assert_eq!(verdict["tier"], *tier, "{line}: {verdict:#}");
    }
}
