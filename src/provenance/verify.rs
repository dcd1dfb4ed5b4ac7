//! Checking seals.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::BString;

use super::keys::{Authenticity, BadLine, Keys, Signers};
use super::message::{self, Message};
use super::report::{Finding, Report};
use super::seal::Seal;
use super::{Claims, Error, Field, Result, Sealer, change};
use crate::policy::settings::Place;
use crate::repo::{Commit, History, Notes, ObjectId, Objects, Range, RefName, Walk};

/// How many neighbouring commits one thread checks with one reader. Memory follows this, and not the range.
const RUN: usize = 512;
const MAX_THREADS: usize = 8;
const MAX_SIGNERS_FILE: u64 = 4 << 20;

pub(super) fn threads() -> usize {
    crate::sys::cores().min(MAX_THREADS)
}

pub struct Verifier<'a> {
    pub(super) objects: Objects<'a>,
    pub(super) notes: Notes,
    shallow: Vec<ObjectId>,
    pub(super) keys: Keys,
    /// The checkout's allowed signers. They allow nothing, and only explain.
    proposed: Signers,
}

/// One block of claims, checked.
struct Checked {
    finding: Finding,
    claims: Claims,
    seal: Option<Seal>,
    signer: Option<String>,
}

impl<'a> Sealer<'a> {
    /// A verifier that takes its allowed signers from `base`, or with none from the default branch.
    pub fn verifier(&self, base: Option<ObjectId>) -> Result<Verifier<'a>> {
        let path = self.env.expand_home(&self.settings.allowed_signers);
        if path.is_absolute() {
            return self.verifier_with(&path);
        }
        let history = self.repo.objects().reader();
        let base = base.map_or_else(|| self.default_base(), |base| Ok(Some(base)))?.filter(|base| history.has(*base));
        let signers_at = |commit: Option<ObjectId>| -> Result<_> {
            let tree = commit.map_or(Ok(history.empty_tree()), |id| history.commit(id).map(|it| it.tree))?;
            let file = history.entry_at(tree, path.as_os_str().as_bytes())?.filter(|entry| entry.is_file());
            let text = file.map(|file| history.blob(file.id, MAX_SIGNERS_FILE)).transpose()?.flatten();
            Ok(Signers::parse(&text.unwrap_or_default()))
        };
        let proposed = signers_at(self.repo.head().ok().flatten()).unwrap_or_default();
        Ok(Verifier { proposed, ..self.verifier_of(signers_at(base)?)? })
    }

    /// A verifier that takes its allowed signers from a file on disk.
    pub fn verifier_with(&self, signers: &Path) -> Result<Verifier<'a>> {
        let failed = |cause| Error::Signers { path: PathBuf::from(signers), cause };
        self.verifier_of(Signers::parse(&std::fs::read(signers).map_err(failed)?))
    }

    fn verifier_of(&self, signers: Signers) -> Result<Verifier<'a>> {
        let (objects, notes, keys) = (self.repo.all_objects()?, self.repo.notes()?, self.keys(signers)?);
        Ok(Verifier { shallow: objects.shallow(), objects, notes, keys, proposed: Signers::default() })
    }

    /// The default branch, as `origin` has it if it does.
    pub fn default_base(&self) -> Result<Option<ObjectId>> {
        let Some(name) = self.repo.default_branch()? else { return Ok(None) };
        let fetched = self.repo.target_of(&RefName::tracking(b"origin", name.bytes()))?;
        Ok(fetched.or(self.repo.branch_tip(&name)?))
    }
}

impl Verifier<'_> {
    pub fn bad_signer_lines(&self) -> &[BadLine] {
        &self.keys.signers.bad_lines
    }

    /// Checks a range's commits, newest first, as the caller asks for them.
    pub fn check_range(&self, range: &Range) -> Result<impl Iterator<Item = Result<Report>>> {
        let (batch, mut walk) = (RUN * threads(), self.objects.walk(range)?);
        let take = move |walk: &mut Walk<'_>| walk.take(batch).collect::<Result<Vec<_>, _>>();
        let mut next = Some(take(&mut walk));
        let batches = std::iter::from_fn(move || {
            let (ids, objects) = match next.take()?.and_then(|ids| Ok((ids, self.objects.afresh()?))) {
                Ok(batch) => Some(batch).filter(|(ids, _)| !ids.is_empty())?,
                Err(error) => return Some(vec![Err(error.into())]),
            };
            walk.read_from(&objects);
            Some(std::thread::scope(|scope| {
                let runs: Vec<_> = ids.chunks(RUN).map(|run| scope.spawn(|| self.check_run(&objects, run))).collect();
                next = Some(take(&mut walk));
                runs.into_iter().flat_map(|run| run.join().expect("a panic ends the process")).collect()
            }))
        });
        Ok(batches.flatten())
    }

    pub fn check_one(&self, id: ObjectId) -> Result<Report> {
        let history = self.objects.reader();
        self.check(&history, id, &history.commit(id)?)
    }

    fn check_run(&self, objects: &Objects<'_>, ids: &[ObjectId]) -> Vec<Result<Report>> {
        let history = objects.cached_reader();
        let check = |id: &ObjectId| self.check(&history, *id, &history.commit(*id)?);
        if !matches!(ids, [newest, .., oldest] if history.packs_in_order(*oldest, *newest)) {
            return ids.iter().map(check).collect();
        }
        let mut reports: Vec<_> = ids.iter().rev().map(check).collect();
        reports.reverse();
        reports
    }

    pub(super) fn check(&self, history: &History<'_>, id: ObjectId, commit: &Commit) -> Result<Report> {
        let (place, text) = self.statement(history, id, commit)?;
        let message = Message::stored(&text);
        let mut checked = self.check_block(history, id, commit, message.claims())?;
        if checked.finding != Finding::Genuine {
            let blocks = message.sealed_blocks();
            if blocks.len() > usize::from(checked.seal.is_some()) {
                // git may have added a rewritten commit's old note after its new one.
                let others = blocks.iter().filter(|_| place == Place::Notes);
                let others = others.map(|block| self.check_block(history, id, commit, block.clone()));
                let holding = others.collect::<Result<Vec<_>>>()?.into_iter().find(|it| it.finding == Finding::Genuine);
                let claims = Claims::combined(blocks);
                checked = holding.unwrap_or(Checked { finding: Finding::Joined, claims, ..checked });
            }
        }
        let Checked { finding, claims, seal, signer } = checked;
        let (status, reason, fix) = finding.meaning();
        let (subject, author, key) = (commit.subject(), commit.author.to_string(), seal.clone().map(|seal| seal.key));
        let claims = claims.with(Field::Seal, None);
        Ok(Report { commit: id, status, reason, fix, subject, author, claims, key, signer, seal, place })
    }

    /// What a commit says of its makers, as a message: its own, or its note under a title if its own has no claims.
    pub(super) fn statement(&self, history: &History<'_>, id: ObjectId, commit: &Commit) -> Result<(Place, BString)> {
        let may_have_note = !self.notes.is_empty() && Message::stored(&commit.message).claims().is_empty();
        let note = may_have_note.then(|| self.notes.of(history, id)).transpose()?.flatten();
        let note = note.map(|note| message::of_note(&note));
        Ok(match note.filter(|note| Message::stored(note).has_provenance()) {
            Some(note) => (Place::Notes, note),
            None => (Place::Trailers, commit.message.clone()),
        })
    }

    fn check_block(&self, history: &History<'_>, id: ObjectId, commit: &Commit, claims: Claims) -> Result<Checked> {
        let seals: Vec<_> = claims.all(Field::Seal).collect();
        let seal = seals.first().and_then(|value| Seal::parse(value));
        let mut signer = None;
        let finding = match (&seals[..], &seal) {
            ([], _) if claims.is_empty() => Finding::NoClaims,
            ([], _) => Finding::NoSeal,
            ([_], Some(seal)) => match self.keys.authenticate(seal, &seal.payload(&commit.author, &claims)) {
                Authenticity::Genuine(principals) => {
                    signer = principals.map(str::to_owned);
                    self.match_change(history, id, commit, seal)?
                }
                Authenticity::Wrong => Finding::WrongSignature,
                Authenticity::Barred(why) => Finding::BarredSigner(why),
                Authenticity::UnknownKey if seal.key.starts_with("hmac:") => Finding::UnknownHmacKey,
                Authenticity::UnknownKey if self.proposed.allows(&seal.key, seal.time) => Finding::ProposedSigner,
                Authenticity::UnknownKey => Finding::UnknownSigner,
            },
            ([value], None) if Seal::is_newer(value) => Finding::NewerFormat,
            _ => Finding::Malformed,
        };
        Ok(Checked { finding, claims, seal, signer })
    }

    fn match_change(&self, history: &History<'_>, id: ObjectId, commit: &Commit, seal: &Seal) -> Result<Finding> {
        if self.shallow.binary_search(&id).is_ok() && matches!(commit.parents[..], [parent] if !history.has(parent)) {
            return Ok(Finding::NoParent);
        }
        Ok(if change::identity(history, commit)? == seal.change { Finding::Genuine } else { Finding::OtherChange })
    }
}
