//! `reseal`.

use super::*;

#[test]
fn the_supervisor_adopts_a_stale_commit_under_later_ones() {
    let sandbox = repository();
    agent(&sandbox, "edit a.txt 5 five; git commit -qam One");
    person(&sandbox, "edit a.txt 6 fixed; git commit -qa --amend --no-edit; git tag stale");
    agent(
        &sandbox,
        "git checkout -qb side; edit b.txt 5 x; git commit -qam Two; git checkout -q main; git merge --no-ff side",
    );
    person(&sandbox, "edit a.txt 30 mine; git commit -qam Mine; edit a.txt 31 unsaved");
    let state = "git rev-parse HEAD^{tree}; git status --short; git log --format='%an %ad %cd %s'";
    let before = person(&sandbox, state);

    agent_named(&sandbox, "ada", "lanekeeper reseal stale").exits(2).says("only the supervisor");
    sandbox.lk(&["reseal", "stale"]).exits(2).says("only the supervisor");
    let adopted = sandbox.person(&["reseal", "stale", "--json"]).ok().json()["adopted"][0].clone();

    assert_eq!(sandbox.lk(&["verify", "--json"]).ok().json()["counts"]["verified"], 3);
    assert_eq!(person(&sandbox, state), before);
    let claims = &reports(&sandbox, "HEAD~2^!")[0]["claims"];
    assert_eq!((&claims["agent"], &claims["adopted_by"]), (&"ada".into(), &"terminal".into()));
    sandbox.lk(&["log"]).ok().says("resealed").says(adopted["commit"].as_str().unwrap());
}

#[test]
fn a_range_adopts_its_squashed_and_stale_commits() {
    let sandbox = repository();
    agent(&sandbox, "git checkout -qb topic; edit a.txt 5 five; git commit -qam One");
    agent_named(&sandbox, "bob", "edit b.txt 5 five; git commit -qam Two").ok();
    person(&sandbox, "git checkout -q main; git merge -q --squash topic; git commit -q; git tag squashed");
    agent(&sandbox, "edit a.txt 20 x; git commit -qam Three; edit a.txt 30 x; git commit -qam Four");
    person(&sandbox, "edit a.txt 31 fixed; git commit -qa --amend --no-edit");
    assert_eq!(statuses(&sandbox, "HEAD~3.."), ["stale", "verified", "squashed"]);

    sandbox.person(&["reseal", "HEAD~3.."]).ok().says("(squashed)").says("(stale)");
    assert_eq!(statuses(&sandbox, "HEAD~3.."), ["verified"; 3]);
    let text = person(&sandbox, "git log -1 --format=%B HEAD~2");
    assert!(
        text.matches("Agent-Seal").count() == 1 && text.contains("ada-task") && text.contains("bob-task"),
        "{text}"
    );
}

#[test]
fn nothing_else_can_be_adopted() {
    let sandbox = repository();
    sandbox.person(&["reseal"]).exits(2).says("is unsealed");
    agent(&sandbox, "edit a.txt 5 five; git commit -qam One");
    person(&sandbox, "edit a.txt 6 fixed; git commit -qa --amend --no-edit; git tag stale");
    tamper(&sandbox, "s/m1/m2/");
    sandbox.person(&["reseal"]).exits(2).says("is forged");
    sandbox.person(&["reseal", "stale"]).exits(2).says("not on the current branch");
}
