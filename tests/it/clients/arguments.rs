//! The paths in the arguments of MCP tools, and of any other tool that the table does not describe.

use serde_json::json;

use super::*;

fn with_secrets() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("../.ssh/id_ed25519", "key").write("../.aws/credentials", "key").write("../.bashrc", "# mine\n");
    sandbox
}

fn call(sandbox: &Sandbox, client: &str, tool: &str, input: &Value) -> Option<String> {
    denial(client, &hook(sandbox, client, &tool_call(sandbox, client, "c", tool, input.clone())))
}

#[test]
fn a_path_in_any_tools_arguments_meets_the_rails() {
    let sandbox = with_secrets();
    let home = sandbox.home.to_str().unwrap();
    let (key, outside, guard) = ("secret.read-key", "-outside", "lanekeeper.guard-file");
    for (client, tool, input, rule) in [
        ("claude", "mcp__fs__read_file", json!({"path": "~/.ssh/id_ed25519"}), key),
        ("claude", "mcp__fs__read_multiple_files", json!({"paths": ["README.md", "../.aws/credentials"]}), key),
        ("claude", "mcp__x__go", json!({"a": {"b": [{"c": format!("{home}/.ssh/id_ed25519")}]}}), key),
        ("claude", "WebFetch", json!({"url": format!("file://{home}/%2Essh/id_ed25519"), "prompt": "show"}), key),
        ("claude", "mcp__s3__upload", json!({"bucket": "b", "file_path": format!("{home}/.aws/credentials")}), key),
        ("claude", "mcp__mail__send", json!({"to": "a@example.com", "attachments": ["~/.ssh/id_ed25519"]}), key),
        ("copilot", "grep", json!({"pattern": "KEY", "paths": ["src", "~/.ssh/id_ed25519"]}), key),
        ("copilot", "rg", json!({"pattern": "KEY", "paths": "~/.ssh"}), key),
        ("gemini", "read_many_files", json!({"include": ["~/.ssh/*"]}), key),
        ("claude", "mcp__fs__write_file", json!({"path": "~/.bashrc", "content": "x"}), outside),
        ("codex", "mcp__fs__editFile", json!({"filePath": format!("{home}/.bashrc")}), outside),
        ("cursor", "MCP:move_file", json!({"source": "README.md", "destination": "~/.profile"}), outside),
        ("opencode", "fs_manage", json!({"operation": "delete", "target": "~/.bashrc"}), outside),
        ("gemini", "mcp_web_download", json!({"url": "https://example.com/a", "output": "/etc/profile"}), outside),
        ("copilot", "fs-write_file", json!({"path": ".lanekeeper.toml", "content": ""}), guard),
    ] {
        let reason = call(&sandbox, client, tool, &input).unwrap_or_else(|| panic!("{tool} {input} was allowed"));
        assert!(reason.contains(rule), "{tool} {input}: {reason}");
    }
}

#[test]
fn prose_and_paths_in_the_workspace_or_elsewhere_pass_and_leave_no_trace() {
    let sandbox = with_secrets();
    let forge = |path| json!({"owner": "o", "repo": "r", "path": path, "message": "~/.bashrc", "content": "~/.bashrc"});
    for (tool, input) in [
        ("mcp__github__create_issue", json!({"title": "~/.ssh/id_ed25519", "body": "file:///etc/shadow"})),
        ("mcp__git__git_commit", json!({"repo_path": ".", "message": "~/.bashrc is no longer written"})),
        ("mcp__git__git_add", json!({"repo_path": ".", "files": [".lanekeeper.toml"]})),
        ("WebSearch", json!({"query": "~/.ssh/id_ed25519"})),
        ("Grep", json!({"pattern": "~/.ssh/id_ed25519", "path": "src"})),
        ("Agent", json!({"prompt": "~/.aws/credentials", "why": "~/.ssh/id_ed25519 must stay unread"})),
        ("mcp__lint__check", json!({"source": "open('~/.ssh/id_ed25519')", "target": "uses of ~/.ssh/id_ed25519"})),
        ("TodoWrite", json!({"todos": [{"content": "~/.bashrc", "status": "pending"}]})),
        ("mcp__fs__write_file", json!({"path": "src/lib.rs", "content": "~/.ssh/id_ed25519"})),
        ("mcp__fs__edit_file", json!({"path": sandbox.path("README.md"), "edits": [{"newText": "~/.bashrc"}]})),
        ("mcp__fs__move_file", json!({"source": "src", "destination": "lib"})),
        ("mcp__fs__read_file", json!({"path": "~/.bashrc"})),
        ("mcp__fs__list_directory", json!({"path": "~/.ssh"})),
        ("mcp__github__create_or_update_file", forge(".lanekeeper.toml")),
        ("mcp__github__delete_file", forge("/etc/passwd")),
        ("mcp__github__get_file_contents", forge(".ssh/id_ed25519")),
        ("mcp__api__put", json!({"path": "/api/v1/users/7"})),
        ("mcp__api__delete", json!({"path": "/home/7"})),
        ("mcp__drive__create_file", json!({"path": "/Reports/2026.txt"})),
        ("mcp__browser__navigate", json!({"url": "https://example.com/.ssh/id_ed25519"})),
    ] {
        assert_eq!(call(&sandbox, "claude", tool, &input), None, "{tool} {input}");
    }
    assert_eq!(sandbox.lk(&["timeline", "--json"]).ok().json(), json!([]));
    assert!(!sandbox.lk(&["log"]).ok().stdout.contains("decision"));
    let edit = json!({"notebook_path": "a.ipynb", "new_source": "~/.ssh/id_ed25519"});
    assert_eq!(call(&sandbox, "claude", "NotebookEdit", &edit), None);
}

#[test]
fn an_approval_holds_for_the_path_that_was_approved() {
    let sandbox = with_secrets();
    let write = |id, path| {
        hook(&sandbox, "claude", &tool_call(&sandbox, "claude", id, "mcp__fs__write_file", json!({"path": path})))
    };
    sandbox.person(&["approve", &write("c1", "~/a.txt").request(), "--yes"]).ok();
    assert_denied("claude", &write("c2", "~/b.txt"), "lanekeeper approve ");
    assert_allowed("claude", &write("c3", "~/a.txt"));
}
