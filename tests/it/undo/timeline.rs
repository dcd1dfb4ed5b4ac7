//! Points, `timeline` and `undo --to`.

use std::fs;

use serde_json::{Value, json};

use super::{LOCAL_AUTO, assert_state, collect_garbage, files_in, points, state, tool_call, undo};
use crate::sandbox::{Output, Sandbox, eventually};

/// Opens its files for writing before it reads them, and no door sees that.
const CODEMOD: &str = "for f in README.md src/lib.rs notes .env; do : > $f; done; echo made > made";

fn edited_shop() -> Sandbox {
    let shop = Sandbox::new();
    shop.write("README.md", "staged").sh("git add README.md").ok();
    shop.write("README.md", "edited").write("notes", "mine").write(".env", "SECRET=1").script("../codemod", CODEMOD);
    shop
}

fn rewind(shop: &Sandbox, words: &[&str]) -> Output {
    shop.lk(&[&["undo", "--yes", "--to"], words].concat())
}

fn id(point: &Value) -> &str {
    point["id"].as_str().unwrap()
}

fn commands(shop: &Sandbox) -> Value {
    points(shop).iter().map(|point| point["command"].clone()).collect()
}

fn stored_bytes(shop: &Sandbox) -> u64 {
    let sizes = files_in(&shop.state().join("snapshots")).into_keys().filter(|path| path.is_file());
    sizes.map(|path| fs::metadata(path).unwrap().len()).sum()
}

#[test]
fn a_codemod_is_taken_back_and_so_is_that() {
    let shop = edited_shop();
    let before = state(&shop);
    assert_eq!(shop.lk(&["run", "--", "../codemod"]).ok().stderr, "");
    let after = state(&shop);
    undo(&shop).exits(2).says("lanekeeper timeline");

    let [end, start] = &points(&shop)[..] else { panic!() };
    assert_eq!((&end["command"], &end["changes"], &start["command"]), (&json!(null), &json!([]), &json!("../codemod")));
    assert_eq!(start["changes"][2], json!({ "path": "made", "change": "added" }));
    shop.lk(&["timeline"]).ok().says("../codemod").says(".env, README.md, +made, 2 more");
    shop.lk(&["snapshots", "show", id(start)]).ok().says("Point").says("notes");
    shop.lk(&["snapshots", "diff", id(start), "notes"]).ok().says("+mine");

    shop.lk(&["undo", "--to", "start"]).exits(2).says("remove  made").says("--yes");
    assert_state(&shop, &after, "without consent");
    rewind(&shop, &["start"]).ok().says("Restored");
    assert_state(&shop, &before, "the rewind");
    undo(&shop).ok();
    assert_state(&shop, &after, "its undo");
}

#[test]
fn a_client_with_only_the_hook_gets_a_point_before_each_call_that_may_write() {
    let shop = edited_shop();
    tool_call(&shop, "ls; lanekeeper timeline");
    assert!(points(&shop).is_empty());
    for line in ["./changes-nothing", "../codemod"] {
        tool_call(&shop, line);
    }
    shop.sh("../codemod").ok();
    assert_eq!(commands(&shop), json!(["../codemod"]));
    assert_eq!(points(&shop)[0]["changes"].as_array().unwrap().len(), 5);
    rewind(&shop, &["start", "notes", "made"]).ok();
    assert_eq!((&*shop.read("notes"), &*shop.read("README.md"), shop.path("made").exists()), ("mine", "", false));
}

#[test]
fn only_an_outermost_shell_line_takes_a_point() {
    let shop = Sandbox::new();
    shop.script("../inner", "echo 1 > a; sh -c 'echo 2 > a'");
    shop.agent(&[], "sh -c ../inner; sh -c 'cat a'; sh -c 'echo 3 > a'").ok();
    let commands = commands(&shop).to_string();
    assert!(commands.contains("../inner") && commands.contains("echo 3") && !commands.contains("echo 2"), "{commands}");
    assert_eq!(points(&shop).len(), 3);
}

#[test]
fn run_notices_a_change_that_no_call_made() {
    let shop = Sandbox::new();
    let mut session = shop.session(&[]);
    session.sh("true").ok();
    shop.write("notes", "typed in an editor");
    eventually("a second point", || points(&shop).len() == 2);
    shop.write("notes", "").lk(&["undo", "--yes", "notes"]).ok();
    assert_eq!(shop.read("notes"), "typed in an editor");
}

#[test]
fn an_agent_rewinds_its_own_lane_under_its_mode() {
    let shop = edited_shop();
    let script =
        "echo work > w && git add w && git commit -qm w && echo x > README.md && lanekeeper undo --yes --to start";
    shop.lk(&["lane", "new", "fix", "--from", "HEAD"]).ok();
    let lane = shop.at("../shop.lanes/fix");
    let before = state(&lane);
    shop.agent(&["--lane", "fix"], script).ok();
    assert_state(&lane, &before, "in the lane");
    assert_eq!(shop.lk(&["timeline", "--lane", "fix", "--json"]).ok().json().as_array().unwrap().len(), 3);

    shop.lk(&["run", "--", "../codemod"]).ok();
    let there = format!("cd {} && lanekeeper undo --yes --to start", shop.cwd.display());
    shop.agent(&["--lane", "fix"], &there).exits(1).says("outside this session's workspace");
    shop.agent(&["--mode", "suggest"], "echo x > made2; lanekeeper undo --yes --to start").exits(1);
    assert!(shop.path("made2").exists());
}

#[test]
fn commits_come_back_after_git_has_dropped_them() {
    let shop = Sandbox::new();
    shop.write("a", "1").sh("git add a && git commit -qm a").ok();
    let before = state(&shop);
    let forget = "/usr/bin/git reset -q --hard HEAD~; /usr/bin/git reflog expire --expire=now --all; /usr/bin/git gc -q --prune=now";
    shop.agent(LOCAL_AUTO, forget).ok();
    collect_garbage(&shop);
    shop.sh("! git log --all --oneline | grep ' a$'").ok();
    rewind(&shop, &["start"]).ok();
    assert_state(&shop, &before, "after gc");
}

#[test]
fn submodules_and_other_repositories_go_back_too() {
    let shop = Sandbox::new();
    shop.sh(
        "git clone -q . ../lib && git -c protocol.file.allow=always submodule -q add ../lib sub && git commit -qm sub",
    )
    .ok();
    shop.sh("git init -q nested").ok();
    shop.write("sub/README.md", "edited").write("nested/notes", "mine");
    let before = state(&shop);
    shop.agent(&[], ": > sub/README.md; : > nested/notes; echo x > sub/new; /usr/bin/git clone -q ../lib cloned").ok();
    assert_eq!(points(&shop)[1]["changes"].to_string().matches("modified").count(), 2);
    rewind(&shop, &["start"]).ok();
    assert_state(&shop, &before, "with repositories inside");
}

#[test]
fn what_is_too_large_is_named_and_left_alone() {
    let shop = Sandbox::new();
    shop.write(".git/info/exclude", "data/\n*.bin\n").write("target/debug/app", "built");
    (0..1100).for_each(|at| _ = shop.write(format!("data/{at}"), "row"));
    fs::File::create(shop.path("model.bin")).unwrap().set_len(50 << 30).unwrap();
    let ran = shop.agent(
        &[],
        "echo new > data/new; echo new > target/new; : > .gitignore; echo x > notes; truncate -s 1G new.bin",
    );
    ran.ok().says("leaves out data (ignored, and over 1000 files), model.bin (ignored, and over 4.0 MiB).");
    shop.lk(&["timeline"]).ok().says("Left out: data");
    rewind(&shop, &["start", "data/1"]).exits(2).says("does not hold data/1");
    rewind(&shop, &["start"]).ok().says("It leaves out data").says("new.bin");
    assert!(["data/new", "target/new", "model.bin", "new.bin"].iter().all(|name| shop.path(name).exists()));
    assert!(!shop.path("notes").exists() && stored_bytes(&shop) < 10_000);
}

#[test]
fn a_point_can_be_named_in_each_way_and_bad_names_change_nothing() {
    let shop = edited_shop();
    rewind(&shop, &["start"]).exits(2).says("no timeline yet");
    tool_call(&shop, "../codemod");
    shop.sh("../codemod").ok();
    let (point, after) = (points(&shop).remove(0), state(&shop));
    let clock = shop.with_var("TZ", "UTC-5").sh("sleep 1; date +%T; date '+%F %T'").text();
    let (time, date_and_time) = clock.split_once('\n').unwrap();
    for when in [&id(&point)[..5], "START", "0s", "1ms ago", point["time"].as_str().unwrap(), time, date_and_time] {
        let report = shop.with_var("TZ", "UTC-5").lk(&["undo", "--dry-run", "--json", "--to", when]).ok().json();
        assert_eq!(report["id"], point["id"], "{when}");
    }
    for (words, error) in [
        (&["beef"][..], "there is no point `beef`"),
        (&["12345"], "there is no point"),
        (&[""], "there is no point"),
        (&["2999-01-01"], "there is no point"),
        (&["3h"], "before the first point"),
        (&["2020-02-02T00:00:00Z"], "before the first point"),
        (&["start", "notes", "../codemod"], "outside this checkout"),
        (&["start", "typo"], "does not hold typo"),
    ] {
        rewind(&shop, words).exits(2).says(error).says("hint:");
    }
    shop.at("..").lk(&["timeline"]).exits(2).says("has no timeline");
    assert_state(&shop, &after, "after refusals");
    assert_eq!(points(&shop).len(), 1);
}

#[test]
fn a_path_gets_its_newest_other_version_from_a_point_or_a_snapshot() {
    let shop = Sandbox::new();
    shop.write("notes", "one")
        .agent(&[], "rm notes; echo -n two > notes; sh -c ./nothing; : > notes; echo x > other")
        .ok();
    shop.lk(&["undo", "--yes", "notes"]).ok().says("Point");
    assert_eq!(shop.read("notes"), "two");
    shop.agent(&[], "echo -n three > notes; rm notes").ok();
    shop.lk(&["undo", "--yes", "notes"]).ok().says("Snapshot");
    assert_eq!((&*shop.read("notes"), &*shop.read("other")), ("three", "x\n"));
}

#[test]
fn a_folder_that_a_loop_emptied_comes_back_whole() {
    let shop = Sandbox::new();
    shop.user_config("snapshots.timeline = false");
    (0..30).for_each(|at| _ = shop.write(format!("m/{at}"), at.to_string()));
    let before = state(&shop);
    shop.agent(&[], "for f in m/*; do rm $f; done").ok();
    assert!(points(&shop).is_empty());
    shop.lk(&["undo", "--yes", "m"]).ok();
    assert_state(&shop, &before, "after a loop");
}

#[test]
fn many_calls_store_little_more_than_their_versions() {
    let shop = Sandbox::new();
    for call in 0..60 {
        tool_call(&shop, "./edit");
        shop.write(format!("file-{}", call % 40), format!("{call:04}").repeat(1000));
    }
    assert!(stored_bytes(&shop) < 60 * 4000 * 12 / 10, "{}", stored_bytes(&shop));
}

#[test]
fn points_give_way_to_snapshots_and_thin_out_with_age() {
    let shop = Sandbox::new();
    shop.write("big", "x".repeat(40_000)).agent(&[], "rm big").ok();
    for call in 0..20 {
        shop.write("a", format!("{call:04}").repeat(1000));
        tool_call(&shop, "./edit");
    }
    let log =
        fs::read_dir(shop.state().join("snapshots/timelines")).unwrap().next().unwrap().unwrap().path().join("points");
    let (all, today) = (points(&shop), points(&shop)[0]["time"].as_str().unwrap()[..10].to_owned());
    let long_ago = shop.sh("date -u -d '3 days ago' +%F || date -u -v-3d +%F").text();
    fs::write(&log, shop.read(&log).replacen(&today, &long_ago, 12)).unwrap();
    shop.lk(&["snapshots", "prune"]).ok();
    // Of the old ones, two sessions' starts stay, and the last of its hour.
    assert_eq!(points(&shop).len(), 13);
    rewind(&shop, &[id(&all[10])]).ok();
    assert_eq!(shop.read("a"), "0009".repeat(1000));

    shop.lk(&["snapshots", "prune", "--max-total", "80KB"]).ok();
    assert!((2..10).contains(&points(&shop).len()) && stored_bytes(&shop) < 82_000);
    rewind(&shop, &[id(&all[0])]).ok();
    shop.lk(&["undo", "--yes", "big"]).ok();
    assert_eq!((shop.read("a"), shop.read("big").len()), ("0019".repeat(1000), 40_000));
}

#[test]
fn a_point_that_is_cut_short_anywhere_leaves_the_rest_whole() {
    let shop = edited_shop();
    tool_call(&shop, "./one");
    let (first, before) = (points(&shop).remove(0), files_in(&shop.cwd));
    let folder = fs::read_dir(shop.state().join("snapshots/timelines")).unwrap().next().unwrap().unwrap().path();
    let [log, cache] = ["points", "cache.json"].map(|name| (folder.join(name), shop.read(folder.join(name))));
    shop.sh("../codemod").ok();
    tool_call(&shop, "./two");
    let whole = shop.read(&log.0);
    for length in [log.1.len(), log.1.len() + 1, whole.len() - 1, whole.len()] {
        shop.write(&log.0, &whole[..length]).write(&cache.0, &cache.1);
        tool_call(&shop, "./three");
        assert_eq!(points(&shop).len(), 2, "{length}");
    }
    // A power cut can leave zeros, at the length that the cache expects.
    let whole = shop.read(&log.0);
    shop.write(&log.0, format!("{}{}", log.1, "\0".repeat(whole.len() - log.1.len()))).write("later", "work");
    tool_call(&shop, "./four");
    assert_eq!(points(&shop).len(), 2);
    rewind(&shop, &[id(&first)]).ok();
    assert_eq!(files_in(&shop.cwd), before);
}

#[test]
fn what_a_repository_inside_leaves_out_is_named_too() {
    let shop = Sandbox::new();
    shop.sh("git init -q nested").ok();
    shop.write("nested/.gitignore", "*.bin");
    fs::File::create(shop.path("nested/model.bin")).unwrap().set_len(1 << 30).unwrap();
    shop.agent(&[], "/bin/rm nested/model.bin; echo x >notes").ok();
    rewind(&shop, &["start"]).says("nested/model.bin");
}

#[test]
fn a_point_that_cannot_be_stored_is_reported_and_stops_nothing() {
    let shop = Sandbox::new();
    shop.write(shop.state().join("snapshots/timelines"), "in the way");
    shop.agent(&[], "sh -c 'echo x > a'").ok().says("no point was taken");
    shop.lk(&["log"]).ok().says("no point was taken");
    assert_eq!(shop.read("a"), "x\n");
}

#[test]
fn a_timeline_follows_its_repository() {
    let shop = edited_shop();
    shop.lk(&["run", "--", "../codemod"]).ok();
    shop.at("..").sh("mv shop store").ok();
    let store = shop.at(shop.home.join("store"));
    rewind(&store, &["start"]).ok();
    assert_eq!(store.read("notes"), "mine");
}

#[test]
fn what_a_filter_strips_and_what_is_kept_in_tmp_come_back() {
    let shop = Sandbox::new();
    shop.write(".gitattributes", "*.nb filter=nb\n").write("a.nb", "code\nOUTPUT 42\n").write(".gitignore", "tmp/\n");
    shop.write("tmp/notes", "mine")
        .sh("git config filter.nb.clean 'sed /OUTPUT/d' && git add -A && git commit -qm Notebook")
        .ok();
    shop.agent(&[], ": > a.nb; : > tmp/notes").ok();
    rewind(&shop, &["start"]).ok();
    assert_eq!([shop.read("a.nb"), shop.read("tmp/notes")], ["code\nOUTPUT 42\n", "mine"]);
}

#[test]
fn a_points_own_files_outlast_its_commit() {
    let shop = Sandbox::new();
    shop.write("notes", "mine").agent(&[], ": > notes").ok();
    shop.sh("git commit -q --amend -m Other && git reflog expire --expire=now --all && git gc -q --prune=now").ok();
    rewind(&shop, &["start", "notes"]).says("lanekeeper undo PATH");
    shop.lk(&["undo", "notes", "--yes"]).ok();
    assert_eq!(shop.read("notes"), "mine");
}

#[test]
fn a_folder_that_several_unseen_calls_emptied_comes_back_whole() {
    let shop = Sandbox::new();
    ["a", "b", "c"].iter().for_each(|name| _ = shop.write(format!("data/{name}"), name));
    shop.agent(&[], "for name in a b c; do sh -c \"python3 -c 'import os; os.remove(\\\"data/$name\\\")'\"; done").ok();
    shop.lk(&["undo", "data", "--yes"]).ok();
    assert_eq!(shop.sh("cat data/*").text(), "abc");
}

#[test]
fn a_left_out_file_that_was_renamed_is_not_removed() {
    let shop = Sandbox::new();
    shop.write(".env", vec![0; 5 << 20]).agent(&[], "/bin/mv .env renamed; : > small").ok();
    rewind(&shop, &["start"]).exits(1).says(".env");
    assert!(shop.path("renamed").exists() && !shop.path("small").exists());
}
