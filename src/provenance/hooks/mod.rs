//! Sealing an agent's commit from git's hooks.
//!
//! The trailers are written in the last hook that sees the message, so that message linters and editors never meet
//! them. That takes a guess at the commit. The hook after the commit checks it, and remakes the commit if it was wrong.

mod history;
mod invocation;
mod pending;
mod state;
pub mod turn;

use std::path::Path;

use bstr::{BString, ByteSlice};
pub use invocation::Invocation;
use pending::{Expected, Pending, fingerprint};
use state::CommitState;

use super::message::{Comments, Message};
use super::{Claims, CommitOrigin, Field, Report, Result, Sealer};
use crate::authority::grant;
use crate::repo::{Commit, Location, Note, ObjectId, Repo};
use crate::store::{Session, Store};
use crate::sys::Peer;
use crate::sys::fs::failed;

/// What the agent should be told.
pub enum Notice {
    /// The commit holds this one's unverified work, so it got no seal.
    Withheld(Box<Report>),
    /// The commit was made again, so git may print an id that is out of date.
    Remade(ObjectId),
}

/// Where prepare-commit-msg says that the message came from.
pub enum Source<'a> {
    Template,
    Commit(&'a [u8]),
    Other,
}

/// One hook of one commit. The repository is opened only where there is work to do.
pub struct CommitHooks<'a> {
    location: &'a Location,
    session: &'a Session,
    store: &'a Store,
    peer: &'a Peer,
    invocation: Invocation,
}

impl<'a> CommitHooks<'a> {
    pub fn new(location: &'a Location, session: &'a Session, store: &'a Store, peer: &'a Peer) -> Self {
        Self { location, session, store, peer, invocation: Invocation::above(peer) }
    }

    /// For a git that has passed no shim. It has read HEAD by now, so after a wait it fails rather than mix messages.
    pub fn take_turn(&self) {
        self.invocation.process.into_iter().for_each(|git| turn::take(self.location, git, self.peer, drop));
    }

    /// prepare-commit-msg.
    pub fn prepare(&self, file: &Path, source: &Source<'_>) -> Result<Option<Notice>> {
        self.take_turn();
        let mut text = read(file)?;
        let has_claims = !Message::stored(&text).claims().is_empty();
        let credits = !self.session.policy.config.provenance.also.is_empty();
        if self.invocation.checks_message && matches!(source, Source::Other) && !has_claims && !credits {
            return Ok(None);
        }
        let repo = self.repo()?;
        let mut state = CommitState::read(&repo, &self.invocation)?;
        if let (Source::Commit(name), CommitOrigin::Fresh) = (source, &state.origin) {
            state.origin = CommitOrigin::Reuse(repo.commit_of(name.as_bstr())?);
        }
        let pending = self.pending(&state, matches!(source, Source::Template));
        if !self.invocation.checks_message {
            return self.stamp(&repo, file, &text, &state, pending);
        }
        // Old trailers would keep an emptied message from aborting. commit-msg puts back any that still hold.
        if has_claims && !matches!(state.origin, CommitOrigin::Squash(_)) {
            text = Message::stored(&text).without_claims().text().into();
        }
        // The repository's commit-msg hook may insist on these, and it runs before ours.
        if credits && !pending.from_template && !matches!(state.origin, CommitOrigin::Replay(_)) {
            let prefix = self.stripped_prefix(&repo, &text, &state);
            let message = Message::new(&text, Comments::stripped_by(prefix.as_ref()));
            if !message.is_empty() {
                text = self.sealer(&repo).with_credits(&message, &self.claims()?).into();
            }
        }
        write(file, &text)?;
        pending.write(self.location).map(|()| None)
    }

    /// commit-msg.
    pub fn finish_message(&self, file: &Path) -> Result<Option<Notice>> {
        let repo = self.repo()?;
        let mut state = CommitState::read(&repo, &self.invocation)?;
        let earlier = Pending::read(self.location, self.invocation.process);
        let earlier = earlier.filter(|earlier| earlier.head == state.head);
        if let Some(earlier) = &earlier {
            state.origin = earlier.origin.clone();
        }
        let pending = self.pending(&state, earlier.is_some_and(|earlier| earlier.from_template));
        self.stamp(&repo, file, &read(file)?, &state, pending)
    }

    /// post-commit and post-merge.
    pub fn confirm(&self) -> Result<Option<Notice>> {
        let pending = Pending::read(self.location, self.invocation.process).inspect(|_| Pending::remove(self.location));
        let confirmed = match pending {
            Some(pending) => self.confirm_with(pending),
            // A hook manager may have been set up without prepare-commit-msg, the only other hook that a revert calls.
            None if self.invocation.is("revert") => {
                let head = self.repo().and_then(|repo| Ok(repo.resolve("HEAD^".into())?))?;
                self.confirm_with(Pending {
                    git: None,
                    head,
                    origin: CommitOrigin::Fresh,
                    from_template: false,
                    expected: None,
                })
            }
            None => Ok(None),
        };
        self.invocation.process.into_iter().for_each(|git| turn::end(self.location, git));
        confirmed
    }

    fn confirm_with(&self, pending: Pending) -> Result<Option<Notice>> {
        let (repo, before) = (self.repo()?, pending.head);
        let Some(id) = repo.head()?.filter(|id| Some(*id) != before) else { return Ok(None) };
        let history = repo.objects().reader();
        let mut commit = history.commit(id)?;
        let actual = fingerprint(&commit, &Message::stored(&commit.message));
        if let Some(expected) = pending.expected.as_ref().filter(|expected| expected.fingerprint == actual) {
            repo.add_notes(expected.note.clone().map(|text| Note { commit: id, text }).as_slice())?;
            return Ok(None);
        }

        let replaced = match before.filter(|before| !commit.parents.contains(before)) {
            Some(before) if history.commit(before)?.parents == commit.parents => Some(before),
            // A merge drops a parent that another contains. Any other commit is not the one that the note is about.
            Some(_) if commit.parents.len() < 2 => return Ok(None),
            _ => None,
        };
        let stored = commit.message.clone();
        if pending.expected.is_some_and(|expected| expected.amends != replaced.is_some()) {
            commit.message = Message::stored(&stored).without_claims().text();
        }
        let origin = pending.origin.replacing(replaced);
        let sealed = self.sealer(&repo).seal(&commit, &origin, Some(&self.claims()?))?;
        commit.message.clone_from(&sealed.message);
        let remade = if sealed.message == stored { id } else { repo.recommit(id, &commit)? };
        repo.add_notes(sealed.note_on(remade).as_slice())?;
        if remade == id {
            return Ok(None);
        }
        repo.swap_head(id, remade, "lanekeeper: seal")?;
        Ok(Some(Notice::Remade(remade)))
    }

    /// reference-transaction, once `git history` has moved these refs.
    pub fn seal_rewritten(&self, updates: &[u8]) -> Result<Option<Notice>> {
        Ok(history::seal(self.sealer(&self.repo()?), updates, &self.claims()?)?.map(Notice::Remade))
    }

    fn stamp(
        &self,
        repo: &Repo,
        file: &Path,
        text: &[u8],
        state: &CommitState,
        mut pending: Pending,
    ) -> Result<Option<Notice>> {
        let prefix = self.stripped_prefix(repo, text, state);
        let comments = Comments::stripped_by(prefix.as_ref());
        // git must be left to abort. If it commits after all, `confirm` seals the commit.
        if pending.from_template || Message::new(text, comments).is_empty() {
            return pending.write(self.location).map(|()| None);
        }
        let replaced = state.head.filter(|_| state.amends);
        let origin = state.origin.clone().replacing(replaced);
        let author = match origin.inputs().first().filter(|_| self.invocation.is_sequencer) {
            Some(input) => repo.objects().reader().commit(*input)?.author,
            None => repo.author()?,
        };
        let draft = Commit::draft(repo.staged_tree()?, state.parents(repo)?, author, text);
        let sealed = self.sealer(repo).seal_text(&draft, comments, &origin, Some(&self.claims()?))?;
        if sealed.message != text {
            write(file, &sealed.message)?;
        }
        let fingerprint = fingerprint(&draft, &Message::new(&sealed.message, comments));
        pending.expected = Some(Expected { amends: replaced.is_some(), fingerprint, note: sealed.note });
        pending.write(self.location)?;
        let is_news = !matches!(origin, CommitOrigin::Replay(_));
        Ok(sealed.withheld_for.filter(|_| is_news).map(|input| Notice::Withheld(Box::new(input))))
    }

    /// The prefix of the lines that git will strip as comments, if it will.
    fn stripped_prefix(&self, repo: &Repo, text: &[u8], state: &CommitState) -> Option<BString> {
        let cleanup = self.invocation.cleanup.clone().or_else(|| repo.callers_config("commit.cleanup"));
        // git sets the editor to `:` when it will run none. So may a user, but then the text is git's blank form.
        let edits = self.peer.env.text("GIT_EDITOR") != Some(":") || text.starts_with(b"\n");
        let strips = match cleanup.as_ref().map(|mode| mode.as_bytes()) {
            Some(b"strip") => true,
            Some(b"verbatim" | b"whitespace") => false,
            _ => edits || state.folds,
        };
        let configured =
            || repo.callers_config("core.commentString").or_else(|| repo.callers_config("core.commentChar"));
        strips.then(|| match configured() {
            Some(prefix) if prefix == "auto" => {
                let marks = b"#;@!$%^&|:";
                let bare = text.lines().find(|line| matches!(line, [mark] if marks.contains(mark)));
                bare.unwrap_or(b"#").into()
            }
            prefix => prefix.filter(|prefix| !prefix.is_empty()).unwrap_or_else(|| "#".into()),
        })
    }

    fn pending(&self, state: &CommitState, from_template: bool) -> Pending {
        let (head, origin) = (state.head, state.origin.clone());
        Pending { git: self.invocation.process, head, origin, from_template, expected: None }
    }

    fn claims(&self) -> Result<Claims> {
        let grant = grant::held_by_ancestor(self.store, &self.session.id, self.peer)?;
        Ok(Claims::of_session(self.session).with(Field::Authorization, grant.as_ref().map(|id| id.as_str())))
    }

    fn repo(&self) -> Result<Repo> {
        Ok(Repo::open(self.location.clone(), &self.peer.env)?)
    }

    fn sealer(&'a self, repo: &'a Repo) -> Sealer<'a> {
        Sealer { repo, store: self.store, env: &self.peer.env, settings: &self.session.policy.config.provenance }
    }
}

fn read(file: &Path) -> Result<Vec<u8>> {
    Ok(std::fs::read(file).map_err(failed("read", file))?)
}

/// Writes over the old text. Emptying the file first would make ext4 flush it to the disk.
fn write(file: &Path, text: &[u8]) -> Result<()> {
    use std::io::Write;

    let opened = std::fs::File::options().write(true).open(file);
    let written = opened.and_then(|mut file| file.write_all(text).and_then(|()| file.set_len(text.len() as u64)));
    Ok(written.map_err(failed("write", file))?)
}
