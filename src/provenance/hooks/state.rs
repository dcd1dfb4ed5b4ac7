//! Reading, from the state that git keeps during a merge, pick or rebase, what the next commit is made from.

use bstr::ByteSlice;

use super::invocation::Invocation;
use crate::provenance::CommitOrigin;
use crate::repo::{ObjectId, Repo, Result};

pub struct CommitState {
    /// The commit that the new one follows or replaces.
    pub head: Option<ObjectId>,
    /// What goes into it besides `head`.
    pub origin: CommitOrigin,
    pub amends: bool,
    /// A rebase is joining commits, and will take its comments out of the message.
    pub folds: bool,
}

fn id_in(text: &[u8]) -> Option<ObjectId> {
    ObjectId::from_hex(text.fields().next()?).ok()
}

impl CommitState {
    pub fn read(repo: &Repo, invocation: &Invocation) -> Result<Self> {
        let mut state =
            Self { head: repo.head()?, origin: CommitOrigin::Fresh, amends: invocation.amends, folds: false };
        if let Some(done) = repo.state_file("rebase-merge/done") {
            state.read_rebase_step(repo, &done, invocation)?;
        }
        // A `merge --squash` names its commits only in the message that it proposes.
        if let Some(listing) = repo.state_file("SQUASH_MSG") {
            let ids: Vec<_> = listing.lines().rev().filter_map(|line| id_in(line.strip_prefix(b"commit ")?)).collect();
            if !ids.is_empty() {
                state.origin = CommitOrigin::Squash(ids);
            }
        }
        let applied = || repo.state_file("rebase-apply/original-commit").and_then(|text| id_in(&text));
        if let Some(picked) = repo.picked()?.or_else(applied).filter(|_| !state.folds) {
            state.origin = CommitOrigin::Replay(picked);
        }
        Ok(state)
    }

    /// The last step that a rebase has begun is the one that it is at.
    fn read_rebase_step(&mut self, repo: &Repo, done: &[u8], invocation: &Invocation) -> Result<()> {
        // `rebase --root` starts from a placeholder, which the first pick replaces.
        if self.head == repo.state_file("rebase-merge/squash-onto").and_then(|text| id_in(&text)) {
            (self.head, self.amends) = (None, false);
        }
        let step = done.lines().rfind(|line| line.first().is_some_and(u8::is_ascii_lowercase)).unwrap_or_default();
        let mut words = step.fields();
        let command = words.next().unwrap_or_default();
        let (names_original, name) = match words.next() {
            Some(b"-C" | b"-c") => (true, words.next()),
            name => (false, name),
        };
        let origin: fn(ObjectId) -> CommitOrigin = match command {
            b"fixup" | b"f" | b"squash" | b"s" => {
                (self.folds, self.amends) = (true, self.amends || invocation.is_sequencer);
                |id| CommitOrigin::Squash(vec![id])
            }
            // The step's commit is made already, and is now being reworded or taken apart.
            b"reword" | b"r" | b"merge" | b"m" if self.amends => return Ok(()),
            b"edit" | b"e" if repo.state_file("rebase-merge/amend").is_some() => CommitOrigin::Reuse,
            b"pick" | b"p" | b"reword" | b"r" | b"edit" | b"e" => CommitOrigin::Replay,
            b"merge" | b"m" if names_original => |id| CommitOrigin::Squash(vec![id]),
            _ => return Ok(()),
        };
        self.origin = origin(repo.commit_of(name.unwrap_or_default().as_bstr())?);
        Ok(())
    }

    /// The parents that the commit will have.
    pub fn parents(&self, repo: &Repo) -> Result<Vec<ObjectId>> {
        if let Some(head) = self.head.filter(|_| self.amends) {
            return Ok(repo.objects().reader().commit(head)?.parents);
        }
        let mut parents = Vec::from_iter(self.head);
        for id in repo.state_file("MERGE_HEAD").unwrap_or_default().lines().filter_map(id_in) {
            parents.extend(repo.objects().reader().peel(id)?);
        }
        Ok(parents)
    }
}

impl CommitOrigin {
    /// The same, for a commit that also takes the place of `replaced`, if there is one.
    pub(super) fn replacing(self, replaced: Option<ObjectId>) -> Self {
        let Some(replaced) = replaced else { return self };
        match self {
            Self::Fresh | Self::Amend(_) | Self::Reuse(_) => Self::Amend(replaced),
            Self::Replay(id) => Self::Squash(vec![replaced, id]),
            Self::Squash(ids) => Self::Squash([replaced].into_iter().chain(ids).collect()),
        }
    }
}
