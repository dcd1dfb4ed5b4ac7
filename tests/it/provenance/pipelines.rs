//! The scripts of the GitHub Action and the GitLab template, in clones such as their runners make.

use super::*;

const GITHUB: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/ci/github.sh");

/// The template's script lines, as the runner joins them.
fn gitlab_script() -> String {
    let script = include_str!("../../../ci/gitlab.yml").split_once("  script:\n").unwrap().1;
    let lines =
        script.lines().take_while(|line| line.starts_with("    ")).filter_map(|line| line.strip_prefix("      "));
    lines.fold("set -eo pipefail".to_owned(), |all, line| all + "\n" + line)
}

#[test]
fn each_passes_a_sealed_change_sums_it_up_and_fails_one_that_was_altered() {
    for config in PLACES {
        let sandbox = repository().with_origin();
        person(sandbox.user_config(config), "lanekeeper key share; git add .; git commit -qm Key; git push -q");
        person(
            &sandbox,
            "git checkout -qb topic; git commit -q --allow-empty -m Mine; git clone -q --depth 1 file://$HOME/origin.git ../shallow",
        );
        agent_named(&sandbox, "::error::ada", "edit a.txt 5 five; git commit -qam '# One'; git push -qu origin topic")
            .ok();
        let clone = teammate(&sandbox);
        let run = |requires_seal: &str| {
            let [base, head] = ["main", "topic"].map(|name| person(&sandbox, &format!("git rev-parse {name}")));
            let with = |view: Sandbox, vars: &[(&str, &str)]| {
                vars.iter().fold(view, |it, (name, value)| it.with_var(name, value))
            };
            let github = [
                ("BASE", &*base),
                ("HEAD", &head),
                ("REQUIRE_SEAL", requires_seal),
                ("GITHUB_STEP_SUMMARY", "../summary"),
            ];
            let gitlab = [
                ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main"),
                ("CI_COMMIT_SHA", &head),
                ("LANEKEEPER_REQUIRE_SEAL", requires_seal),
            ];
            person(&clone, "git fetch -q");
            let github = Output::of(&mut with(clone.at(sandbox.path("../shallow")), &github).command(GITHUB));
            [github, Output::of(with(clone.clone(), &gitlab).command("bash").args(["-c", &gitlab_script()]))]
        };

        let [github, gitlab] = run("false");
        assert!(github.ok().says("1 verified, 1 unsealed").stdout.starts_with("::stop-commands::"));
        gitlab.ok().says("1 verified, 1 unsealed");
        assert!(sandbox.read("../summary").contains("\n    ::error::ada  m1     verified  1 "), "{github}");
        assert!(clone.read("lanekeeper.txt").contains("ada  m1     verified  1 "));
        run("true").iter().for_each(|it| _ = it.exits(1));

        person(&sandbox, "edit a.txt 9 x; git commit -qa --amend --no-edit; git push -qf origin topic 'refs/notes/*'");
        run("false").iter().for_each(|it| _ = it.exits(1).says("stale"));
    }
}
