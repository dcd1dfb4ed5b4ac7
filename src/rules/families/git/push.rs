//! `git push`: which branches of which remote it would change, and how.

use bstr::{BString, ByteSlice};

use super::table::*;
use super::{Git, owned};
use crate::rules::options::{Options, Syntax};
use crate::rules::paths::Last;
use crate::rules::text::{Text, listed, unknown};
use crate::rules::{BranchChange, BranchChangeKind, GitDiscard, Rule, Side};

const EVERY_BRANCH: &str = "refs/heads/*:refs/heads/*";

impl Git<'_, '_, '_> {
    pub(super) fn push(&mut self, args: &[BString]) {
        let syntax =
            "-o= --push-option= --repo= --receive-pack= --exec= --recurse-submodules= --force --force-if-includes";
        let options = Syntax::gnu(syntax).parse(args);
        if options.has_last("-n --dry-run", "--no-dry-run") {
            self.call.take_effects();
            return self.queries();
        }
        self.check_no_verify(&options, "--no-verify");
        let branch = self.current_branch();
        let remote = options
            .operand(0)
            .or(options.value("--repo"))
            .map_or_else(|| self.default_remote(branch.as_ref()), BString::from);
        if self.is_scratch_remote(&remote) {
            self.hit(&GIT_SCRATCH);
            return;
        }
        let mirrors = options.has("--mirror")
            || self.setting(&format!("remote.{remote}.mirror")).is_some_and(|value| value == "true");
        let forces = mirrors
            || options.has_last("-f --force", "--no-force")
            || options.has_last("--force-with-lease", "--no-force-with-lease");
        let refspecs = self.refspecs(&options, &remote, branch.as_ref(), mirrors);
        if refspecs.is_empty() {
            self.hit(if forces { &GIT_FORCE_PUSH } else { &GIT_PUSH });
        }
        for refspec in refspecs {
            let (plain, is_forced) =
                refspec.strip_prefix(b"+").map_or((refspec.as_bytes(), forces), |plain| (plain, true));
            let (source, target) = plain.split_once_str(":").unwrap_or((plain, plain));
            let kind = match () {
                () if options.has("-d --delete") || (source.is_empty() && !target.is_empty()) => {
                    BranchChangeKind::Delete
                }
                () if is_forced => BranchChangeKind::Rewrite,
                () => BranchChangeKind::Advance,
            };
            let target = if listed("HEAD @", target) { branch.clone().unwrap_or_else(unknown) } else { target.into() };
            self.push_ref(&remote, source, &target, kind);
            if (mirrors || options.has("--prune")) && (target.contains(&b'*') || options.operands.len() < 2) {
                self.push_ref(&remote, b"", b"refs/heads/*", BranchChangeKind::Delete);
            }
        }
    }

    fn default_remote(&self, branch: Option<&BString>) -> BString {
        let of_branch = |key: &str| self.setting(&format!("branch.{}.{key}", branch?));
        let configured =
            of_branch("pushRemote").or_else(|| self.setting("remote.pushDefault")).or_else(|| of_branch("remote"));
        configured.unwrap_or_else(|| "origin".into())
    }

    /// What is pushed: as typed, or else as git would choose.
    fn refspecs(&self, options: &Options, remote: &BString, branch: Option<&BString>, mirrors: bool) -> Vec<BString> {
        match options.operands_from(1) {
            _ if mirrors || options.has("--all --branches") => return vec![EVERY_BRANCH.into()],
            [word, tag] if *word == "tag" => return vec![[b"refs/tags/", tag.as_bytes()].concat().into()],
            [] if options.has("--tags") => return Vec::new(),
            [] => {}
            typed => return owned(typed),
        }
        let configured = self.settings(&format!("remote.{remote}.push"));
        if !configured.is_empty() {
            return configured;
        }
        let Some(branch) = branch else { return vec!["HEAD".into()] };
        let upstream = || self.setting(&format!("branch.{branch}.merge"));
        vec![match self.setting("push.default").unwrap_or_default().text() {
            "matching" => EVERY_BRANCH.into(),
            "upstream" | "tracking" => {
                upstream().map_or(branch.clone(), |target| [branch, &b":"[..], &target].concat().into())
            }
            _ => branch.clone(),
        }]
    }

    fn push_ref(&mut self, remote: &BString, source: &[u8], target: &[u8], kind: BranchChangeKind) {
        let rule: &'static Rule = match kind {
            BranchChangeKind::Advance => &GIT_PUSH,
            BranchChangeKind::Rewrite => &GIT_FORCE_PUSH,
            BranchChangeKind::Delete => &GIT_PUSH_DELETE,
        };
        let name = target.strip_prefix(b"refs/heads/").or(target.strip_prefix(b"heads/")).unwrap_or(target);
        self.call.note(rule, &[remote, &b" "[..], name].concat());
        let exists = |prefix: &str| self.is_revision(&[prefix.as_bytes(), target].concat());
        if name.starts_with(b"refs/") && !name.starts_with(b"refs/*")
            || (exists("refs/tags/") && !exists("refs/heads/"))
        {
            return;
        }
        let one =
            |text: &[u8]| (!text.is_empty() && text.is_known() && !text.contains(&b'*')).then(|| BString::from(text));
        let side =
            Side::Remote { remote: remote.clone(), source: one(source).filter(|_| kind != BranchChangeKind::Delete) };
        let change = BranchChange { repo: self.known_dir(), name: one(name), kind, side };
        self.hit(rule).branches.push(change);
        if kind != BranchChangeKind::Advance && remote.is_known() {
            self.discard(rule, GitDiscard::RemoteBranch { remote: remote.clone(), branch: one(name) });
        }
    }

    /// A scratch repository's remote that is itself a scratch folder.
    fn is_scratch_remote(&self, remote: &BString) -> bool {
        let reader = &*self.call.reader;
        if !self.dir.as_ref().is_some_and(|dir| reader.is_scratch(dir)) {
            return false;
        }
        let url =
            self.setting(&format!("remote.{remote}.pushurl")).or_else(|| self.setting(&format!("remote.{remote}.url")));
        let url = url.as_ref().unwrap_or(remote);
        let path = url.strip_prefix(b"file://").unwrap_or(url);
        (path.starts_with(b"/") || path.starts_with(b"."))
            && reader.resolve(path, Last::Follow).is_some_and(|path| reader.is_scratch(&path))
    }
}
