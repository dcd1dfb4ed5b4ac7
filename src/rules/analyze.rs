//! The three things that can be read: a shell line, a program's arguments, and a file tool's call.

use std::ffi::OsString;
use std::path::Path;

use bstr::BString;

use super::families::DISPATCH;
use super::paths::{Depth, WriteKind};
use super::reader::{Reader, Stream};
use super::text::{Text, bytes_of};
use super::{Analysis, Origin, World};
use crate::clients::FileAccess;

/// Reads a shell line.
pub fn read_line(line: &[u8], origin: Origin, world: &dyn World) -> Analysis {
    let mut reader = Reader::new(world, DISPATCH, origin);
    reader.text(line, &Stream::default());
    reader.finish()
}

/// Reads one program's real arguments, program first, as a shim has them. Doubt does not count.
pub fn read_argv(argv: &[OsString], world: &dyn World) -> Analysis {
    let argv: Vec<BString> = argv.iter().map(|word| bytes_of(word).into()).collect();
    let mut reader = Reader::new(world, DISPATCH, Origin::Script);
    reader.run(&argv, &Stream::unknown());
    reader.finish()
}

/// Reads a client's file tool call. Relative paths start at the world's working directory.
pub fn read_files(files: &[(FileAccess, &Path)], world: &dyn World) -> Analysis {
    let mut reader = Reader::new(world, DISPATCH, Origin::Typed);
    for (access, path) in files {
        let word = bytes_of(path);
        let verb = format!("{access:?}").to_lowercase();
        reader.without_program(format!("{verb} {}", word.shown()), |call| match access {
            FileAccess::Read => drop(call.read(word)),
            FileAccess::Edit => drop(call.write(word, WriteKind::Edit)),
            FileAccess::Replace => drop(call.write(word, WriteKind::Replace)),
            FileAccess::Delete => call.delete(word, Depth::Tree),
        });
    }
    reader.finish()
}
