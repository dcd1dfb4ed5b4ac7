//! Someone to tell, while work goes on.

pub trait Progress: Sync {
    fn note(&self, message: &str);
    fn warn(&self, message: &str);
    /// A slow checkout has written `done` of its files. With a `total` of 0, it is over.
    fn files(&self, done: usize, total: usize);
}
