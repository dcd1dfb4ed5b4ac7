//! The seal's format is for ever, and its page is enough to write another verifier.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use super::reference::{Sealed, change_identity};
use super::*;

const PAGE: &str = include_str!("../../../docs/seal-format.md");

/// The page's code blocks of one kind, from its test vectors on.
fn blocks(kind: &str) -> Vec<&'static str> {
    let vectors = PAGE.split_once("## Test vectors").unwrap().1;
    vectors.split(&format!("```{kind}\n")).skip(1).map(|rest| rest.split_once("```").unwrap().0).collect()
}

#[test]
fn the_pages_change_vectors_hold() {
    let sandbox = Sandbox::empty();
    let script = blocks("sh")[0];
    let expected: Vec<_> = script.lines().filter_map(|line| Some(line.split_once("# ")?.1)).collect();
    person(&sandbox, script);
    let commits = person(&sandbox, "git rev-list --reverse HEAD");
    assert_eq!(expected.len(), 9);
    assert_eq!(commits.lines().map(|commit| change_identity(&sandbox, commit)).collect::<Vec<_>>(), expected);

    for (commit, expected) in commits.lines().zip(expected) {
        let parent = person(&sandbox, &format!("git log -1 --format=%P {commit}"));
        let start = if parent.is_empty() { "--orphan root".to_owned() } else { format!("--detach {parent}") };
        person(&sandbox, &format!("git checkout -qf {start}; git read-tree -u --reset {commit}"));
        agent(&sandbox, "git commit -q --allow-empty -m Again");
        assert_eq!(Sealed::read(&sandbox, "HEAD").change, expected);
    }
}

#[test]
fn the_pages_seals_verify() {
    let sandbox = Sandbox::empty().with_var("LANEKEEPER_SEAL_KEY", "lanekeeper-test-vector-key");
    person(&sandbox, &blocks("sh")[0].lines().take_while(|line| !line.contains("TWO")).collect::<Vec<_>>().join("\n"));
    let [hmac, signer, ed25519] = blocks("text")[..] else { panic!("the page has other blocks") };
    sandbox.write("../signers", signer);
    for message in [hmac, ed25519] {
        Output::with_input(sandbox.command("git").args(["commit", "--amend", "-F", "-"]), message).ok();
        sandbox.lk(&["verify", "--signers", "../signers", "--require-seal"]).ok().says("1 verified");
    }
}

#[test]
fn a_verifier_written_from_the_page_agrees_on_random_changes() {
    let sandbox = repository().with_var("LANEKEEPER_SEAL_KEY", generator::KEY);
    let mut session = sandbox.session(&["--mode", "allow-all", "--agent", "ada", "--task", "T-1"]);
    let mut random = fastrand::Rng::with_seed(5);
    let names: [&[u8]; 6] = [b"d/a", b"d.b", b"d-c", b"d0", b"e/f/g", "\u{65e5} \"x\"".as_bytes()];
    let mut files = names.map(|_| Vec::new());
    let mut commit = |script: &str| {
        session.sh(script).ok();
        let sealed = Sealed::read(&sandbox, "HEAD");
        assert_eq!(sealed.change, change_identity(&sandbox, "HEAD"), "{}", person(&sandbox, "git show"));
        let mac = Hmac::<Sha256>::new_from_slice(generator::KEY.as_bytes()).unwrap();
        mac.chain_update(sealed.payload).verify_slice(&sealed.signature).unwrap();
    };
    for _ in 0..25 {
        for (name, lines) in names.iter().zip(&mut files) {
            for _ in 0..random.usize(..6) {
                let at = random.usize(..=lines.len());
                let gone = at..lines.len().min(at + random.usize(..3));
                let added = (0..random.usize(..5)).map(|_| ["a\n", "a\n", "\n", "}\r\n", "b"][random.usize(..5)]);
                lines.splice(gone, added.collect::<Vec<_>>());
            }
            sandbox.write(OsStr::from_bytes(name), lines.concat());
        }
        commit("git add -A && git commit -qm Random");
    }
    commit("git rm -qrf e d0 && echo file >e && mkdir d0 && ln -s ../e d0/link && git add -A && git commit -qm Kinds");
    commit("git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),module && git commit -qm Module");
    commit("git checkout -qb side HEAD~ && git commit -q --allow-empty -m Empty && git merge -q main");
}

#[test]
fn a_history_generated_from_the_page_verifies_in_order() {
    let sandbox = Sandbox::empty().with_var("LANEKEEPER_SEAL_KEY", generator::KEY);
    person(&sandbox, "git init -q");
    generator::sealed_history(sandbox.command("git"), generator::Shape::usual(1500));
    let found = reports(&sandbox, "main~1500..main");
    assert!(found.iter().all(|report| report["status"] == "verified"));
    let ids: Vec<_> = found.iter().map(|report| report["commit"].as_str().unwrap()).collect();
    assert_eq!(ids.join("\n"), person(&sandbox, "git rev-list -1500 main"));
}
