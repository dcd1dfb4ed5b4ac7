//! The clients, a file for each.

mod claude;
mod cline;
mod codex;
mod copilot;
mod crush;
mod cursor;
mod droid;
mod gemini;
mod goose;
mod kimi;
mod opencode;
mod pi;
mod qwen;
mod usual;

pub use usual::{ANY_PROVIDER, USUAL};

use super::spec::ClientSpec;

/// Instructions that many clients read, or one that has no entry.
pub const OTHER_INSTRUCTION_FILES: &[&str] = &["AGENTS.md", ".windsurfrules"];

/// A command with several clients' markers belongs to the first.
pub static CLIENTS: &[ClientSpec] = &[
    claude::SPEC,
    codex::SPEC,
    gemini::SPEC,
    cursor::SPEC,
    copilot::SPEC,
    opencode::SPEC,
    qwen::SPEC,
    pi::SPEC,
    droid::SPEC,
    crush::SPEC,
    cline::SPEC,
    kimi::SPEC,
    goose::SPEC,
];

/// The entry with this name or alias.
pub fn named(name: &str) -> Option<&'static ClientSpec> {
    CLIENTS.iter().find(|spec| spec.is_named(name))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clients::spec::Tool;

    #[test]
    fn each_entry_is_whole_and_has_names_of_its_own() {
        let mut taken = std::collections::BTreeSet::new();
        for spec in CLIENTS {
            let ClientSpec { name, folder, project_file, user_file, .. } = *spec;
            assert!(![name, folder, project_file, user_file].contains(&""), "{name}");
            assert!(spec.moved_by.is_none_or(|(_, start)| user_file.starts_with(start)), "{name}");
            assert!(
                !(spec.markers.is_empty() && spec.programs.is_empty())
                    && spec.tools.iter().any(|(tool, _)| matches!(tool, Tool::Shell | Tool::Shells)),
                "{name}"
            );
            assert!(spec.tools.iter().flat_map(|(_, names)| *names).all(|tool| *tool == tool.to_lowercase()), "{name}");
            assert!(
                [&[name], spec.aliases, spec.markers].concat().into_iter().all(|word| taken.insert(word)),
                "{name}"
            );
        }
    }
}
