//! The git config that sends one repository to a folder of hooks.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::repo::config_quoted;

/// A config file that sends git to `folder` for its hooks.
pub fn hooks_path_config(folder: &Path) -> Vec<u8> {
    [b"[core]\n\thooksPath = ", &*config_quoted(folder), b"\n"].concat()
}

/// The `includeIf` conditions that hold in each checkout of one repository, and not in its submodules.
pub fn conditions(common_dir: &Path) -> [Vec<u8>; 2] {
    let mut exact = b"gitdir:".to_vec();
    for byte in common_dir.as_os_str().as_bytes() {
        match byte {
            b'*' | b'?' | b'[' | b'\\' => exact.extend([b'\\', *byte]),
            // A config key cannot hold one.
            b'\n' => exact.push(b'?'),
            _ => exact.push(*byte),
        }
    }
    [[&exact, &b"/worktrees/*"[..]].concat(), exact]
}
