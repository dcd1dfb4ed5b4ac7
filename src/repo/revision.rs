//! From what a person types to objects and ranges, and how commits are related.

use bstr::{BStr, ByteSlice};

use super::error::{Doing, Error, Result};
use super::id::ObjectId;
use super::names::RefName;
use super::repository::{Backend, Repo};
use super::walk::Range;

impl Repo {
    /// The object that a revision names, if it names one. A damaged ref is an error.
    pub fn resolve(&self, revision: &BStr) -> Result<Option<ObjectId>> {
        let git =
            || self.git().map(|git| git.args(["rev-parse", "--quiet", "--verify", "--end-of-options"]).bytes(revision));
        let found = match self.backend {
            // git dies of a branch with no upstream, which names nothing all the same.
            _ if is_beyond_gix(revision) => ObjectId::from_hex(&git()?.output()?.stdout).ok(),
            Backend::Git => git()?.answer()?.map(|id| ObjectId::from_hex(&id)).transpose()?,
            _ => self.gix.rev_parse_single(revision).ok().map(ObjectId::from),
        };
        if found.is_some() || self.backend == Backend::Git {
            return Ok(found);
        }
        // gix fails alike for what is missing and what is damaged, so the ref that it starts from is read again.
        let name = &revision[..revision.find_byteset(b"~^:").unwrap_or(revision.len())];
        let name = name.split_once_str("@{").map_or(name.as_bytes(), |(name, _)| name);
        let name = if matches!(name, b"" | b"@") { RefName::head() } else { RefName::new(name) };
        if !name.is_valid() {
            return Ok(None);
        }
        let doing = || format!("read {name}");
        let mut found = self.gix.try_find_reference(name.bytes()).doing(doing())?;
        if let Some(target) = found.as_ref().and_then(|found| found.target().try_name().map(ToOwned::to_owned)) {
            found = self.gix.try_find_reference(target.as_bstr()).doing(doing())?;
        }
        if let Some(id) = found.as_ref().and_then(|found| found.try_id()) {
            self.gix.find_header(id).doing(doing())?;
        }
        Ok(None)
    }

    /// The commit that a revision names.
    pub fn commit_of(&self, revision: &BStr) -> Result<ObjectId> {
        // Not by adding `^{commit}`, which a search such as `:/text` would take for more of its text.
        let id = self.resolve(revision)?.map(|id| self.objects().reader().peel(id)).transpose()?.flatten();
        id.ok_or_else(|| Error::UnknownRevision(revision.to_owned()))
    }

    /// The ref that a revision such as `@{-1}` stands for.
    pub fn ref_named(&self, revision: &BStr) -> Result<RefName> {
        let git = self.git()?.args(["rev-parse", "--verify", "--symbolic-full-name", "--end-of-options"]);
        Ok(RefName::new(git.bytes(revision).run()?.trim()))
    }

    /// Reads `A`, `^A`, `A..B`, `A...B` and `A^!`.
    pub fn range<'a>(&self, words: impl IntoIterator<Item = &'a BStr>) -> Result<Range> {
        let commit = |name: &[u8]| self.commit_of(if name.is_empty() { "HEAD".into() } else { name.as_bstr() });
        let mut range = Range::default();
        for word in words {
            if let Some((left, right)) = word.split_once_str("...") {
                let [left, right] = [commit(left)?, commit(right)?];
                let bases = self.gix.merge_bases_many(left.0, &[right.0]).doing("find the merge bases")?;
                range.hidden.extend(bases.into_iter().map(ObjectId::from));
                range.tips.extend([left, right]);
            } else if let Some((base, tip)) = word.split_once_str("..") {
                range.hidden.push(commit(base)?);
                range.tips.push(commit(tip)?);
            } else if let Some(name) = word.strip_suffix(b"^!") {
                let id = commit(name)?;
                range.hidden.extend(self.commit(id)?.parents);
                range.tips.push(id);
            } else if let Some(name) = word.strip_prefix(b"^") {
                range.hidden.push(commit(name)?);
            } else {
                range.tips.push(self.commit_of(word)?);
            }
        }
        Ok(range)
    }

    /// The newest commit that both hold.
    pub fn fork_point(&self, one: ObjectId, other: ObjectId) -> Option<ObjectId> {
        self.gix.merge_base(one.0, other.0).ok().flatten().map(ObjectId::from)
    }

    /// Whether `descendant` contains `ancestor`. False if either is not in this repository.
    pub fn is_ancestor(&self, ancestor: ObjectId, descendant: ObjectId) -> bool {
        ancestor == descendant || self.fork_point(ancestor, descendant) == Some(ancestor)
    }
}

/// gix has its own idea of searches, dates and upstreams, and could name another commit than git will.
fn is_beyond_gix(revision: &BStr) -> bool {
    let is_count = |rest: &[u8]| rest.split_str("}").next().is_some_and(|it| it.to_str_lossy().parse::<i16>().is_ok());
    revision.starts_with(b":/")
        || revision.contains_str("^{/")
        || !revision.split_str("@{").skip(1).all(is_count)
        || looks_described(revision)
}

/// Whether it could be what `git describe` prints, as `1234-login` and `v1-3-gabcd` could. gix then takes the digits for
/// an object's, where git tries the refs first.
pub(super) fn looks_described(revision: &BStr) -> bool {
    let is_id = |part: &[u8]| part.len() >= 4 && part.iter().all(u8::is_ascii_hexdigit);
    let name = &revision[..revision.find_byteset(b"~^:@").unwrap_or(revision.len())];
    name.split_once_str("-").is_some_and(|(first, rest)| {
        is_id(first) || rest.split_str("-").any(|part| part.strip_prefix(b"g").is_some_and(is_id))
    })
}
