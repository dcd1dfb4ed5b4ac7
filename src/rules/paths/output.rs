//! What counts as build output.

use std::path::Path;

use super::names;

/// Whether a folder in which git tracks nothing is build output. The closures say what it holds and what git ignores.
pub fn is_output_folder(folder: &Path, holds: impl Fn(&str) -> bool, is_ignored: impl Fn() -> bool) -> bool {
    let is_named = names::is_build_folder(folder);
    names::is_tool_folder(folder) || (is_named || holds("CACHEDIR.TAG") || holds("pyvenv.cfg")) && is_ignored()
}

/// Whether a file that git ignores is build output.
pub fn is_output_file(file: &Path) -> bool {
    names::is_derived(file)
}
