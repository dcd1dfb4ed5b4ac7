//! `git push`: which branches of which remote it would change, and how.

use bstr::{BString, ByteSlice};

use super::refs::{branch_in, full_name};
use super::run::Git;
use super::table::*;
use crate::rules::families::general::QUERY;
use crate::rules::git_call::{PUSH_SYNTAX, is_dry_push};
use crate::rules::options::Options;
use crate::rules::text::{Text, listed, owned, unknown};
use crate::rules::{BranchChange, BranchChangeKind, GitDiscard, Lease, OrdinaryWork, Rule, Side};

pub const EVERY_BRANCH: &str = "refs/heads/*:refs/heads/*";

struct Remote {
    /// Its name or URL.
    name: BString,
    /// It is this very repository, as `.` is.
    is_local: bool,
}

impl Git<'_, '_, '_> {
    pub(super) fn push(&mut self, args: &[BString]) {
        let options = PUSH_SYNTAX.parse(args);
        if is_dry_push(&options) {
            self.call.take_effects();
            return self.call.hit(&QUERY);
        }
        self.check_no_verify(&options, "--no-verify");
        let branch = self.current_branch();
        let remote = options
            .operand(0)
            .or(options.value("--repo"))
            .map_or_else(|| self.default_remote(branch.as_ref()), BString::from);
        if self.is_own_remote(&remote) {
            self.call.effect(&GIT_SCRATCH);
            return self.call.shell_all(&options.values("--receive-pack --exec"));
        }
        let mirrors = options.has("--mirror") || self.switch(&format!("remote.{remote}.mirror")) == Some(true);
        let lease = (options.has_last("--force-with-lease", "--no-force-with-lease")).then(|| {
            let is_given = options.values("--force-with-lease").iter().any(|value| value.contains(&b':'));
            if is_given { Lease::Given } else { Lease::LastSeen }
        });
        let forces_blindly = mirrors || options.has_last("-f --force", "--no-force");
        let forces = forces_blindly || lease.is_some();
        let refspecs = self.refspecs(&options, &remote, branch.as_ref(), mirrors);
        if refspecs.is_empty() {
            self.hit(if forces { &GIT_FORCE_PUSH } else { &GIT_PUSH });
        }
        let is_local = self.folders_of(&remote).iter().flatten().any(|folder| self.is_this_repository(folder));
        let mut is_plain = !forces_blindly && !is_local && !sends_more(&options) && !self.is_redirected(&remote);
        let remote = Remote { name: remote, is_local };
        for refspec in refspecs {
            let (plain, is_forced) =
                refspec.strip_prefix(b"+").map_or((refspec.as_bytes(), forces), |plain| (plain, true));
            let (source, target) = plain.split_once_str(":").unwrap_or((plain, plain));
            let deletes = options.has("-d --delete") || (source.is_empty() && !target.is_empty());
            let update = if is_forced { BranchChangeKind::Rewrite } else { BranchChangeKind::Advance };
            let kind = if deletes { BranchChangeKind::Delete } else { update };
            let target = if listed("HEAD @", target) { branch.clone().unwrap_or_else(unknown) } else { target.into() };
            is_plain &= !deletes && plain.len() == refspec.len() && self.is_branch(source, &target);
            self.push_ref(&remote, source, &target, kind);
            if (mirrors || options.has("--prune")) && (target.contains(&b'*') || options.operands.len() < 2) {
                self.push_ref(&remote, b"", b"refs/heads/*", BranchChangeKind::Delete);
            }
        }
        if is_plain {
            self.hit(if forces { &GIT_FORCE_PUSH } else { &GIT_PUSH }).ordinary = Some(OrdinaryWork::Push(lease));
        }
    }

    /// Whether the line itself changes where a push goes, so that the config on disk does not tell.
    fn is_redirected(&self, remote: &BString) -> bool {
        let mut keys = self.call.reader.git_settings.iter().chain(&self.line.config).map(|(key, _)| key.to_lowercase());
        let section = format!("remote.{remote}.").to_lowercase();
        keys.any(|key| key.starts_with_str(&section))
            || self.rewrites_urls()
            || self.call.reader.earlier_effects().any(|it| it.rule.id == GIT_REMOTE_CONFIG.id)
    }

    /// Whether a refspec ends in a branch. git takes a short name for a tag if the source is one.
    fn is_branch(&self, source: &[u8], target: &[u8]) -> bool {
        let made_tags = || {
            let calls = self.call.reader.earlier_effects().flat_map(|effect| &effect.git);
            calls.filter(|git| git.subcommand == "tag").flat_map(|git| &git.args)
        };
        let is_tag = |name: &[u8]| {
            let is_version = matches!(name, [b'v', b'0'..=b'9', ..] | [b'0'..=b'9', b'.', ..]);
            name.starts_with(b"tags/")
                || name.starts_with(b"refs/tags/")
                || self.is_revision(&full_name("refs/tags/", name))
                || made_tags().any(|made| made == name)
                || (is_version && !self.is_revision(&full_name("refs/heads/", name)))
        };
        target.starts_with(b"refs/heads/") || (branch_in(target).is_some() && !is_tag(source) && !is_tag(target))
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

    fn push_ref(&mut self, remote: &Remote, source: &[u8], target: &[u8], kind: BranchChangeKind) {
        let rule: &'static Rule = match kind {
            BranchChangeKind::Advance => &GIT_PUSH,
            BranchChangeKind::Rewrite => &GIT_FORCE_PUSH,
            BranchChangeKind::Delete => &GIT_PUSH_DELETE,
        };
        let (branch, Remote { name: remote, is_local }) = (branch_in(target), remote);
        self.call.note(rule, &[remote, &b" "[..], branch.unwrap_or(target)].concat());
        let exists = |prefix| self.is_revision(&full_name(prefix, target));
        let Some(name) = branch.filter(|_| !exists("refs/tags/") || exists("refs/heads/")) else { return };
        if *is_local {
            self.moves(rule, Some(name.as_bstr()), kind);
            if kind != BranchChangeKind::Advance {
                let to = (kind == BranchChangeKind::Rewrite).then(|| source.into());
                self.discard(rule, GitDiscard::Ref { name: full_name("refs/heads/", name), to });
            }
            return;
        }
        let one =
            |text: &[u8]| (!text.is_empty() && text.is_known() && !text.contains(&b'*')).then(|| BString::from(text));
        let side =
            Side::Remote { remote: remote.clone(), source: one(source).filter(|_| kind != BranchChangeKind::Delete) };
        let change = BranchChange { repo: self.known_repo(), name: one(name), kind, side };
        self.hit(rule).branches.push(change);
        if kind != BranchChangeKind::Advance && remote.is_known() {
            self.discard(rule, GitDiscard::RemoteBranch { remote: remote.clone(), branch: one(name) });
        }
    }
}

/// Whether the options send or delete more than the refspecs say, or give the remote orders.
fn sends_more(options: &Options) -> bool {
    options.has("--tags --follow-tags --prune -o --push-option --receive-pack --exec")
        || options.value("--recurse-submodules").is_some_and(|how| !listed("check no", how))
}
