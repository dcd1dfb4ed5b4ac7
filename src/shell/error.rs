//! Why a line cannot be read, and the limits on reading one.

/// The longest text that is read, in bytes.
pub const MAX_LENGTH: usize = 2 << 20;
/// How deep commands, substitutions, wrappers and scripts may nest.
pub const MAX_DEPTH: usize = 100;
/// The most words that one word may expand to.
pub const MAX_WORDS: usize = 100_000;
/// What bounds a syntax tree's memory. A part of a word is one piece, and a command takes the room of four.
pub(super) const MAX_PIECES: usize = 500_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("{0} is never closed")]
    Unclosed(&'static str),
    #[error("it has a syntax error")]
    Syntax,
    #[error(transparent)]
    Limit(#[from] Limit),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Limit {
    #[error("longer than {} MiB", MAX_LENGTH >> 20)]
    Length,
    #[error("nested more than {MAX_DEPTH} levels deep")]
    Depth,
    #[error("it expands to too many words or commands")]
    Expansion,
}

pub(super) type Result<T> = std::result::Result<T, Error>;

pub(super) fn require(is_valid: bool) -> Result<()> {
    if is_valid { Ok(()) } else { Err(Error::Syntax) }
}
