//! The names of the files in an archive or a patch. No program is started, and nothing is unpacked.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use bstr::{BString, ByteSlice};
use flate2::bufread::MultiGzDecoder;

use crate::rules::FileList;

/// No more is read, or inflated, than this.
const MOST_BYTES: u64 = 32 << 20;
const MOST_NAMES: usize = 20_000;

/// `None` if they cannot all be had cheaply.
pub fn names_in(list: &FileList) -> Option<Vec<BString>> {
    let names = match list {
        FileList::Archive(path) => {
            let mut file = open(path)?;
            match file.fill_buf().ok()? {
                [b'P', b'K', 3, 4, ..] => in_zip(file),
                [0x1f, 0x8b, ..] => in_tar(MultiGzDecoder::new(file)),
                _ => in_tar(file),
            }
        }
        FileList::Patch(path) => {
            let mut text = Vec::new();
            let size = open(path)?.take(MOST_BYTES).read_to_end(&mut text).ok()?;
            in_patch(&text).filter(|_| (size as u64) < MOST_BYTES)
        }
        FileList::PatchText(text) => in_patch(text),
    };
    names.filter(|names| (1..=MOST_NAMES).contains(&names.len()))
}

/// Opening a FIFO would block, and reading one would take the command's input.
fn open(path: &Path) -> Option<BufReader<File>> {
    path.is_file().then(|| File::open(path).ok().map(BufReader::new))?
}

fn in_zip(file: BufReader<File>) -> Option<Vec<BString>> {
    let mut buffer = vec![0; rawzip::RECOMMENDED_BUFFER_SIZE];
    let archive = rawzip::ZipArchive::from_file(file.into_inner(), &mut buffer).ok()?;
    let (mut entries, mut names) = (archive.entries(&mut buffer), Vec::new());
    while let Some(entry) = entries.next_entry().ok()?.filter(|_| names.len() <= MOST_NAMES) {
        names.push(BString::from(entry.file_path().as_ref()));
    }
    // Programs differ on how other names are encoded.
    names.iter().all(|name| name.is_ascii()).then_some(names)
}

fn in_tar(input: impl Read) -> Option<Vec<BString>> {
    let mut archive = tar::Archive::new(input.take(MOST_BYTES));
    let names = archive.entries().ok()?.map(|entry| Some(entry.ok()?.path_bytes().as_ref().into()));
    let names = names.collect::<Option<_>>()?;
    (archive.into_inner().limit() > 0).then_some(names)
}

/// A line of a hunk may pass for a header, which at worst saves one file more.
fn in_patch(text: &[u8]) -> Option<Vec<BString>> {
    let mut names = Vec::new();
    for line in ByteSlice::lines(text) {
        let after = |starts: &[&str]| starts.iter().find_map(|start| line.strip_prefix(start.as_bytes()));
        if let Some(rest) = after(&["--- ", "+++ ", "*** ", "Index: "]) {
            // A time may follow, after a tab or a space.
            names.extend(["\t", " "].iter().filter_map(|end| rest.split_str(end).next()).map(BString::from));
        } else if let Some(rest) = after(&["diff --git "]) {
            // A binary file has no other header. Its two names are equally long.
            names.push(rest[..rest.len() / 2].into());
        } else if let Some(rest) = after(&["rename from ", "rename to ", "copy to "]) {
            names.push([b"a/", rest].concat().into());
        }
    }
    let is_quoted = |name: &BString| name.starts_with(b"\"") || name.starts_with(b"a/\"");
    (!names.iter().any(is_quoted)).then_some(names)
}
