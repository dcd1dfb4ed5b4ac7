//! The standard streams of whoever this thread works for: the process's own, or those of a caller that it serves.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::process::Command;
use std::sync::Arc;

#[derive(Debug, Clone, Copy)]
pub enum Stream {
    Input,
    Output,
    Error,
}

/// In the order of `Stream`.
pub type Streams = Arc<[File; 3]>;

thread_local! {
    static BORROWED: RefCell<Option<Streams>> = const { RefCell::new(None) };
}

/// From now on this thread uses these.
pub fn adopt(streams: &Streams) {
    BORROWED.set(Some(streams.clone()));
}

impl Stream {
    pub fn is_terminal(self) -> bool {
        BORROWED.with_borrow(|borrowed| match (borrowed, self) {
            (Some(files), _) => files[self as usize].is_terminal(),
            (None, Self::Input) => io::stdin().is_terminal(),
            (None, Self::Output) => io::stdout().is_terminal(),
            (None, Self::Error) => io::stderr().is_terminal(),
        })
    }

    pub fn write(self, bytes: &[u8]) -> io::Result<()> {
        BORROWED.with_borrow(|borrowed| match (borrowed, self) {
            (Some(files), _) => (&files[self as usize]).write_all(bytes),
            (None, Self::Output) => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
            (None, _) => io::stderr().write_all(bytes),
        })
    }
}

/// Standard input, with no buffer: what is not asked for stays for the next reader.
pub struct Input;

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        BORROWED.with_borrow(|borrowed| match borrowed {
            Some(files) => (&files[0]).read(buffer),
            None => Ok(rustix::io::read(io::stdin(), buffer)?),
        })
    }
}

/// Makes a child inherit this thread's streams.
pub fn pass_to(command: &mut Command) -> io::Result<()> {
    if let Some(files) = BORROWED.with_borrow(Clone::clone) {
        command.stdin(files[0].try_clone()?).stdout(files[1].try_clone()?).stderr(files[2].try_clone()?);
    }
    Ok(())
}
