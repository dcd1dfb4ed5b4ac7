//! Filling in the scripts of `hooks/` and `shims/`, whose blanks look like `@NAME@`.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::Result;
use crate::store;
use crate::sys::fs::{Access, Draft, failed};

/// The template with each blank filled. What is filled in is never searched for more blanks.
pub fn fill(template: &str, blanks: &[(&str, &[u8])]) -> Vec<u8> {
    let mut filled = Vec::new();
    let mut rest = template;
    loop {
        let found = blanks.iter().filter_map(|(blank, value)| Some((rest.find(blank)?, blank.len(), value))).min();
        let Some((start, length, value)) = found else { return [&filled, rest.as_bytes()].concat() };
        filled.extend([&rest.as_bytes()[..start], value].concat());
        rest = &rest[start + length..];
    }
}

/// One word for sh, bash or zsh. Unlike `shell_words::quote`, it takes any bytes.
pub fn quoted(word: impl AsRef<OsStr>) -> Vec<u8> {
    crate::rules::quoted(word.as_ref().as_bytes()).into()
}

/// Writes a file in the state folder, unless it has this content already.
pub fn write_private(path: &Path, content: &[u8]) -> Result<()> {
    if !fs::read(path).is_ok_and(|present| present == content) {
        store::write_atomically(path, content)?;
    }
    Ok(())
}

/// Puts a script in place in one step, and says whether that changed anything.
pub fn write_script(path: &Path, content: &[u8]) -> Result<bool> {
    let is_runnable = fs::metadata(path).is_ok_and(|found| found.permissions().mode() & 0o100 != 0);
    if is_runnable && fs::read(path).is_ok_and(|present| present == content) {
        return Ok(false);
    }
    Draft::beside(path, Access::Mode(0o755), content).and_then(|it| it.replace(path)).map_err(failed("write", path))?;
    Ok(true)
}
