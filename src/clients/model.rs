//! The model behind a hook's call, for the clients whose payloads do not name it.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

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
            ModelSource::Variable(name) if self.subagent.is_none() => label(env.text(name)?),
            _ => None,
        })
    }

    /// The model that spoke last in the conversation's transcript.
    pub fn recorded_model(&self, env: &Environment) -> Option<String> {
        let ModelSource::Transcript { file, at } = self.client.model else { return None };
        let usual = || {
            let conversation = self.conversation.as_deref().filter(|id| !id.contains('/'))?;
            self.client.in_home(Path::new(&file?.replace('*', conversation)), env)
        };
        let tail = tail(&self.transcript.clone().or_else(usual)?)?;
        let mut rows = tail.lines().rev().filter_map(|row| serde_json::from_slice::<Value>(row).ok());
        rows.find_map(|row| label(row.pointer(at)?.as_str()?))
    }
}

fn tail(path: &Path) -> Option<Vec<u8>> {
    // Opening a FIFO would block.
    let length = path.metadata().ok().filter(|found| found.is_file())?.len();
    let (mut file, mut bytes) = (File::open(path).ok()?, Vec::new());
    file.seek(SeekFrom::Start(length.saturating_sub(TAIL_BYTES))).ok()?;
    file.take(TAIL_BYTES).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}
