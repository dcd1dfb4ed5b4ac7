//! The git commands that move branches without checking them out.

use bstr::{BStr, BString, ByteSlice};

use super::refs::{branch_in, full_name};
use super::run::Git;
use super::table::*;
use crate::rules::BranchChangeKind::{self, Advance, Rewrite};
use crate::rules::options::Syntax;
use crate::rules::text::{Text, listed, unknown};

impl Git<'_, '_, '_> {
    fn moves_any_branch(&mut self, kind: BranchChangeKind) {
        self.moves(&GIT_HISTORY, Some(unknown().as_bstr()), kind);
    }

    /// For a command whose input names the refs.
    pub(super) fn overwrite_any_ref(&mut self) {
        self.moves(&GIT_DELETE_REF, Some(unknown().as_bstr()), Rewrite);
    }

    /// It rewrites a commit, and by default every branch that has it.
    pub(super) fn history(&mut self, args: &[BString]) {
        let options = Syntax::gnu("--update-refs= --empty=").parse(args);
        let Some(verb) = options.operand(0) else { return };
        // Any other word is meant for an alias.
        if verb.is_known() && !listed("drop fixup reword split", verb) && self.line.subcommand != "history" {
            return;
        }
        if options.has_last("-n --dry-run", "--no-dry-run") {
            self.hit(&GIT_CHANGE);
            return;
        }
        self.moves(&GIT_HISTORY, None, Rewrite);
        if options.value("--update-refs").is_some_and(|which| which == "head") {
            return;
        }
        let commit = options.operand(1).filter(|commit| commit.is_known());
        let place = self.known_repo().zip(commit);
        match place.and_then(|(dir, commit)| self.call.reader.world.branches_with(&dir, commit)) {
            Some(branches) => branches.iter().for_each(|name| self.moves(&GIT_HISTORY, Some(name.as_bstr()), Rewrite)),
            None => self.moves_any_branch(Rewrite),
        }
    }

    /// Older gits only print the updates, but a command does not say which git it is for.
    pub(super) fn replay(&mut self, args: &[BString]) {
        let options = Syntax::gnu("--onto= --advance= --revert= --ref= --ref-action=").parse(args);
        if !options.has("--onto --advance --revert") && args.iter().all(|word| word.is_known()) {
            return;
        }
        if options.value("--ref-action").is_some_and(|action| action == "print") {
            self.hit(&GIT_CHANGE);
            return;
        }
        self.hit(&GIT_HISTORY);
        if let Some(target) = options.value("--ref") {
            self.moves_named(target, Rewrite);
        } else if let Some(target) = options.value("--advance --revert") {
            self.moves_named(target, Advance);
        } else if options.has("--contained --all --branches --glob --stdin") {
            self.moves_any_branch(Rewrite);
        } else {
            for range in options.operands.iter().filter(|range| !range.starts_with(b"^")) {
                let tips = match range.split_once_str("...") {
                    Some((left, right)) => vec![left, right],
                    None => range.rsplit_str("..").take(1).collect(),
                };
                tips.into_iter().for_each(|tip| self.moves_named(tip.as_bstr(), Rewrite));
            }
        }
    }

    /// The branch that a revision is the name of, if any.
    fn moves_named(&mut self, revision: &BStr, kind: BranchChangeKind) {
        if revision.is_empty() || listed("HEAD @", revision) {
            self.moves(&GIT_HISTORY, None, kind);
        } else if let Some(branch) = branch_in(revision) {
            let is_other = self.is_revision(revision) && !self.is_revision(&full_name("refs/heads/", branch));
            if !is_other || revision.contains_str("@{") {
                self.moves(&GIT_HISTORY, Some(branch.as_bstr()), kind);
            }
        }
    }

    pub(super) fn refs(&mut self, args: &[BString]) {
        let options = Syntax::gnu("--message= --ref-format=").parse(args);
        let rest = options.after(0);
        match options.word(0) {
            _ if options.operand(0).is_some_and(|verb| !verb.is_known()) => self.call.doubt("git's subcommand"),
            "" | "list" | "exists" | "verify" => {}
            "create" | "update" => self.plumb_ref("update-ref", rest),
            "delete" => self.plumb_ref("update-ref", &[&["-d".into()], rest].concat()),
            "rename" => {
                self.hit(&GIT_HISTORY);
                options.operands_from(1).iter().for_each(|name| self.moves_named(name, Rewrite));
            }
            "migrate" if options.has("--dry-run") => _ = self.hit(&GIT_CHANGE),
            "migrate" => _ = self.hit(if options.has("--no-reflog") { &GIT_EXPIRE } else { &GIT_HISTORY }),
            _ => _ = self.hit(&GIT_CHANGE),
        }
    }

    pub(super) fn fast_import(&mut self, args: &[BString]) {
        if Syntax::gnu("").parse(args).has("--force") {
            self.overwrite_any_ref();
        } else {
            self.moves_any_branch(Advance);
        }
    }
}
