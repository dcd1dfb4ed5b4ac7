//! Finding the real program behind a shim.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::Environment;

/// A file in each folder of shims, by which any copy of lanekeeper knows to look past the folder.
pub const SHIM_FOLDER_MARK: &str = ".lanekeeper-shims";

pub fn is_shim_folder(folder: &Path) -> bool {
    folder.join(SHIM_FOLDER_MARK).exists()
}

/// The first program of this name on `PATH` that is not one of our shims.
pub fn real_program(name: &OsStr, env: &Environment) -> Option<PathBuf> {
    real_programs(name, env).next()
}

/// Each program of this name on `PATH`, in order, that is not one of our shims.
pub fn real_programs(name: &OsStr, env: &Environment) -> impl Iterator<Item = PathBuf> {
    env.search_path().filter_map(move |dir| {
        let dir = env.cwd().join(dir);
        let program = dir.join(name);
        let found = fs::metadata(&program).ok()?;
        let runnable = found.is_file() && found.permissions().mode() & 0o111 != 0;
        (runnable && !is_shim(&dir, &program, &found)).then_some(program)
    })
}

fn is_shim(dir: &Path, program: &Path, found: &fs::Metadata) -> bool {
    let is_this_binary = || {
        let this = if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() };
        this.and_then(fs::metadata).is_ok_and(|this| (this.dev(), this.ino()) == (found.dev(), found.ino()))
    };
    is_shim_folder(dir) || fs::read_link(program).is_ok_and(|target| target.ends_with("lanekeeper")) || is_this_binary()
}
