//! Reading files, which matters only when they hold secrets.

use std::path::PathBuf;

use bstr::BStr;

use super::names::{self, Device};
use super::{Last, Secrecy};
use crate::rules::families::general::{CONNECT, READ_KEY, READ_SETTINGS};
use crate::rules::reader::{Made, ProgramCall};
use crate::rules::text::Text;

impl ProgramCall<'_, '_> {
    /// Judges a read, and returns the path if it is on this machine.
    pub fn read(&mut self, word: &[u8]) -> Option<PathBuf> {
        let path = self.reader.resolve(word, Last::Follow);
        if let Some(Device::Socket) = names::device(word.as_path()) {
            self.note(&CONNECT, word);
            self.taint.downloaded = true;
        }
        if let Some(Made::File(content)) = path.as_ref().and_then(|path| self.reader.made.get(path)) {
            self.taint.add(content.taint);
        }
        let rule = match self.secrecy_at(word, path.as_deref()) {
            Secrecy::None => return path,
            Secrecy::Settings => &READ_SETTINGS,
            Secrecy::Key => &READ_KEY,
        };
        self.note(rule, word);
        self.taint.secret = true;
        path
    }

    pub fn read_all(&mut self, words: &[&BStr]) {
        for word in words {
            self.read(word);
        }
    }
}
