//! Output that may be too long to hold in memory, and too long to write a line at a time.

use super::ui;

const CHUNK: usize = 64 << 10;

/// Exact bytes for stdout, written in chunks and when it is dropped.
#[derive(Default)]
pub struct Listing(Vec<u8>);

impl Listing {
    pub fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.extend(bytes.as_ref());
        if self.0.len() >= CHUNK {
            ui::raw(&self.0);
            self.0.clear();
        }
    }
}

impl Drop for Listing {
    fn drop(&mut self) {
        ui::raw(&self.0);
    }
}
