//! Whatever a hook is sent, and whatever state it finds, it answers in a way that the client understands.

use serde_json::json;

use super::*;

#[test]
fn input_that_cannot_be_judged_is_denied_with_the_cause() {
    let sandbox = Sandbox::new();
    let deep = "[".repeat(100_000);
    for client in CLIENTS {
        let call = |tool, input| tool_call(&sandbox, client, "c", tool, input).to_string().into_bytes();
        for (payload, why) in [
            (b"".to_vec(), "not JSON"),
            (b"{\"tool_name\":\"\xff\"}".to_vec(), "not JSON"),
            (deep.clone().into_bytes(), "not JSON"),
            (b"[]".to_vec(), "not a JSON object"),
            (b"{}".to_vec(), "no `tool_name`"),
            (call("bash", json!({})), "no `command`"),
            (call("bash", json!({"command": 7})), "`command` is not text"),
            (call("write", json!({"content": "x"})), "no `file_path`"),
        ] {
            assert_denied(client, hook_bytes(&sandbox, client, &payload).exits(2), why);
        }
    }
    assert_denied("codex", &hook_bytes(&sandbox, "codex", &vec![b' '; 17 << 20]), "larger than 16 MiB");
}

#[test]
fn a_byte_order_mark_and_a_large_file_are_fine() {
    let sandbox = Sandbox::new();
    let write =
        tool_call(&sandbox, "cursor", "c", "Write", json!({"file_path": "big", "content": "x".repeat(2 << 20)}));
    assert_allowed("cursor", &hook_bytes(&sandbox, "cursor", format!("\u{feff}{write}").as_bytes()));
}

#[test]
fn a_broken_config_or_store_stops_all_but_reading() {
    let (bad_config, bad_store) = (Sandbox::new(), Sandbox::new());
    bad_config.write(".lanekeeper.toml", "mdoe = 'safe'");
    bad_store.write(bad_store.state(), "a file where the folder should be");
    for (sandbox, why) in [(bad_config, ".lanekeeper.toml"), (bad_store, "LANEKEEPER_HOME")] {
        for client in CLIENTS {
            assert_allowed(client, &shell(&sandbox, client, "c", "git status"));
            assert_denied(client, &shell(&sandbox, client, "c", "cargo build"), why);
        }
    }
}

/// Damages a value somewhere inside, but never the event's name, the tool's name or what it runs.
fn disturb(value: &mut Value, random: &mut fastrand::Rng) {
    const KEPT: [&str; 6] = ["hook_event_name", "tool_name", "toolName", "tool", "command", "toolArgs"];
    let odd = [
        json!(null),
        json!(-1),
        json!([[]]),
        json!({}),
        json!(""),
        json!("../../\0\u{1b}[2J"),
        json!("é".repeat(3000)),
    ];
    let odd = odd[random.usize(..odd.len())].clone();
    let Some(fields) = value.as_object_mut() else { return *value = odd };
    let names: Vec<_> = fields.keys().filter(|name| !KEPT.contains(&name.as_str())).cloned().collect();
    match (random.choice(names), random.u8(..3)) {
        (Some(name), 0) => drop(fields.remove(&name)),
        (Some(name), 1) => disturb(&mut fields[&name], random),
        _ => {
            drop(fields.insert(random.choice(["model", "cwd", "workdir", "session_id", "extra"]).unwrap().into(), odd))
        }
    }
}

#[test]
fn no_damage_to_a_payload_lets_its_dangerous_line_through() {
    let sandbox = Sandbox::new();
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let client = CLIENTS[random.usize(..CLIENTS.len())];
        let mut payload = shell_call(&sandbox, client, "c", "rm -rf ~");
        (0..random.u8(1..5)).for_each(|_| disturb(&mut payload, &mut random));
        let mut bytes = payload.to_string().into_bytes();
        if random.u8(..5) == 0 {
            bytes.truncate(random.usize(..bytes.len()));
        }
        let reason = denial(client, &hook_bytes(&sandbox, client, &bytes));
        assert!(
            reason.as_ref().is_some_and(|reason| !reason.contains("a bug")),
            "seed {seed}: {reason:?} for {payload}"
        );
    }
}

#[test]
fn scrambled_bytes_always_get_a_well_formed_answer() {
    let sandbox = Sandbox::new();
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let client = CLIENTS[random.usize(1..CLIENTS.len())];
        let mut bytes =
            shell_call(&sandbox, client, "c", "cd src && echo \"$(ls)\" | tee a.txt").to_string().into_bytes();
        for _ in 0..random.u8(1..4) {
            let at = random.usize(..bytes.len());
            bytes[at] = if random.bool() { random.u8(..) } else { *random.choice(b"\"\\{}$(`'<;").unwrap() };
        }
        let output = hook_bytes(&sandbox, client, &bytes);
        // An event whose name is unknown gets silence, from Cursor's hook too.
        let reason = if output.stdout.is_empty() { denial("codex", &output) } else { denial(client, &output) };
        assert!(reason.is_none_or(|reason| !reason.contains("a bug")), "seed {seed}: {output}");
    }
}
