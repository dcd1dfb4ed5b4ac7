//! The agent clients that lanekeeper knows, and how to recognise them.

use std::ffi::OsStr;
use std::path::Path;

use crate::policy::named_enum;
use crate::sys::Environment;

named_enum! {
    "client" enum Client {
        Claude = "claude" | "claude-code",
        Codex = "codex",
        Gemini = "gemini" | "gemini-cli",
        Cursor = "cursor" | "cursor-agent",
        Copilot = "copilot",
        OpenCode = "opencode",
    }
}

impl Client {
    pub const ALL: [Self; 6] = [Self::Claude, Self::Codex, Self::Gemini, Self::Cursor, Self::Copilot, Self::OpenCode];

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The client that a program is, by its file name.
    pub fn of_program(program: &OsStr) -> Option<Self> {
        Path::new(program).file_stem()?.to_str()?.parse().ok()
    }

    /// The client whose agent started this process, with the client's own session id if it gives one.
    pub fn marked_in(env: &Environment) -> Option<(Self, Option<&str>)> {
        Self::ALL.into_iter().find_map(|client| {
            let (markers, id) = client.variables();
            let id = id.and_then(|name| env.text(name));
            markers.iter().any(|name| env.get(name).is_some()).then_some((client, id))
        })
    }

    /// The variables that mark an agent's commands, and the one that holds its session id.
    ///
    /// `CLAUDECODE` and `OPENCODE_TERMINAL` are not here: people's terminals have them too.
    fn variables(self) -> (&'static [&'static str], Option<&'static str>) {
        match self {
            Self::Claude => (&["CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_ID"], Some("CLAUDE_CODE_SESSION_ID")),
            Self::Codex => (&["CODEX_THREAD_ID"], Some("CODEX_THREAD_ID")),
            Self::Gemini => (&["GEMINI_CLI"], None),
            Self::Cursor => (&["CURSOR_AGENT"], None),
            Self::Copilot => (&["COPILOT_CLI", "COPILOT_AGENT"], Some("COPILOT_AGENT_SESSION_ID")),
            Self::OpenCode => (&["OPENCODE", "OPENCODE_SESSION_ID"], Some("OPENCODE_SESSION_ID")),
        }
    }
}
