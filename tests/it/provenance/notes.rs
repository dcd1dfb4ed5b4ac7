//! Seals that are kept in notes.

use super::*;

const FETCH: &str = "git fetch -q origin refs/notes/lanekeeper:refs/notes/lanekeeper";

fn note(sandbox: &Sandbox) -> String {
    person(sandbox, "git notes --ref lanekeeper show")
}

fn with_notes() -> Sandbox {
    let sandbox = repository().with_origin();
    sandbox.user_config(IN_NOTES);
    sandbox
}

fn noted_at_origin(sandbox: &Sandbox) -> usize {
    person(sandbox, "git -C ~/origin.git notes --ref lanekeeper list").lines().count()
}

#[test]
fn a_note_follows_an_agents_rewrites_and_the_message_stays_clean() {
    with_each_git(|sandbox| {
        sandbox.user_config(IN_NOTES);
        person(
            sandbox,
            "git tag start; git checkout -qb up; edit a.txt 7 up; git commit -qam Up; git checkout -q main",
        );
        for script in [
            "edit a.txt 5 x; git commit -qam One",
            "edit a.txt 4 x; git commit -qa --amend -m Amended",
            "git rebase -q up",
            "edit b.txt 1 x; git commit -qa --fixup HEAD; git rebase -qi --autosquash up",
            "git revert --no-edit HEAD",
            "git cherry-pick HEAD~",
            "git checkout -qb side HEAD~; edit b.txt 30 x; git commit -qam Side; git merge -q --no-edit main",
        ] {
            agent(sandbox, script);
            sandbox.lk(&["verify", "--require-seal", "up.."]).ok();
            assert_eq!(note(sandbox).matches("Agent-Seal").count(), 1, "{script}");
        }
        assert!(!person(sandbox, "git log").contains("Agent-"));
        assert_sealed_in_advance(sandbox);
    });
}

#[test]
fn a_note_follows_a_persons_rewrites_as_a_trailer_would() {
    for own_notes in ["", "git config notes.rewriteRef refs/notes/commits"] {
        let sandbox = with_notes();
        person(&sandbox, &format!("git branch up; {own_notes}"));
        agent(&sandbox, "edit a.txt 5 x; git commit -qam One; edit a.txt 6 x; git commit -qa --amend --no-edit");
        person(&sandbox, "git checkout -q up; edit b.txt 1 x; git commit -qam Up; git rebase -q up main");
        person(&sandbox, "git commit -q --amend -m Reworded");
        assert_eq!(head(&sandbox)["status"], "verified");
        person(&sandbox, "edit a.txt 30 x; git commit -qa --amend --no-edit; git commit -q --allow-empty -m Later");
        assert_ne!(statuses(&sandbox, "up..")[1], "verified");

        let before = person(&sandbox, "git rev-parse HEAD");
        sandbox.person(&["reseal", "HEAD~"]).ok();
        assert_eq!(statuses(&sandbox, "up.."), ["unsealed", "verified"]);
        assert_eq!(person(&sandbox, "git rev-parse HEAD"), before);
        assert_eq!(person(&sandbox, "git config notes.rewriteMode || true").is_empty(), !own_notes.is_empty());
    }
}

#[test]
fn a_note_that_is_edited_or_copied_fails_and_an_agents_amend_does_not_mend_it() {
    let sandbox = with_notes();
    agent(&sandbox, "edit a.txt 5 x; git commit -qam One");
    let indexed = || sandbox.lk(&["attribution", "--json"]).json()[0]["status"].clone();
    assert_eq!(indexed(), "verified");
    person(&sandbox, "edit b.txt 5 x; git commit -qam Other; git notes --ref lanekeeper copy HEAD~ HEAD");
    assert_eq!(statuses(&sandbox, "HEAD"), ["stale", "verified", "unsealed"]);
    person(&sandbox, "git reset -q --hard HEAD~");
    assert_eq!(indexed(), "verified");
    person(&sandbox, "git notes --ref lanekeeper show | sed s/m1/m2/ | git notes --ref lanekeeper add -fF -");
    assert_eq!([&head(&sandbox)["status"], &indexed()], ["forged"; 2]);
    agent(&sandbox, "git commit -q --amend -m Again");
    assert_eq!(head(&sandbox)["status"], "forged");
    agent_named(&sandbox, "ada", "git push origin main").exits(1).says("forged");
    assert_eq!(noted_at_origin(&sandbox), 0);
    person(&sandbox, "git notes --ref lanekeeper remove");
    assert_eq!(indexed(), Value::Null);
}

#[test]
fn notes_are_read_however_git_has_spread_them_over_folders() {
    let sandbox = with_notes();
    agent(&sandbox, "edit a.txt 5 x; git commit -qam One");
    let import: String = (0..600)
        .map(|n| format!("commit refs/heads/many\nmark :{}\ncommitter D <d> {n} +0000\ndata 0\n", n + 1))
        .collect();
    let notes: String = (1..=600).map(|mark| format!("N inline :{mark}\ndata 2\nhi\n")).collect();
    let header = "commit refs/notes/lanekeeper\ncommitter D <d> 1 +0000\ndata 0\nfrom refs/notes/lanekeeper^0\n";
    sandbox.write("../import", format!("{import}{header}{notes}"));
    person(&sandbox, "git fast-import --quiet < ../import; git notes --ref lanekeeper add -m hi HEAD~");
    agent(&sandbox, "edit a.txt 9 x; git commit -qam Two");
    assert_eq!(statuses(&sandbox, "HEAD"), ["verified", "verified", "unsealed"]);
    assert_eq!(person(&sandbox, "git notes --ref lanekeeper list").lines().count(), 603);
}

#[test]
fn notes_go_through_each_kind_of_lane_and_out_with_its_push() {
    for (provider, strategy) in [("worktree", "squash"), ("clone", "merge"), ("clone", "prefer-ff")] {
        let sandbox = with_notes();
        person(&sandbox, "lanekeeper key share; git add .; git commit -qm Key; git push -q; git tag start");
        let run = |script| sandbox.agent(&["--lane", "fix", "--provider", provider], script);
        run("edit a.txt 5 x; git commit -qam One; edit a.txt 20 x; git commit -qam Two").ok();
        agent(&sandbox, "edit a.txt 7 x; git commit -qam Beside");
        sandbox.person(&["lane", "sync", "fix"]).ok();
        run("git commit -q --amend -m Reworded && lanekeeper verify --require-seal start..").ok().says("3 verified");
        sandbox.person(&["lane", "integrate", "fix", "--strategy", strategy, "--push", "--remove"]).ok();

        let other = teammate(&sandbox);
        other.write(".lanekeeper.toml", IN_NOTES).lk(&["verify"]).ok().says("`git fetch origin refs/notes/lanekeeper:");
        person(&other, FETCH);
        let start = sandbox.sh("git rev-parse start").ok().text();
        assert_eq!(statuses(&other, &start), ["unsealed"; 2]);
        let found = statuses(&other, &format!("{start}..HEAD"));
        assert_eq!(found, vec!["verified"; noted_at_origin(&sandbox)], "only the notes of what was pushed");
    }
}

#[test]
fn a_clone_has_no_say_on_the_notes_of_other_commits() {
    let sandbox = with_notes();
    agent(&sandbox, "edit a.txt 5 x; git commit -qam One");
    let script = "git notes --ref lanekeeper add -fm 'Agent-Name: x' HEAD; edit b.txt 1 x; git commit -qam Two";
    sandbox.agent(&["--lane", "fix", "--provider", "clone", "--mode", "allow-all"], script).ok();
    sandbox.person(&["lane", "integrate", "fix"]).ok();
    assert_eq!(statuses(&sandbox, "HEAD"), ["verified", "verified", "unsealed"]);
}

#[test]
fn two_peoples_pushes_add_up_and_plain_git_can_still_push_notes() {
    let sandbox = with_notes();
    let other = teammate(&sandbox);
    person(&other, "cp -r ../../home/.gitconfig ../../home/.config ~; git checkout -qb theirs");
    agent(&sandbox, "edit a.txt 5 x; git commit -qam One; git push -qn");
    person(&sandbox, "lanekeeper init; git -c lanekeeper.pushNotes=off push -q origin @:refs/heads/x");
    assert_eq!(noted_at_origin(&sandbox), 0);
    agent(&other, "edit b.txt 5 x; git commit -qam Theirs; git push -q origin theirs");
    agent(&sandbox, "edit a.txt 9 x; git commit -qam Two; git push -q");
    assert_eq!(noted_at_origin(&sandbox), 2);
    agent(&sandbox, "edit a.txt 19 x; git commit -qam Three; git push -q origin main refs/notes/lanekeeper");
    assert_eq!(noted_at_origin(&sandbox), 4);

    person(
        &other,
        "git config --add remote.origin.fetch '+refs/notes/lanekeeper*:refs/lanekeeper/notes/origin*'; git fetch -q",
    );
    assert_eq!(statuses(&other, "HEAD..origin/main"), ["unknown-key"; 3]);
}

#[test]
fn a_server_sees_the_notes_before_the_commits_and_one_that_refuses_them_is_named() {
    let sandbox = with_notes();
    sandbox.user_config(&format!("{IN_NOTES}server_accepts = [\"verified\"]\n"));
    sandbox.script("../origin.git/hooks/pre-receive", "exec env -u LANEKEEPER_SESSION lanekeeper hook pre-receive");
    agent(&sandbox, "edit a.txt 5 x; git commit -qam One; git push -q");
    person(&sandbox, "git commit -q --allow-empty -m Mine; git push -qf origin HEAD:refs/notes/lanekeeper");
    sandbox.sh("git push origin main").exits(1).says("unsealed");

    sandbox.script("../origin.git/hooks/pre-receive", "! grep -q refs/notes");
    agent_named(&sandbox, "ada", "edit a.txt 9 x; git commit -qam Two; git push -q").ok().says("were not pushed");
}

#[test]
fn a_reseal_reaches_a_teammate_who_has_notes_of_their_own() {
    const EACH_FETCH: &str =
        "git config --add remote.origin.fetch '+refs/notes/lanekeeper*:refs/lanekeeper/notes/origin*'; git fetch -q";
    let sandbox = with_notes();
    agent(&sandbox, "edit a.txt 5 x; git commit -qam One");
    person(
        &sandbox,
        "edit a.txt 6 y; git commit -qa --amend --no-edit; git push -q origin main refs/notes/lanekeeper; git clone -q ~/origin.git ~/other",
    );
    let other = sandbox.at("../other");
    person(&other, &format!("lanekeeper init; {FETCH}; {EACH_FETCH}; git switch -qc side"));
    agent(&other, "edit b.txt 1 x; git commit -qm Two b.txt");
    person(&other, "git push -q origin side");

    person(&sandbox, EACH_FETCH);
    sandbox.person(&["reseal", "HEAD"]).ok();
    person(&sandbox, "git push -q origin refs/notes/lanekeeper");
    assert_eq!(statuses(&other, "origin/main^!"), ["stale"]);
    person(&other, "git fetch -q");
    assert_eq!(statuses(&other, "origin/main~..side"), ["verified", "verified"]);
}

#[test]
fn a_file_that_is_only_moved_adds_no_lines() {
    let sandbox = with_notes();
    agent(&sandbox, "git mv a.txt moved.txt; echo new >new.txt; git add new.txt; git commit -qm Move");
    let total = &sandbox.lk(&["attribution", "--summary", "--range", "HEAD^!", "--json"]).ok().json()[0];
    assert_eq!([&total["added"], &total["removed"]], [1, 0]);
}
