//! Checking the journal's chain from end to end.

use bstr::ByteSlice;
use serde::Serialize;

use super::{Journal, read_segment};
use crate::store::{Error, Result};
use crate::sys::explained;

#[derive(Debug, Serialize)]
pub struct Audit {
    /// How many entries were found whole, before any fault.
    pub entries: u64,
    /// How many older entries were dropped to bound the journal's size.
    pub dropped: u64,
    pub fault: Option<String>,
}

impl Journal {
    pub fn verify(&self) -> Result<Audit> {
        // The lock is released at once: commands must not wait for a long read.
        let (head, segments) = match self.shared_head() {
            Ok((_lock, head)) => (head, self.segments()?),
            Err(error @ Error::Damaged { .. }) => {
                return Ok(Audit { entries: 0, dropped: 0, fault: Some(explained(&error)) });
            }
            Err(error) => return Err(error),
        };
        let mut link = head.dropped.clone();
        let audit = |seq: u64, fault| Audit { entries: seq - head.dropped.seq, dropped: head.dropped.seq, fault };
        for (_, path) in segments.iter().filter(|(before, _)| *before >= head.dropped.seq) {
            for (index, line) in read_segment(path)?.lines_with_terminator().enumerate() {
                let being_written = link.seq >= head.last.seq && !line.ends_with(b"\n");
                match link.check(line) {
                    Some(next) if next.seq != head.last.seq || next == head.last => link = next,
                    None if being_written => break,
                    _ => {
                        let place = format!("{}:{}", path.display(), index + 1);
                        return Ok(audit(
                            link.seq,
                            Some(format!("entry {} was edited or removed ({place})", link.seq + 1)),
                        ));
                    }
                }
            }
        }
        let cut = || format!("the journal is truncated: it ends at entry {} of {}", link.seq, head.last.seq);
        Ok(audit(link.seq, (link.seq < head.last.seq).then(cut)))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use serde_json::{Value, json};

    use super::*;
    use crate::store::Store;

    fn filled(entries: u64, max_size: u64) -> (tempfile::TempDir, Journal) {
        let folder = tempfile::tempdir().unwrap();
        let journal = Journal::of(&Store::at(folder.path()));
        for number in 1..=entries {
            assert_eq!(journal.append(&json!({ "number": number }), max_size).unwrap(), number);
        }
        (folder, journal)
    }

    #[test]
    fn size_is_bounded_and_the_chain_still_holds() {
        let (_folder, journal) = filled(3000, 64_000);
        let segments = journal.segments().unwrap();
        let size: u64 = segments.iter().map(|(_, path)| fs::metadata(path).unwrap().len()).sum();
        assert!((50_000..64_200).contains(&size), "{size}");
        let audit = journal.verify().unwrap();
        assert_eq!((audit.fault, audit.entries + audit.dropped), (None, 3000));

        let newest: Vec<_> = journal.newest_first::<Value>(2900, "").unwrap().map(|entry| entry.unwrap().seq).collect();
        assert_eq!(newest, (2901..=3000).rev().collect::<Vec<_>>());

        fs::remove_file(&segments[0].1).unwrap();
        assert!(journal.verify().unwrap().fault.is_some());
    }

    #[test]
    fn a_writer_killed_before_the_head_loses_nothing() {
        let (_folder, journal) = filled(2, 1 << 20);
        let head = fs::read(journal.head_path()).unwrap();
        journal.append(&json!({ "number": 3 }), 1 << 20).unwrap();
        fs::write(journal.head_path(), head).unwrap();
        assert_eq!(journal.verify().unwrap().fault, None);
        assert_eq!(journal.append(&json!({ "number": 4 }), 1 << 20).unwrap(), 4);
        assert_eq!(journal.verify().unwrap().entries, 4);
    }
}
