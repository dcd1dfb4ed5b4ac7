//! The model behind a hook's call, for the clients whose payloads do not name it.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde_json::Value;

use super::fields::label;
use super::payload::Payload;
use super::spec::ModelSource;
use crate::sys::Environment;

/// How much of a transcript's end is searched.
const TAIL_BYTES: u64 = 1 << 20;

impl Payload {
    /// The model, where finding it costs nothing.
    pub fn named_model(&self, env: &Environment) -> Option<String> {
        self.model.clone().or_else(|| match self.client.model {
            // It is the conversation's, whatever a subagent runs on.
            ModelSource::Variable(name) | ModelSource::VariableOrFile { name, .. } if self.subagent.is_none() => {
                label(env.text(name)?)
            }
            _ => None,
        })
    }

    /// The model that the client's files name last for this agent.
    pub fn recorded_model(&self, env: &Environment) -> Option<String> {
        match self.client.model {
            ModelSource::Transcript { file, at } => self.model_in_transcript(file, at, env),
            ModelSource::VariableOrFile { file, at, .. } => {
                let file = filled(file, &[self.conversation.as_deref()?, self.subagent.as_deref()?])?;
                let record: Value =
                    serde_json::from_slice(&tail(&self.transcript.as_ref()?.parent()?.join(file))?).ok()?;
                label(record.pointer(at)?.as_str()?)
            }
            ModelSource::Payload | ModelSource::Variable(_) => None,
        }
    }

    fn model_in_transcript(&self, file: Option<&str>, at: &[&str], env: &Environment) -> Option<String> {
        let usual = || self.client.in_home(&filled(file?, &[self.conversation.as_deref()?])?, env);
        let tail = tail(&self.transcript.clone().or_else(usual)?)?;
        let rows = tail.lines().rev().filter_map(|row| serde_json::from_slice::<Value>(row).ok());
        // Subagents may write to their parent's transcript.
        let mut rows = rows.filter(|row| row["agentId"].as_str() == self.subagent.as_deref());
        rows.find_map(|row| at.iter().find_map(|place| label(row.pointer(place)?.as_str()?)))
    }
}

/// A path with an id for each `*`.
fn filled(pattern: &str, ids: &[&str]) -> Option<PathBuf> {
    let fill = |path: String, id: &&str| (!id.contains(['/', '*'])).then(|| path.replacen('*', id, 1));
    ids.iter().try_fold(pattern.to_owned(), fill).map(PathBuf::from)
}

fn tail(path: &Path) -> Option<Vec<u8>> {
    // Opening a FIFO would block.
    let length = path.metadata().ok().filter(|found| found.is_file())?.len();
    let (mut file, mut bytes) = (File::open(path).ok()?, Vec::new());
    file.seek(SeekFrom::Start(length.saturating_sub(TAIL_BYTES))).ok()?;
    file.take(TAIL_BYTES).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}
