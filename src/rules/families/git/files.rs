//! The git commands that can overwrite or delete working files.

use std::path::Path;

use bstr::{BStr, BString, ByteSlice};

use super::discards::{all_edits, known_or_all};
use super::run::Git;
use super::table::*;
use crate::clients::Client;
use crate::rules::families::files::destinations;
use crate::rules::families::own::GUARD_FILE;
use crate::rules::options::{Options, Syntax};
use crate::rules::paths::{Last, WriteKind, Zone};
use crate::rules::text::{Text, bytes_of, joined, listed, owned, unknown};
use crate::rules::{BranchChangeKind, CleanDepth, Discard, GitDiscard, Ignored, Origin, Overlooked, Rule};

impl Git<'_, '_, '_> {
    fn is_path(&self, word: &BStr) -> bool {
        let reader = &*self.call.reader;
        let exists = |path: std::path::PathBuf| reader.world.entry(&path).is_some() || reader.world.is_tracked(&path);
        // `:/text` is a path from the top, unless a commit's message has that text.
        if word.len() > 2 && word.starts_with(b":/") && self.is_revision(word) {
            return false;
        }
        let is_pattern =
            word.find_byteset(b"*?[").is_some() || word.starts_with(b":") || word == "." || word.starts_with(b"./");
        let is_remote_branch = || self.is_revision(&[b"refs/remotes/origin/", word.as_bytes()].concat());
        is_pattern
            || (reader.resolve(word, Last::Keep).is_some_and(exists) && !self.is_revision(word) && !is_remote_branch())
    }

    /// Splits operands into a revision, if the first is one, and pathspecs.
    fn revision_and_paths<'o>(&self, options: &'o Options<'o>) -> (Option<&'o BStr>, &'o [&'o BStr]) {
        let has_revision = options.dashes.map_or_else(
            || !options.has("--ours --theirs") && options.operand(0).is_some_and(|first| !self.is_path(first)),
            |before| before > 0,
        );
        (options.operand(0).filter(|_| has_revision), options.operands_from(usize::from(has_revision)))
    }

    fn discard_paths(&mut self, paths: &[&BStr], source: Option<&BStr>) {
        self.discard(
            &GIT_DISCARD_EDITS,
            GitDiscard::Edits { pathspecs: owned(paths), source: source.map(BString::from) },
        );
        self.call.note(&GIT_DISCARD_EDITS, &joined(paths));
    }

    /// `git show HEAD:file > file` is `git restore` by another name.
    pub(super) fn print_over_file(&mut self, options: &Options) {
        let reader = &*self.call.reader;
        let Some(replaced) = reader.replacing.as_ref().filter(|path| reader.world.entry(path).is_some()) else {
            return;
        };
        let Some((_, file)) = options.operands.last().and_then(|object| object.rsplit_once_str(":")) else { return };
        let base = if file.starts_with(b"./") { self.call.scope().known_cwd() } else { self.work_top() };
        if base.is_some_and(|base| base.join(file.as_path()) == *replaced) {
            let discard = Discard::Path(replaced.clone());
            self.hit(&GIT_DISCARD_EDITS).discards.push(discard);
            self.call.note(&GIT_DISCARD_EDITS, file);
        }
    }

    /// The commands that mostly add, but can lose edits.
    pub(super) fn save_overwritten(&mut self, name: &str, args: &[BString], options: &Options) {
        match (name, &options.operands[..]) {
            ("apply", _) if self.call.input.taint.edits && options.has("-R --reverse") && !options.has("--cached") => {
                self.discard(&GIT_DISCARD_EDITS, all_edits(None));
            }
            ("apply", _) if !options.has("--cached") => self.apply(args),
            ("merge-file", [current, ..]) if !options.has("-p --stdout") => self.call.may_replace(current),
            ("mv", _) if options.has("-f --force") => {
                for (source, target) in destinations(self.call, options) {
                    self.call.write(&target, WriteKind::Replace);
                    if source.is_known() && self.call.reader.kind_at(&target, Last::Keep).is_some() {
                        self.precaution(GitDiscard::Removal(vec![source.into(), target]));
                    }
                }
            }
            // A folder that leaves the checkout takes its ignored files along.
            ("sparse-checkout", [verb, ..]) if listed("set add init reapply", verb) => {
                let (pathspecs, excludes) = (vec![":/".into()], Vec::new());
                let (ignored, depth) = (Ignored::Only, CleanDepth::Folders);
                self.precaution(GitDiscard::Untracked { pathspecs, excludes, ignored, depth });
            }
            _ => {}
        }
    }

    fn apply(&mut self, args: &[BString]) {
        let options = Syntax::gnu("-p= -C= --directory= --exclude= --include= --whitespace=").parse(args);
        let files = if options.operands.is_empty() { vec!["-".into()] } else { options.operands.clone() };
        // Names in git's own patches start at the top, and those in others where git runs.
        let mut starts: Vec<_> = self.work_top().into_iter().chain(self.call.scope().known_cwd()).collect();
        starts.dedup();
        for start in starts {
            let folder = start.join(options.value("--directory").unwrap_or_default().as_path());
            for file in &files {
                let patch = self.call.patch(Some(file));
                self.call.may_replace_listed(patch, bytes_of(&folder), options.number("-p").or(Some(1)));
            }
        }
    }

    pub(super) fn reset(&mut self, args: &[BString]) {
        let options = Syntax::gnu("--pathspec-from-file=").parse(args);
        let (revision, paths) = self.revision_and_paths(&options);
        let rule: &'static Rule = match () {
            () if options.has("--hard") => &GIT_RESET_HARD,
            () if options.has("--merge") => &GIT_DISCARD_EDITS,
            () => &GIT_HISTORY,
        };
        if !std::ptr::eq(rule, &GIT_HISTORY) {
            self.discard(rule, all_edits(revision));
        }
        match revision.filter(|revision| paths.is_empty() && !listed("HEAD @", revision) && !options.has("-p --patch"))
        {
            Some(revision) => {
                self.discard(rule, GitDiscard::Ref { name: "HEAD".into(), to: Some(revision.into()) });
                self.moves(rule, None, BranchChangeKind::Rewrite);
                if options.has("--keep") {
                    self.brings_in(rule, revision);
                }
            }
            None => {
                self.hit(&GIT_CHANGE);
                if !options.has("--hard --merge --soft") {
                    self.overlooks(Overlooked::StagedVersions, paths);
                }
            }
        }
    }

    pub(super) fn checkout(&mut self, name: &str, args: &[BString]) {
        let options = Syntax::gnu("-b= -B= -c= --create= -C= --force --force-create= --orphan= --pathspec-from-file=")
            .parse(args);
        let created = options.value("-b -B -c --create -C --force-create --orphan");
        let (revision, paths) = match name == "switch" || created.is_some() {
            true => (options.operand(0), &[][..]),
            false => self.revision_and_paths(&options),
        };
        if !paths.is_empty() || options.has("-p --patch --pathspec-from-file") {
            return self.discard_paths(paths, revision);
        }
        self.hit(&GIT_CHANGE);
        if options.has("-f --force --discard-changes") {
            self.discard(&GIT_DISCARD_EDITS, all_edits(revision));
        } else if let Some(revision) = revision {
            self.brings_in(&GIT_CHANGE, revision);
            // An unknown word may as well be a path.
            if name == "checkout" && created.is_none() && options.dashes.is_none() && !revision.is_known() {
                self.discard(&GIT_CHANGE, GitDiscard::Edits { pathspecs: Vec::new(), source: None });
            }
        }
        if let Some(branch) = options.value("-B -C --force-create") {
            self.overwrite_branch(branch, revision);
        }
        let remote =
            revision.filter(|_| options.has("-t --track")).and_then(|it| Some(it.split_once_str("/")?.1.as_bstr()));
        if let Some((top, target)) =
            self.top().zip(created.or(remote).or(revision)).filter(|(_, target)| *target != "HEAD")
        {
            let branch = if target.starts_with(b"@") { unknown() } else { target.into() };
            self.call.reader.branches.insert(top, (!options.has("-d --detach")).then_some(branch));
        }
    }

    pub(super) fn restore(&mut self, args: &[BString]) {
        let options = Syntax::gnu("-s= --source= --pathspec-from-file=").parse(args);
        let is_staged = options.has("-S --staged");
        if is_staged && !options.has("-W --worktree") {
            self.hit(&GIT_CHANGE);
            self.overlooks(Overlooked::StagedVersions, &options.operands);
        } else {
            self.discard_paths(&options.operands, options.value("-s --source").or(is_staged.then_some("HEAD".into())));
        }
    }

    pub(super) fn clean(&mut self, args: &[BString]) {
        let options = Syntax::gnu("-e= --exclude=").parse(args);
        if options.has_last("-n --dry-run", "--no-dry-run") {
            return;
        }
        let is_disposable = |word: &&BStr| {
            let path = self.call.reader.resolve(word, Last::Keep);
            path.is_some_and(|path| {
                self.call.reader.world.entry(&path).is_some() && self.call.reader.is_build_output(&path)
            })
        };
        if !options.operands.is_empty() && options.operands.iter().all(is_disposable) {
            self.hit(&GIT_CHANGE);
            return;
        }
        let ignored = match () {
            () if options.has("-X") => Ignored::Only,
            () if options.has("-x") => Ignored::Too,
            () => Ignored::Kept,
        };
        let kept = if options.has("-X") { Vec::new() } else { options.values("-e --exclude") };
        if !matches!(ignored, Ignored::Kept) {
            self.takes_ignored_hooks(&options.operands, &kept);
        }
        let depth = match options.has("-d") || !options.operands.is_empty() {
            true if options.count("-f --force") > 1 => CleanDepth::Repositories,
            true => CleanDepth::Folders,
            false => CleanDepth::Files,
        };
        let (pathspecs, excludes) = (owned(&options.operands), owned(&options.values("-e --exclude")));
        self.discard(&GIT_CLEAN, GitDiscard::Untracked { pathspecs, excludes, ignored, depth });
    }

    /// `rm`, `read-tree` and `checkout-index`, which refuse to lose edits unless they are forced.
    pub(super) fn overwrite(&mut self, name: &str, args: &[BString]) {
        let options = Syntax::gnu("--prefix= --pathspec-from-file=").parse(args);
        match name {
            _ if options.has("--dry-run") || (options.has("-n") && name != "checkout-index") => {}
            "read-tree" if options.has("--reset") && options.has("-u") => {
                // Several trees are merged, which may put a file anywhere.
                let merged = unknown();
                let tree = if options.operands.len() > 1 { Some(merged.as_bstr()) } else { options.operand(0) };
                self.discard(&GIT_RESET_HARD, all_edits(tree))
            }
            "rm" if options.has("-f --force") && !options.has("--cached") => {
                self.discard(&GIT_DISCARD_EDITS, GitDiscard::Removal(owned(&options.operands)));
                self.call.note(&GIT_DISCARD_EDITS, &joined(&options.operands));
            }
            "rm" if options.has("--cached") => {
                self.hit(&GIT_CHANGE);
                self.overlooks(Overlooked::StagedVersions, &options.operands);
            }
            "rm" => {
                self.hit(&GIT_CHANGE);
                self.overlooks(Overlooked::Conflicts, &options.operands);
                self.precaution(GitDiscard::SubmoduleFolders(known_or_all(&options.operands)));
            }
            "checkout-index" if options.has("--prefix") => {
                self.hit(&GIT_CHANGE);
                self.call.write_all(&options.values("--prefix"), WriteKind::Touch);
            }
            "checkout-index" if options.has("-f --force") => self.discard_paths(&options.operands, None),
            _ => _ = self.hit(&GIT_CHANGE),
        }
    }

    pub(super) fn stash(&mut self, args: &[BString]) {
        let options = Syntax::gnu("-m= --message= --to-ref=").parse(args);
        match if options.dashes == Some(0) { "" } else { options.word(0) } {
            "list" | "show" => {}
            "clear" => self.discard(&GIT_DROP_STASH, GitDiscard::AllStashes),
            "drop" => {
                let entry = match options.operand(1) {
                    Some(entry) if !entry.iter().all(u8::is_ascii_digit) => entry.into(),
                    number => format!("stash@{{{}}}", number.unwrap_or("0".into())).into(),
                };
                self.discard(&GIT_DROP_STASH, GitDiscard::StashEntry(entry));
            }
            "export" if let Some(name) = options.value("--to-ref") => {
                self.plumb_ref("update-ref", &[name.into(), unknown()])
            }
            "" | "push" | "save" => {
                self.hit(&GIT_CHANGE);
                self.overlooks(Overlooked::HiddenEdits, &[]);
                if options.has("-a --all") {
                    let top = [":/".into()];
                    let named = options.operands.get(usize::from(options.word(0) == "push")..).unwrap_or_default();
                    self.takes_ignored_hooks(
                        if named.is_empty() || options.word(0) == "save" { &top } else { named },
                        &[],
                    );
                }
            }
            _ => _ = self.hit(&GIT_CHANGE),
        }
    }

    /// A client's hook is in a file that git ignores. `kept` are patterns for what stays.
    fn takes_ignored_hooks(&mut self, pathspecs: &[&BStr], kept: &[&BStr]) {
        let reader = &*self.call.reader;
        let dir = self.repo.as_deref().filter(|dir| !reader.is_scratch(dir));
        let Some((dir, checkout)) = dir.and_then(|dir| Some((dir, reader.world.checkout(dir)?))) else { return };
        let is_taken = |name: &&str| {
            let file = checkout.top.join(name);
            let reaches = |spec: &&BStr| {
                let is_open = spec.starts_with(b":") || spec.starts_with(b"*") || !spec.is_known();
                is_open || reader.resolve(spec, Last::Keep).is_some_and(|path| file.starts_with(path))
            };
            let keeps = |pattern: &&BStr| Path::new(name).starts_with(pattern.text().trim_start_matches('/'));
            (if pathspecs.is_empty() { file.starts_with(dir) } else { pathspecs.iter().any(reaches) })
                && !kept.iter().filter(|pattern| !pattern.text().is_empty()).any(keeps)
                && reader.world.read(&file, 1 << 20).is_some_and(|text| text.contains_str("lanekeeper"))
                && !reader.world.is_tracked(&file)
        };
        for name in Vec::from_iter(Client::all().flat_map(Client::project_files).filter(is_taken)) {
            self.call
                .note(&GUARD_FILE, format!("{name}; `git clean -x -e {name}` and `git stash -u` leave it").as_bytes());
        }
    }

    pub(super) fn worktree(&mut self, args: &[BString]) {
        let options = Syntax::gnu("-b= -B= --reason= --expire=").parse(args);
        match (options.word(0), options.operand(1)) {
            ("list" | "", _) => {}
            ("prune", _) if options.has("-n --dry-run") => {}
            ("prune", _) => {
                self.hit(&GIT_CHANGE);
                self.precaution(GitDiscard::MissingWorktrees);
            }
            ("remove", Some(word)) if self.remove_own_worktree(word) => {}
            ("remove", Some(word)) => {
                let path = self.call.reader.resolve(word, Last::Follow);
                let is_scratch = self.repo.as_ref().is_some_and(|dir| self.call.reader.is_scratch(dir));
                let rule = if options.has("-f --force") && !is_scratch { &GIT_REMOVE_WORKTREE } else { &GIT_CHANGE };
                self.call.write(word, WriteKind::Touch);
                match path {
                    Some(path) if bytes_of(&path).is_known() => {
                        self.hit(rule).writes.push(path.clone());
                        if self.call.reader.world.entry(&path).is_none() {
                            self.precaution(GitDiscard::MissingWorktrees);
                        }
                        self.discard(rule, GitDiscard::Worktree(path));
                    }
                    // Such as one that the line made in `$(mktemp -d)`.
                    Some(path) if self.call.reader.zone(&path) == Zone::Temp => _ = self.hit(rule),
                    _ => self.list(rule, None),
                }
                self.call.note(rule, word);
            }
            (verb, _) => {
                self.hit(&GIT_CHANGE);
                let paths = options.operands_from(1).iter().take(match verb {
                    "add" => 1,
                    "move" => 2,
                    _ => 0,
                });
                paths.for_each(|path| drop(self.call.write(path, WriteKind::Touch)));
                options.value("-B").into_iter().for_each(|branch| self.overwrite_branch(branch, options.operand(2)));
                if verb == "add" {
                    self.note_worktree(&options);
                }
            }
        }
    }

    pub(super) fn submodule(&mut self, args: &[BString]) {
        let options = Syntax::gnu("-j= --jobs= --depth= --reference= --filter=").parse(args);
        let (is_forced, pathspecs) = (options.has("-f --force"), known_or_all(options.operands_from(1)));
        match options.word(0) {
            "" | "status" | "summary" => {}
            "foreach" => {
                let command = Syntax::PLAIN.leading().parse(options.after(0)).tail(0);
                self.call.shell_with(&joined(command), |scope| (scope.cwd, scope.origin) = (None, Origin::Script));
            }
            "deinit" if is_forced => self.discard(&GIT_DISCARD_EDITS, GitDiscard::SubmoduleFolders(pathspecs)),
            "deinit" => {
                self.hit(&GIT_CHANGE);
                self.precaution(GitDiscard::SubmoduleFolders(pathspecs));
            }
            // What the remote's commits will replace is not known, so a snapshot cannot vouch for it.
            "update" if is_forced && options.has("--remote") => {
                self.hit(&GIT_DISCARD_EDITS);
                self.precaution(GitDiscard::SubmoduleEdits(pathspecs));
            }
            "update" if is_forced => self.discard(&GIT_DISCARD_EDITS, GitDiscard::SubmoduleEdits(pathspecs)),
            "add" | "update" => _ = self.hit(&GIT_FETCH),
            _ => _ = self.hit(&GIT_CHANGE),
        }
    }
}
