//! git's plumbing, its bridges to other systems and its newer commands, each judged as the plain command that it is like.

use bstr::{BString, ByteSlice};

use super::push::EVERY_BRANCH;
use super::run::Git;
use super::table::*;
use crate::rules::families::general::{CONNECT, QUERY, READ, RUN};
use crate::rules::families::secrets::{REVEAL, STORE};
use crate::rules::options::Syntax;
use crate::rules::paths::Last;
use crate::rules::table::matches;
use crate::rules::text::{Text, listed, owned, unknown};
use crate::rules::{BranchChangeKind, Rule, Tier};

const REPORTS: &str = "repo last-modified diff-pairs format-rev url-parse fmt-merge-msg fsck-objects pack-redundant \
    pickaxe upload-pack upload-archive upload-archive--writer sh-i18n--envsubst env--helper merge-ours";

impl Git<'_, '_, '_> {
    pub(super) fn occasional(&mut self, name: &str, args: &[BString]) {
        if matches!(args, [first, ..] if first == "--help") || matches!(args, [only] if only == "-h") {
            return;
        }
        match name {
            _ if listed(REPORTS, name) => self.report(name, args),
            "bugreport" | "diagnose" | "unpack-file" => self.add_to(name, args),
            "init-db" => self.create("init", args),
            "submodule--helper" => self.submodule(args),
            "history" => self.history(args),
            "replay" => self.replay(args),
            "refs" => self.refs(args),
            "send-pack" | "http-push" => self.send_pack(args),
            "receive-pack" => self.receive_pack(args),
            "for-each-repo" => self.for_each_repo(args),
            "svn" | "p4" => self.bridge(args),
            _ => self.helper(name, args),
        }
    }

    fn meet(&mut self, rule: &'static Rule) {
        if rule.tier == Tier::ReadOnly { self.call.hit(rule) } else { _ = self.hit(rule) }
    }

    fn helper(&mut self, name: &str, args: &[BString]) {
        let options = Syntax::exact("--file= --socket= --timeout= --upload-pack= --exec= -x= --extcmd=").parse(args);
        let is = |pattern| matches(pattern, &options);
        self.meet(match name {
            "hook" if is("list") => &READ,
            "fsmonitor--daemon" if is("status") => &READ,
            "backfill" | "fetch-pack" | "http-fetch" => &GIT_FETCH,
            "cvsimport" | "archimport" | "quiltimport" => &GIT_HISTORY,
            "cvsexportcommit" if is("-c") => &GIT_PUSH,
            "credential-store" | "credential-cache" if is("get") => &REVEAL,
            "credential-store" | "credential-cache" if is("store|erase") => &STORE,
            "instaweb" if is("stop, --stop") => &GIT_CHANGE,
            // Each of these serves the repository, or takes its orders from its input.
            "daemon" | "instaweb" | "http-backend" | "cvsserver" | "shell" | "imap-send" => &CONNECT,
            _ if name.starts_with("remote-") => &CONNECT,
            _ => &GIT_CHANGE,
        });
        match name {
            "fetch-pack" => self.call.shell_all(&options.values("--upload-pack --exec")),
            "remote-ext" => self.call.shell_all(options.operands_from(1)),
            "merge-index" if !options.word(0).starts_with("git-merge-") => {
                self.call.run(&[owned(options.first_operand()), vec![unknown()]].concat())
            }
            "hook" if is("run") => self.call.hit(&RUN),
            _ => {}
        }
    }

    /// `git svn` and `git p4`.
    fn bridge(&mut self, args: &[BString]) {
        let options = Syntax::gnu("-r= --revision= -m= --message= -A= --authors-file= --username= -R= -i=").parse(args);
        match options.word(0) {
            "dcommit" | "branch" | "tag" | "submit" | "commit" if options.has("-n --dry-run") => self.meet(&QUERY),
            "dcommit" | "submit" | "commit" => {
                self.hit(&GIT_PUSH);
                self.moves(&GIT_HISTORY, None, BranchChangeKind::Rewrite);
            }
            "set-tree" | "commit-diff" | "branch" | "tag" => self.meet(&GIT_PUSH),
            "rebase" => {
                self.hit(&GIT_FETCH);
                self.moves(&GIT_HISTORY, None, BranchChangeKind::Rewrite);
            }
            "reset" => self.meet(&GIT_HISTORY),
            "clone" => self.create("clone", options.after(0)),
            "fetch" | "sync" | "unshelve" => self.meet(&GIT_FETCH),
            verb if listed("log blame info find-rev propget proplist show-ignore show-externals branches", verb) => {
                self.meet(&QUERY)
            }
            verb if !options.operands.iter().all(|word| word.is_known()) && !listed("init gc", verb) => {
                self.call.doubt("git's subcommand")
            }
            _ => self.meet(&GIT_CHANGE),
        }
    }

    /// A push by address, of every branch that both sides have unless it names some.
    fn send_pack(&mut self, args: &[BString]) {
        let options = Syntax::gnu("--receive-pack= --exec= --remote= --push-option= --force").parse(args);
        let Some((address, refspecs)) = options.operands.split_first() else { return self.meet(&GIT_PUSH) };
        let switches =
            [("-f --force --force-with-lease --stdin", "--force"), ("-d -D", "--delete"), ("--mirror", "--mirror")];
        let given = switches.into_iter().filter(|(theirs, _)| options.has(theirs)).map(|(_, ours)| ours);
        let dry_run = options.has_last("-n --dry-run", "--no-dry-run").then_some("--dry-run");
        let mut words: Vec<_> = given.chain(dry_run).chain(["--"]).map(BString::from).collect();
        words.push((*address).into());
        words.extend(owned(refspecs));
        words.extend((refspecs.is_empty() || options.has("--stdin")).then(|| EVERY_BRANCH.into()));
        self.push(&words);
        // No allowance covers it, since it calls no pre-push hook.
        for mut effect in self.call.take_effects() {
            effect.ordinary = None;
            self.call.add(effect);
        }
        self.call.shell_all(&options.values("--receive-pack --exec"));
    }

    /// The far end of a push, which updates whatever refs its input names.
    fn receive_pack(&mut self, args: &[BString]) {
        let options = Syntax::PLAIN.parse(args);
        if options.has("--advertise-refs --http-backend-info-refs") {
            return;
        }
        let folder = options.operand(0).and_then(|word| self.call.reader.resolve(word, Last::Follow));
        if folder.is_some_and(|folder| self.is_this_repository(&folder)) {
            self.overwrite_any_ref();
        } else {
            self.call.doubt("which refs git would move");
        }
    }

    /// git starts these commands from its own folder, so no shim sees them.
    fn for_each_repo(&mut self, args: &[BString]) {
        let options = Syntax::gnu("--config=").leading().parse(args);
        let (Some(key), command @ [_, ..]) = (options.value("--config"), options.tail(0)) else { return };
        let world = self.call.reader.world;
        let mut folders = self.settings(key.text());
        folders.extend(world.git_config(self.known_repo().as_deref().unwrap_or(world.cwd()), key.text()));
        folders.sort();
        folders.dedup();
        if folders.is_empty() {
            folders.push(unknown());
        }
        let config =
            self.line.config.iter().flat_map(|(key, value)| ["-c".into(), bstr::join("=", [key, value]).into()]);
        let start: Vec<BString> = [self.line.program.clone()].into_iter().chain(config).collect();
        for folder in folders {
            let folder = self.with_home_spelled_out(folder.as_bstr());
            self.call.run(&[&start, &["-C".into(), folder][..], command].concat());
        }
    }

    pub(super) fn repack(&mut self, args: &[BString]) {
        let options = Syntax::gnu("--cruft --cruft-expiration= --unpack-unreachable=").parse(args);
        let expires = options.values("--cruft-expiration --unpack-unreachable").into_iter().any(super::config::is_soon);
        self.hit(if expires && options.has("-d") { &GIT_EXPIRE } else { &GIT_CHANGE });
    }
}
