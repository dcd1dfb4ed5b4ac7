//! Deciding a new commit's trailers from how it was made. A rewrite is never more trusted than what went into it.

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::change::{self, Identity};
use super::check_run::check_run_of;
use super::message::{Comments, Message};
use super::seal::{self, Seal};
use super::{Claims, Field, Report, Result, Sealer, Status, Verifier};
use crate::policy::settings::Place;
use crate::repo::{Commit, History, Note, ObjectId};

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

/// A commit's message and note, as they should be.
pub struct Sealed {
    pub message: BString,
    pub(super) note: Option<BString>,
    /// The input that kept the commit from being sealed, if one did.
    pub withheld_for: Option<Report>,
}

impl Sealed {
    /// What has to be added to the notes, once the commit is made.
    pub fn note_on(&self, commit: ObjectId) -> Option<Note> {
        self.note.clone().map(|text| Note { commit, text })
    }

    /// A message that has no claims, and a block of them to go with it.
    pub(super) fn with_block(message: &Message<'_>, block: &Claims, place: Place) -> Self {
        match place {
            Place::Trailers => Self::plain(message.with_trailers(&block.lines())),
            Place::Notes => Self { note: Some(block.lines().into()), ..Self::plain(message.text()) },
        }
    }

    fn plain(message: BString) -> Self {
        Self { message, note: None, withheld_for: None }
    }
}

/// A commit that goes into another.
struct Input {
    commit: Commit,
    report: Report,
}

impl Sealer<'_> {
    /// The message and note for `draft`, sealed if every commit that it is made from is verified.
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
        let verifier = (!origin.inputs().is_empty()).then(|| self.verifier(None)).transpose()?;
        let history = verifier.as_ref().map_or_else(|| self.repo.objects(), |it| it.objects.clone()).reader();
        let mut inputs = verifier.as_ref().map_or(Ok(Vec::new()), |it| Input::all(it, &history, origin.inputs()))?;
        if let (CommitOrigin::Reuse(_), [input]) = (origin, &inputs[..])
            && change::identity(&history, &input.commit).ok() != Some(change::identity(&history, draft)?)
        {
            inputs.clear();
        }
        let (message, is_replay) = (Message::new(&draft.message, comments), matches!(origin, CommitOrigin::Replay(_)));
        let place = match &inputs[..] {
            _ if message.is_blank() => Place::Notes,
            [input] if is_replay => input.report.place,
            _ => self.settings.place,
        };
        if let Some((weakest, verifier)) = inputs.iter().max_by_key(|it| weakness(it.report.status)).zip(verifier)
            && weakest.report.status != Status::Verified
        {
            let (_, said) = verifier.statement(&history, weakest.report.commit, &weakest.commit)?;
            let inherited = inherit(&message, place, (weakest.report.status, Message::stored(&said)), inputs.len());
            return Ok(Sealed { withheld_for: Some(weakest.report.clone()), ..inherited });
        }

        let Some(block) = self.block_for(&history, draft, origin, &inputs, maker)? else {
            return Ok(Sealed::plain(draft.message.clone()));
        };
        let bare = match origin {
            CommitOrigin::Squash(_) if message.claims() != block => message.without_sealed_blocks().without_claims(),
            _ => message.without_claims(),
        };
        let credited = if is_replay { bare.text() } else { self.with_credits(&bare, &block) };
        let message = Message::new(&draft.message, comments);
        if place == Place::Trailers && message.claims() == block && credited == bare.text() {
            return Ok(Sealed::plain(draft.message.clone()));
        }
        Ok(Sealed::with_block(&Message::new(&credited, comments), &block, place))
    }

    /// The claims and the seal for a commit whose inputs are all verified. `None` if no agent had a hand in it.
    fn block_for(
        &self,
        history: &History<'_>,
        draft: &Commit,
        origin: &CommitOrigin,
        inputs: &[Input],
        maker: Option<&Claims>,
    ) -> Result<Option<Claims>> {
        let change = change::identity(history, draft)?;
        if let [Input { commit, report }] = inputs {
            if let Some(seal) = report.seal.as_ref().filter(|it| it.change == change && commit.author == draft.author) {
                return Ok(Some(with_seal(report.claims.clone(), seal)));
            }
            if matches!(origin, CommitOrigin::Replay(_)) && self.is_clean_replay(history, commit, draft)? {
                return self.sign(draft, change, report.claims.clone()).map(Some);
            }
        }
        let mut parts: Vec<_> = inputs.iter().map(|input| input.report.claims.clone()).collect();
        // Joining commits writes no line, so their makers come first.
        let at = if matches!(origin, CommitOrigin::Squash(_)) { parts.len() } else { 0 };
        parts.splice(at..at, maker.cloned());
        let claims = Claims::combined(parts);
        if claims.is_empty() {
            return Ok(None);
        }
        let run = check_run_of(self.store, draft.tree)?;
        self.sign(draft, change, claims.with(Field::Verification, run.as_deref())).map(Some)
    }

    /// The claims, followed by their seal.
    pub(super) fn sign(&self, commit: &Commit, change: Identity, claims: Claims) -> Result<Claims> {
        let signer = self.signer()?;
        let mut seal = Seal { key: signer.name(), time: seal::now(), change, signature: Vec::new() };
        seal.signature = signer.sign(&seal.payload(&commit.author, &claims), self.env)?;
        Ok(with_seal(claims, &seal))
    }

    fn is_clean_replay(&self, history: &History<'_>, original: &Commit, draft: &Commit) -> Result<bool> {
        let (before, onto) = (change::base_tree(history, original)?, change::base_tree(history, draft)?);
        Ok(original.author == draft.author && self.repo.replays_to(before, original.tree, onto, draft.tree))
    }
}

impl Input {
    fn all(verifier: &Verifier<'_>, history: &History<'_>, ids: &[ObjectId]) -> Result<Vec<Self>> {
        let input = |id: &ObjectId| {
            let commit = history.commit(*id)?;
            Ok(Self { report: verifier.check(history, *id, &commit)?, commit })
        };
        ids.iter().map(input).collect()
    }
}

fn with_seal(mut claims: Claims, seal: &Seal) -> Claims {
    claims.0.push((Field::Seal, seal.to_string().into()));
    claims
}

fn weakness(status: Status) -> u8 {
    match status {
        Status::Verified => 0,
        Status::Unsealed => 1,
        Status::Stale | Status::Squashed | Status::UnknownKey => 2,
        Status::Forged => 3,
    }
}

/// What a commit gets that gets no seal. Even a new message must not make a failing input pass as a person's.
fn inherit(message: &Message<'_>, place: Place, (status, old): (Status, Message<'_>), inputs: usize) -> Sealed {
    if status == Status::Unsealed || message.has_provenance() {
        return Sealed::plain(message.text());
    }
    if status == Status::Forged || (inputs == 1 && status != Status::Squashed) || old.sealed_blocks().is_empty() {
        return Sealed::with_block(message, &old.claims(), place);
    }
    let indented: Vec<u8> = old.sealed_blocks().iter().flat_map(Claims::quoted_lines).collect();
    match place {
        Place::Trailers => Sealed::plain(message.with_paragraph(&indented)),
        Place::Notes => Sealed { note: Some(indented.into()), ..Sealed::plain(message.text()) },
    }
}
