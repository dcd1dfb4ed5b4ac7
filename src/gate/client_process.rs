//! The process that called the hook, and what may be concluded about those below it.

use std::ffi::{OsStr, OsString};

use crate::clients::{Client, program_of};
use crate::sys::{self, Peer, Process};

pub enum ClientProcess {
    /// A command-line client. All that runs below it is the agent's.
    Agent(Process),
    /// An editor, a server or a script. People's commands may run below it too.
    Shared(Process),
}

impl ClientProcess {
    pub fn find(client: Client, hook: &Peer) -> Option<Self> {
        let mut above = hook.ancestors().map(|process| (process, sys::arguments_of(process).unwrap_or_default()));
        let (parent, words) = above.find(|(_, words)| !starts_the_hook(words))?;
        if is_command_line_client(client, &words) {
            return Some(Self::Agent(parent));
        }
        let editor = client.editor.and_then(|editor| {
            above.filter(|(_, words)| program(words).is_some_and(|name| name.eq_ignore_ascii_case(editor))).last()
        });
        Some(Self::Shared(editor.map_or(parent, |(process, _)| process)))
    }

    pub fn process(&self) -> Process {
        let (Self::Agent(process) | Self::Shared(process)) = self;
        *process
    }
}

/// The client whose own process has started the caller.
pub fn parent_client(caller: &Peer) -> Option<Client> {
    let words = sys::arguments_of(caller.ancestors().next()?)?;
    Client::all().find(|client| client.is_process(&words))
}

/// Whether these are the arguments of `sh -c '… hook CLIENT'`.
fn starts_the_hook(words: &[OsString]) -> bool {
    let is_shell = program(words).is_some_and(crate::shell::is_shell);
    let has_script = words.iter().any(|word| word == "-c" || word == "-lc");
    let calls_hook = |word: &OsString| word.to_string_lossy().split_whitespace().any(|word| word == "hook");
    is_shell && has_script && words.iter().any(calls_hook)
}

fn is_command_line_client(client: Client, words: &[OsString]) -> bool {
    let serves_an_editor = client.server_arguments.iter().any(|argument| words.iter().any(|word| word == argument));
    !serves_an_editor && program_of(words).is_some_and(|found| client.is_program(found))
}

fn program(words: &[OsString]) -> Option<&OsStr> {
    program_of(words)?.file_name()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<OsString> {
        shell_words::split(line).unwrap().into_iter().map(Into::into).collect()
    }

    #[test]
    fn only_the_command_line_client_itself_owns_all_below_it() {
        for (client, line, expected) in [
            ("claude", "claude --resume", true),
            ("gemini", "/usr/bin/node --max-old-space-size=9 /opt/bin/gemini -p go", true),
            ("qwen", "node --expose-gc /opt/@qwen-code/qwen-code/cli.js -p go", true),
            ("qwen", "node /opt/other/cli.js", false),
            ("cursor", "/opt/cursor-agent -p", true),
            ("cursor", "/usr/share/cursor/cursor --type=utility", false),
            ("codex", "codex app-server", false),
            ("codex", "claude", false),
            ("claude", "/bin/sh ./claude", false),
            ("claude", "python3 harness.py claude", false),
            ("opencode", "opencode", false),
        ] {
            assert_eq!(is_command_line_client(client.parse().unwrap(), &words(line)), expected, "{line}");
        }
    }

    #[test]
    fn only_the_shell_that_was_started_for_the_hook_is_looked_past() {
        assert!(starts_the_hook(&words("/bin/sh -c '/opt/lanekeeper hook claude'")));
        assert!(starts_the_hook(&words("bash -c 'lanekeeper hook cursor user'")));
        assert!(!starts_the_hook(&words("sh -c ./guard.sh")));
        assert!(!starts_the_hook(&words("sh test.sh hook claude")));
    }
}
