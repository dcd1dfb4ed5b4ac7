//! Config files: layers, trust, user rules, and errors that say where and what.

use serde_json::{Value, json};

use super::with_dropdb;
use crate::sandbox::{BINARY, Output, Sandbox};

fn check(sandbox: &Sandbox, flags: &[&str], line: &str) -> Value {
    sandbox.lk(&[&["check", "--json"], flags, &["--", line]].concat()).json()
}

#[test]
fn check_reports_the_tiers_and_stores_nothing() {
    let sandbox = Sandbox::new();
    let verdict = check(sandbox.write("README.md", "edited"), &[], "git reset --hard");
    let fields =
        ["tier", "tier_name", "decision", "authorized", "missing", "parsed"].map(|field| verdict[field].clone());
    assert_eq!(fields, [json!(3), json!("dangerous"), json!("escalate"), json!(1), json!(2), json!(true)]);
    sandbox.lk(&["check", "--", "git", "commit", "-m", "then; rm -rf src"]).ok().says("allow: tier 1");
    sandbox.lk(&["check", "--mode", " Review_Only ", "--", "touch x"]).exits(1).says("deny");
    sandbox.lk(&["check", "--mode", "saef", "--", "ls"]).exits(2).says("did you mean `safe`");
    let batch = Output::with_input(sandbox.command(BINARY).args(["check", "--batch"]), b"ls\r\n\nrm -rf src\n\xff '");
    let tiers: Vec<_> =
        batch.ok().stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["tier"].clone()).collect();
    assert_eq!(tiers, [0, 0, 3, 3]);
    assert!(!sandbox.state().exists());
}

#[test]
fn a_repositorys_config_only_tightens_until_that_content_is_trusted() {
    let sandbox = with_dropdb();
    let config = "mode = 'allow-all'\nprotected = []\n[contract]\nscope = '/'\n[[rule]]\ncommand = 'rm'\ntier = 0\n[[rule]]\ncommand = 'just deploy'\ntier = 3\n";
    sandbox.write(".lanekeeper.toml", config);
    let decision = |flags: &[&str], line| check(&sandbox, flags, line)["decision"].as_str().unwrap().to_owned();
    for line in ["rm -rf src", "dropdb shop", "touch ~/outside", "just deploy"] {
        assert_eq!(decision(&[], line), "escalate", "{line}");
    }
    assert_eq!(decision(&["--mode", "allow-all"], "git push -f origin main"), "escalate");
    sandbox.agent(&[], "dropdb shop").exits(126).says("lanekeeper trust");

    sandbox.person(&["trust", "--yes"]).ok();
    sandbox.agent(&[], "dropdb shop").ok();
    assert_eq!(decision(&[], "git push -f origin main"), "allow");
    assert_eq!(check(&sandbox, &[], "rm -rf ~")["tier"], 3);
    sandbox.sh("git init -q ../other && cp .lanekeeper.toml ../other").ok();
    sandbox.at("../other").agent(&[], "dropdb shop").exits(126);
    sandbox.write(".lanekeeper.toml", format!("{config}\n")).agent(&[], "dropdb shop").exits(126);
}

#[test]
fn a_repository_cannot_set_the_notify_command() {
    let sandbox = Sandbox::new();
    sandbox
        .write(".lanekeeper.toml", "\nnotify = 'touch ran'")
        .agent(&[], "rm -rf src")
        .exits(2)
        .says(".lanekeeper.toml:2:");
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn a_session_keeps_the_config_that_it_started_with() {
    let sandbox = with_dropdb();
    let mut session = sandbox.session(&[]);
    session.sh("true").ok();
    sandbox.user_config("mode = 'allow-all'").write(".lanekeeper.toml", "not toml");
    session.sh("git add -A && git commit -qm Config").ok();
    session.sh("dropdb shop").exits(126).says("lanekeeper approve");
}

#[test]
fn the_lowest_cap_holds_over_every_mode_and_flag() {
    let sandbox = Sandbox::new();
    sandbox.user_config("max_tier = 2").write(".lanekeeper.toml", "max_tier = 3").person(&["trust", "--yes"]).ok();
    for flags in [&["--mode", "allow-all"][..], &["--tier", "3"], &["--mode", "local-auto"]] {
        assert_eq!(check(&sandbox, flags, "rm -rf src")["missing"], 1);
    }
    assert_eq!(check(&sandbox, &["--tier", "2"], "git push")["decision"], "allow");
}

#[test]
fn user_rules_see_through_wrappers_and_options() {
    let sandbox = Sandbox::new();
    sandbox.user_config(
        "[[rule]]\ncommand = 'just deploy'\ntier = 3\nreason = 'Deploys.'\nexamples = ['just -v deploy prod']\ncounterexamples = ['just test']\n\
         [[rule]]\ncommand = 'docker compose up'\ntier = 'dev'\n[[rule]]\ncommand = 'tool sync --prune'\ntier = 2",
    );
    for (line, tier) in [
        ("zsh -lc 'A=1 /usr/bin/just --dotenv-path x deploy 2>&1'", 3),
        ("just fmt deploy", 1),
        ("echo just deploy", 0),
        ("zsh -lc 'A=1 docker compose up -d 2>&1'", 1),
        ("docker compose up > ~/.bashrc", 3),
        ("sudo docker compose up", 2),
        ("tool --prune=all sync x", 2),
        ("tool sync x", 1),
    ] {
        sandbox.write("../.bashrc", "# rc");
        assert_eq!(check(&sandbox, &[], line)["tier"], tier, "{line}");
    }
}

#[test]
fn mistakes_are_named_with_their_line_and_a_fix() {
    let sandbox = Sandbox::new();
    for (config, expected) in [
        ("\nprotceted = []", ":2: unknown key `protceted`; did you mean `protected`?"),
        ("[contract]\nverify = [{ comand = 'x' }]", ":2: unknown key `comand`; did you mean `command`?"),
        ("[contract]\n\napprove = ['netwrok']", ":3: unknown action `netwrok`; did you mean `network`?"),
        ("max_tier = 7", ":1: `7` is no tier"),
        ("mode = 'safe'\nMODE = 'ci'", "this key is set twice"),
        ("mode = safe", ":1: "),
        ("[[rule]]\ncommand = 'a b'\ntier = 3\nexamples = ['a c']", "does not match its example `a c`"),
    ] {
        sandbox
            .write(".lanekeeper.toml", config)
            .lk(&["check", "--", "touch x"])
            .exits(2)
            .says(".lanekeeper.toml")
            .says(expected);
    }
    let sandbox = Sandbox::new();
    sandbox
        .write("c.json", "{\n\"Rsik\": \"low\"}")
        .agent(&["--contract", "c.json"], "true")
        .exits(2)
        .says("c.json:2: unknown key `rsik`");
    sandbox.write("c.json", "{\n\n\"verify\": 5}").agent(&["--contract", "c.json"], "true").exits(2).says("c.json:3: ");
    sandbox.write("c.json", "\n").agent(&["--contract", "c.json"], "true").exits(2).says("it is empty");
    sandbox.agent(&["--contract", "gone.toml"], "true").exits(2).says("no such file");
    sandbox.sh("mkfifo .lanekeeper.toml && lanekeeper check -- ls").exits(2).says("not a plain file");
}

#[test]
fn files_read_alike_however_they_were_saved() {
    let sandbox = Sandbox::new();
    let shown = |bytes: &[u8]| {
        sandbox.write("../c", bytes).agent(&["--contract", "../c"], "lanekeeper contract show --json").ok().json()
    };
    let clean =
        shown(b"mode = 'local-auto'\nrisk = 'high'\napprove = ['secret-access']\n[trust]\ndurable_memory = false\n");
    let messy = "\u{feff}[Contract]\r\n Mode = ' Local_Auto ' \r\nRISK\u{a0}= 'HIGH'\r\napprove = [' Secret_Access']\r\ntrust.Durable-Memory = false";
    let json = "\u{feff}{\r\n\" Mode\": \"LOCAL\", \"risk\": \"High \", \"approve\": [\"secret access\"], \"trust\": {\"durable_memory\": false}}";
    let utf16: Vec<u8> = messy.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [messy.as_bytes(), json.as_bytes(), &utf16] {
        assert_eq!(shown(bytes), clean);
    }
}
