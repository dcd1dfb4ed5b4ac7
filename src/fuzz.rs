//! What must hold for any input. The fuzzer in `fuzz/` calls these, and so does a seeded test.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::sync::LazyLock;

pub use crate::authority::grant::fuzz::grants;
use crate::clients::transcripts::{Calls, Seen, Skipped};
use crate::clients::{Client, Event, Payload};
use crate::gate::world::{Bounds, Disk};
pub use crate::lane::remote::fuzz::host_messages;
use crate::policy::{Case, Decision, Facts, Layer, Policy, Trust};
pub use crate::provenance::fuzz::{signers, trailers};
use crate::rules::{self, Analysis, GitCall, Origin, Tier};
use crate::sandbox::protocol::{self, Call, Notice, Request};
pub use crate::setup::clients::fuzz::client_settings;
use crate::sys::Environment;

/// Nothing runs: a line is only read, in a folder that does not exist.
fn read(line: &[u8]) -> Analysis {
    nowhere(|world| rules::read_line(line, Origin::Typed, world))
}

fn nowhere(read: impl FnOnce(&Disk<'_>) -> Analysis) -> Analysis {
    let workspace = Path::new("/nonexistent/dev/shop");
    let env = Environment::new([("HOME".into(), "/nonexistent/dev".into())], workspace.into());
    let bounds = Bounds::new(workspace, None, &env);
    read(&Disk::new(&env, &bounds))
}

/// A line that does not parse is dangerous.
pub fn shell(line: &[u8]) {
    let analysis = read(line);
    assert!(analysis.parsed || analysis.tier() == Tier::Dangerous);
}

/// A file is refused, or it survives being stored and loosens nothing while it is untrusted.
pub fn config(text: &[u8]) {
    static PUSH: LazyLock<Analysis> = LazyLock::new(|| read(b"git push origin main"));
    let file = tempfile::NamedTempFile::new().expect("the temp folder is writable");
    std::fs::write(&file, text).expect("the temp folder is writable");
    for layer in [Layer::user(file.path()).ok().flatten(), Layer::contract(file.path()).ok()].into_iter().flatten() {
        let policy = Policy::new(None, Some((&layer, Trust::Untrusted))).expect("a valid layer can be laid in");
        let stored = serde_json::to_vec(&policy).and_then(|bytes| serde_json::from_slice::<Policy>(&bytes));
        let stored = stored.expect("a policy can be stored");
        assert_eq!(serde_json::json!(stored), serde_json::json!(policy));
        let facts: Vec<_> = PUSH.steps.iter().map(|step| vec![Facts::default(); step.effects.len()]).collect();
        assert_ne!(
            stored.judge(&Case { analysis: &PUSH, facts: &facts, tool: None, covered: true }).decision,
            Decision::Allow
        );
    }
}

/// A payload is refused, or the line in it can be read.
pub fn payloads(bytes: &[u8]) {
    for client in Client::all() {
        if let Ok(Payload { event: Event::BeforeTool(call), .. }) = Payload::read(client, bytes) {
            call.line.iter().for_each(|line| shell(line.as_bytes()));
        }
    }
}

/// A message from inside a sandbox is refused, or its words can be judged. It is tried as it is, and with a true length.
pub fn socket_messages(bytes: &[u8]) {
    for mut message in [bytes, &[&(bytes.len() as u32).to_be_bytes(), bytes].concat()] {
        drop(protocol::receive::<Notice>(message));
        if let Ok(Request { call: Call::Shim(words) | Call::Reenter(words), vars, .. }) =
            protocol::receive(&mut message)
        {
            let words = words.to_vec();
            GitCall::from_argv(&words, &Environment::new(vars.into_pairs(), "/nonexistent".into()));
            nowhere(|world| rules::read_argv(&words, world));
        }
    }
}

/// What is read does not depend on how the bytes arrive, and no damage reaches a row on a later line.
pub fn transcripts(bytes: &[u8]) {
    const LAST: &[u8] = br#"
{"type":"call-started","name":"Bash","input":{"command":"last"}}"#;
    let read = |input: &mut dyn BufRead| {
        let mut skipped = Skipped::default();
        let lines: Vec<_> = Calls::new(input, &mut Seen::default(), &mut skipped).map(|past| past.call.line).collect();
        (lines, skipped)
    };
    let bytes = [bytes, LAST].concat();
    let (lines, skipped) = read(&mut &bytes[..]);
    assert_eq!(lines.last(), Some(&Some("last".to_owned())));
    assert_eq!((lines, skipped), read(&mut BufReader::with_capacity(3, &bytes[..])));
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each seed as it is, then spliced with the others and with noise. The fuzzer's findings are among the seeds.
    fn holds(name: &str, property: fn(&[u8])) {
        let folder =
            std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/fuzz").join(name)).unwrap();
        let mut seeds: Vec<_> = folder.map(|entry| std::fs::read(entry.unwrap().path()).unwrap()).collect();
        seeds.sort();
        seeds.iter().for_each(|seed| property(seed));
        let mut random = fastrand::Rng::with_seed(9);
        for _ in 0..3000 {
            let mut input = seeds[random.usize(..seeds.len())].clone();
            for _ in 0..random.usize(1..4) {
                let other = &seeds[random.usize(..seeds.len())];
                let mut piece: Vec<_> =
                    other.iter().skip(random.usize(..other.len())).take(random.usize(..24)).copied().collect();
                piece.extend((random.u8(..4) == 0).then(|| random.u8(..)));
                let start = random.usize(..=input.len());
                input.splice(start..input.len().min(start + random.usize(..12)), piece);
            }
            let outcome = std::panic::catch_unwind(|| property(&input));
            assert!(outcome.is_ok(), "{}", input.escape_ascii());
        }
    }

    #[test]
    fn shell_reading() {
        holds("shell", shell);
    }

    #[test]
    fn trailer_blocks() {
        holds("trailers", trailers);
    }

    #[test]
    fn grant_claims() {
        holds("grants", grants);
    }

    #[test]
    fn config_files() {
        holds("config", config);
    }

    #[test]
    fn hook_payloads() {
        holds("payloads", payloads);
    }

    #[test]
    fn messages_from_a_sandbox() {
        holds("socket_messages", socket_messages);
    }

    #[test]
    fn messages_from_a_host() {
        holds("host_messages", host_messages);
    }

    #[test]
    fn allowed_signers() {
        holds("signers", signers);
    }

    #[test]
    fn other_programs_settings() {
        holds("client_settings", client_settings);
    }

    #[test]
    fn transcript_rows() {
        holds("transcripts", transcripts);
    }
}
