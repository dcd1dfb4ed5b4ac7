//! A lane works at once: included files, set-up, hooks, submodules, LFS, sparse checkout and reflinks.

use std::os::unix::fs::PermissionsExt;

use super::*;
use crate::sandbox::skip;

#[test]
fn listed_ignored_files_are_copied_with_their_modes() {
    let shop = Sandbox::new();
    commit(&shop, ".gitignore", ".env\nconf/\nother.key\n");
    commit(&shop, ".worktreeinclude", ".env\nconf/\nREADME.md\nloose\n");
    shop.write(".env", "A=1").write("conf/deep/x", "x").write("other.key", "").write("loose", "");
    shop.sh("chmod 600 .env").ok();
    shop.lk(&["lane", "new", "a", "--from", "HEAD"]).ok().says(".env, conf/deep/x");
    let lane = shop.at("../shop.lanes/a");
    assert_eq!(lane.path(".env").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(git(&lane, "status --short --ignored"), "!! .env\n!! conf/");
}

#[test]
fn set_up_runs_only_when_trusted_and_its_failure_leaves_nothing() {
    let shop = Sandbox::new();
    let config =
        "[lanes]\nsetup = ['echo \"$LANEKEEPER_LANE$TOKEN\" > .env', 'test ! -e ~/fail || { echo broken; exit 4; }']";
    shop.write(".lanekeeper.toml", config).lk(&["lane", "new", "a"]).ok().says("lanekeeper trust");
    assert!(!shop.path("../shop.lanes/a/.env").exists());
    remove(&shop, "a", &[]).ok();

    configure(&shop, config);
    shop.write("../fail", "").lk(&["lane", "new", "a"]).exits(2).says("broken");
    assert_no_lane(&shop);
    shop.with_var("TOKEN", "secret").sh("rm ../fail && lanekeeper lane new a").ok();
    assert_eq!(shop.read("../shop.lanes/a/.env"), "a\n");
}

#[test]
fn the_repositorys_hooks_run_in_a_new_lane() {
    let shop = Sandbox::new();
    commit(&shop, ".gitignore", ".gen/\n");
    shop.script(".gen/pre-commit", "echo pre-commit >> ~/ran").script(".gen/post-checkout", "echo \"new $3\" >> ~/ran");
    git(&shop, "config core.hooksPath .gen");
    worked_lane(&shop, "a");
    assert_eq!(shop.read("../ran"), "new 1\npre-commit\n");
}

#[test]
fn submodules_come_along_and_their_work_is_not_lost() {
    let shop = Sandbox::new();
    shop.sh("git init -q ../lib && cd ../lib && echo 1 > f && git add f && git commit -qm one").ok();
    shop.sh(
        "git -c protocol.file.allow=always submodule -q add ../lib libs/a && git commit -qm lib && mv ../lib ../gone",
    )
    .ok();
    let lane = new_lane(&shop, "a");
    assert_eq!(lane.read("libs/a/f"), "1\n");
    assert_eq!(git(&lane, "status --short"), "");
    assert_eq!(git(&lane, "-C libs/a remote get-url origin"), git(&shop, "-C libs/a remote get-url origin"));

    lane.write("libs/a/f", "2\n");
    remove(&shop, "a", &[]).exits(1).says("libs/a");
    lane.sh("git -C libs/a commit -qam two && git commit -qam bump").ok();
    remove(&shop, "a", &[]).exits(1).says("found nowhere else");
    remove(&shop, "a", &["--force"]).ok().says(".bundle");

    new_lane(&shop, "b");
    remove(&shop, "b", &[]).ok();
    assert_eq!(git(&shop, "status --short"), "");
    assert_sound(&shop);
}

#[test]
fn lfs_files_can_stay_pointers() {
    let shop = Sandbox::new();
    if shop.sh("git lfs install").code != Some(0) {
        return skip("git-lfs is not installed");
    }
    shop.sh("git lfs track '*.bin' && echo content > big.bin && git add -A && git commit -qm big").ok();
    shop.lk(&["lane", "new", "full"]).ok().says("--lfs pointers");
    assert_eq!(shop.read("../shop.lanes/full/big.bin"), "content\n");
    shop.lk(&["lane", "new", "thin", "--lfs", "pointers"]).ok().says("are pointers");
    let thin = shop.at("../shop.lanes/thin");
    assert!(thin.read("big.bin").starts_with("version "));
    assert_eq!(git(&thin, "status --short"), "");

    commit(&thin, "new.bin", "more\n");
    integrate(&shop, "thin", &[]).ok();
    assert_eq!(shop.read("new.bin"), "more\n");
}

#[test]
fn paths_outside_a_sparse_checkout_are_not_deletions() {
    for index in ["--no-sparse-index", "--sparse-index"] {
        let shop = Sandbox::new();
        commit(&shop, "b/file", "b");
        git(&shop, &format!("sparse-checkout set {index} src"));
        let lane = worked_lane(&shop, "a");
        assert!(lane.path("src").exists() && !lane.path("b").exists());
        assert_eq!(git(&lane, "status --short"), "");
        assert_eq!(lane.lk(&["lane", "diff", "--json"]).ok().json()["files"].as_array().unwrap().len(), 1);
        shop.agent(&["--lane", "a"], "echo x >> src/lib.rs && git stash -q && git stash pop -q && test ! -e b").ok();

        let carried = shop.at(lane.lk(&["lane", "new", "carried", "--allow-dirty"]).ok().text());
        assert_eq!(git(&carried, "status --short"), " M src/lib.rs");
        git(&lane, "commit -qam edit");
        integrate(&shop, "a", &["--strategy", "squash"]).ok();
        assert_eq!([git(&shop, "status --short"), git(&shop, "show main:b/file")], ["", "b"]);
        assert!(!shop.path("b").exists());
    }
}

#[test]
fn copy_on_write_refuses_where_there_are_no_reflinks() {
    let shop = Sandbox::new();
    let providers = shop.lk(&["lane", "providers", "--json"]).ok().json();
    assert_eq!(providers[0]["capabilities"]["copy_on_write"], false);
    assert_eq!(providers[1]["capabilities"]["copy_on_write"], true);
    shop.lk(&["lane", "new", "a", "--provider", "cow", "--lfs", "pointers"]).exits(2).says("cannot leave pointers");
    if providers[1]["available"] == true {
        return skip("this file system has reflinks");
    }
    shop.lk(&["lane", "new", "a", "--provider", "copy-on-write"]).exits(2).says("cannot make reflinks");
    assert_no_lane(&shop);
}

#[test]
fn copy_on_write_shares_files_and_build_output() {
    struct Mounted<'a>(&'a Sandbox);
    impl Drop for Mounted<'_> {
        fn drop(&mut self) {
            let _ = self.0.sh("umount ~/xfs");
        }
    }
    let home = Sandbox::new();
    let mount = "PATH=$PATH:/usr/sbin:/sbin; cd && truncate -s 320M image && mkfs.xfs -q image && mkdir xfs && mount -o loop image xfs";
    if home.sh(mount).code != Some(0) {
        return skip("cannot mount an XFS image");
    }
    let _mounted = Mounted(&home);
    home.sh("cp -a . ~/xfs/shop").ok();
    let shop = home.at("../xfs/shop");
    shop.write(".env", "secret").write("README.md", "uncommitted\n");
    // Two copies of this would not fit in the image.
    shop.sh("mkdir target && head -c 150000000 /dev/zero > target/big && touch -t 202001010000 src/lib.rs target/big")
        .ok();

    let made = shop.lk(&["lane", "new", "a", "--provider", "copy-on-write", "--from", "HEAD"]);
    let lane = shop.at(made.ok().says("Shared the build output: target").text());
    assert_eq!(git(&lane, "status --short --ignored"), "!! target/");
    assert_eq!(lane.read("README.md"), "# shop\n");
    for file in ["src/lib.rs", "target/big"] {
        let [ours, theirs] = [&lane, &shop].map(|side| side.path(file).metadata().unwrap());
        assert_eq!((ours.len(), ours.modified().unwrap()), (theirs.len(), theirs.modified().unwrap()));
    }
    commit(&lane, "src/lib.rs", "// changed\n");
    assert_eq!(shop.read("src/lib.rs"), "// lib\n");
    shop.user_config("contract.verify = ['test -s target/big']");
    integrate(&shop, "a", &[]).ok();
    assert_sound(&shop);
}

#[cfg(target_os = "linux")]
#[test]
fn post_checkout_runs_from_a_folder_whose_name_is_not_utf8() {
    let shop = Sandbox::new();
    let script = r#"hooks=~/$(printf 'h\377'); mkdir "$hooks"; git config core.hooksPath "$hooks"
        printf '#!/bin/sh\ntouch ~/ran' >"$hooks/post-checkout"; chmod +x "$hooks/post-checkout"; lanekeeper lane new a"#;
    shop.sh(script).ok();
    assert!(shop.home.join("ran").exists());
}
