//! Someone to tell, while work goes on.

use miette::Diagnostic;

use crate::sys::explained;

pub trait Progress: Sync {
    fn note(&self, message: &str);
    fn warn(&self, message: &str);
    /// A slow checkout has written `done` of its files. With a `total` of 0, it is over.
    fn files(&self, done: usize, total: usize);

    /// Warns of what an error has led to, when the work goes on all the same.
    fn warn_of(&self, outcome: &str, error: &dyn Diagnostic) {
        self.warn(&format!("{outcome}: {}", explained(error)));
    }
}
