//! The connection is cut after each call in turn, while the host is still at work on it.

use super::*;
use crate::sandbox::eventually;

/// Runs the command with a cut after that many calls, and if that fails it, again with none. Says whether it was cut.
#[track_caller]
fn cut_and_repeat(shop: &Sandbox, calls: usize, command: impl Fn() -> Output) -> bool {
    let (mark, proxy) = (shop.root.join("was-cut"), shop.root.join("cut.py"));
    shop.write(&proxy, include_str!("cut.py"));
    reach(shop, "box", &format!("exec python3 {} {calls} {} \"$host\" \"$1\"", proxy.display(), mark.display()));
    let first = command();
    reach(shop, "box", "exec \"$host\" \"$1\"");
    let was_cut = std::fs::remove_file(mark).is_ok();
    if was_cut {
        first.says("host box is unreachable");
    }
    // Some calls only bring news, and the command succeeds without them.
    if first.code != Some(0) {
        assert!(was_cut, "{first}");
        command().ok();
    }
    was_cut
}

/// Each round has a lane of its own, until a round is never cut.
fn in_rounds(round: impl Fn(&str, usize) -> bool) {
    let cuts = (1..).take_while(|calls| round(&format!("lane-{calls}"), *calls)).count();
    assert!(cuts >= 4, "only {cuts} cuts");
}

#[test]
fn making_and_running() {
    let shop = with_host();
    configure(&shop, "[lanes]\nsetup = ['echo ready >>.env']");
    shop.write("draft.txt", "draft\n");
    in_rounds(|name, calls| {
        let was_cut =
            cut_and_repeat(&shop, calls, || shop.lk(&["lane", "new", name, "--host", "box", "--allow-dirty"]));
        let lane = shop.at(shop.lk(&["lane", "path", name]).ok().text());
        assert_eq!([lane.read("draft.txt"), lane.read(".env")], ["draft\n", "ready\n"]);
        let commit = "git add -A && { git diff --cached --quiet || git commit -qm Draft; }";
        let was_cut_too = cut_and_repeat(&shop, calls, || work(&shop, name, commit));
        assert_eq!(ask(&shop, &["lane", "show", name])["dirty"], false);
        assert_eq!(git(&shop, &format!("log --format=%s main..lane/{name}")), "Draft");
        was_cut || was_cut_too
    });
}

#[test]
fn what_the_host_has_begun_is_finished() {
    let shop = with_host();
    let root = shop.root.display();
    configure(&shop, &format!("[lanes]\nsetup = ['echo >>{root}/begun; sleep 0.5; echo >>{root}/finished']"));
    // The transport ends as the set-up begins.
    let until_begun = format!("until test -e {root}/begun; do sleep 0.05; done");
    reach(&shop, "box", &format!("\"$host\" \"$1\" | {{ exec 3<&0; cat <&3 & {until_begun}; kill $!; kill $$; }}"));
    shop.lk(&["lane", "new", "a", "--host", "box"]).exits(2).says("host box is unreachable");
    eventually("the set-up has finished", || shop.root.join("finished").exists());
}

#[test]
fn syncing() {
    let shop = with_host();
    in_rounds(|name, calls| {
        let lane = new_lane(&shop, name);
        lane.sh("echo x >own.txt; git add -A; git commit -qm Own; echo y >loose.txt").ok();
        commit_here(&shop, &format!("{name}.txt"));
        let was_cut = cut_and_repeat(&shop, calls, || shop.lk(&["lane", "sync", name]));
        assert_eq!(git(&shop, &format!("log --format=%s main...lane/{name}")), "Own");
        assert_eq!(git(&lane, "status --short"), "?? loose.txt");
        assert_eq!(git(&shop, &format!("branch --list 'lane/{name}-*'")), "");
        was_cut
    });
}

#[test]
fn landing_and_removal() {
    let shop = with_host();
    configure(&shop, "[contract]\nverify = ['test -f README.md']");
    in_rounds(|name, calls| {
        let lane = new_lane(&shop, name);
        lane.sh(&format!("echo x >{name}.txt; git add -A; git commit -qm {name}")).ok();
        let was_cut = cut_and_repeat(&shop, calls, || shop.lk(&["lane", "integrate", name, "--remove"]));
        assert_eq!(git(&shop, &format!("log --format=%s --grep='^{name}$' main")), name);
        assert!(!lane.cwd.exists());
        assert_eq!(git(&shop, "for-each-ref refs/heads/lane refs/lanekeeper/marks refs/lanekeeper/brought"), "");
        was_cut
    });
}

#[test]
fn a_git_that_is_writing_the_mirrors_config_is_in_nobodys_way() {
    let shop = with_host();
    new_lane(&shop, "a");
    shop.sh(&format!("cd {}/box/lanekeeper/*/shop/.git && touch config.lock", shop.root.display())).ok();
    commit_in(&shop, "a", "a.txt");
}

#[test]
fn a_forced_removal_brings_everything_here_first() {
    let shop = with_host();
    in_rounds(|name, calls| {
        let lane = new_lane(&shop, name);
        let script = format!(
            "git checkout -qb aside; git commit -q --allow-empty -m 'Aside {name}'; git checkout -q lane/{name}
            git commit -q --allow-empty -m 'Own {name}'; echo stashed >README.md; git stash -qm 'Stash {name}'
            echo {name} >loose.txt"
        );
        lane.sh(&script).ok();
        let was_cut = cut_and_repeat(&shop, calls, || remove(&shop, &lane, &["--force"]));
        let subjects = git(&shop, &format!("log --format=%s --branches='lane/{name}-*' lane/{name}"));
        assert!(["Aside", "Own", "Stash"].iter().all(|it| subjects.contains(&format!("{it} {name}"))), "{subjects}");
        let saved = format!("for-each-ref --count=1 --format='%(refname)' 'refs/heads/lane/{name}-uncommitted-*'");
        assert_eq!(git(&shop, &format!("show {}:loose.txt", git(&shop, &saved))), name);
        assert!(!lane.cwd.exists());
        was_cut
    });
}
