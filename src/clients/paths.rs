//! What a path is to the clients, by its name alone.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::Client;
use super::table::{CLIENTS, OTHER_INSTRUCTION_FILES};

/// A file that holds our hook, or that could switch it off.
pub fn is_hook_setting(path: &Path) -> bool {
    let Some(name) = path.file_name().map(OsStrExt::as_bytes) else { return false };
    let mut files = Client::all().flat_map(Client::settings);
    // Comparing bytes first is much cheaper, and a large delete asks about every file.
    files.any(|file| file.as_bytes().ends_with(name) && path.ends_with(file))
        || (name.starts_with(b"lanekeeper") && path.parent().is_some_and(is_hook_folder))
}

/// A folder that may hold such a file.
pub fn is_settings_folder(path: &Path) -> bool {
    Client::all().any(|spec| path.ends_with(spec.folder)) || is_hook_folder(path)
}

/// Where such files would be, at any depth, if this folder is on the way to them.
pub fn settings_below(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let name = folder.file_name().and_then(|name| name.to_str());
    let files = Client::all().flat_map(Client::settings).filter(move |file| name.is_some_and(|it| file.contains(it)));
    files.flat_map(move |file| {
        let splits = file.match_indices('/').map(move |(at, _)| (&file[..at], &file[at + 1..]));
        splits.filter(move |(start, _)| folder.ends_with(start)).map(move |(_, rest)| folder.join(rest))
    })
}

fn is_hook_folder(path: &Path) -> bool {
    CLIENTS.iter().flat_map(|spec| spec.hook_folders).any(|folder| path.ends_with(folder))
}

/// Whether later agents read this path as standing instructions.
pub fn is_memory(path: &Path) -> bool {
    let mut files = CLIENTS.iter().flat_map(|spec| spec.instruction_files).chain(OTHER_INSTRUCTION_FILES);
    let mut folders = CLIENTS.iter().flat_map(|spec| spec.memory_folders);
    files.any(|file| path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(file)))
        || folders.any(|folder| path.ancestors().any(|above| above.ends_with(folder)))
}

pub fn is_scratch(below_home: &Path) -> bool {
    CLIENTS.iter().flat_map(|spec| spec.scratch).any(|folder| is_within(below_home, folder))
}

pub fn is_credential(below_home: &Path) -> bool {
    CLIENTS.iter().flat_map(|spec| spec.credentials).any(|file| is_within(below_home, file))
}

pub(super) fn is_within(path: &Path, pattern: &str) -> bool {
    let mut names = path.iter();
    pattern.split('/').all(|wanted| names.next().is_some_and(|name| wanted == "*" || name == wanted))
}
