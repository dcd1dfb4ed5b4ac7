//! Lanes with a repository of their own.

use super::*;

#[track_caller]
fn new_clone(shop: &Sandbox, name: &str) -> Sandbox {
    shop.at(shop.lk(&["lane", "new", name, "--from", "HEAD", "--provider", "clone"]).ok().text())
}

#[test]
fn its_refs_config_and_stash_are_its_own_and_its_work_lands() {
    let shop = Sandbox::new();
    let lane = new_clone(&shop, "a");
    commit(&lane, "a.txt", "a\n");
    lane.sh("git branch side && git config shop.colour red && echo b > a.txt && git stash -q && echo c > c.txt").ok();
    shop.sh("git rev-parse -q --verify side || git config shop.colour || git rev-parse -q --verify refs/stash")
        .exits(1);

    let listed = shop.lk(&["lane", "list", "--json"]).ok().json()[0].clone();
    assert_eq!((&listed["provider"], &listed["ahead"], &listed["dirty"]), (&"clone".into(), &1.into(), &true.into()));
    shop.lk(&["lane", "diff", "a"]).ok().says("+a").says("+c");
    shop.lk(&["lane", "drift", "a"]).exits(1).says("c.txt");
    lane.sh("rm c.txt && lanekeeper lane stash list && lanekeeper lane stash pop && git commit -qam B").ok();
    shop.lk(&["lane", "check", "a"]).ok();
    commit(&shop, "main.txt", "m\n");
    integrate(&shop, "a", &[]).ok();
    assert_eq!(shop.read("a.txt"), "b\n");
    assert_eq!(git(&lane, "rev-parse main"), git(&shop, "rev-parse main"));
    remove(&shop, "a", &[]).ok();
    assert_no_lane(&shop);
    assert_sound(&shop);
}

#[test]
fn a_session_sees_the_target_as_it_is_now() {
    let shop = Sandbox::new();
    commit(&new_clone(&shop, "a"), "a.txt", "a\n");
    commit(&shop, "main.txt", "m\n");
    shop.agent(&["--lane", "a"], "git rebase -q main && test -e main.txt").ok();
    assert_eq!(git(&shop, "rev-parse lane/a~"), git(&shop, "rev-parse main"));
}

#[test]
fn gc_in_the_main_repository_breaks_no_clone() {
    let shop = Sandbox::new();
    shop.sh("git switch -qc doomed").ok();
    commit(&shop, "doomed.txt", "only here\n");
    shop.sh("git switch -q main").ok();
    let lane = new_clone(&shop, "a");
    lane.sh("git merge -q --no-ff doomed -m Merge").ok();
    shop.sh("git branch -qD doomed && git reflog expire --all --expire=now && git gc -q --prune=now").ok();
    lane.sh("git fsck --no-progress && git show HEAD:doomed.txt").ok();
    integrate(&shop, "a", &[]).ok();
    assert_sound(&shop);
}

#[test]
fn removal_keeps_all_that_only_the_clone_had_and_undo_brings_it_back() {
    let shop = Sandbox::new();
    let lane = new_clone(&shop, "a");
    lane.sh("git switch -qc side && git commit -qm Side --allow-empty && git switch -q -").ok();
    commit(&lane, "a.txt", "a\n");
    lane.sh("echo stashed > a.txt && git stash -q && echo edit > README.md && echo secret > .env").ok();
    remove(&shop, "a", &[]).exits(1);
    remove(&shop, "a", &["--force"]).ok();
    assert!(!lane.cwd.exists() && git(&shop, "log --branches --format=%s").contains("Side"));

    shop.sh("git gc -q --prune=now && lanekeeper undo --yes").ok();
    assert_eq!([lane.read("a.txt"), lane.read("README.md"), lane.read(".env")], ["a\n", "edit\n", "secret\n"]);
    assert_eq!(git(&lane, "show stash:a.txt"), "stashed");
    assert_eq!(show(&shop, "a")["provider"], "clone");
    assert!(lane.path(".git").is_dir());
}

#[test]
fn a_session_in_it_is_rewound_and_forked() {
    let shop = Sandbox::new();
    let lane = new_clone(&shop, "a");
    let work = "echo a > a.txt && git add . && git commit -qm A && echo draft > b.txt && lanekeeper session checkpoint";
    shop.agent(&["--lane", "a"], work).ok();
    let session = shop.lk(&["session", "list", "--json"]).ok().json()[0]["id"].as_str().unwrap().to_owned();
    lane.person(&["undo", "--to", "start", "--yes"]).ok();
    assert!(!lane.path("a.txt").exists());

    shop.lk(&["session", "fork", &session, "--lane", "b"]).ok();
    let fork = shop.at("../shop.lanes/b");
    assert_eq!([git(&fork, "log -1 --format=%s"), fork.read("b.txt")], ["A", "draft\n"]);
    assert_eq!(show(&shop, "b")["provider"], "clone");
}

#[test]
fn the_repositorys_hooks_and_submodules_work_in_it() {
    let shop = Sandbox::new();
    shop.sh(
        "git config --global protocol.file.allow always && git clone -q . ~/part && git submodule -q add ~/part part
        git commit -qm Part",
    )
    .ok();
    shop.script(".git/hooks/pre-commit", "test ! -e forbidden");
    let lane = new_clone(&shop, "a");
    assert_eq!(lane.read("part/README.md"), "# shop\n");
    lane.sh("touch forbidden; git commit -qm No --allow-empty").exits(1);
    shop.agent(&["--lane", "a"], "git commit -qm No --allow-empty").exits(1);
    shop.agent(&["--lane", "a"], "rm forbidden; git commit -qm Yes --allow-empty").ok();
    assert_eq!(git(&lane, "status --porcelain"), "");
}

#[test]
fn large_files_come_in_and_go_back() {
    let shop = Sandbox::new();
    if shop.sh("git lfs install && git lfs track '*.bin' && git add .gitattributes && git commit -qm LFS").code
        != Some(0)
    {
        return crate::sandbox::skip("no git-lfs");
    }
    commit(&shop, "old.bin", "old content");
    let lane = new_clone(&shop, "a");
    assert_eq!(lane.read("old.bin"), "old content");
    commit(&lane, "new.bin", "new content");
    integrate(&shop, "a", &[]).ok();
    assert_eq!(shop.read("new.bin"), "new content");
}

#[test]
fn it_follows_a_repository_that_has_moved() {
    let shop = Sandbox::new();
    let lane = new_clone(&shop, "a");
    commit(&lane, "a.txt", "a\n");
    shop.sh("mv ~/shop ~/store").ok();
    let store = shop.at(shop.home.join("store"));
    integrate(&store, "a", &[]).ok();
    assert_eq!(store.read("a.txt"), "a\n");
    store.at(show(&store, "a")["path"].as_str().unwrap()).sh("git fsck --no-progress").ok();
}

#[test]
fn a_clone_whose_git_folder_is_wrecked_harms_no_other_lane_and_can_be_removed() {
    let shop = Sandbox::new();
    let lane = new_clone(&shop, "a");
    shop.agent(&["--lane", "a"], "echo a > a.txt && git add . && git commit -qm A").ok();
    worked_lane(&shop, "b");
    lane.sh("rm -rf .git").ok();
    shop.lk(&["lane", "list"]).ok().says("lane/b");
    integrate(&shop, "b", &[]).ok();
    assert_eq!(git(&shop, "log -1 --format=%s lane/a"), "A");
    remove(&shop, "a", &["--force"]).ok();
}

#[test]
fn commits_under_another_branchs_name_outlast_the_clones_folder() {
    for (name, rename) in [("a", "git switch -qc feature"), ("b", "git branch -m feature")] {
        let shop = Sandbox::new();
        shop.agent(&["--lane", name, "--provider", "clone"], &format!("{rename} && git commit -qm Work --allow-empty"))
            .ok();
        shop.sh(&format!("rm -rf ../shop.lanes/{name} && lanekeeper lane resume {name}")).ok();
        assert_eq!(git(&shop.at(format!("../shop.lanes/{name}")), "log -1 --format=%s"), "Work");
    }
}

#[test]
fn a_hook_that_is_added_later_runs_from_the_next_session() {
    let shop = Sandbox::new();
    new_clone(&shop, "a");
    shop.script(".git/hooks/commit-msg", "echo refused; false");
    shop.agent(&["--lane", "a"], "git commit -qm No --allow-empty").exits(1).says("refused");
}

#[test]
fn commits_on_its_own_copy_of_the_target_stay_and_a_rewound_target_is_followed() {
    let shop = Sandbox::new();
    let [own, following] = ["a", "b"].map(|name| new_clone(&shop, name));
    own.sh("git switch -q main && git commit -q --allow-empty -m Own && lanekeeper lane list && git switch -q lane/a")
        .ok();
    for change in ["commit -q --allow-empty -m New", "commit -q --allow-empty --amend -m Newer"] {
        shop.sh(&format!("git {change} && lanekeeper lane list && lanekeeper run --lane b -- true")).ok();
        assert_eq!(git(&own, "log -1 --format=%s main"), "Own");
        assert_eq!(git(&following, "rev-parse main"), git(&shop, "rev-parse main"));
    }
}

#[test]
fn its_stash_outlasts_a_resume_that_fails() {
    let shop = Sandbox::new();
    let lane = new_clone(&shop, "a");
    commit(&lane, "a.txt", "a\n");
    lane.sh("echo stashed >a.txt && git stash -q").ok();
    remove(&shop, "a", &["--force"]).ok();
    shop.user_config("[lanes]\nsetup = ['false']").lk(&["lane", "resume", "a"]).exits(2);
    shop.user_config("").lk(&["lane", "resume", "a"]).ok();
    assert_eq!(git(&lane, "show stash:a.txt"), "stashed");
    assert_eq!(git(&shop, "for-each-ref refs/lanekeeper/stash"), "");
}

#[test]
fn an_old_removal_is_not_undone_over_its_newer_commits() {
    let shop = Sandbox::new();
    let lane = new_clone(&shop, "a");
    commit(&lane, "a.txt", "a\n");
    lane.write("draft", "d\n");
    remove(&shop, "a", &["--force"]).ok();
    let removal = shop.lk(&["snapshots", "--json"]).json()[0]["id"].as_str().unwrap().to_owned();
    shop.lk(&["lane", "resume", "a"]).ok();
    commit(&lane, "later.txt", "l\n");
    let later = git(&lane, "rev-parse HEAD");
    shop.lk(&["undo", &removal, "--yes"]).exits(2).says("name the files");
    shop.lk(&["undo", &removal, lane.path("draft").to_str().unwrap(), "--yes"]).ok();
    assert_eq!((git(&lane, "rev-parse HEAD"), lane.read("draft")), (later, "d\n".into()));
}
