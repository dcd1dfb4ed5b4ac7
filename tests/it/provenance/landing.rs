//! The messages that integration writes, and what it says of commits that fail.

use super::*;

fn in_lane(sandbox: &Sandbox, script: &str) -> Sandbox {
    sandbox.agent(&["--lane", "fix", "--agent", "ada"], &format!("set -e\n{script}")).ok();
    sandbox.at("../shop.lanes/fix")
}

#[test]
fn a_squash_keeps_what_its_commits_say() {
    for (config, given) in PLACES.into_iter().flat_map(|it| [(it, &[][..]), (it, &["--message", "Both"])]) {
        let sandbox = repository();
        in_lane(
            sandbox.user_config(config),
            "edit a.txt 5 x; git commit -qsam One -m 'BREAKING CHANGE: why'
            edit a.txt 9 x; git commit -qsam Two --trailer 'Co-authored-by: Bo <bo@example.com>'",
        );
        sandbox.person(&[&["lane", "integrate", "fix", "--strategy", "squash"], given].concat()).ok();
        let (message, trailers) = (message(&sandbox), person(&sandbox, "git log -1 --format='%(trailers)'"));
        let theirs = "Signed-off-by: Dev <dev@example.com>\nCo-authored-by: Bo <bo@example.com>";
        assert!(trailers.starts_with(theirs) && message.matches("Signed-off-by").count() == 1, "{message}");
        let text = if given.is_empty() { "One\n\n* One\n\nBREAKING CHANGE: why\n\n* Two\n\n" } else { "Both\n\n" };
        assert!(message.starts_with(text), "{message}");
        assert_eq!(head(&sandbox)["status"], "verified");
    }
}

#[test]
fn nothing_that_fails_lands_unannounced() {
    for config in PLACES {
        for strategy in ["squash", "merge", "prefer-ff"] {
            let sandbox = repository();
            let lane = in_lane(sandbox.user_config(config), "edit a.txt 5 x; git commit -qam One");
            person(&lane, "edit a.txt 6 x; git commit -qa --amend --no-edit");
            let integrate = ["lane", "integrate", "fix", "--json", "--strategy", strategy];
            sandbox.person(&[&integrate[..], &["--dry-run"]].concat()).ok().says("main would get a commit that fails");

            let landed = sandbox.person(&integrate);
            let announced = landed.ok().says("main now has a commit that fails").json()["unverified"].clone();
            let failing: Vec<_> = reports(&sandbox, "HEAD").into_iter().filter(|it| it["status"] == "stale").collect();
            assert_eq!((failing.len(), announced), (1, failing.into()));
        }
    }
}
