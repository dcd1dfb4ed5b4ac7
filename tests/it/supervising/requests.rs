//! Requests that lapse, approvals that are outdated, and keys that were not meant as answers.

use crate::sandbox::Sandbox;

fn state(shop: &Sandbox, id: &str) -> String {
    shop.lk(&["wait", id, "--timeout", "0", "--json"]).json()["state"].as_str().unwrap().to_owned()
}

#[test]
fn a_request_lapses_with_its_session_or_once_a_grant_covers_it() {
    let shop = Sandbox::new().with_origin();
    let mut session = shop.session(&[]);
    let [first, second, other] =
        ["git push origin HEAD:a", "git push origin HEAD:b", "rm -r src"].map(|it| session.sh(it).request());
    shop.person(&["approve", &first, "--rule", "--yes"]).ok();
    assert_eq!([state(&shop, &second), state(&shop, &other)], ["lapsed", "pending"]);
    session.sh(&format!("lanekeeper wait {second} && git push origin HEAD:b")).ok();

    drop(session);
    assert_eq!(shop.lk(&["requests", "--json"]).ok().text(), "[]");
    shop.lk(&["wait", &other]).exits(1).says("lapsed");
    shop.person(&["approve", &other, "--always", "--yes"]).ok();
    shop.agent(&[], "rm -r src").ok();
}

#[test]
fn a_push_that_is_retried_after_an_amend_is_told_that_the_commit_changed() {
    let shop = Sandbox::new().with_origin();
    let mut session = shop.session(&[]);
    let stop = session.sh("git commit -qm A --allow-empty && git push");
    assert!(!stop.stderr.contains("has changed"));
    shop.person(&["approve", &stop.request(), "--yes"]).ok();
    let again = session.sh("git commit -q --amend --allow-empty -m B && git push");
    again.exits(126).says(&format!("Approval {} does not hold, because a commit has changed", stop.request()));
}

#[test]
fn a_denial_asks_for_its_reason_and_no_letter_of_that_approves_another_request() {
    let shop = Sandbox::new().with_origin();
    let mut session = shop.session(&[]);
    let [first, second] = ["rm -r src", "git push origin HEAD:a"].map(|line| session.sh(line).request());
    let mut terminal = shop.terminal("lanekeeper requests --watch");
    terminal.expect("[n] deny");
    terminal.press("nreally, try another way\nyyy rr");
    assert!(terminal.expect("[n] deny").contains("Tell the agent why"));
    terminal.press("q");
    assert_eq!((terminal.code(), state(&shop, &second)), (Some(0), "pending".into()));
    shop.lk(&["wait", &first]).exits(1).says("really, try another way");
}
