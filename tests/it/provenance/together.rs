//! Several agents that commit at once.

use super::*;

/// Each of three agents tries 12 commits, with its own name as author and subject.
fn race(sandbox: &Sandbox, git: &str, flags: impl Fn(&str) -> Vec<String> + Sync) {
    std::thread::scope(|scope| {
        for name in ["ada", "bo", "cy"] {
            let commit = format!("echo $n > {name}; git add {name}; GIT_AUTHOR_NAME={name} {git} commit -qm {name}");
            let flags = [vec!["--agent".to_owned(), name.to_owned()], flags(name)].concat();
            scope.spawn(move || {
                let flags: Vec<_> = flags.iter().map(String::as_str).collect();
                sandbox.agent(&flags, &format!("for n in $(seq 12); do {commit}; done; true")).ok();
            });
        }
    });
}

#[track_caller]
fn assert_each_is_its_makers(sandbox: &Sandbox, range: &[&str]) -> usize {
    let verified = sandbox.lk(&[&["verify", "--json", "--require-seal"], range].concat());
    let reports = verified.ok().json()["commits"].as_array().unwrap().clone();
    for report in &reports {
        let name = report["claims"]["agent"].as_str().unwrap();
        assert!(report["subject"] == name && report["author"].as_str().unwrap().starts_with(name), "{report}");
    }
    reports.len()
}

#[test]
fn in_one_checkout_nobody_gets_anothers_message_or_trailers() {
    for config in PLACES {
        for git in ["git", GITS.values().next().unwrap().to_str().unwrap()] {
            let sandbox = repository();
            person(sandbox.user_config(config), "git tag start");
            race(&sandbox, git, |_| Vec::new());
            assert_ne!(assert_each_is_its_makers(&sandbox, &["start.."]), 0);
        }
    }
}

#[test]
fn in_lanes_no_note_is_lost() {
    let sandbox = repository();
    race(sandbox.user_config(IN_NOTES), "git", |name| vec!["--lane".into(), name.into()]);
    assert_eq!(assert_each_is_its_makers(&sandbox, &["^main", "lane/ada", "lane/bo", "lane/cy"]), 36);
}

#[test]
fn a_turn_ends_with_its_git_and_a_hooks_own_commit_does_not_wait_for_it() {
    let sandbox = repository();
    sandbox.script(".git/hooks/pre-commit", "[ -z \"$DIE\" ] || kill -9 $(ps -o ppid= $PPID)");
    sandbox.script(
        ".git/hooks/commit-msg",
        "grep -q Inner \"$1\" || { cp \"$1\" ~/outer; git commit -qm Inner; cp ~/outer \"$1\"; }; true",
    );
    agent(&sandbox, "edit a.txt 5 x; git add .; ! DIE=1 git commit -qm Killed; git commit -qm Outer || true");
    assert_eq!([&head(&sandbox)["subject"], &head(&sandbox)["status"]], ["Inner", "verified"]);
}
