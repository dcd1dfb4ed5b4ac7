//! The whole path in each kind of repository.

use super::*;
use crate::sandbox::skip;

fn goes_the_whole_way(shop: &Sandbox) {
    shop.user_config("contract.verify = ['test -f a.txt -a -f README.md']");
    worked_lane(shop, "a");
    let stash = "echo x >> a.txt && touch new && git stash -qu && git stash list && git stash pop -q && git add -A";
    shop.agent(&["--lane", "a"], &format!("{stash} && git commit -qm more")).ok().says("stash@{0}");
    commit(shop, "theirs", "x");
    integrate(shop, "a", &[]).ok();
    assert_eq!([shop.read("a.txt"), git(shop, "status --short")], ["a\nx\n", ""]);
    shop.lk(&["verify", "HEAD^!"]).ok().says("verified");
    remove(shop, "a", &[]).ok();
    assert_no_lane(shop);
    assert_sound(shop);
}

fn made_with(option: &str) {
    let shop = Sandbox::empty();
    if shop.sh(&format!("git init -q {option}")).code != Some(0) {
        return skip("this git cannot make such a repository");
    }
    commit(&shop, "README.md", "# shop\n");
    goes_the_whole_way(&shop);
}

#[test]
fn reftable() {
    made_with("--ref-format=reftable");
}

#[test]
fn sha256() {
    made_with("--object-format=sha256");
}

#[test]
fn split_index() {
    let shop = Sandbox::new();
    shop.sh("git config core.splitIndex true && git update-index --split-index").ok();
    goes_the_whole_way(&shop);
}

#[test]
fn partial_and_shallow_clones() {
    for option in ["--filter=blob:none", "--depth=1 --no-single-branch"] {
        let shop = Sandbox::new();
        commit(&shop, "README.md", "# later\n");
        shop.sh("git switch -qc side && echo side > side && git add side && git commit -qm side && git switch -q main")
            .ok();
        shop.sh(&format!("cd && mv shop up && git -C up config uploadpack.allowFilter true && git clone -q {option} file://$HOME/up shop")).ok();
        goes_the_whole_way(&shop);
        shop.lk(&["lane", "new", "side", "--from", "origin/side"]).ok();
        assert_eq!(shop.read("../shop.lanes/side/side"), "side\n");
    }
}

#[test]
fn a_bare_repository() {
    let shop = Sandbox::new();
    git(&shop, "clone -q --bare . ../bare.git");
    let bare = shop.at("../bare.git");
    worked_lane(&bare, "a");
    integrate(&bare, "a", &["--strategy", "merge"]).ok();
    assert_eq!(git(&bare, "show main:a.txt"), "a");
    bare.lk(&["lane", "prune", "--landed"]).ok().says("Removed lane a");
}

#[test]
fn a_git_that_cannot_merge_without_a_checkout() {
    let shop = Sandbox::new();
    let real = shop.sh("command -v git").ok().text();
    shop.stub("git", &format!("case \"$*\" in *merge-tree*) exit 129;; esac; exec {real} \"$@\""));
    commit(&new_lane(&shop, "clash"), "theirs", "other");
    commit(&shop, "theirs", "x");
    assert_eq!(integrate(&shop, "clash", &[]).exits(1).json()["conflicts"][0], "theirs");
    worked_lane(&shop, "a");
    commit(&shop, "later", "x");
    integrate(&shop, "a", &[]).ok();
    assert_eq!([shop.read("a.txt"), shop.read("later")], ["a\n", "x"]);
}

#[test]
fn a_submodule_that_the_config_ignores_shifts_no_counts() {
    let shop = Sandbox::new();
    shop.sh("git clone -q . ../lib && git -c protocol.file.allow=always submodule -q add ../lib lib").ok();
    shop.sh("git config -f .gitmodules submodule.lib.ignore all && git commit -qam Lib").ok();
    let lane = new_lane(&shop, "a");
    lane.sh("git -C lib commit -q --allow-empty -m On && git rm -q README.md && echo x > z").ok();
    let files = shop.lk(&["lane", "diff", "a", "--json"]).ok().json()["files"].as_array().unwrap().clone();
    let rows: Vec<_> = files.iter().map(|it| format!("{} {} {}", it["path"], it["change"], it["added"])).collect();
    assert_eq!(rows, [r#""README.md" "deleted" 0"#, r#""lib" "modified" 1"#, r#""z" "added" 1"#]);
}

#[test]
fn the_devices_with_which_a_sandbox_masks_files_are_no_changes() {
    let shop = Sandbox::new();
    configure(&shop, "contract.verify = ['true']");
    shop.sh("git add -A && git commit -qm Configure").ok();
    let lane = worked_lane(&shop, "a");
    // As Claude Code's sandbox does it: over tracked files that may not be read, and over names that may not be made.
    let script =
        "mkdir .claude; for name in README.md .bashrc .gitmodules .mcp.json .claude/hooks HEAD objects refs; do
            touch $name; mount --bind /dev/null $name && mount -o remount,bind,ro,nodev $name || exit 77
        done
        lanekeeper lane check a >&2 && lanekeeper lane list --json && echo 1 > real && lanekeeper lane list --json";
    let run = Output::of(lane.command("unshare").args(["--map-root-user", "--mount", "/bin/sh", "-c", script]));
    if run.code == Some(77) || run.stderr.starts_with("unshare:") {
        return crate::sandbox::skip("cannot mount a device");
    }
    let shown = serde_json::Deserializer::from_str(&run.ok().stdout).into_iter::<Value>();
    assert_eq!(shown.map(|lanes| lanes.unwrap()[0]["dirty"].clone()).collect::<Vec<_>>(), [false, true], "{run}");
}

#[test]
fn an_optional_file_of_ignore_patterns_is_found_from_any_folder() {
    let shop = Sandbox::new();
    let lane = new_lane(&shop, "a");
    commit(&lane, ".skip", "*.log\n");
    lane.write("run.log", "").sh("git config core.excludesFile ':(optional).skip'").ok();
    assert_eq!(shop.at("src").lk(&["lane", "list", "--json"]).ok().json()[0]["dirty"], false);
}
