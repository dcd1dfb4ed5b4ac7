//! lanekeeper's own commands meet the gate like any other.

use crate::sandbox::Sandbox;

/// Each path in the home folder with a hash of its content, but for the state that any session keeps.
const LISTING: &str = "cd ~ && find . -path ./.local/state -prune -o -type f -exec cksum {} + | sort; \
    cat .local/state/lanekeeper/lanes/*/*.json; ls .local/state/lanekeeper/snapshots/records";

#[test]
fn none_changes_anything_in_suggest_mode() {
    let shop = Sandbox::new();
    shop.agent(&["--lane", "a"], "git commit -q --allow-empty -m a; echo 1 > new; git stash -uq").ok();
    shop.write("notes", "mine").agent(&[], "rm notes").ok();
    let before = shop.sh(LISTING).ok().text();
    for command in [
        "init",
        "init --agent claude --user",
        "uninstall",
        "man pages",
        "demo",
        "run --lane b -- true",
        "session checkpoint",
        "session fork",
        "snapshots prune",
        "undo --yes",
        "lane new b",
        "lane resume a",
        "lane assign a me",
        "lane drift a --record",
        "lane check a",
        "lane close a",
        "lane integrate a",
        "lane prune",
        "lane stash pop --lane a",
        "lane stash drop --lane a",
        "lane remove a --force --confirm ../shop.lanes/a",
    ] {
        shop.agent(&["--mode", "suggest"], &format!("lanekeeper {command}")).exits(1).says("It is denied");
        assert_eq!(shop.sh(LISTING).text(), before, "{command}");
        let on_a_line = shop.lk(&["check", "--mode", "suggest", "--", &format!("lanekeeper {command}")]);
        on_a_line.exits(1);
    }
    for command in
        ["status", "lane list", "lane diff a", "lane stash list --lane a", "undo --dry-run", "session note x"]
    {
        shop.agent(&["--mode", "suggest"], &format!("lanekeeper {command}")).ok();
    }
}

#[test]
fn what_reaches_beyond_the_workspace_needs_an_approval() {
    let shop = Sandbox::new();
    for command in ["init --agent claude --user", "man ~/pages"] {
        shop.agent(&[], &format!("lanekeeper {command}")).exits(1).says("lanekeeper approve");
    }
    assert!(!shop.home.join(".claude").exists() && !shop.home.join("pages").exists());
    shop.agent(&[], "lanekeeper man pages && lanekeeper init").ok();
}

#[test]
fn those_that_need_no_state_run_without_a_home() {
    let shop = Sandbox::empty().with_var("HOME", "");
    shop.lk(&["man", "pages"]).ok();
    shop.lk(&["completions", "bash"]).ok();
    shop.lk(&["status"]).exits(2).says("set HOME");
}
