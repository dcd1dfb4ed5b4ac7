//! `verify`: its statuses, ranges and output.

use super::*;

fn sealed() -> Sandbox {
    let sandbox = repository();
    agent(&sandbox, "edit a.txt 5 '  five'; git commit -qam One");
    sandbox
}

#[test]
fn any_edit_of_the_trailers_or_author_is_forged() {
    let sandbox = sealed();
    person(&sandbox, "git tag good");
    for edit in [
        "s/Agent-Model: m1/Agent-Model: m2/",
        "/^Agent-Task/d",
        "/^Agent-Seal/d",
        "s/^Agent-Task.*/&\\\nagent-role : admin/",
        "s/^Agent-Name.*/&\\\n  and more/",
        "s/time=1/time=2/",
        "s/ sig=/ sig=AAAA/",
        "s/^Agent-Seal.*/Agent-Seal: trust me/",
    ] {
        tamper(&sandbox, edit);
        sandbox.lk(&["verify", "HEAD^!"]).exits(1).says("forged").says("Why: ").says("Fix: ");
        person(&sandbox, "git reset -q good");
    }
    person(&sandbox, "git commit -q --amend --no-edit --author 'Boss <boss@example.com>'");
    assert_eq!(head(&sandbox)["status"], "forged");
}

#[test]
fn the_title_and_others_trailers_are_free_to_change() {
    let sandbox = sealed();
    tamper(&sandbox, "s/One/Better/; s/^Agent-Task.*/&\\\nReviewed-by: Dev/");
    assert_eq!(head(&sandbox)["status"], "verified");
}

#[test]
fn a_seal_on_any_other_change_is_stale() {
    let sandbox = repository();
    sandbox.write("twins", "a\nb\nc\nX\nd\ne\nf\n".repeat(2));
    person(&sandbox, "git add twins; git commit -qm Twins");
    agent(&sandbox, "edit twins 4 '  Y'; git commit -qam One; git tag good");
    for change in [
        "edit twins 4 '    Y'",
        "edit twins 11 '  Y'",
        "edit twins 4 '  Y'; chmod +x twins",
        "edit twins 4 '  Y'; : >empty",
        "edit twins 4 '  Y'; printf %s \"$(cat twins)\" >new; mv new twins",
        "edit twins 4 '  Y'; git mv twins other",
        "true",
    ] {
        person(
            &sandbox,
            &format!("git reset -q --hard good~; {change}; git add -A; git commit -q --allow-empty -C good"),
        );
        sandbox.lk(&["verify", "HEAD^!"]).exits(1).says("stale").says("lanekeeper reseal");
    }
}

#[test]
fn joined_messages_are_squashed_and_not_forged() {
    let sandbox = sealed();
    agent(&sandbox, "edit b.txt 5 five; git commit -qam Two; git tag good");
    for squash in [
        "git log --reverse --format=%B good~2..good | git commit -qF -",
        "git log --format=%B good~2..good | git commit -qF - --author 'Bot <bot@example.com>'",
        "git log --format='* %B' good~2..good | { cat; printf -- '-----\\n\\nCo-authored-by: Dev\\n'; } | git commit -qF -",
        "git reset -q --hard; git merge -q --squash good; git commit -q",
    ] {
        person(&sandbox, &format!("git reset -q --hard good; git reset -q --soft good~2; {squash}"));
        assert_eq!(head(&sandbox)["status"], "squashed", "{squash}");
    }
}

#[test]
fn only_the_final_block_has_authority() {
    let sandbox = repository();
    for paragraphs in [
        "-m docs -m 'Agent-Name: a1' -m 'More prose.'",
        "-m docs -m 'Agent-Id: a1' -m 'More prose.'",
        "-m 'Agent-Name: a title'",
        "-m docs -m 'The line\nAgent-Name: a1\nnames the agent.'",
        "-m docs -m 'Agent-Logs-Url: from another tool'",
    ] {
        person(&sandbox, &format!("git commit -q --allow-empty {paragraphs}"));
        assert_eq!(head(&sandbox)["status"], "unsealed", "{paragraphs}");
    }
}

#[test]
fn a_replace_ref_hides_nothing() {
    let sandbox = sealed();
    person(&sandbox, "git tag good; edit a.txt 9 evil; git commit -qa --amend --no-edit; git replace HEAD good");
    assert_eq!(head(&sandbox)["status"], "stale");
}

#[test]
fn another_machine_needs_the_key_and_no_state_folder() {
    let sandbox = sealed();
    let key = sandbox.person(&["key", "export"]).ok().text();
    sandbox.person(&["key", "rotate"]).ok();
    assert_eq!(head(&sandbox)["status"], "verified");

    let ci = sandbox.with_var("LANEKEEPER_HOME", sandbox.root.join("nothing"));
    ci.lk(&["verify"]).exits(1).says("unknown-key").says("LANEKEEPER_SEAL_KEY");
    ci.with_var("LANEKEEPER_SEAL_KEY", format!("another-long-key-first {key}\n")).lk(&["verify"]).ok();
    ci.with_var("LANEKEEPER_SEAL_KEY", "short").lk(&["verify"]).exits(2).says("too short");
    assert!(!sandbox.root.join("nothing").exists());
}

#[test]
fn a_newer_seal_asks_for_an_upgrade() {
    let sandbox = sealed();
    tamper(&sandbox, "s/Seal: v1/Seal: v2/");
    sandbox.lk(&["verify"]).exits(1).says("unknown-key").says("upgrade lanekeeper");
}

#[test]
fn the_edge_of_a_shallow_clone_says_what_is_missing() {
    let sandbox = sealed();
    person(&sandbox, "git clone -q --depth 1 \"file://$PWD\" ../shallow");
    sandbox.at("../shallow").lk(&["verify"]).exits(1).says("git fetch --unshallow");
}

#[test]
fn with_no_range_it_checks_the_branchs_own_commits_or_else_all() {
    let sandbox = sealed();
    let counts = || sandbox.lk(&["verify", "--json"]).ok().json()["counts"].clone();
    assert_eq!(counts(), serde_json::json!({ "verified": 1, "unsealed": 1 }));
    sandbox.lk(&["verify", "--require-seal"]).exits(1).says("unsealed");
    agent(&sandbox, "git checkout -qb topic; edit b.txt 5 five; git commit -qam Two");
    assert_eq!(counts(), serde_json::json!({ "verified": 1 }));
    sandbox.lk(&["verify", "--require-seal"]).ok();
}

#[test]
fn ranges_hold_what_git_says_they_hold() {
    let sandbox = repository();
    let mut random = fastrand::Rng::with_seed(4);
    let mut stream = String::new();
    for mark in 1..=60 {
        // Many share one second, as commits made by a script do.
        stream += &format!("commit refs/heads/c{mark}\nmark :{mark}\ncommitter D <d> {} +0000\ndata 0\n", mark / 20);
        for link in ["from", "merge"].iter().take(random.usize(1..=2)).filter(|_| mark > 1) {
            stream += &format!("{link} :{}\n", random.usize(mark.max(9) - 8..mark));
        }
    }
    Output::with_input(sandbox.command("git").args(["fast-import", "--quiet"]), stream).ok();
    for shape in ["cA..cB", "cA...cB", "cA", "cA^!"].iter().cycle().take(24) {
        let range = shape.replace('A', &random.u8(1..=60).to_string()).replace('B', &random.u8(30..=60).to_string());
        let ids = reports(&sandbox, &range).into_iter().map(|report| report["commit"].as_str().unwrap().to_owned());
        let mut ids: Vec<_> = ids.collect();
        ids.sort();
        assert_eq!(ids.join("\n"), person(&sandbox, &format!("git rev-list '{range}' | LC_ALL=C sort")), "{range}");
    }
}

#[test]
fn bad_input_gets_a_clear_error() {
    let sandbox = Sandbox::empty();
    let outside = tempfile::tempdir().unwrap();
    sandbox.at(outside.path()).lk(&["verify"]).exits(2).says("not in a git repository");
    person(&sandbox, "git init -q");
    sandbox.lk(&["verify"]).ok().says("No commits");
    sandbox.lk(&["verify", "nowhere..HEAD"]).exits(2).says("`nowhere` names no commit");
    sandbox.lk(&["verify", "--signers", "missing"]).exits(2).says("cannot read the allowed signers");
}

#[test]
fn a_commits_text_cannot_steer_the_terminal() {
    let sandbox = repository();
    person(&sandbox, r#"git commit -q --allow-empty -m "$(printf 'x\033[2K\n\nAgent-Name: \033[1Ay\377')""#);
    for command in [&["verify"][..], &["attribution"], &["attribution", "HEAD"]] {
        let output = sandbox.lk(command);
        assert!(!output.says("forged").stdout.contains('\x1b'), "{output}");
    }
}

#[test]
fn a_long_range_with_merges_and_wrong_dates_has_each_of_gits_commits_once() {
    let (sandbox, mut random) = (Sandbox::empty(), fastrand::Rng::with_seed(5));
    let commit = |number: usize| {
        // Now and then a commit is far in the past, or a merge brings in a branch from long before.
        let time = if number.is_multiple_of(3001) { 1000 } else { 1_000_000 + number };
        let merged = (number > 50 && number.is_multiple_of(40)).then(|| number - random.usize(2..50));
        let merged = if number == 7000 { Some(2500) } else { merged };
        let merge = merged.map(|mark| format!("merge :{mark}\n")).unwrap_or_default();
        format!("commit refs/heads/main\nmark :{number}\ncommitter D <d> {time} +0000\ndata 0\n{merge}")
    };
    sandbox.write("../import", (1..=14_000).map(commit).collect::<String>());
    person(&sandbox, "git init -q && git fast-import --quiet < ../import");
    for (range, count) in
        [("main", 14_000), ("main~13900..main", 13_900), ("main~6000..main~10", 5990), ("main..main~900", 0)]
    {
        let mut ids: Vec<_> =
            reports(&sandbox, range).iter().map(|it| it["commit"].as_str().unwrap().to_owned()).collect();
        let listed = person(&sandbox, &format!("git rev-list {range} | LC_ALL=C sort"));
        ids.sort();
        assert!(
            ids.len() >= count && ids.join("\n") == listed,
            "{range}: {} against {}",
            ids.len(),
            listed.lines().count()
        );
    }
}
