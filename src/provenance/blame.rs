//! Who made each line of a file.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::Path;
use std::sync::{Mutex, mpsc};

use bstr::{BString, ByteSlice};

use super::verify::threads;
use super::{Error, Report, Result, Sealer, Verifier};
use crate::repo::{ObjectId, name_of};
use crate::sys::fs::{failed, resolve_folders};

pub struct Blame {
    pub lines: Vec<BlamedLine>,
    pub commits: HashMap<ObjectId, Report>,
}

pub struct BlamedLine {
    pub number: usize,
    /// `None` if it is not committed.
    pub commit: Option<ObjectId>,
    pub text: BString,
}

impl Sealer<'_> {
    /// The file as it is at a commit, or with none in the checkout. `ranges` are the values of git's `-L`.
    pub fn blame(
        &self,
        verifier: &Verifier<'_>,
        file: &Path,
        at: Option<ObjectId>,
        ranges: &[OsString],
    ) -> Result<Blame> {
        let (path, content) = self.read_tracked(file, at)?;
        let (blamer, mut spans) = (self.repo.blamer()?, Vec::new());
        let (found, queue) = mpsc::channel();
        let queue = Mutex::new(queue);
        // Seals are checked while git is still at work.
        let check = || -> Result<Vec<_>> {
            let history = verifier.objects.cached_reader();
            let ids = std::iter::from_fn(|| queue.lock().ok()?.recv().ok());
            ids.map(|id| Ok((id, verifier.check(&history, id, &history.commit(id)?)?))).collect()
        };
        let commits = std::thread::scope(|scope| {
            let (checkers, mut seen) = (Vec::from_iter((0..threads()).map(|_| scope.spawn(check))), HashSet::new());
            let blamed = blamer.each_span(path.as_bstr(), at, ranges, |span| {
                span.commit.filter(|id| seen.insert(*id)).into_iter().for_each(|id| _ = found.send(id));
                spans.push(span);
            });
            drop(found);
            let checked = checkers.into_iter().map(|checker| checker.join().expect("a panic ends the process"));
            let checked = checked.collect::<Result<Vec<_>>>();
            blamed.map_err(Error::from).and(checked)
        })?;

        spans.sort_by_key(|span| span.lines.start);
        let texts: Vec<_> = content.lines().collect();
        let text =
            |number: usize| number.checked_sub(1).and_then(|at| texts.get(at).copied()).unwrap_or_default().into();
        let lines = spans.iter().flat_map(|span| span.lines.clone().map(|number| (number, span.commit)));
        let lines = lines.map(|(number, commit)| BlamedLine { number, commit, text: text(number) }).collect();
        Ok(Blame { lines, commits: commits.into_iter().flatten().collect() })
    }

    /// The file's path from the top, and its bytes.
    fn read_tracked(&self, file: &Path, at: Option<ObjectId>) -> Result<(BString, Vec<u8>)> {
        let place = at.map_or_else(|| "here".to_owned(), |commit| format!("at {}", commit.short()));
        let untracked = || Error::Untracked { path: file.to_owned(), place: place.clone() };
        let full = resolve_folders(&self.env.cwd().join(file));
        let path = name_of(full.strip_prefix(self.repo.location().top()).map_err(|_| untracked())?).to_owned();
        let history = self.repo.objects().reader();
        let tree = at.or(self.repo.head()?).map_or(Ok(history.empty_tree()), |commit| self.repo.tree_of(commit))?;
        let committed = history.entry_at(tree, &path)?.filter(|it| !it.is_folder() && !it.is_submodule());
        let content = match committed {
            Some(blob) if at.is_some() => history.blob(blob.id, u64::MAX)?.unwrap_or_default(),
            None if at.is_some() || full.is_dir() || !self.repo.index()?.tracks(path.as_bstr()) => {
                return Err(untracked());
            }
            _ if full.is_symlink() => name_of(&full.read_link().map_err(failed("read", file))?).to_vec(),
            _ => std::fs::read(&full).map_err(failed("read", file))?,
        };
        Ok((path, content))
    }
}
