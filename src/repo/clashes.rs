//! The index cannot have a file and a folder of one name.

use bstr::{BStr, BString, ByteSlice};

use super::index::{Index, Staged};

impl Index {
    /// The entries that git drops, without a word, to make room for a file at `path`: those above it and below it.
    pub fn clashing_with(&self, path: &BStr) -> Vec<BString> {
        let above =
            path.find_iter("/").map(|end| path[..end].as_bstr()).filter(|it| self.staged(it) != Staged::Nothing);
        let below = self.0.prefixed_entries([path.as_bytes(), b"/"].concat().as_bstr()).unwrap_or_default();
        above.chain(below.iter().map(|entry| entry.path(&self.0))).map(ToOwned::to_owned).collect()
    }
}
