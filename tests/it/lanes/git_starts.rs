//! How often lanekeeper starts git in an ordinary repository.

use super::*;

const MOST_STARTS: usize = 6;

/// The git commands that one run of lanekeeper starts.
#[track_caller]
fn starts(shop: &Sandbox, arguments: &[&str]) -> Vec<String> {
    let (real, log) = (shop.sh("command -v git").text(), shop.root.join("git.log"));
    let wrapper = format!("echo \"$*\" >> '{}'; exec '{real}' \"$@\"", log.display());
    shop.write(&log, "").script(shop.root.join("counting/git"), &wrapper);
    let ran = shop.with_path(shop.root.join("counting")).lk(arguments);
    assert!(
        ran.code == Some(0) || matches!(arguments, ["check", ..] | [_, "drift", ..]) && ran.code == Some(1),
        "{ran}"
    );
    let started: Vec<_> = shop.read(log).lines().map(str::to_owned).collect();
    println!("{}: {}", arguments.join(" "), started.len());
    started
}

/// A repository with a branch, a stash entry, and edited, untracked and ignored files.
fn untidy() -> Sandbox {
    let shop = Sandbox::new();
    shop.sh("git switch -qc x && git commit -q --allow-empty -m x && git switch -q main && git branch -qu main x").ok();
    commit(&shop, "f", "committed\n");
    shop.sh("echo x >> f && git stash -q && echo y >> f && echo z >> README.md && git add README.md").ok();
    shop.write("dir/loose", "x").write(".env", "x").write("src/lib.rs", "edited\n");
    shop
}

const DISCARDS: [&str; 7] = [
    "git reset --hard",
    "git reset --hard HEAD~1",
    "git clean -fdx",
    "git checkout -- f",
    "git branch -D x",
    "git stash drop",
    "rm -rf dir src",
];

#[test]
fn reading_starts_none() {
    let shop = untidy();
    let lane = shop.at(shop.lk(&["lane", "new", "a", "--from", "HEAD"]).ok().text());
    commit(&lane, "done", "x");
    lane.write("README.md", "edited\n").write("new/file", "x");
    assert_eq!(starts(&shop, &["lane", "list"]), [""; 0]);
    assert_eq!(starts(&shop, &["lane", "drift", "a"]), [""; 0]);
    assert_eq!(starts(&shop, &["lane", "diff", "a", "--stat"]), [""; 0]);
    for discard in DISCARDS {
        shop.lk(&["check", discard]).says("A snapshot is saved first");
        assert_eq!(starts(&shop, &["check", discard]), [""; 0], "{discard}");
    }
}

#[test]
fn integration_starts_a_few() {
    let shop = Sandbox::new();
    shop.user_config("contract.verify = ['true']");
    let lanes = [("a", "ff-only"), ("b", "merge"), ("c", "squash")];
    lanes.iter().for_each(|(name, _)| drop(worked_lane(&shop, name)));
    for (name, strategy) in lanes {
        let started = starts(&shop, &["lane", "integrate", name, "--strategy", strategy]);
        assert!((1..=MOST_STARTS).contains(&started.len()), "{started:#?}");
        assert_eq!(shop.read(format!("{name}.txt")), format!("{name}\n"));
    }
}

#[test]
fn undo_starts_a_few() {
    for discard in DISCARDS {
        let shop = untidy();
        let state = || git(&shop, "status --short --ignored && git for-each-ref && git stash list");
        let before = state();
        shop.agent(&["--mode", "allow-all"], discard).ok();
        let started = starts(&shop, &["undo", "--yes"]);
        assert!(started.len() <= MOST_STARTS, "{discard}: {started:#?}");
        assert_eq!(state(), before, "{discard}");
    }
}
