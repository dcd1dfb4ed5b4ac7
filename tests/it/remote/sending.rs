//! What goes to a host, and what stays here.

use super::*;
use crate::sandbox::skip;

#[test]
fn only_what_the_host_lacks_is_sent() {
    let shop = with_host();
    shop.sh("head -c 1000000 /dev/urandom >large.bin && git add -A && git commit -qm Large").ok();
    let sent = shop.root.join("sent");
    reach(&shop, "box", &format!("tee {} | \"$host\" \"$1\"", sent.display()));
    new_lane(&shop, "first");
    assert!(sent.metadata().unwrap().len() > 1_000_000);
    commit_here(&shop, "news.txt");
    shop.write("draft.txt", "draft\n").sh("git add draft.txt; echo more >>README.md").ok();
    let lane = shop.at(shop.lk(&["lane", "new", "second", "--host", "box", "--allow-dirty"]).ok().text());
    assert!(sent.metadata().unwrap().len() < 20_000);
    assert_eq!(git(&lane, "status --short"), git(&shop, "status --short"));
    git(&lane, "fsck --no-dangling");
}

#[test]
fn included_files_go_only_where_the_user_allows() {
    let shop = with_host();
    shop.write(".worktreeinclude", ".env\n").write(".env", "SECRET=hunter2\n").sh("chmod 600 .env").ok();
    shop.lk(&["lane", "new", "first", "--host", "box"]).ok().says("worktreeinclude = true");
    shop.sh("grep -rq hunter2 ../../box").exits(1);

    let forbidden = shop.read("../.config/lanekeeper/config.toml");
    configure(&shop, "worktreeinclude = true\n[contract]\nverify = ['test -f .env']");
    let lane = new_lane(&shop, "second");
    assert_eq!(lane.sh("stat -c %a .env; cat .env; git status --short").text(), "600\nSECRET=hunter2");
    shop.lk(&["lane", "check", "second"]).ok();
    assert!(!new_lane(shop.user_config(&forbidden), "third").path(".env").exists());
}

#[test]
fn a_host_comes_only_from_a_flag_or_the_users_config() {
    let shop = with_host();
    shop.write(".lanekeeper.toml", "[hosts.box]\ncommand = 'touch ran'\n");
    shop.lk(&["lane", "new", "far", "--host", "box"]).exits(2).says("`hosts` is yours");
    shop.write(".lanekeeper.toml", "[lanes]\nprovider = 'remote'\n").person(&["trust", "--yes"]).ok();
    shop.lk(&["lane", "new", "far"]).exits(2).says("needs a host");
    shop.lk(&["lane", "new", "far", "--host", "box", "--provider", "clone"]).exits(2).says("has no host");

    shop.lk(&["lane", "new", "near", "--provider", "worktree"]).ok();
    shop.agent(&["--lane", "near", "--host", "box"], "touch ran").exits(2).says("is not on host box");
    assert!(!shop.root.join("box.calls").exists());
}

#[test]
fn names_and_paths_stay_text() {
    let shop = with_host();
    shop.stub("ssh", &format!("touch {}/pwned", shop.root.display()));
    for host in ["-oProxyCommand=x", "a;b", "$(id)", "a b", "", "a\nb"] {
        shop.lk(&["lane", "new", "far", &format!("--host={host}")]).exits(2).says("me@box");
    }
    let odd = "it's \"$(touch pwned)\"; `id` *";
    configure(&shop, &format!("root = {:?}", format!("~/{odd}")));
    std::fs::rename(&shop.cwd, shop.home.join(odd)).unwrap();
    let shop = shop.at(shop.home.join(odd));
    let lane = shop.at(shop.lk(&["lane", "new", "far", "--host", "box", "--branch", "a'b$(id);c"]).ok().text());
    assert!(lane.cwd.starts_with(shop.root.join("box").join(odd)));
    commit_in(&shop, "far", "a.txt");
    shop.lk(&["lane", "integrate", "far", "--remove"]).ok();
    assert_eq!(shop.at(&shop.root).sh("find . -name pwned").text(), "");
}

#[test]
fn any_login_shell_passes_the_line_on() {
    for shell in ["bash", "zsh", "fish"] {
        let shop = with_host();
        if shop.sh(&format!("command -v {shell}")).code != Some(0) {
            return skip(&format!("no {shell}"));
        }
        shop.sh(&format!("sed -i 's/ sh -c/ {shell} -c/' ../../box.sh")).ok();
        shop.agent(&["--lane", "far", "--host", "box"], "test -f README.md").ok();
    }
}

#[test]
fn shallow_and_sha256_repositories_work() {
    let setups = [
        "git commit -q --allow-empty -m Two; git clone -q --depth 1 file://$PWD ../other",
        "git init -q --object-format=sha256 ../other; git -C ../other commit -q --allow-empty -m Start",
    ];
    for setup in setups {
        let shop = with_host();
        shop.sh(setup).ok();
        let other = shop.at("../other");
        new_lane(&other, "far").sh("git log").ok();
        commit_in(&other, "far", "a.txt");
        other.lk(&["lane", "integrate", "far"]).ok();
        assert_eq!(statuses(&other, "main~..main"), ["verified"]);
    }
}

#[test]
fn lfs_content_that_is_added_there_comes_here() {
    let shop = with_host();
    if shop.sh("git lfs install").code != Some(0) {
        return skip("no git-lfs");
    }
    shop.sh("git lfs track '*.bin' && echo old >old.bin && git add -A && git commit -qm LFS").ok();
    shop.sh("cp ~/.gitconfig ../../box").ok();
    shop.lk(&["lane", "new", "far", "--host", "box", "--lfs", "content"]).exits(2).says("no LFS content");
    assert!(new_lane(&shop, "far").read("old.bin").contains("oid sha256:"));
    commit_in(&shop, "far", "new.bin");
    shop.lk(&["lane", "integrate", "far"]).ok();
    assert_eq!([shop.read("new.bin"), shop.read("old.bin")], ["far\n", "old\n"]);
}

#[test]
fn a_moved_repository_keeps_its_remote_lanes_and_their_keys() {
    let shop = with_host();
    new_lane(&shop, "far");
    commit_in(&shop, "far", "a.txt");
    shop.sh("mv ../shop ../store").ok();
    let moved = shop.at(shop.home.join("store"));
    moved.lk(&["lane", "integrate", "far"]).ok();
    assert_eq!(statuses(&moved, "main~..main"), ["verified"]);
}
