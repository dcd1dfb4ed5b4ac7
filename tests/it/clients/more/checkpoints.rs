//! Cline keeps its checkpoints in the project's repository. Only its interface restores one, so that is played by a script.

use crate::clients::housekeeping::as_client;
use crate::sandbox::Sandbox;

/// The commands of Cline 3.0.76, from a checkpoint through further work to its restore.
const RESTORE: &str = r#"
echo before > README.md
point=$(exec git stash create 'cline checkpoint')
git update-ref refs/cline/checkpoints/1/1 "$point"
echo after > README.md; echo after > new
head=$(exec git rev-parse HEAD)
earlier=$(exec git rev-parse -q --verify refs/stash) || true
git stash push -q --include-untracked --message 'cline restore transaction 1'
held=$(exec git rev-parse -q --verify refs/stash) || true
if [ "$held" != "$earlier" ]; then
    git update-ref refs/cline/restore-transactions/1 "$held"
    git stash drop 'stash@{0}'
fi
git update-ref -m 'cline: checkpoint restore' HEAD "$head" "$head"
git reset --hard
git clean -fd
git stash apply "$point"
[ "$held" = "$earlier" ] || git update-ref -d refs/cline/restore-transactions/1
git update-ref -d refs/cline/checkpoints/1/1
"#;

#[test]
fn a_restore_runs_unasked() {
    for (flags, folder) in [(&[][..], "."), (&["--lane", "y"], "../shop.lanes/y")] {
        let sandbox = Sandbox::new();
        as_client(&sandbox, "cline", flags, RESTORE).ok();
        let here = sandbox.at(folder);
        assert!(here.read("README.md") == "before\n" && !here.path("new").exists());
    }
}

#[test]
fn what_could_reach_the_projects_branches_or_stashes_is_judged() {
    let sandbox = Sandbox::new();
    sandbox.write("README.md", "stashed").sh("git stash -q && git commit -qm Second --allow-empty").ok();
    sandbox.sh("git symbolic-ref refs/cline/link refs/heads/main").ok();
    let state = || sandbox.sh("git rev-parse main refs/stash").ok().text();
    let before = state();
    for line in [
        "git update-ref refs/cline/link HEAD~",
        "git update-ref -d refs/cline/link",
        "git update-ref refs/cline/../heads/main HEAD~",
        "git update-ref -d refs/heads/main",
        "git update-ref -m restore HEAD HEAD~ HEAD",
        "git stash drop 'stash@{0}'",
    ] {
        as_client(&sandbox, "cline", &[], line).exits(126).says("lanekeeper: stopped");
        assert_eq!(state(), before, "{line}");
    }
    as_client(&sandbox, "cline", &[], "git add README.md").ok();
    sandbox.lk(&["log"]).ok().says("git add README.md");
}
