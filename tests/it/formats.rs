//! What a release stored opens whole in every later one.
//!
//! Each sample in `tests/fixtures/formats` is a home as the real binary left it, with throwaway keys. Never edit one.

use std::fs;
use std::path::Path;

use bstr::ByteSlice;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::sandbox::Sandbox;

const OLD_HOME: &str = "/home/dev";

fn digest(fields: &[&str]) -> String {
    let encoded = fields.iter().flat_map(|field| [&(field.len() as u64).to_be_bytes(), field.as_bytes()].concat());
    hex::encode(Sha256::digest(encoded.collect::<Vec<_>>()))
}

/// The names under which the store files a repository, its trusted config and its client settings.
fn names(home: &str, config: &str) -> [String; 4] {
    let repository = digest(&[&format!("{home}/shop/.git")]);
    let settings = digest(&[&format!("{home}/shop/.claude/settings.local.json")]);
    let trust = digest(&[&format!("{home}/shop/.lanekeeper.toml"), config]);
    [&repository[..32], &repository[..16], &trust, &settings[..24]].map(str::to_owned)
}

/// Copies a sample into a sandbox. Paths move with it, except where a hash, a MAC or a binary format covers them.
fn moved_in(version: &str) -> Sandbox {
    fn copy(from: &Path, to: &Path, renamed: &[(String, String)], home: &str) {
        fs::create_dir_all(to).unwrap();
        for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
            let name = entry.file_name().into_string().unwrap().replace("dot-", ".");
            let target = to.join(renamed.iter().fold(name, |name, (old, new)| name.replace(old, new)));
            if entry.path().is_dir() {
                copy(&entry.path(), &target, renamed, home);
                continue;
            }
            let is_fixed = to
                .iter()
                .rev()
                .take(2)
                .any(|folder| ["journal", "grants", "attribution"].map(Into::into).contains(&folder.to_owned()));
            let bytes = fs::read(entry.path()).unwrap();
            fs::write(target, if is_fixed { bytes } else { bytes.replace(OLD_HOME, home) }).unwrap();
        }
    }
    let (sandbox, sample) =
        (Sandbox::empty(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/formats").join(version));
    let (home, config) = (sandbox.home.to_str().unwrap(), sandbox.read(sample.join("shop/dot-lanekeeper.toml")));
    let renamed: Vec<_> = names(OLD_HOME, &config).into_iter().zip(names(home, &config)).collect();
    for (from, to) in
        [("state", sandbox.state()), ("shop", sandbox.cwd.clone()), ("shop.lanes", sandbox.home.join("shop.lanes"))]
    {
        copy(&sample.join(from), &to, &renamed, home);
    }
    sandbox.user_config("snapshots.max_age = '1000years'");
    sandbox
}

fn column(sandbox: &Sandbox, args: &[&str], field: &str) -> Value {
    let rows = sandbox.lk(&[args, &["--json"]].concat()).ok().json();
    rows.get("commits").unwrap_or(&rows).as_array().unwrap().iter().map(|row| row[field].clone()).collect()
}

#[test]
fn version_1_sessions_approvals_and_journal() {
    let sandbox = moved_in("1");
    assert_eq!(column(&sandbox, &["session", "list"], "agent")[1], "fixer");
    sandbox
        .lk(&["session", "show", column(&sandbox, &["session", "list"], "id")[0].as_str().unwrap()])
        .ok()
        .says("halfway");
    assert_eq!(column(&sandbox, &["requests", "--all"], "denial")[1]["reason"], "No.");
    // A grant that could not be authenticated would show as revoked.
    let state = &column(&sandbox, &["requests", "--all"], "state")[0];
    assert!(state == "expired" || state == "approved", "{state}");
    assert_eq!(sandbox.lk(&["check", "--json", "--", "ls"]).json()["mode"], "local-auto");

    let token = "lktoken_37a9e57ce3214fab84fbdcb2570e19dd82461b8afe897aa84b7ce1facb635037";
    let supervisor =
        sandbox.with_var("LANEKEEPER_SUPERVISOR_TOKEN", token).with_var("LANEKEEPER_SUPERVISOR_ID", "cb7d6199d0ad");
    supervisor.lk(&["key", "rotate"]).ok();
    let entries = sandbox.lk(&["log", "verify", "--json"]).ok().json()["entries"].clone();
    assert_eq!(entries, column(&sandbox, &["log"], "seq").as_array().unwrap().len());
}

#[test]
fn version_1_keys_seals_and_index() {
    let sandbox = moved_in("1");
    assert_eq!(column(&sandbox, &["verify", "lane/fix"], "status"), json!(["verified", "verified", "unsealed"]));
    sandbox.lk(&["attribution", "--task", "T-1"]).ok().says("writer");
}

#[test]
fn version_1_snapshots() {
    let sandbox = moved_in("1");
    for id in column(&sandbox, &["snapshots"], "id").as_array().unwrap() {
        sandbox.lk(&["undo", id.as_str().unwrap(), "--yes"]).ok();
    }
    assert_eq!((&*sandbox.read("notes.txt"), &*sandbox.read("README.md")), ("draft\n", "# shop\none\nedit\n"));
}

#[test]
fn version_1_lanes_stashes_and_checkpoints() {
    let sandbox = moved_in("1");
    assert_eq!(column(&sandbox, &["lane", "list"], "status"), json!(["active"]));
    sandbox.lk(&["session", "fork", "a6522e68ca97"]).ok();
    sandbox.lk(&["lane", "integrate", "fix"]).ok();
    assert_eq!(sandbox.read("fix.txt"), "fix\n");
    sandbox.at("../shop.lanes/fix").lk(&["lane", "stash", "pop"]).ok();
    assert_eq!(sandbox.read("../shop.lanes/fix/fix.txt"), "fix\nstashed\n");
}

#[test]
fn version_1_hooks_and_client_settings() {
    let sandbox = moved_in("1");
    sandbox.lk(&["uninstall"]).ok();
    assert!(!sandbox.path(".git/hooks/pre-commit").exists() && !sandbox.path(".claude/settings.local.json").exists());
}

#[test]
fn version_1_follows_a_move_made_before_or_after_the_upgrade() {
    for first in [&["--version"][..], &["lane", "list"]] {
        let shop = moved_in("1");
        shop.lk(first).ok();
        shop.at("..").sh("mv shop store").ok();
        let store = shop.at(shop.home.join("store"));
        assert_eq!(column(&store, &["lane", "list"], "status"), json!(["active"]));
        assert_eq!(store.lk(&["check", "--json", "--", "ls"]).json()["mode"], "local-auto");
        store.lk(&["session", "fork", "a6522e68ca97"]).ok();
        for id in column(&store, &["snapshots"], "id").as_array().unwrap() {
            store.lk(&["undo", id.as_str().unwrap(), "--yes"]).ok();
        }
        assert_eq!(store.read("notes.txt"), "draft\n");
        assert!(!shop.cwd.exists());
    }
}

/// The kinds of record that the first release did not have. They come from `OLD_HOME`, so they are read as after a move.
fn extended() -> Sandbox {
    let sandbox = Sandbox::empty();
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/formats/1-extended.tar.gz");
    sandbox.with_var("SAMPLE", sample).sh(r#"tar -xzmof "$SAMPLE" -C ~"#).ok();
    sandbox.stub("to-box", r#"HOME=~/box && cd && exec sh -c "$1""#);
    sandbox.user_config("snapshots.max_age = '1000years'\nhosts.box = { command = 'to-box', timeout = '20s' }");
    sandbox
}

#[test]
fn version_1_timelines() {
    let sandbox = extended();
    let points = column(&sandbox, &["timeline"], "id");
    sandbox.lk(&["undo", "--to", points[1].as_str().unwrap(), "--yes"]).ok();
    assert_eq!((&*sandbox.read("notes.txt"), &*sandbox.read(".env")), ("draft\n", "one\n"));
}

#[test]
fn version_1_standing_grants_and_seals_in_notes() {
    let sandbox = extended();
    assert_eq!(column(&sandbox, &["grants"], "allowances"), json!([["feature-branches"]]));
    assert_eq!(column(&sandbox, &["verify", "main"], "status"), json!(["verified", "unsealed", "unsealed"]));
    sandbox.lk(&["log", "verify"]).ok();
}

#[test]
fn version_1_clones_and_remote_lanes() {
    let sandbox = extended();
    sandbox.lk(&["timeline", "--lane", "far"]).ok().says("+far.txt");
    assert_eq!(column(&sandbox, &["lane", "list"], "status"), json!(["active", "active"]));
    for lane in ["far", "night"] {
        assert_eq!(column(&sandbox, &["verify", &format!("lane/{lane}")], "status")[0], "verified");
        sandbox.lk(&["lane", "integrate", lane]).ok();
        assert_eq!(sandbox.read(format!("{lane}.txt")), format!("{lane}\n"));
    }
}
