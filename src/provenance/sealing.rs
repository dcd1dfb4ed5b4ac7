//! Deciding a new commit's trailers from how it was made. A rewrite is never more trusted than what went into it.

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::change::{self, Identity};
use super::check_run::check_run_of;
use super::message::{Comments, Message};
use super::seal::Seal;
use super::{Claims, Field, Report, Result, Sealer, Status};
use crate::repo::{Commit, History, ObjectId};
use crate::store::Timestamp;

/// Which commits a new one is made from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CommitOrigin {
    /// New work. A merge counts, since its parents stay in the history and answer for themselves.
    Fresh,
    /// It takes this commit's place.
    Amend(ObjectId),
    /// This commit, applied somewhere else.
    Replay(ObjectId),
    /// It borrows this commit's message, and is new work unless it makes the same change.
    Reuse(ObjectId),
    /// These commits, oldest first, joined into one.
    Squash(Vec<ObjectId>),
}

impl CommitOrigin {
    pub(super) fn inputs(&self) -> &[ObjectId] {
        match self {
            Self::Fresh => &[],
            Self::Amend(id) | Self::Replay(id) | Self::Reuse(id) => std::slice::from_ref(id),
            Self::Squash(ids) => ids,
        }
    }
}

/// A commit's message, with the trailers that it should have.
pub struct Sealed {
    pub message: BString,
    /// The input that kept the commit from being sealed, if one did.
    pub withheld_for: Option<Report>,
}

/// A commit that goes into another.
struct Input {
    commit: Commit,
    report: Report,
}

impl Sealer<'_> {
    /// The message for `draft`, sealed if every commit that it is made from is verified.
    ///
    /// `maker` is the agent at work. With none, only a squash or replay of agents' commits is sealed.
    pub fn seal(&self, draft: &Commit, origin: &CommitOrigin, maker: Option<&Claims>) -> Result<Sealed> {
        self.seal_text(draft, Comments::Kept, origin, maker)
    }

    pub(super) fn seal_text(
        &self,
        draft: &Commit,
        comments: Comments<'_>,
        origin: &CommitOrigin,
        maker: Option<&Claims>,
    ) -> Result<Sealed> {
        let history = self.repo.objects().reader();
        let message = Message::new(&draft.message, comments);
        let mut inputs = self.inputs(&history, origin.inputs())?;
        if let (CommitOrigin::Reuse(_), [input]) = (origin, &inputs[..])
            && change::identity(&history, &input.commit).ok() != Some(change::identity(&history, draft)?)
        {
            inputs.clear();
        }
        if let Some(weakest) = inputs.iter().max_by_key(|input| weakness(input.report.status))
            && weakest.report.status != Status::Verified
        {
            let message = inherit(message, weakest, inputs.len());
            return Ok(Sealed { message, withheld_for: Some(weakest.report.clone()) });
        }

        let change = change::identity(&history, draft)?;
        let block = match &inputs[..] {
            [input] if input.still_holds(draft, change) => Message::stored(&input.commit.message).claims(),
            [input]
                if matches!(origin, CommitOrigin::Replay(_))
                    && self.is_clean_replay(&history, &input.commit, draft)? =>
            {
                self.sign(draft, change, input.report.claims.clone())?
            }
            _ => {
                let mut parts: Vec<_> = inputs.iter().map(|input| input.report.claims.clone()).collect();
                // Joining commits writes no line, so their makers come first.
                let at = if matches!(origin, CommitOrigin::Squash(_)) { parts.len() } else { 0 };
                parts.splice(at..at, maker.cloned());
                let claims = Claims::combined(parts);
                if claims.is_empty() {
                    return Ok(Sealed { message: draft.message.clone(), withheld_for: None });
                }
                let run = check_run_of(self.store, draft.tree)?;
                self.sign(draft, change, claims.with(Field::Verification, run.as_deref()))?
            }
        };
        let message = match origin {
            _ if message.claims() == block => draft.message.clone(),
            CommitOrigin::Squash(_) => message.without_sealed_blocks().without_claims().with_trailers(&block.lines()),
            _ => message.without_claims().with_trailers(&block.lines()),
        };
        Ok(Sealed { message, withheld_for: None })
    }

    /// The claims, followed by their seal.
    pub(super) fn sign(&self, commit: &Commit, change: Identity, mut claims: Claims) -> Result<Claims> {
        let signer = self.signer()?;
        let time = Timestamp::now().system_time().duration_since(std::time::UNIX_EPOCH).unwrap_or_default().as_secs();
        let mut seal = Seal { key: signer.name(), time, change, signature: Vec::new() };
        seal.signature = signer.sign(&seal.payload(&commit.author, &claims), self.env)?;
        claims.0.push((Field::Seal, seal.to_string().into()));
        Ok(claims)
    }

    fn inputs(&self, history: &History<'_>, ids: &[ObjectId]) -> Result<Vec<Input>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let verifier = self.verifier(None)?;
        let input = |id: &ObjectId| {
            let commit = history.commit(*id)?;
            Ok(Input { report: verifier.check(history, *id, &commit)?, commit })
        };
        ids.iter().map(input).collect()
    }

    fn is_clean_replay(&self, history: &History<'_>, original: &Commit, draft: &Commit) -> Result<bool> {
        let (before, onto) = (change::base_tree(history, original)?, change::base_tree(history, draft)?);
        Ok(original.author == draft.author && self.repo.replays_to(before, original.tree, onto, draft.tree))
    }
}

impl Input {
    fn still_holds(&self, draft: &Commit, change: Identity) -> bool {
        let claims = Message::stored(&self.commit.message).claims();
        let seal = claims.all(Field::Seal).next().and_then(|value| Seal::parse(value));
        self.commit.author == draft.author && seal.is_some_and(|seal| seal.change == change)
    }
}

fn weakness(status: Status) -> u8 {
    match status {
        Status::Verified => 0,
        Status::Unsealed => 1,
        Status::Stale | Status::Squashed | Status::UnknownKey => 2,
        Status::Forged => 3,
    }
}

/// The message of a commit that gets no seal. Even a new message must not make a failing input pass as a person's.
fn inherit(message: Message<'_>, weakest: &Input, inputs: usize) -> BString {
    let old = Message::stored(&weakest.commit.message);
    let status = weakest.report.status;
    if status == Status::Unsealed || !message.claims().is_empty() || !message.sealed_blocks().is_empty() {
        return message.text();
    }
    if status == Status::Forged || (inputs == 1 && status != Status::Squashed) || old.sealed_blocks().is_empty() {
        return message.with_trailers(&old.claims().lines());
    }
    // Indented, as `git merge --squash` leaves them, so that they are a record and no claim.
    let lines: Vec<u8> = old.sealed_blocks().iter().flat_map(Claims::lines).collect();
    let indented = lines.split_inclusive(|byte| *byte == b'\n').flat_map(|line| [b"    ", line].concat());
    message.with_paragraph(&indented.collect::<Vec<_>>())
}
