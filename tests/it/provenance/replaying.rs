//! Rebase, cherry-pick, revert, `am` and squashes.

use super::*;

/// Leaves `topic` checked out, after `main` has changed one line of `a.txt`.
fn move_main(sandbox: &Sandbox, line: u32) {
    person(
        sandbox,
        &format!("git checkout -q main; edit a.txt {line} upstream; git commit -qam Up; git checkout -q topic"),
    );
}

fn agents(sandbox: &Sandbox, range: &str) -> Vec<Value> {
    reports(sandbox, range).iter().map(|report| report["claims"]["agent"].clone()).collect()
}

#[test]
fn anyones_rebase_over_distant_edits_stays_verified() {
    with_each_git(|sandbox| {
        agent(sandbox, "git checkout -qb topic; edit a.txt 10 ten; edit a.txt 30 thirty; git commit -qam One");
        let upstream = "{ echo top; sed 20d a.txt; echo end; } >new; mv new a.txt; chmod +x a.txt; git commit -qam Up";
        person(sandbox, &format!("git checkout -q main; {upstream}; git rebase -q main topic"));
        assert_sealed_by(sandbox, "ada");
    });
}

#[test]
fn replayed_commits_keep_their_own_attribution() {
    for replay in [
        "git rebase main",
        "git rebase --apply main",
        "git rebase -x true main",
        "git rebase --root --force-rebase; git rebase main",
        "git checkout -q --detach main; git cherry-pick main..topic",
        "git checkout -q --detach main; git cherry-pick -x -e main..topic",
        "git format-patch --stdout main >../p; git checkout -q --detach main; git am ../p",
        "GIT_SEQUENCE_EDITOR='todo s/^pick/reword/' git rebase -i main",
    ] {
        with_each_git(|sandbox| {
            person(sandbox, "git checkout -qb topic; edit b.txt 1 mine; git commit -qam Mine");
            agent(sandbox, "edit a.txt 10 ten; git commit -qam One; edit b.txt 20 x; git commit -qam Two");
            tamper(sandbox, "s/m1/m2/");
            move_main(sandbox, 30);
            agent_named(sandbox, "bob", replay).ok();
            assert_eq!(statuses(sandbox, "main..HEAD"), ["forged", "verified", "unsealed"], "{replay}");
            assert_eq!(agents(sandbox, "main..HEAD"), ["ada".into(), "ada".into(), Value::Null], "{replay}");
            assert_sealed_in_advance(sandbox);
        });
    }
}

#[test]
fn a_clean_replay_over_nearby_edits_is_sealed_again_only_in_a_session() {
    with_each_git(|sandbox| {
        agent(
            sandbox,
            "git checkout -qb topic; git commit -q --allow-empty -m None; edit a.txt 10 x; git commit -qam One",
        );
        let claims = head(sandbox)["claims"].clone();
        move_main(sandbox, 12);
        person(sandbox, "git checkout -qb copy; git rebase -q main");
        assert_eq!(statuses(sandbox, "main..copy"), ["stale", "stale"]);

        agent_named(sandbox, "bob", "git rebase -f main copy; git rebase main topic").ok();
        assert_eq!(statuses(sandbox, "main..copy"), ["stale", "stale"]);
        assert_eq!(statuses(sandbox, "main..topic"), ["verified", "verified"]);
        assert_eq!(head(sandbox)["claims"], claims);
    });
}

#[test]
fn resolving_a_conflict_is_the_resolvers_work_unless_the_commit_was_unverified() {
    let resolve = "git checkout --theirs a.txt; edit a.txt 10 both; git add a.txt";
    for (start, finish) in [
        ("git rebase main", "git rebase --continue"),
        ("git rebase main", "git commit -m Resolved; git rebase --continue"),
        ("git checkout -q --detach main; git cherry-pick topic", "git cherry-pick --continue"),
    ] {
        with_each_git(|sandbox| {
            let replay = format!("{start} && exit 9; {resolve}; {finish}");
            agent(sandbox, "git checkout -qb topic; edit a.txt 10 ten; git commit -qam One");
            move_main(sandbox, 10);
            agent_named(sandbox, "bob", &replay).ok();
            assert_sealed_by(sandbox, "bob");
            assert_eq!(head(sandbox)["claims"]["includes"][0]["agent"], "ada");

            person(sandbox, "git checkout -qB topic main~; edit a.txt 10 mine; git commit -qam Mine");
            agent_named(sandbox, "bob", &replay).ok();
            assert_eq!(statuses(sandbox, "main..HEAD"), ["unsealed"], "{replay}");
        });
    }
}

#[test]
fn a_revert_is_the_reverters_commit() {
    with_each_git(|sandbox| {
        person(sandbox, "edit a.txt 5 five; git commit -qam Mine");
        agent(sandbox, "git revert --no-edit HEAD");
        assert_sealed_by(sandbox, "ada");
        agent_named(sandbox, "bob", "git revert -e HEAD").ok();
        assert_sealed_by(sandbox, "bob");
        assert_sealed_in_advance(sandbox);
    });
}

const SQUASHES: [&str; 5] = [
    "GIT_SEQUENCE_EDITOR='todo 2,3s/^pick/squash/' git rebase -i main",
    "GIT_SEQUENCE_EDITOR='todo 2,3s/^pick/fixup/' git rebase -i main",
    "GIT_SEQUENCE_EDITOR='todo 2,3s/^pick/fixup\\ -C/' git rebase -i main",
    "git checkout -q --detach main; git merge --squash topic; git commit",
    "git checkout -q --detach main; git merge --squash topic; git commit -m All",
];

#[test]
fn an_agents_squash_writes_one_combined_block() {
    for squash in SQUASHES {
        with_each_git(|sandbox| {
            agent(
                sandbox,
                "git checkout -qb topic; for n in 5 15; do edit a.txt $n x; git commit -qam \"fix: $n\"; done",
            );
            agent_named(sandbox, "bob", &format!("edit b.txt 5 x; git commit -qam Three; {squash}")).ok();
            assert_eq!(statuses(sandbox, "main..HEAD"), ["verified"], "{squash}: {}", message(sandbox));
            assert_sealed_by(sandbox, "ada");
            assert_eq!(head(sandbox)["claims"]["includes"][0]["agent"], "bob");
            assert_eq!(message(sandbox).matches("Agent-Includes").count(), 1);
            assert_sealed_in_advance(sandbox);
        });
    }
}

#[test]
fn a_squash_does_not_verify_what_went_into_it() {
    for squash in SQUASHES {
        with_each_git(|sandbox| {
            agent(sandbox, "git checkout -qb topic; edit a.txt 5 x; git commit -qam One");
            person(sandbox, "edit a.txt 15 mine; git commit -qam Mine");
            agent(sandbox, &format!("edit b.txt 5 x; git commit -qam Three; {squash}"));
            let found = statuses(sandbox, "main..HEAD");
            assert!(found.len() == 1 && !["verified", "forged"].contains(&&*found[0]), "{squash}: {found:?}");
        });
    }
}

#[test]
fn a_new_message_does_not_hide_a_failing_commit_in_a_squash() {
    with_each_git(|sandbox| {
        agent(sandbox, "git checkout -qb topic; for n in 5 15; do edit a.txt $n x; git commit -qam $n; done");
        person(sandbox, "edit b.txt 1 backdoor; git commit -qa --amend --no-edit");
        agent(sandbox, SQUASHES[4]);
        assert_eq!(head(sandbox)["status"], "squashed");
    });
}

#[test]
fn autosquash_folds_fixups_into_a_sealed_commit() {
    with_each_git(|sandbox| {
        let fixups =
            "edit a.txt 6 y; git commit -qa --fixup HEAD~; edit a.txt 7 z; git commit -qa --squash HEAD~2 -m Why";
        let commits =
            "git checkout -qb topic; edit a.txt 5 x; git commit -qam One; edit b.txt 5 x; git commit -qam Two";
        agent(sandbox, &format!("{commits}; {fixups}; git rebase -i --autosquash main"));
        assert_eq!(statuses(sandbox, "main..HEAD"), ["verified", "verified"]);
        assert!(!person(sandbox, "git log").contains("Agent-Includes"));
    });
}

#[test]
fn a_rebase_that_stops_to_edit_seals_the_new_work() {
    with_each_git(|sandbox| {
        agent(sandbox, "git checkout -qb topic; edit a.txt 5 x; git commit -qam One");
        let work = "edit a.txt 6 y; git commit -a --amend --no-edit; edit b.txt 6 y; git commit -am Extra";
        let rebase =
            format!("GIT_SEQUENCE_EDITOR='todo s/^pick/edit/' git rebase -i main; {work}; git rebase --continue");
        agent_named(sandbox, "bob", &rebase).ok();
        assert_eq!(statuses(sandbox, "main..HEAD"), ["verified", "verified"]);
        assert_eq!(head(sandbox)["claims"]["includes"], Value::Null);
    });
}

#[test]
fn a_recreated_merge_is_sealed_again_if_it_was_sealed() {
    with_each_git(|sandbox| {
        let merge = |n| {
            format!(
                "git checkout -qb s{n}; edit b.txt {n} x; git commit -qam S; git checkout -q topic; git merge --no-ff s{n}"
            )
        };
        agent(sandbox, &format!("git checkout -qb topic; {}", merge(5)));
        person(sandbox, &merge(25));
        move_main(sandbox, 1);
        agent(sandbox, "git rebase -r main");
        assert_eq!(statuses(sandbox, "HEAD^!"), ["unsealed"]);
        assert_eq!(statuses(sandbox, "main..HEAD^"), ["verified", "verified"]);
    });
}

#[test]
fn an_editor_that_replaces_the_whole_message_loses_no_seal() {
    with_each_git(|sandbox| {
        sandbox.stub("rewrite", r#"echo Rewritten >"$1""#);
        agent(sandbox, "git checkout -qb topic; for n in 5 15 25; do edit a.txt $n x; git commit -qam $n; done");
        let rebase =
            "GIT_EDITOR=rewrite GIT_SEQUENCE_EDITOR='todo 2s/^pick/squash/\\;3s/^pick/reword/' git rebase -i main";
        agent_named(sandbox, "bob", rebase).ok();
        assert_eq!(person(sandbox, "git log --format=%s main.."), "Rewritten\nRewritten");
        assert_eq!(statuses(sandbox, "main..HEAD"), ["verified", "verified"]);
        assert_eq!(agents(sandbox, "main..HEAD"), ["ada", "ada"]);
    });
}

#[test]
fn a_replay_follows_an_upstream_rename() {
    with_each_git(|sandbox| {
        agent(sandbox, "git checkout -qb topic; edit a.txt 10 ten; git commit -qam One");
        person(sandbox, "git checkout -q main; git mv a.txt c.txt; git commit -qm Rename");
        agent_named(sandbox, "bob", "git rebase main topic").ok();
        assert_sealed_by(sandbox, "ada");
    });
}

#[test]
fn git_history_leaves_an_agents_commits_verified_and_a_persons_alone() {
    for config in PLACES {
        let Some(sandbox) = with_newer_git() else { return };
        agent(sandbox.user_config(config), "edit a.txt 5 x; git commit -qam One");
        person(&sandbox, "edit b.txt 5 x; git commit -qam Mine");
        agent(
            &sandbox,
            "git commit -q --allow-empty -m Empty; git branch other; edit a.txt 8 x; git commit -qam Beside",
        );
        for script in [
            "edit a.txt 4 y; git add a.txt; git history fixup HEAD~3",
            "GIT_EDITOR='sed -i 1s/^/Re/' git history reword HEAD~3",
            "git checkout -q --detach; edit a.txt 3 y; git add a.txt; git history fixup --update-refs=head HEAD~3",
        ] {
            agent_named(&sandbox, "bo", script).ok();
            assert_eq!(
                statuses(&sandbox, "HEAD"),
                ["verified", "verified", "unsealed", "verified", "unsealed"],
                "{script}"
            );
            assert_eq!(person(&sandbox, "git status --short; git rev-list main..other"), "");
        }
        let claims = reports(&sandbox, "HEAD~3^!")[0]["claims"].clone();
        assert_eq!(
            [&claims["agent"], &claims["includes"][1]["agent"], &head(&sandbox)["claims"]["agent"]],
            ["bo", "ada", "ada"]
        );
    }
}
