//! Declaring what an everyday writer may replace. None of it changes a verdict, and each follows the write's effect.

use std::path::Path;

use super::{Last, Zone, known_part};
use crate::rules::reader::{ProgramCall, Stream};
use crate::rules::text::{Text, bytes_of};
use crate::rules::{Discard, FileList};

impl ProgramCall<'_, '_> {
    /// A word that is not known may be any file below the part that is.
    pub fn may_replace(&mut self, word: &[u8]) {
        // Some programs write through a link, and some replace it.
        for last in [Last::Follow, Last::Keep] {
            match self.reader.resolve(word, last) {
                Some(path) if bytes_of(&path).is_known() => self.may_replace_path(&path),
                Some(path) => self.may_replace_in(bytes_of(known_part(&path))),
                None if word.is_known() => {}
                None => self.may_replace_in(b"."),
            }
        }
    }

    pub(super) fn may_replace_path(&mut self, path: &Path) {
        if self.reader.is_worth_saving(path) {
            self.precaution(Discard::Path(path.to_owned()));
        }
    }

    /// Any file below a folder. Outside the workspace that is too wide a guess.
    pub fn may_replace_in(&mut self, folder: &[u8]) {
        let is_work = |path: &Path| self.reader.zone(path) == Zone::Workspace && !self.reader.is_build_output(path);
        if let Some(folder) = self.reader.resolve(folder, Last::Follow).filter(|path| is_work(path)) {
            self.precaution(Discard::WorkIn(known_part(&folder).to_owned()));
        }
    }

    /// The files below a folder that a list names, or any of them if there is no list to read.
    pub fn may_replace_listed(&mut self, list: Option<FileList>, folder: &[u8], strip: Option<usize>) {
        match list.zip(self.reader.resolve(folder, Last::Follow).filter(|path| bytes_of(path).is_known())) {
            Some((list, folder)) if self.reader.is_lasting(&folder) => {
                self.precaution(Discard::Listed { list, folder, strip });
            }
            _ => self.may_replace_in(folder),
        }
    }

    /// The archive that a word names. No word, or `-`, is the input.
    pub fn archive(&self, word: Option<&[u8]>) -> Option<FileList> {
        only_file(&self.source(word)?).map(|file| FileList::Archive(file.to_owned()))
    }

    /// As `archive`, for a patch.
    pub fn patch(&self, word: Option<&[u8]>) -> Option<FileList> {
        let source = self.source(word)?;
        match only_file(&source) {
            Some(file) => Some(FileList::Patch(file.to_owned())),
            None => (source.text.is_known() && !source.is_empty()).then_some(FileList::PatchText(source.text)),
        }
    }

    fn source(&self, word: Option<&[u8]>) -> Option<Stream> {
        match word.filter(|word| *word != b"-") {
            Some(word) => Some(self.reader.content_of(&self.reader.resolve(word, Last::Follow)?)),
            None => Some(self.input.clone()),
        }
    }
}

fn only_file(stream: &Stream) -> Option<&Path> {
    let [file] = &stream.files[..] else { return None };
    (stream.text.len() == 1).then_some(file)
}
