//! Listing what git discards. What is only partly known is widened to all that it could be, or else put in doubt.

use bstr::{BStr, BString};

use super::run::{Git, is_one_ref};
use crate::rules::text::{Text, listed, owned};
use crate::rules::{CleanDepth, Discard, GitDiscard, GitPlace, Ignored, Overlooked, Rule};

/// With one of these, git looks at other files or refs than a scan does.
const REDIRECTING_VARIABLES: &str = "GIT_INDEX_FILE GIT_COMMON_DIR GIT_OBJECT_DIRECTORY GIT_NAMESPACE \
    GIT_LITERAL_PATHSPECS GIT_GLOB_PATHSPECS GIT_NOGLOB_PATHSPECS GIT_ICASE_PATHSPECS";
const CONFIG_VARIABLES: &str =
    "HOME XDG_CONFIG_HOME GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_COUNT GIT_CONFIG_PARAMETERS";

pub fn all_edits(source: Option<&BStr>) -> GitDiscard {
    GitDiscard::Edits { pathspecs: Vec::new(), source: Some(source.unwrap_or("HEAD".into()).into()) }
}

/// No pathspecs stand for every path.
pub fn known_or_all(pathspecs: &[&BStr]) -> Vec<BString> {
    if pathspecs.iter().all(|word| word.is_known()) { owned(pathspecs) } else { Vec::new() }
}

impl Git<'_, '_, '_> {
    pub(super) fn discard(&mut self, rule: &'static Rule, what: GitDiscard) {
        use GitDiscard::*;
        let are_known = |words: &[BString]| words.iter().all(|word| word.is_known());
        self.discards_files |= matches!(what, Edits { .. } | Removal(_) | IgnoredInTheWay(_) | Untracked { .. });
        self.discards_files |= matches!(what, SubmoduleFolders(_) | SubmoduleEdits(_));
        let given = what.clone();
        let what = match what {
            // The revision's files would also replace untracked ones.
            Edits { pathspecs, source: Some(source) } if !self.is_settled(&source) => {
                let (excludes, ignored, depth) = (Vec::new(), Ignored::Too, CleanDepth::Folders);
                match pathspecs.clone() {
                    all if all.is_empty() => self.discard_untracked(rule, ignored, depth),
                    pathspecs => self.discard(rule, Untracked { pathspecs, excludes, ignored, depth }),
                }
                return self.discard(rule, Edits { pathspecs, source: Some("HEAD".into()) });
            }
            Edits { pathspecs, source } if !are_known(&pathspecs) || self.matches_otherwise() => {
                Edits { pathspecs: Vec::new(), source }
            }
            Removal(pathspecs) if !are_known(&pathspecs) || self.matches_otherwise() => all_edits(None),
            // With another index, even a tracked file may count as untracked.
            Untracked { ignored, depth, .. } if self.call.reader.exported("GIT_INDEX_FILE").is_some() => {
                self.discard(rule, all_edits(None));
                return self.discard_untracked(rule, ignored, depth);
            }
            Untracked { depth, .. } if self.matches_otherwise() => {
                return self.discard_untracked(rule, Ignored::Too, depth);
            }
            IgnoredInTheWay(revision) if !self.is_settled(&revision) => {
                return self.discard_untracked(rule, Ignored::Only, CleanDepth::Folders);
            }
            Untracked { pathspecs, excludes, ignored, depth } if !are_known(&pathspecs) || !are_known(&excludes) => {
                return self.discard_untracked(rule, ignored, depth);
            }
            Ref { name, .. } if !is_one_ref(&name) => return self.list(rule, None),
            Ref { name, to } => Ref { name, to: to.filter(|to| self.is_settled(to)) },
            StashEntry(entry) if !entry.is_known() => AllStashes,
            known => known,
        };
        let is_first = self.hit(rule).discards.is_empty();
        let is_exact = (is_first || self.hit(rule).is_exact) && what == given && self.is_spelled_out();
        self.list(rule, self.known_place().map(|place| Discard::Git { place, what }));
        self.hit(rule).is_exact = is_exact;
    }

    /// Whether every word is known, and git will see the repository as plain git does.
    fn is_spelled_out(&self) -> bool {
        let is_cosmetic = |key: &BString| {
            let key = key.to_ascii_lowercase();
            let section = key.split(|byte| *byte == b'.').next().unwrap_or_default();
            listed("color advice user pager", section) || listed("core.pager core.editor core.quotepath", &key)
        };
        self.line.options.iter().chain(&self.line.args).all(|word| word.is_known())
            && self.line.config.iter().all(|(key, _)| is_cosmetic(key))
            && !self.matches_otherwise()
            && !self.discards_unknown
            && REDIRECTING_VARIABLES.split(' ').all(|name| self.call.reader.exported(name).is_none())
            && CONFIG_VARIABLES.split(' ').all(|name| self.call.scope().assigned(name).is_none())
    }

    /// As `discard`, for what must not stop the command. It follows the command's effect.
    pub(super) fn precaution(&mut self, what: GitDiscard) {
        if let Some(place) = self.known_place() {
            self.call.precaution(Discard::Git { place, what });
        }
    }

    pub(super) fn overlooks(&mut self, kind: Overlooked, pathspecs: &[&BStr]) {
        self.precaution(GitDiscard::Overlooked { pathspecs: known_or_all(pathspecs), kind });
    }

    /// The revision's files are about to be written into the checkout.
    pub(super) fn brings_in(&mut self, rule: &'static Rule, revision: &BStr) {
        if !listed("HEAD @", revision) {
            self.discard(rule, GitDiscard::IgnoredInTheWay(revision.into()));
        }
    }

    /// Untracked files anywhere in the checkout, and not only below the folder that git runs in.
    fn discard_untracked(&mut self, rule: &'static Rule, ignored: Ignored, depth: CleanDepth) {
        let place = self.known_place().map(|place| GitPlace { dir: self.work_top().unwrap_or(place.dir), ..place });
        let what = GitDiscard::Untracked { pathspecs: Vec::new(), excludes: Vec::new(), ignored, depth };
        self.list(rule, place.map(|place| Discard::Git { place, what }));
    }

    /// `None` is a discard that cannot be named.
    pub(super) fn list(&mut self, rule: &'static Rule, discard: Option<Discard>) {
        self.discards_unknown |= discard.is_none();
        let effect = self.hit(rule);
        effect.discards.extend(discard);
        effect.is_exact = false;
    }

    /// Whether this call's own options change which files a pathspec or an ignore rule takes.
    fn matches_otherwise(&self) -> bool {
        let keys = "core.excludesfile core.ignorecase core.precomposeunicode include.path";
        self.line.options.iter().any(|option| option.starts_with(b"--") && option.ends_with(b"-pathspecs"))
            || self.line.config.iter().any(|(key, _)| listed(keys, key.to_ascii_lowercase()))
    }

    /// Whether a revision means now what it will when git runs. `@{-1}` does not, once the line has switched branches.
    fn is_settled(&self, revision: &[u8]) -> bool {
        let has_switched = || self.top().is_some_and(|top| self.call.reader.branches.contains_key(&top));
        revision.is_known() && !(revision.starts_with(b"@{-") && has_switched())
    }
}
