//! Where each client keeps its transcripts, and how their rows look. Places in a row are JSON pointers.

type Words = &'static [&'static str];

pub struct Format {
    pub name: &'static str,
    /// The client in the table whose tools it has.
    pub tools_of: &'static str,
    /// Its folder, from the home folder.
    pub folder: &'static str,
    /// Variables that move that folder, the strongest first, each with the way to it from the variable's value.
    pub moved_by: &'static [(&'static str, &'static str)],
    /// The folders in it that hold transcripts at any depth. `*` is any one name.
    pub stores: Words,
    /// How a transcript's name ends.
    pub endings: Words,

    /// The values of `type` that its rows are known to have, and keys that mark a row without one.
    pub types: Words,
    pub marks: Words,
    /// Where a row of a type, or of any, names the folder that later calls run in.
    pub cwd: &'static [(Option<&'static str>, &'static str)],
    pub calls: &'static [CallShape],
}

pub struct CallShape {
    /// The `type` of the row.
    pub row: &'static str,
    /// Where the call is, or a list of calls.
    pub at: &'static str,
    /// The call's own `type`, if it has one. The rest are places in the call.
    pub kind: Option<&'static str>,
    pub id: &'static str,
    pub tool: ToolName,
    pub arguments: &'static str,
}

pub enum ToolName {
    At(&'static str),
    Always(&'static str),
}

/// A transcript that is one JSON document has its rows in a list under this key.
pub const LIST_KEY: &str = "messages";
/// Gemini's rows name no folder. This file beside a project's transcripts does, and so does the index above them.
pub const PROJECT_FILE: &str = ".project_root";
pub const PROJECT_INDEX: (&str, &str) = ("projects.json", "projects");

const fn call(row: &'static str, at: &'static str, [id, tool, arguments]: [&'static str; 3]) -> CallShape {
    CallShape { row, at, kind: None, id, tool: ToolName::At(tool), arguments }
}

const fn codex_call(kind: &'static str, arguments: &'static str) -> CallShape {
    CallShape { kind: Some(kind), ..call("response_item", "/payload", ["/call_id", "/name", arguments]) }
}

pub static FORMATS: &[Format] = &[
    Format {
        name: "Claude Code",
        tools_of: "claude",
        folder: ".claude",
        moved_by: &[("CLAUDE_CONFIG_DIR", "")],
        stores: &["projects"],
        endings: &[".jsonl"],
        types: &[
            "user",
            "assistant",
            "system",
            "summary",
            "attachment",
            "progress",
            "call-started",
            "queue-operation",
            "file-history-snapshot",
            "last-prompt",
            "api-request",
            "api-request-blob",
            "api-request-route",
            "api-request-shape",
            "atis-latch",
            "cost-state",
            "tools-used",
            "worktree-state",
        ],
        marks: &[],
        cwd: &[(None, "/cwd")],
        calls: &[
            CallShape { kind: Some("tool_use"), ..call("assistant", "/message/content", ["/id", "/name", "/input"]) },
            call("call-started", "", ["/toolUseId", "/name", "/input"]),
        ],
    },
    Format {
        name: "Codex",
        tools_of: "codex",
        folder: ".codex",
        moved_by: &[("CODEX_HOME", "")],
        stores: &["sessions", "archived_sessions"],
        endings: &[".jsonl"],
        types: &[
            "session_meta",
            "turn_context",
            "response_item",
            "event_msg",
            "compacted",
            "world_state",
            "token_usage_record",
        ],
        marks: &[],
        cwd: &[(Some("session_meta"), "/payload/cwd"), (Some("turn_context"), "/payload/cwd")],
        calls: &[
            codex_call("function_call", "/arguments"),
            codex_call("custom_tool_call", "/input"),
            CallShape { tool: ToolName::Always("local_shell"), ..codex_call("local_shell_call", "/action") },
        ],
    },
    Format {
        name: "Gemini",
        tools_of: "gemini",
        folder: ".gemini",
        moved_by: &[("GEMINI_CLI_HOME", ".gemini")],
        stores: &["tmp/*/chats"],
        endings: &[".jsonl", ".json"],
        types: &["user", "gemini", "info", "warning", "error"],
        marks: &["projectHash", "$set", "$rewindTo"],
        cwd: &[],
        calls: &[call("gemini", "/toolCalls", ["/id", "/name", "/args"])],
    },
    Format {
        name: "Copilot",
        tools_of: "copilot",
        folder: ".copilot",
        moved_by: &[("COPILOT_HOME", "")],
        stores: &["session-state"],
        endings: &[".jsonl"],
        types: &[
            "session.start",
            "session.resume",
            "session.context_changed",
            "session.model_change",
            "session.usage_record",
            "session.shutdown",
            "system.message",
            "hook.start",
            "hook.end",
            "subagent.started",
            "subagent.configured",
            "subagent.completed",
            "user.message",
            "assistant.message",
            "assistant.turn_start",
            "assistant.turn_end",
            "tool.execution_start",
            "tool.execution_complete",
        ],
        marks: &[],
        cwd: &[
            (Some("session.start"), "/data/context/cwd"),
            (Some("session.resume"), "/data/context/cwd"),
            (Some("session.context_changed"), "/data/cwd"),
        ],
        calls: &[
            call("assistant.message", "/data/toolRequests", ["/toolCallId", "/name", "/arguments"]),
            call("tool.execution_start", "/data", ["/toolCallId", "/toolName", "/arguments"]),
        ],
    },
    Format {
        name: "Qwen",
        tools_of: "qwen",
        folder: ".qwen",
        moved_by: &[("QWEN_RUNTIME_DIR", ""), ("QWEN_HOME", "")],
        stores: &["projects"],
        endings: &[".jsonl"],
        types: &["user", "assistant", "system", "tool_result"],
        marks: &[],
        cwd: &[(None, "/cwd")],
        calls: &[call("assistant", "/message/parts", ["/functionCall/id", "/functionCall/name", "/functionCall/args"])],
    },
];

/// The clients whose transcripts can be read, for a message.
pub fn client_names() -> String {
    FORMATS.iter().map(|format| format.name).collect::<Vec<_>>().join(", ")
}
