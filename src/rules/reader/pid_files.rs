//! Process ids that a line takes from a file.

use bstr::ByteSlice;

use super::{OWN_PROCESS, Reader, Stream};
use crate::rules::text::Text;

/// A longer file is not opened.
const MAX_SIZE: usize = 128;

impl Reader<'_> {
    /// Whether there are some, and the session started each of them.
    pub fn are_own_processes(&self, pids: &[u32]) -> bool {
        !pids.is_empty() && pids.iter().all(|pid| self.world.is_own_process(*pid))
    }

    /// Makes a file's content read as `$!` does, if it is only ids of the session's own processes.
    pub(super) fn recognise_pid_file(&self, content: &mut Stream) {
        let ([file], 1) = (&content.files[..], content.text.len()) else { return };
        let is_small = self.world.entry(file).is_some_and(|entry| entry.len <= MAX_SIZE as u64);
        let Some(text) = is_small.then(|| self.world.read(file, MAX_SIZE)).flatten() else { return };
        let pids: Option<Vec<u32>> = text.fields().map(|word| word.text().parse().ok()).collect();
        if pids.is_some_and(|pids| self.are_own_processes(&pids)) {
            content.text = [OWN_PROCESS, b"\n"].concat().into();
        }
    }
}
