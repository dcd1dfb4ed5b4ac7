//! The names of variables and of shells.

use std::ffi::OsStr;

/// Whether a variable could have this name.
pub fn is_name(text: &[u8]) -> bool {
    text.first().is_some_and(|first| !first.is_ascii_digit()) && text.iter().copied().all(is_name_byte)
}

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Whether a program's file name is that of a shell which reads this language.
pub fn is_shell(name: &OsStr) -> bool {
    matches!(name.as_encoded_bytes(), b"sh" | b"bash" | b"zsh" | b"dash" | b"ksh")
}
