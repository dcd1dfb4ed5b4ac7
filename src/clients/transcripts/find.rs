//! The transcripts on this machine, and the folder in which each began.

use std::fs::{self, File};
use std::io::BufReader;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::calls::cwd_in;
use super::formats::{FORMATS, Format, PROJECT_FILE, PROJECT_INDEX};
use super::rows::{Row, Rows};
use crate::sys::Environment;
use crate::sys::fs::{FileError, failed, is_absent};

/// How far below a store, or a project's folder in it, transcripts lie.
const MAX_DEPTH: usize = 6;
/// A client that names its folder does so within this many rows.
const OPENING_ROWS: usize = 200;

/// Every client's transcripts, of all projects, and the folders that could not be listed.
pub fn kept(env: &Environment) -> Vec<Result<PathBuf, FileError>> {
    let mut found = Vec::new();
    for format in FORMATS {
        let moved = format
            .moved_by
            .iter()
            .filter_map(|(name, rest)| Some(env.cwd().join(env.expand_home(Path::new(env.get(name)?))).join(rest)));
        let Some(folder) = moved.chain(env.home().map(|home| home.join(format.folder))).next() else { continue };
        for store in format.stores {
            collect(format, &folder, &store.split('/').collect::<Vec<_>>(), MAX_DEPTH, &mut found);
        }
    }
    found
}

/// Follows `way` down from `path`, and then takes the transcripts within `depth` folders.
fn collect(format: &Format, path: &Path, way: &[&str], depth: usize, found: &mut Vec<Result<PathBuf, FileError>>) {
    let (rest, depth) = match way {
        ["*", rest @ ..] => (rest, depth),
        [name, rest @ ..] => return collect(format, &path.join(name), rest, depth, found),
        [] if path.is_file() => {
            let is_transcript = format.endings.iter().any(|end| path.as_os_str().as_bytes().ends_with(end.as_bytes()));
            return found.extend(is_transcript.then(|| Ok(path.to_owned())));
        }
        [] if depth == 0 => return,
        [] => (way, depth - 1),
    };
    match fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>()) {
        Ok(mut entries) => {
            entries.sort();
            entries.iter().for_each(|entry| collect(format, entry, rest, depth, found));
        }
        Err(error) if is_absent(&error) => {}
        Err(error) => found.push(Err(failed("list", path)(error))),
    }
}

/// Where a transcript's session began, by its first rows or by where it is filed. A client may file it under a name
/// made from the folder's path, which can only be recognised: `candidates` are the paths to try.
pub fn folder_of(transcript: &Path, candidates: &[PathBuf]) -> Result<Option<PathBuf>, FileError> {
    // A pipe can be read only once.
    if !transcript.is_file() {
        return Ok(None);
    }
    let mut rows = Rows::new(BufReader::new(File::open(transcript).map_err(failed("read", transcript))?));
    for _ in 0..OPENING_ROWS {
        match rows.next().map_err(failed("read", transcript))? {
            Some(Row::Whole(ref row)) if let Some(cwd) = cwd_in(row) => return Ok(Some(cwd.to_owned())),
            Some(_) => {}
            None => break,
        }
    }
    let named = |project| candidates.iter().find(|folder| is_named_after(project, folder)).cloned();
    Ok(transcript.ancestors().skip(1).take(MAX_DEPTH).find_map(|project| recorded(project).or_else(|| named(project))))
}

/// The folder that a client has noted for one of its project folders.
fn recorded(project: &Path) -> Option<PathBuf> {
    let read = |file: PathBuf| file.is_file().then(|| fs::read_to_string(file).ok())?;
    let in_index = || {
        let ((file, key), name) = (PROJECT_INDEX, project.file_name()?.to_str()?);
        let index: Value = serde_json::from_str(&read(project.parent()?.parent()?.join(file))?).ok()?;
        index[key].as_object()?.iter().find(|(_, known)| *known == name).map(|(folder, _)| folder.into())
    };
    read(project.join(PROJECT_FILE)).map(|folder| folder.trim().into()).or_else(in_index)
}

fn is_named_after(project: &Path, folder: &Path) -> bool {
    let slug = folder.to_string_lossy().replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    project.ends_with(slug) || project.ends_with(hex::encode(Sha256::digest(folder.as_os_str().as_bytes())))
}
