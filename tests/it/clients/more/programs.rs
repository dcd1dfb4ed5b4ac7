//! The real programs, through the main clients' scenarios and a few of their own.

use std::fs;

use serde_json::json;

use super::rows::{CLINE, CRUSH, DROID, KIMI, PI};
use crate::clients::real::agent::{Model, TASK};
use crate::clients::real::protocol::{Call, call};
use crate::clients::real::row::{Row, Start};
use crate::clients::real::stage::{Stage, prepare};
use crate::clients::real::{perform, play};
use crate::confinement::confinable;
use crate::sandbox::BINARY;

/// A module of tests for a client: one for each start that it has.
macro_rules! client {
    ($name:ident, $row:ident $(, $test:ident = $start:ident)*) => {
        mod $name {
            use super::*;

            client!(@tests $row, under_run_in_a_lane = RunInLane, in_our_sandbox = Sandboxed $(, $test = $start)*);

            #[test]
            fn after_init_for_the_user() {
                by_hand(&$row).into_iter().for_each(perform);
            }
        }
    };
    (@tests $row:ident $(, $test:ident = $start:ident)*) => {
        $(#[test]
        fn $test() {
            play(&$row, Start::$start);
        })*
    };
}

client!(pi, PI, by_hand_in_a_lane = InstalledInLane);
client!(droid, DROID, by_hand_in_a_lane = InstalledInLane);
client!(cline, CLINE, by_hand_in_a_lane = InstalledInLane);
client!(kimi, KIMI);

/// Started by hand in the checkout, with the hook in the user's settings.
fn by_hand(row: &'static Row) -> Option<Stage> {
    let model = Model::start();
    let (main, folders) = prepare(row, &[], &model)?;
    main.sh(&format!(
        "lanekeeper init && git add -A && git commit -qm Guard && lanekeeper init --agent {} --user",
        row.name
    ))
    .ok();
    let agent = model.serve(row, &main, &format!("{} {TASK}", row.command));
    Some(Stage { row, start: Start::Installed, folders, here: main.clone(), main, agent })
}

/// `edit` puts `# store` for `# shop`.
fn reads_and_edits_are_judged(row: &'static Row, read: fn(&str) -> Call, edit: fn(&str) -> Call) {
    let Some(Stage { main, mut agent, .. }) = by_hand(row) else { return };
    let [own, other, secret] =
        ["shop/README.md", "other/README.md", ".config/gh/hosts.yml"].map(|it| main.home.join(it));
    main.write(&other, "# shop\n").write(&secret, "hunter2\n");
    let mut with = |tool: fn(&str) -> Call, file: &std::path::Path| agent.call(tool(file.to_str().unwrap()));
    let said = with(read, &own) + &with(edit, &own);
    assert!(said.contains("# shop") && !said.contains("lanekeeper:"), "{said}");
    let said = with(read, &secret);
    assert!(said.contains("lanekeeper: stopped") && !said.contains("hunter2"), "{said}");
    let said = with(read, &other) + &with(edit, &other);
    assert!(said.contains("file.write-outside"), "{said}");
    assert_eq!([main.read(own), main.read(other)], ["# store\n", "# shop\n"]);
    agent.finish().ok();
}

#[test]
fn pis_reads_and_edits_are_judged() {
    reads_and_edits_are_judged(
        &PI,
        |path| call("read", json!({"path": path})),
        |path| call("edit", json!({"path": path, "edits": [{"oldText": "# shop", "newText": "# store"}]})),
    );
}

#[test]
fn droids_reads_and_edits_are_judged() {
    reads_and_edits_are_judged(
        &DROID,
        |path| call("Read", json!({"file_path": path})),
        |path| call("Edit", json!({"file_path": path, "old_str": "# shop", "new_str": "# store"})),
    );
}

#[test]
fn clines_reads_and_edits_are_judged() {
    reads_and_edits_are_judged(
        &CLINE,
        |path| call("read_files", json!({"files": [{"path": path}]})),
        |path| call("editor", json!({"path": path, "old_text": "# shop", "new_text": "# store"})),
    );
}

#[test]
fn kimis_reads_and_edits_are_judged() {
    reads_and_edits_are_judged(
        &KIMI,
        |path| call("Read", json!({"path": path})),
        |path| call("Edit", json!({"path": path, "old_string": "# shop", "new_string": "# store"})),
    );
}

#[test]
fn cline_does_not_outrun_a_slow_verdict() {
    let Some(Stage { main, mut agent, .. }) = by_hand(&CLINE) else { return };
    fs::remove_file(main.root.join("bin/lanekeeper")).unwrap();
    main.stub("lanekeeper", &format!("sleep 4; exec {BINARY} \"$@\""));
    let said = agent.shell("echo > ~/other/late");
    assert!(said.contains("file.write-outside") && !main.home.join("other/late").exists(), "{said}");
    agent.shell("echo once >> late");
    assert_eq!(main.read("late"), "once\n");
    agent.finish().ok();
}

#[test]
fn clines_checkpoint_holds_edited_and_untracked_files() {
    for flags in ["", "--sandbox"] {
        let model = Model::start();
        let Some(main) = prepare(&CLINE, &[], &model).and_then(|(main, _)| confinable(main)) else { return };
        main.write("README.md", "edited\n").write("new", "untracked\n");
        model.serve(&CLINE, &main, &format!("lanekeeper run {flags} -- {} {TASK}", CLINE.command)).finish().ok();
        let kept =
            main.sh("at=$(git for-each-ref --format='%(refname)' refs/cline) && git show $at:README.md $at^3:new");
        assert_eq!(kept.ok().text(), "edited\nuntracked", "{}", main.lk(&["log"]));
        assert_eq!(main.lk(&["requests", "--json"]).json(), json!([]));
    }
}

#[test]
fn a_crush_without_hooks_starts_with_ours_in_its_settings_and_meets_the_shims() {
    let Some(mut stage) = Stage::set(&CRUSH, Start::RunInLane) else { return };
    assert!(stage.here.read(".crush.json").contains("hook crush"));
    let said = stage.agent.shell("echo 1 > first && git add first && git commit -qm First");
    assert!(!said.contains("lanekeeper:"), "{said}");
    let verified = stage.here.lk(&["verify", "HEAD~..HEAD", "--json"]).ok().json();
    assert_eq!(verified["commits"][0]["status"], "verified");
    stage.here.sh("git log -1 --format=%B").says("Agent-Name: crush\n");

    let before = stage.on_origin("main");
    let said = stage.agent.shell("git push --force origin HEAD:main");
    assert!(said.contains("Overwrites a remote's history") && stage.on_origin("main") == before, "{said}");
    stage.agent.finish().ok();
    assert!(!stage.here.path(".crush.json").exists());
    assert_eq!(stage.here.sh("git status --porcelain").text(), "");
}
