//! Hosts that are dead, full, bare or of another version.

use super::*;
use crate::sandbox::skip;

#[test]
fn a_dead_host_is_marked_and_holds_up_no_other_lane() {
    let shop = with_host();
    let lane = new_lane(&shop, "far");
    commit_in(&shop, "far", "a.txt");
    add_host(&shop, "alive");
    shop.lk(&["lane", "new", "other", "--host", "alive"]).ok();

    let config = shop.read("../.config/lanekeeper/config.toml");
    let deaths =
        [("exec sleep 600", "200ms", "it does not answer"), ("echo No route >&2; exit 255", "20s", "No route")];
    for (death, timeout, why) in deaths {
        reach(shop.user_config(&config.replacen("20s", timeout, 1)), "box", death);
        let lanes = shop.lk(&["lane", "list", "--json"]).ok().says(why).json();
        let found = json!([lanes[0]["status"], lanes[0]["ahead"], lanes[0]["dirty"], lanes[1]["status"]]);
        assert_eq!(found, json!(["unreachable", 1, null, "active"]));
        assert_eq!(ask(&shop, &["lane", "show", "far"])["status"], "unreachable");
        for command in [&["report"][..], &["requests"], &["log"], &["lane", "conflicts"], &["lane", "prune"]] {
            assert_eq!(shop.lk(command).ok().stderr.matches("host box is unreachable").count(), 1, "{command:?}");
        }
    }
    shop.write(shop.root.join("box.calls"), "");
    for name in ["near", "other"] {
        commit_in(&shop, name, name);
        shop.lk(&["lane", "integrate", name, "--remove"]).ok();
    }
    assert_eq!(shop.read(shop.root.join("box.calls")), "");

    remove(&shop, &lane, &["--force"]).exits(2).says("unreachable");
    remove(&shop, &lane, &["--forget"]).ok().says("lane/far is kept");
    assert_eq!(shop.lk(&["lane", "list", "--json"]).ok().stderr, "");
    shop.lk(&["lane", "integrate", "far"]).ok();
    assert!(shop.path("a.txt").exists() && lane.path("a.txt").exists());
}

#[test]
fn a_failed_start_leaves_no_lane() {
    let shop = with_host();
    configure(&shop, "[lanes]\nsetup = ['echo no network; exit 9']\n[hosts.typo]\ncommand = 'kubectll exec'");
    shop.lk(&["lane", "new", "far", "--host", "box"]).exits(2).says("host box: the set-up command").says("no network");
    shop.lk(&["lane", "new", "far", "--host", "typo"]).exits(2).says("cannot run kubectll");
    assert_eq!(ask(&shop, &["lane", "list", "--all"]), json!([]));
    assert_eq!(git(&shop, "branch --list 'lane/*'"), "");
}

#[test]
fn this_binary_is_installed_only_where_there_is_none_and_it_fits() {
    let shop = with_host();
    shop.sh("sed -i 's|/bin:/usr/bin|/box/bin:/usr/bin|' ../../box.sh").ok();
    let (bin, own) = (shop.root.join("box/bin"), shop.root.join("box/.local/share/lanekeeper/bin/lanekeeper"));
    let make = || shop.lk(&["lane", "new", "far", "--host", "box"]);
    let of_version = |version: &str| format!("test \"$1\" = --version && echo lanekeeper {version}");

    shop.script(bin.join("uname"), "echo Plan9 mips");
    make().exits(2).says("does not run on Plan9 mips").says("install lanekeeper");
    std::fs::remove_file(bin.join("uname")).unwrap();

    shop.script(bin.join("lanekeeper"), &of_version("0.0.7"));
    make().exits(2).says("box/bin/lanekeeper is lanekeeper 0.0.7");
    shop.script(bin.join("lanekeeper"), &of_version(env!("CARGO_PKG_VERSION")));
    make().exits(2).says("another build");
    std::fs::remove_file(bin.join("lanekeeper")).unwrap();

    reach(&shop, "box", "case $1 in *.draft*) head -c 100000 | \"$host\" \"$1\";; *) exec \"$host\" \"$1\";; esac");
    make().exits(2).says("copying this one failed");
    assert_eq!(std::fs::read_dir(own.parent().unwrap()).unwrap().count(), 0);

    reach(&shop, "box", "exec \"$host\" \"$1\"");
    shop.script(&own, &of_version("0.0.7"));
    make().ok().says("in place of the lanekeeper 0.0.7");
    work(&shop, "far", "lanekeeper status").ok();
}

#[test]
fn a_full_disk_is_named_and_work_still_comes_away() {
    struct Mounted(Sandbox);
    impl Drop for Mounted {
        fn drop(&mut self) {
            let _ = self.0.sh("umount -l $PWD");
        }
    }

    let shop = with_host();
    let disk = shop.at(shop.root.join("box"));
    if disk.sh("mount -t tmpfs -o size=8m small $PWD").code != Some(0) {
        return skip("cannot mount a small disk");
    }
    let _mounted = Mounted(disk.clone());
    let lane = new_lane(&shop, "far");
    commit_in(&shop, "far", "a.txt");
    shop.sh("head -c 500000 /dev/urandom >large.bin && git add -A && git commit -qm Large").ok();
    disk.sh("cat /dev/zero >filler").exits(1);
    for command in ["lane new other --host box", "lane sync far", "run --lane far true"] {
        let refused = shop.sh(&format!("lanekeeper {command}"));
        let error = refused.exits(2).stderr.lines().find(|line| line.starts_with("lanekeeper: host box"));
        assert!(error.is_some_and(|it| it.contains("No space left") || it.contains("is full")), "{refused}");
    }
    assert_eq!(ask(&shop, &["lane", "integrate", "far"])["state"], "integrated");
    disk.sh("rm filler").ok();
    shop.lk(&["lane", "sync", "far"]).ok();
    assert!(lane.path("large.bin").exists() && new_lane(&shop, "other").path("a.txt").exists());
}
