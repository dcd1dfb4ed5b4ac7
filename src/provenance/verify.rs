//! Checking seals.

use std::num::NonZero;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::Serialize;

use super::keys::{Authenticity, Keys, Signers};
use super::message::Message;
use super::seal::Seal;
use super::{Claims, Error, Field, Result, Sealer, Status, change};
use crate::repo::{Commit, History, ObjectId, Objects, Range, RefName, Walk};

/// How many neighbouring commits one thread checks with one reader. Memory follows this, and not the range.
const RUN: usize = 512;
const MAX_THREADS: usize = 8;
const MAX_SIGNERS_FILE: u64 = 4 << 20;

/// Why a commit has its status.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Finding {
    Genuine,
    NoClaims,
    OtherChange,
    NoParent,
    Joined,
    UnknownHmacKey,
    UnknownSigner,
    NewerFormat,
    NoSeal,
    Malformed,
    WrongSignature,
}

impl Finding {
    /// The status, the reason, and what to do.
    fn meaning(self) -> (Status, &'static str, Option<&'static str>) {
        const DISOWN: &str =
            "find out who wrote these trailers; then drop the commit, or have a person reword it without them";
        let (status, reason, fix) = match self {
            Self::Genuine => {
                return (Status::Verified, "the seal covers these claims, this author and this change", None);
            }
            Self::NoClaims => return (Status::Unsealed, "it has no agent trailers", None),
            Self::OtherChange => (
                Status::Stale,
                "the seal is genuine, but was made for another change",
                "review the commit, then have the supervisor adopt it with `lanekeeper reseal COMMIT`",
            ),
            Self::NoParent => (
                Status::Stale,
                "the seal is genuine, but this shallow clone lacks the parent to check the change against",
                "fetch more history with `git fetch --unshallow`",
            ),
            Self::Joined => (
                Status::Squashed,
                "it holds the seals of commits that were joined, and none of its own",
                "verify before squashing, or review it and have the supervisor run `lanekeeper reseal COMMIT`",
            ),
            Self::UnknownHmacKey => (
                Status::UnknownKey,
                "it was sealed with an HMAC key that is not on this machine",
                "set LANEKEEPER_SEAL_KEY to what `lanekeeper key export` prints where it was sealed",
            ),
            Self::UnknownSigner => (
                Status::UnknownKey,
                "its key is not an allowed signer for the time of the seal",
                "add the public key to the allowed signers on the trusted base, in a change of its own",
            ),
            Self::NewerFormat => (Status::UnknownKey, "its seal has a newer format", "upgrade lanekeeper"),
            Self::NoSeal => (Status::Forged, "it has agent trailers and no seal", DISOWN),
            Self::Malformed => (Status::Forged, "its seal is malformed", DISOWN),
            Self::WrongSignature => (Status::Forged, "its trailers or its author differ from what was sealed", DISOWN),
        };
        (status, reason, Some(fix))
    }
}

/// One commit, checked.
#[derive(Debug, Clone, Serialize)]
pub struct Report {
    #[serde(serialize_with = "as_text")]
    pub commit: ObjectId,
    pub status: Status,
    pub reason: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<&'static str>,
    pub subject: String,
    pub author: String,
    /// What the message says. It is a fact only if the status is `verified`.
    #[serde(skip_serializing_if = "Claims::is_empty")]
    pub claims: Claims,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// The key's principals among the allowed signers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signer: Option<String>,
}

fn as_text<S: serde::Serializer>(id: &ObjectId, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(id)
}

pub struct Verifier<'a> {
    objects: Objects<'a>,
    shallow: Vec<ObjectId>,
    pub(super) keys: Keys,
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
        let tree = base.map_or(Ok(history.empty_tree()), |base| history.commit(base).map(|base| base.tree))?;
        let file = history.entry_at(tree, path.as_os_str().as_bytes())?.filter(|entry| entry.is_file());
        let text = file.map(|file| history.blob(file.id, MAX_SIGNERS_FILE)).transpose()?.flatten();
        self.verifier_of(&text.unwrap_or_default())
    }

    /// A verifier that takes its allowed signers from a file on disk.
    pub fn verifier_with(&self, signers: &Path) -> Result<Verifier<'a>> {
        let failed = |cause| Error::Signers { path: PathBuf::from(signers), cause };
        self.verifier_of(&std::fs::read(signers).map_err(failed)?)
    }

    pub(super) fn verifier_of(&self, signers: &[u8]) -> Result<Verifier<'a>> {
        let (objects, keys) = (self.repo.objects_with_incoming()?, self.keys(Signers::parse(&signers.to_str_lossy()))?);
        Ok(Verifier { shallow: objects.shallow(), objects, keys })
    }

    /// The default branch, as `origin` has it if it does.
    pub fn default_base(&self) -> Result<Option<ObjectId>> {
        let Some(name) = self.repo.default_branch()? else { return Ok(None) };
        let fetched = self.repo.target_of(&RefName::tracking(b"origin", name.bytes()))?;
        Ok(fetched.or(self.repo.branch_tip(&name)?))
    }
}

impl Verifier<'_> {
    /// The numbers of the allowed-signers lines that could not be read.
    pub fn bad_signer_lines(&self) -> &[usize] {
        &self.keys.signers.bad_lines
    }

    /// Checks a range's commits, newest first, as the caller asks for them.
    pub fn check_range(&self, range: &Range) -> Result<impl Iterator<Item = Result<Report>>> {
        let threads = std::thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS);
        let mut walk = self.objects.walk(range)?;
        let take = move |walk: &mut Walk<'_>| walk.take(RUN * threads).collect::<Result<Vec<_>, _>>();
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
        let message = Message::stored(&commit.message);
        let mut claims = message.claims();
        let seals: Vec<_> = claims.all(Field::Seal).collect();
        let seal = seals.first().and_then(|value| Seal::parse(value));
        let mut signer = None;
        let mut finding = match (&seals[..], &seal) {
            ([], _) if claims.is_empty() => Finding::NoClaims,
            ([], _) => Finding::NoSeal,
            ([_], Some(seal)) => match self.keys.authenticate(seal, &seal.payload(&commit.author, &claims)) {
                Authenticity::Genuine(principals) => {
                    signer = principals.map(str::to_owned);
                    self.match_change(history, id, commit, seal)?
                }
                Authenticity::Wrong => Finding::WrongSignature,
                Authenticity::UnknownKey if seal.key.starts_with("hmac:") => Finding::UnknownHmacKey,
                Authenticity::UnknownKey => Finding::UnknownSigner,
            },
            ([value], None) if Seal::is_newer(value) => Finding::NewerFormat,
            _ => Finding::Malformed,
        };
        if finding != Finding::Genuine {
            let blocks = message.sealed_blocks();
            if blocks.len() > usize::from(seal.is_some()) {
                (finding, claims) = (Finding::Joined, Claims::combined(blocks));
            }
        }
        let (status, reason, fix) = finding.meaning();
        let (subject, author, key) = (commit.subject(), commit.author.to_string(), seal.map(|seal| seal.key));
        let claims = claims.with(Field::Seal, None);
        Ok(Report { commit: id, status, reason, fix, subject, author, claims, key, signer })
    }

    fn match_change(&self, history: &History<'_>, id: ObjectId, commit: &Commit, seal: &Seal) -> Result<Finding> {
        if self.shallow.binary_search(&id).is_ok() && matches!(commit.parents[..], [parent] if !history.has(parent)) {
            return Ok(Finding::NoParent);
        }
        Ok(if change::identity(history, commit)? == seal.change { Finding::Genuine } else { Finding::OtherChange })
    }
}
