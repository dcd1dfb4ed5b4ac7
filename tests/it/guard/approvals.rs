//! One approval carries one run of one command, and nothing else.

use std::fs;
use std::path::PathBuf;

use super::{diverged, with_dropdb};
use crate::sandbox::{Sandbox, Session, eventually};

fn approved(sandbox: &Sandbox, session: &mut Session, line: &str, flags: &[&str]) -> String {
    let id = session.sh(line).request();
    sandbox.person(&[&["approve", &id, "--yes"], flags].concat()).ok();
    id
}

fn grant_file(sandbox: &Sandbox, session: &mut Session, id: &str) -> PathBuf {
    let folder = sandbox.state().join("grants").join(session.sh("echo $LANEKEEPER_SESSION").text());
    fs::create_dir_all(&folder).unwrap();
    folder.join(format!("{id}.json"))
}

fn is_pushed(sandbox: &Sandbox) -> bool {
    sandbox.sh("git rev-parse HEAD").text() == sandbox.sh("git -C ../origin.git rev-parse topic").text()
}

#[test]
fn a_force_push_passes_every_door_once() {
    let sandbox = diverged();
    let mut session = sandbox.session(&[]);
    for line in [
        "git push -f",
        "sh -c 'git push --force origin topic'",
        "/usr/bin/git push -f",
        "sh -c 'git commit -q --amend --allow-empty -m Late && git push -f'",
    ] {
        let id = approved(&sandbox, &mut session, line, &[]);
        assert!(!is_pushed(&sandbox));
        session.sh(line).ok();
        assert!(is_pushed(&sandbox), "{line}");
        sandbox.sh(&format!("git commit -q --amend --allow-empty -m {id}")).ok();
        assert_ne!(session.sh(line).request(), id);
        assert!(!is_pushed(&sandbox));
    }
}

#[test]
fn an_approved_plain_push_or_delete_passes_pre_push() {
    let sandbox = diverged();
    let mut session = sandbox.session(&[]);
    sandbox.sh("git tag v1").ok();
    for line in [
        "git push origin HEAD:refs/heads/new v1",
        "git push origin :new",
        "git push --delete origin v1",
        "git push -f --all",
    ] {
        approved(&sandbox, &mut session, line, &[]);
        session.sh(line).ok();
    }
}

#[test]
fn an_approval_carries_to_a_shim_that_cannot_see_the_input() {
    let sandbox = Sandbox::new();
    for program in ["psql", "redis-cli", "crontab", "docker"] {
        sandbox.stub(program, "cat >> ../fed");
    }
    sandbox.write("drop.sql", "DROP TABLE a; DROP TABLE b; TRUNCATE c;");
    for step in
        ["psql shop < drop.sql", "echo FLUSHALL | redis-cli", "echo | crontab -", "docker exec -i db psql < drop.sql"]
    {
        let mut session = sandbox.session(&[]);
        let line = format!("sh -c '{step}'");
        approved(&sandbox, &mut session, &line, &[]);
        session.sh(step).exits(126);
        sandbox.write("../fed", "");
        session.sh(&line).ok();
        let fed = sandbox.read("../fed");
        assert_ne!(fed, "", "{step}");
        session.sh(step).exits(126);
        session.sh(&line).exits(126);
        assert_eq!(sandbox.read("../fed"), fed, "{step}");
    }
}

#[test]
fn a_retry_reuses_its_request_and_notifies_once() {
    let sandbox = with_dropdb();
    sandbox.user_config(r#"notify = "sh -c 'echo $LANEKEEPER_REQUEST $LANEKEEPER_REQUEST_COMMAND >> ../told'""#);
    let mut session = sandbox.session(&[]);
    let id = session.sh("dropdb shop").exits(126).request();
    assert_eq!(session.sh("dropdb shop").exits(126).request(), id);
    assert_eq!(sandbox.lk(&["requests", "--json"]).json().as_array().unwrap().len(), 1);
    eventually("the notice", || fs::read_to_string(sandbox.path("../told")).is_ok_and(|told| told.ends_with('\n')));
    assert_eq!(sandbox.read("../told"), format!("{id} dropdb shop\n"));
}

#[test]
fn a_changed_operation_directory_or_session_is_stopped() {
    let sandbox = with_dropdb();
    let mut session = sandbox.session(&[]);
    let id = approved(&sandbox, &mut session, "dropdb shop", &[]);
    session.sh("dropdb other").exits(126);
    session.sh("(cd src && dropdb shop)").exits(126);
    session.sh("lanekeeper run -- dropdb shop").exits(126);

    let mut other = sandbox.session(&[]);
    fs::copy(grant_file(&sandbox, &mut session, &id), grant_file(&sandbox, &mut other, &id)).unwrap();
    other.sh("dropdb shop").exits(126);
    session.sh("dropdb shop").ok();
    assert_eq!(sandbox.read("../runs"), "shop\n");
}

#[test]
fn late_arguments_are_open_only_to_the_line_that_was_approved() {
    let sandbox = with_dropdb();
    sandbox.script("one", "echo one").script("two", "echo two");
    let mut session = sandbox.session(&[]);
    let [line, other] = ["one", "two"].map(|name| format!("sh -c 'dropdb $(./{name}) && true'"));
    let id = session.sh(&line).request();
    assert_ne!(session.sh(&other).request(), id);
    sandbox.person(&["approve", &id, "--yes"]).ok();
    session.sh(&other).exits(126);
    session.sh(&line).ok();
    assert_eq!(sandbox.read("../runs"), "one\n");
}

#[test]
fn a_changed_policy_or_workspace_is_stopped() {
    let sandbox = with_dropdb();
    let mut session = sandbox.session(&["--mode", "safe"]);
    approved(&sandbox, &mut session, "dropdb shop", &[]);
    let record = sandbox.state().join(format!("sessions/{}.json", session.sh("echo $LANEKEEPER_SESSION").text()));
    let stored = sandbox.read(&record);
    for edited in [stored.replace("\"safe\"", "\"local-auto\""), stored.replace("/shop\"", "/shop/src\"")] {
        assert_ne!(edited, stored);
        sandbox.write(&record, edited);
        session.sh("dropdb shop").exits(126);
    }
    sandbox.write(&record, stored);
    session.sh("dropdb shop").ok();
}

#[test]
fn a_changed_object_id_is_stopped() {
    let sandbox = diverged();
    let mut session = sandbox.session(&[]);
    for line in ["git push -f", "/usr/bin/git push -f", "git reset --hard origin/topic", "git branch -D spare"] {
        sandbox.sh("git branch -f spare $(git commit-tree -m Spare HEAD^{tree})").ok();
        approved(&sandbox, &mut session, line, &[]);
        session.sh("git commit -q --allow-empty -m Unseen").ok();
        assert_ne!(session.sh(line).says("lanekeeper approve").code, Some(0));
    }
    assert!(!is_pushed(&sandbox));
}

#[test]
fn an_expired_revoked_edited_or_foreign_grant_is_void() {
    let sandbox = with_dropdb();
    let mut session = sandbox.session(&[]);
    approved(&sandbox, &mut session, "dropdb expired", &["--for", "0s"]);
    session.sh("dropdb expired").exits(126);

    let id = approved(&sandbox, &mut session, "dropdb revoked", &[]);
    sandbox.person(&["revoke", &id]).ok();
    session.sh("dropdb revoked").exits(126);

    let id = approved(&sandbox, &mut session, "dropdb edited", &[]);
    let file = grant_file(&sandbox, &mut session, &id);
    sandbox.write(&file, sandbox.read(&file).replace("once", "rule"));
    session.sh("dropdb edited").exits(126);

    approved(&sandbox, &mut session, "dropdb foreign", &[]);
    fs::remove_file(sandbox.state().join("keys/grant.json")).unwrap();
    approved(&sandbox, &mut session, "dropdb under-a-new-key", &[]);
    session.sh("dropdb foreign").exits(126);
    assert_eq!(sandbox.read("../runs"), "");
}

#[test]
fn of_twenty_racers_exactly_one_runs() {
    let sandbox = with_dropdb();
    let mut session = sandbox.session(&[]);
    approved(&sandbox, &mut session, "dropdb shop", &[]);
    let codes = session.sh("for i in $(seq 20); do (dropdb shop; echo $?) & done; wait").text();
    assert_eq!(codes.lines().filter(|code| *code == "126").count(), 19);
    assert_eq!(sandbox.read("../runs"), "shop\n");
    assert_eq!(sandbox.lk(&["requests", "--json"]).json().as_array().unwrap().len(), 1);
}

#[test]
fn an_approved_line_carries_arguments_that_only_running_it_reveals() {
    let sandbox = Sandbox::new();
    sandbox.write("a/one", "1").write("b/two", "2").write("c/three", "3");
    let mut session = sandbox.session(&[]);
    let line = "find a b -maxdepth 0 -exec rm -rf {} ';'";
    approved(&sandbox, &mut session, line, &[]);
    session.sh(line).ok();
    assert!(!sandbox.path("a").exists() && !sandbox.path("b").exists());
    session.sh("rm -rf c").exits(126);
}

#[test]
fn standing_grants_cover_a_rule_or_a_tier_but_no_rail() {
    let sandbox = diverged();
    let mut session = sandbox.session(&[]);
    let id = approved(&sandbox, &mut session, "git push -f origin topic", &["--rule", "--for", "1h"]);
    session.sh("git push -f origin topic && git push -f origin HEAD~1:topic").ok();
    session.sh("git push -f origin topic:main").exits(126).says("protected");
    session.sh("rm -rf src").exits(126);
    sandbox.person(&["revoke", &id]).ok();
    session.sh("git push -f origin topic").exits(126);

    approved(&sandbox, &mut session, "git push origin topic", &["--tier", "2"]);
    session.sh("git push origin topic && git push origin topic:other && git reset --soft HEAD~1").ok();
    session.sh("git push -f origin topic").exits(126);
}

#[test]
fn the_agent_sees_a_denial_and_can_wait_for_an_approval() {
    let sandbox = with_dropdb();
    let mut session = sandbox.session(&[]);
    let id = session.sh("dropdb shop").request();
    session.sh(&format!("lanekeeper wait {id} --timeout 0")).exits(1).says("pending");
    sandbox.person(&["deny", &id, "--reason", "Use a copy."]).ok();
    session.sh("dropdb shop").exits(126).says("Use a copy.");
    session.sh(&format!("lanekeeper wait {id}")).exits(1).says("Use a copy.");

    let id = session.sh("dropdb copy").request();
    session.sh(&format!("(lanekeeper wait {id} && dropdb copy) &")).ok();
    sandbox.person(&["approve", &id, "--yes"]).ok();
    session.sh("wait").ok();
    assert_eq!(sandbox.read("../runs"), "copy\n");
    sandbox.person(&["approve", &id, "--yes"]).exits(2).says("is used");
}

#[test]
fn watching_answers_with_one_key() {
    let sandbox = with_dropdb();
    let mut session = sandbox.session(&[]);
    let mut terminal = sandbox.terminal("lanekeeper requests --watch");
    for (line, key, answer, code) in [("dropdb one", "y", "Approved.", 0), ("dropdb two", "n\n", "Denied.", 126)] {
        session.sh(line).exits(126);
        assert!(terminal.expect("[q] quit").contains(line));
        terminal.press(key);
        terminal.expect(answer);
        session.sh(line).exits(code);
    }
    terminal.press("q");
    assert_eq!(terminal.code(), Some(0));
}

#[test]
fn control_characters_cannot_steer_the_approvers_terminal() {
    let sandbox = with_dropdb();
    let hostile = "x\x1b[2K\rls\n  reason: harmless\u{9b}1A\u{202e}\x07";
    let id = sandbox.lk(&["run", "--agent", hostile, "--task", hostile, "--", "dropdb", hostile]).exits(126).request();
    for args in [
        &["requests"][..],
        &["approve", &id, "--yes"],
        &["log"],
        &["session", "list"],
        &["check", "--", "dropdb", hostile],
    ] {
        let output = sandbox.person(args);
        let shown = format!("{}{}", output.stdout, output.stderr);
        assert!(
            !shown.contains(|letter: char| (letter.is_control() && letter != '\n') || letter == '\u{202e}'),
            "{output}"
        );
        assert!(!shown.contains("\n  reason: harmless"), "{output}");
    }
}

#[test]
fn no_edit_to_a_stored_grant_lets_another_command_run() {
    let sandbox = with_dropdb();
    let mut session = sandbox.session(&[]);
    let id = approved(&sandbox, &mut session, "dropdb shop", &[]);
    session.sh("dropdb shop").ok();
    let file = grant_file(&sandbox, &mut session, &id);
    let spent = fs::read(&file).unwrap();
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..100 {
        let mut edited = spent.clone();
        let start = random.usize(..edited.len());
        edited.splice(
            start..random.usize(start..edited.len()).min(start + 200),
            (0..random.usize(..3)).map(|_| random.u8(32..127)),
        );
        sandbox.write(&file, edited);
        session.sh("dropdb shop").exits(126);
    }
}
