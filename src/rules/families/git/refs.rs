//! The git commands that make commits and move refs.

use bstr::{BStr, BString, ByteSlice};

use super::discards::all_edits;
use super::run::{Git, is_one_ref};
use super::table::*;
use crate::rules::BranchChangeKind::{Advance, Delete, Rewrite};
use crate::rules::families::general::QUERY;
use crate::rules::git_call::MERGE_SYNTAX;
use crate::rules::options::{Options, Syntax};
use crate::rules::text::{Text, listed, unknown};
use crate::rules::{Ending, GitDiscard, Overlooked, Rule};

const LISTING: &str = "-l --list --contains --no-contains --merged --no-merged --points-at";

/// The branch that a refspec's target names, unless it is another kind of ref.
pub fn branch_in(target: &[u8]) -> Option<&[u8]> {
    let is_other = target.starts_with(b"refs/") && !target.starts_with(b"refs/*");
    target.strip_prefix(b"refs/heads/").or(target.strip_prefix(b"heads/")).or((!is_other).then_some(target))
}

pub fn full_name(prefix: &str, name: &[u8]) -> BString {
    [prefix.as_bytes(), name].concat().into()
}

impl Git<'_, '_, '_> {
    pub(super) fn commit(&mut self) {
        let Some(flags) = self.line.commit_flags().filter(|flags| !flags.is_dry_run) else { return };
        if flags.skips_hooks {
            self.hit(&GIT_SKIP_HOOKS);
        }
        self.moves(&GIT_COMMIT, None, if flags.amends { Rewrite } else { Advance });
        if flags.amends && self.head_is_pushed() {
            self.hit(&GIT_HISTORY).detail = Some("amends a commit that has been pushed".into());
        }
    }

    fn head_is_pushed(&self) -> bool {
        let Some(dir) = self.known_repo() else { return false };
        let same_name = self.current_branch().map(|branch| full_name("refs/remotes/origin/", &branch));
        let mut tips = same_name.into_iter().chain(["@{upstream}", "refs/remotes/origin/HEAD"].map(BString::from));
        tips.any(|tip| tip.is_known() && self.call.reader.world.is_ancestor(&dir, "HEAD".into(), tip.as_bstr()))
    }

    /// The commands that bring other commits into the current branch.
    pub(super) fn integrate(&mut self, name: &str, args: &[BString]) {
        let syntax = if listed("cherry-pick revert am", name) { Syntax::gnu("-m= -X= -S?") } else { MERGE_SYNTAX };
        let options = syntax.parse(args);
        if options.has("--show-current-patch --dry-run") {
            return;
        }
        self.check_no_verify(&options, if name == "am" { "-n --no-verify" } else { "--no-verify" });
        let rule: &'static Rule = if listed("merge rebase pull", name) { &GIT_HISTORY } else { &GIT_COMMIT };
        let rewrites = name == "rebase" || (name == "pull" && options.has("-r --rebase"));
        let other_branch = options.operand(usize::from(!options.has("--root"))).filter(|_| name == "rebase");
        self.moves(rule, other_branch, if rewrites { Rewrite } else { Advance });
        if listed("merge rebase cherry-pick", name) {
            options.operands.iter().chain(&options.value("--onto")).for_each(|revision| self.brings_in(rule, revision));
        }
        // Giving up throws away the conflicts that have been resolved so far.
        if options.has("--abort --skip") {
            self.discard(rule, all_edits(None));
        }
        let endings = [("--abort", Ending::Abort), ("--skip", Ending::Skip), ("--quit", Ending::Quit)];
        if let Some((_, ending)) = endings.into_iter().find(|(option, _)| options.has(option)) {
            self.precaution(GitDiscard::Operation(ending));
        }
        if options.has("--autostash") {
            self.overlooks(Overlooked::HiddenEdits, &[]);
        }
        if name == "pull" || (name == "am" && options.has("-3 --3way")) {
            self.precaution(GitDiscard::AnyIgnored);
        }
        if name == "pull" {
            self.precaution(GitDiscard::IgnoredInTheWay("@{upstream}".into()));
            self.hit(&GIT_FETCH);
            self.replace_refs(&options, options.operands.as_slice());
        }
        if name == "rebase" {
            self.call.shell_all(&options.values("-x --exec"));
        }
    }

    pub(super) fn branch(&mut self, args: &[BString]) {
        let options = Syntax::gnu("-u= --set-upstream-to= --sort= --format= --points-at= --force --merged").parse(args);
        let is_forced = options.has("-f --force -D -M -C");
        if options.has("-d -D --delete") {
            let is_remote = options.has("-r --remotes");
            let rule = if is_forced && !is_remote { &GIT_DELETE_REF } else { &GIT_CHANGE };
            self.hit(rule);
            for name in options.operands.iter().filter(|_| !is_remote) {
                // Unforced, git loses no commit and refuses the current branch, which `git branch` lists after a `*`.
                let is_named = name.is_known() && *name != "*";
                if is_forced || (is_named && self.current_branch().is_none_or(|current| current != *name)) {
                    self.moves(rule, Some(name), Delete);
                }
                self.call.note(rule, name);
                if is_forced {
                    self.discard(rule, GitDiscard::Ref { name: full_name("refs/heads/", name), to: None });
                }
            }
        } else if options.has("-m -M --move -c -C --copy") {
            let Some((new, old)) = options.operands.split_last() else { return };
            let current = || self.current_branch().or_else(|| self.known_repo().is_none().then(unknown));
            let old = old.first().map(|old| BString::from(*old)).or_else(current);
            self.hit(&GIT_CHANGE);
            if let Some(old) = old.filter(|old| old != new) {
                if is_forced {
                    self.overwrite_branch(new, Some(old.as_bstr()));
                }
                // A renamed branch keeps its commits and its reflog, so this is no delete.
                if options.has("-m -M --move") {
                    self.moves(&GIT_CHANGE, Some(old.as_bstr()), Rewrite);
                }
            }
        } else if options.has("-u --set-upstream-to --unset-upstream --edit-description") {
            self.hit(&GIT_CHANGE);
        } else if let Some(name) =
            options.operand(0).filter(|_| !options.has(LISTING) && !options.has("-a -r --all --remotes"))
        {
            self.hit(&GIT_CHANGE);
            if is_forced {
                self.overwrite_branch(name, options.operand(1));
            }
        } else if options.has("--show-current") && self.call.scope().is_captured {
            self.current_branch().into_iter().for_each(|branch| self.call.print_lines(&[branch]));
        }
    }

    /// Points a branch somewhere else, which loses nothing if it is new or only gains commits.
    pub(super) fn overwrite_branch(&mut self, branch: &BStr, to: Option<&BStr>) {
        let (name, to) = (full_name("refs/heads/", branch), to.unwrap_or("HEAD".into()));
        let dir = self.known_repo().filter(|_| is_one_ref(&name));
        if dir.is_some() && !self.is_revision(&name) {
            return;
        }
        if dir.is_some_and(|dir| to.is_known() && self.call.reader.world.is_ancestor(&dir, name.as_bstr(), to)) {
            return self.moves(&GIT_HISTORY, Some(branch), Advance);
        }
        self.moves(&GIT_DELETE_REF, Some(branch), Rewrite);
        self.call.note(&GIT_DELETE_REF, branch);
        self.discard(&GIT_DELETE_REF, GitDiscard::Ref { name, to: Some(to.into()) });
    }

    pub(super) fn tag(&mut self, args: &[BString]) {
        let options =
            Syntax::gnu("-m= --message= -F= --file= -u= --sort= --format= --points-at= -n? --force").parse(args);
        let deletes = options.has("-d --delete");
        if options.operands.is_empty() || options.has(LISTING) || options.has("-v --verify -n") {
            return;
        }
        self.hit(&GIT_CHANGE);
        let count = if deletes { usize::MAX } else { usize::from(options.has("-f --force")) };
        for name in options.operands.iter().take(count) {
            let to = (!deletes).then(|| options.operand(1).unwrap_or("HEAD".into()).into());
            self.discard(&GIT_HISTORY, GitDiscard::Ref { name: full_name("refs/tags/", name), to });
        }
    }

    pub(super) fn plumb_ref(&mut self, command: &str, args: &[BString]) {
        let options = Syntax::gnu("-m= --message=").parse(args);
        let is_null = |id: &BStr| id.len() >= 40 && id.iter().all(|digit| *digit == b'0');
        let deletes = options.has("-d --delete") || options.operand(1).is_some_and(is_null);
        let Some(name) = options.operand(0) else {
            if options.has("--stdin") {
                self.overwrite_any_ref();
            }
            return;
        };
        let current = (name == "HEAD").then(|| self.current_branch()).flatten();
        let branch =
            name.strip_prefix(b"refs/heads/").map(BStr::new).or(current.as_ref().map(|branch| branch.as_bstr()));
        match branch {
            _ if command == "symbolic-ref" && !deletes && options.operands.len() < 2 => {}
            Some(branch) if command == "symbolic-ref" && name != "HEAD" && !deletes => {
                self.overwrite_branch(branch, options.operand(1))
            }
            _ if command == "symbolic-ref" => _ = self.hit(&GIT_HISTORY),
            _ if deletes => {
                self.discard(&GIT_DELETE_REF, GitDiscard::Ref { name: name.into(), to: None });
                self.call.note(&GIT_DELETE_REF, name);
                branch.into_iter().for_each(|branch| self.moves(&GIT_DELETE_REF, Some(branch), Delete));
            }
            Some(branch) => {
                self.hit(&GIT_CHANGE);
                self.overwrite_branch(branch, options.operand(1));
            }
            None => self.discard(
                &GIT_HISTORY,
                GitDiscard::Ref { name: name.into(), to: options.operand(1).map(BString::from) },
            ),
        }
    }

    /// The tags and other refs of our own that a fetch may prune or overwrite. `words` are the remote and its refspecs.
    pub(super) fn replace_refs(&mut self, options: &Options, words: &[&BStr]) {
        let remote = words.first().map_or("origin", |remote| remote.text());
        let is_set = |key: &str| {
            self.switch(&format!("remote.{remote}.{key}")).or_else(|| self.switch(&format!("fetch.{key}")))
                == Some(true)
        };
        let prunes = options.has("-p --prune") || options.word(0) == "prune" || is_set("prune");
        let is_forced = options.has("-f --force");
        let takes_tags = (prunes && (options.has("-P --prune-tags") || is_set("pruneTags")))
            || (is_forced && options.has("-t --tags"));
        if takes_tags {
            self.precaution(GitDiscard::RefsIn("refs/tags/".into()));
        }
        for refspec in words.iter().skip(1).filter(|it| it.is_known() && (prunes || is_forced || it.starts_with(b"+")))
        {
            let Some((_, target)) = refspec.split_once_str(":") else { continue };
            match target.strip_suffix(b"*") {
                _ if target.starts_with(b"refs/remotes/") => {}
                Some(folder) => self.precaution(GitDiscard::RefsIn(folder.into())),
                None if target.starts_with(b"refs/tags/") => {
                    self.precaution(GitDiscard::Ref { name: target.into(), to: None });
                }
                None => {}
            }
        }
    }

    pub(super) fn fetch(&mut self, args: &[BString]) {
        let options =
            Syntax::gnu("--depth= --deepen= -j= --jobs= --filter= --refmap= -o= --upload-pack= --force --prune")
                .parse(args);
        if options.has("--dry-run") {
            return self.call.hit(&QUERY);
        }
        // Bringing a repository's view of its remotes up to date changes nobody's work, wherever it is.
        let names_no_ref = options.operands_from(1).iter().all(|word| word.is_known() && !word.contains(&b':'));
        match names_no_ref && !options.has("-f --force -P --prune-tags --refmap --stdin") {
            true => self.call.effect(&GIT_FETCH),
            false => self.hit(&GIT_FETCH),
        };
        self.replace_refs(&options, options.operands.as_slice());
        self.call.shell_all(&options.values("--upload-pack"));
        for refspec in options.operands_from(1) {
            let Some((_, target)) = refspec.split_once_str(":") else { continue };
            let Some(branch) = branch_in(target).filter(|branch| !branch.is_empty()).map(BStr::new) else { continue };
            if refspec.starts_with(b"+") || options.has("-f --force") {
                self.overwrite_branch(branch, Some(unknown().as_bstr()));
            } else {
                self.moves(&GIT_FETCH, Some(branch), Advance);
            }
        }
    }
}
