//! git: its global options and aliases, and what depends on where the repository is.

mod config;
mod files;
mod push;
mod refs;
pub mod table;

use std::path::PathBuf;

use bstr::{BStr, BString, ByteSlice};
pub use table::RULES;
use table::*;

use super::general::{QUERY, RUN};
use super::wrappers::with_arguments;
use crate::rules::options::{Options, Syntax};
use crate::rules::paths::{Change, Last, Zone, known_part};
use crate::rules::reader::{Call, Site};
use crate::rules::table::{Program, code};
use crate::rules::text::{Text, bytes_of, listed};
use crate::rules::{Action, BranchChange, BranchChangeKind, Discard, Effect, GitDiscard, Reach, Rule, Side, Tier};

pub static PROGRAMS: &[Program] = &[code("git hub", git), code("git-filter-repo bfg", |call| call.hit(&GIT_FILTER))];

const READERS: &str = "status rev-parse log diff show ls-files cat-file blame annotate grep describe rev-list shortlog \
    ls-tree for-each-ref show-ref show-branch merge-base name-rev diff-tree diff-index diff-files whatchanged cherry \
    range-diff check-ignore check-attr check-mailmap check-ref-format count-objects fsck verify-commit verify-tag \
    verify-pack var version help patch-id stripspace merge-tree get-tar-commit-id show-index fast-export request-pull \
    interpret-trailers column archive";

/// The other built-in commands that only add to a repository. No alias can have their names.
const WRITERS: &str = "add stage mv apply format-patch hash-object write-tree commit-tree mktree mktag update-index \
    pack-refs pack-objects index-pack unpack-objects commit-graph multi-pack-index merge-file mergetool rerere \
    sparse-checkout bundle fast-import update-server-info prune-packed mailinfo mailsplit";

const FIRES_HOOKS: &str = "commit merge push pull rebase am cherry-pick revert";
const MAX_ALIASES: usize = 16;

/// One run of git.
struct Git<'c, 'a, 'w> {
    call: &'c mut Call<'a, 'w>,
    /// The folder that it works in, unless that is unknown or on another host.
    dir: Option<PathBuf>,
    /// From `-c`.
    settings: Vec<(BString, BString)>,
}

fn git(call: &mut Call) {
    let old = call.scope().cwd.clone();
    let mut git = Git { dir: None, settings: Vec::new(), call };
    git.run(git.call.args, 0);
    git.relocate();
    call.reader.scope.cwd = old;
}

impl Git<'_, '_, '_> {
    fn run(&mut self, args: &[BString], aliases: usize) {
        let syntax = Syntax::exact("-C= -c= --git-dir= --work-tree= --namespace= --config-env= --attr-source=");
        let globals = syntax.leading().parse(args);
        self.locate(&globals);
        for setting in globals.values("-c --config-env") {
            let (key, value) = setting.split_once_str("=").unwrap_or((setting, b"true"));
            self.settings.push((key.into(), value.into()));
        }
        let (name, args) = (globals.word(0), globals.after(0));
        if name.is_empty()
            || globals.has("--help -h --version")
            || args.first().is_some_and(|first| first == "--help" || first == "-h")
        {
            return;
        }
        if !name.as_bytes().is_known() {
            return self.call.doubt("git's subcommand");
        }
        self.run_configured_commands();
        if listed(FIRES_HOOKS, name) {
            self.check_hooks();
        }
        if !self.built_in(name, args) {
            self.alias(name, args, aliases);
        }
    }

    fn locate(&mut self, globals: &Options) {
        let reader = &mut *self.call.reader;
        for folder in globals.values("-C").into_iter().filter(|folder| !folder.is_empty()) {
            reader.scope.cwd = reader.resolve(folder, Last::Follow);
        }
        let given = |option, variable| globals.value(option).map(BString::from).or_else(|| reader.exported(variable));
        let (git_dir, work_tree) = (given("--git-dir", "GIT_DIR"), given("--work-tree", "GIT_WORK_TREE"));
        let cwd = reader.scope.cwd.clone().filter(|_| reader.scope.site == Site::Here);
        self.dir = match work_tree
            .or(git_dir)
            .filter(|path| !path.is_empty())
            .map(|path| reader.resolve(&path, Last::Follow))
        {
            None => cwd,
            Some(None) => None,
            Some(Some(path)) => {
                let top = if path.ends_with(".git") { path.parent().map_or(path.clone(), PathBuf::from) } else { path };
                // Hooks run with `GIT_DIR` naming the repository that they are in anyway.
                let is_same = |cwd: &PathBuf| {
                    cwd.starts_with(&top) || reader.world.checkout(cwd).is_some_and(|it| top.starts_with(it.common_dir))
                };
                cwd.filter(is_same).or(Some(top))
            }
        };
    }

    /// Says whether `name` is one of git's own commands.
    fn built_in(&mut self, name: &str, args: &[BString]) -> bool {
        match name {
            _ if listed(READERS, name) => self.report(name, args),
            "commit" => self.commit(args),
            "push" => self.push(args),
            "fetch" => self.fetch(args),
            "clone" | "init" => self.create(name, args),
            "reset" => self.reset(args),
            "checkout" | "switch" => self.checkout(name, args),
            "restore" => self.restore(args),
            "clean" => self.clean(args),
            "rm" | "read-tree" | "checkout-index" => self.overwrite(name, args),
            "stash" => self.stash(args),
            "worktree" => self.worktree(args),
            "submodule" => self.submodule(args),
            "branch" => self.branch(args),
            "tag" => self.tag(args),
            "update-ref" | "symbolic-ref" => self.plumb_ref(name, args),
            "merge" | "rebase" | "pull" | "cherry-pick" | "revert" | "am" => self.integrate(name, args),
            "config" => self.config(args),
            "reflog" | "gc" | "prune" | "repack" | "remote" | "notes" | "replace" | "bisect" | "maintenance"
            | "lfs" | "subtree" | "credential" | "filter-branch" | "filter-repo" | "ls-remote" | "send-email"
            | "difftool" => self.upkeep(name, args),
            _ if listed(WRITERS, name) => self.add_to(name, args),
            _ => return false,
        }
        true
    }

    fn alias(&mut self, name: &str, args: &[BString], aliases: usize) {
        let Some(value) = self.setting(&format!("alias.{name}")).filter(|_| aliases < MAX_ALIASES) else {
            return self.call.hit(&RUN);
        };
        if let Some(text) = value.strip_prefix(b"!") {
            let top =
                self.known_dir().and_then(|dir| self.call.reader.world.checkout(&dir)).map(|checkout| checkout.top);
            let arguments = std::rc::Rc::new([&["sh".into()], args].concat());
            return self.call.shell_with(&with_arguments(text, args), |scope| {
                (scope.cwd, scope.arguments) = (top.or(scope.cwd.take()), arguments);
                scope.origin = crate::rules::Origin::Script;
            });
        }
        let words = shell_words::split(&value.to_str_lossy()).unwrap_or_default();
        self.run(&words.into_iter().map(BString::from).chain(args.iter().cloned()).collect::<Vec<_>>(), aliases + 1);
    }

    fn report(&mut self, name: &str, args: &[BString]) {
        let options =
            Syntax::exact(if name == "archive" { "-o= --output=" } else { "--output= -O? -S= -G= --grep= -e=" })
                .parse(args);
        self.call.write_all(&options.values("--output -o"), Change::Replace);
        if options.has("--no-index") {
            self.call.read_all(&options.operands);
        }
        if name == "grep" {
            options.values("-O --open-files-in-pager").iter().for_each(|text| self.call.shell(text));
        }
        if options.has("--in-place") {
            self.call.write_all(&options.operands, Change::Edit);
        }
        if listed("show cat-file", name) {
            self.print_over_file(&options);
        }
        self.call.taint.edits |= name == "diff" && self.call.reader.replacing.is_none();
        if name == "rev-parse" && self.call.scope().is_captured {
            let answer = match args {
                [only] if only == "--show-toplevel" => self.top().map(|top| bytes_of(&top).into()),
                [only] if only == "--git-dir" => self.top().map(|top| bytes_of(&top.join(".git")).into()),
                [option, head] if option == "--abbrev-ref" && head == "HEAD" => self.current_branch(),
                _ => None,
            };
            answer.into_iter().for_each(|answer| self.call.print_lines(&[answer]));
        }
    }

    fn add_to(&mut self, name: &str, args: &[BString]) {
        let options = Syntax::gnu("-o= --output-directory=").parse(args);
        let only_reports = match name {
            "add" | "stage" | "mv" => options.has("-n --dry-run"),
            "apply" => options.has("--check --stat --numstat --summary") && !options.has("--apply"),
            "format-patch" => options.has("--stdout"),
            "hash-object" => !options.has("-w"),
            _ => listed("list verify list-heads status diff", options.word(0)),
        };
        if !only_reports {
            self.hit(&GIT_CHANGE);
            self.call.write_all(&options.values("-o --output-directory"), Change::Touch);
            self.save_overwritten(name, &options);
        }
    }

    fn create(&mut self, name: &str, args: &[BString]) {
        let syntax = "-b= --branch= --initial-branch= -o= --origin= --depth= --filter= -c= --config= -j= --reference= --template= -u=";
        let options = Syntax::gnu(syntax).parse(args);
        let from_url =
            options.operand(0).map(|url| url.trim_end_with(|c| c == '/').base_name()).filter(|it| it.is_known());
        let target = if name == "init" { options.operand(0) } else { options.operand(1).or(from_url) };
        let target = target.unwrap_or(".".into());
        if name == "init" && target == "." {
            self.hit(&GIT_CHANGE);
            return;
        }
        self.call.write(target, Change::Touch);
        if name == "clone" {
            self.call.effect(&GIT_FETCH);
        }
    }

    fn known_dir(&self) -> Option<PathBuf> {
        self.dir.clone().filter(|dir| bytes_of(dir).is_known())
    }

    fn top(&self) -> Option<PathBuf> {
        Some(self.call.reader.world.checkout(&self.known_dir()?)?.top)
    }

    /// Each value of a config key: those that the line sets, or else those on disk.
    fn settings(&self, key: &str) -> Vec<BString> {
        let given = self
            .call
            .reader
            .git_settings
            .iter()
            .chain(&self.settings)
            .filter(|(name, _)| name.eq_ignore_ascii_case(key.as_bytes()));
        let given: Vec<_> = given.map(|(_, value)| value.clone()).collect();
        let world = self.call.reader.world;
        match &self.dir {
            _ if !given.is_empty() || self.call.scope().site == Site::Away => given,
            Some(dir) => world.git_config(known_part(dir), key),
            None => world.git_config(world.cwd(), key),
        }
    }

    fn setting(&self, key: &str) -> Option<BString> {
        self.settings(key).pop()
    }

    fn current_branch(&self) -> Option<BString> {
        let switched = self.call.reader.branches.get(&self.top()?).cloned();
        switched.unwrap_or_else(|| self.call.reader.world.current_branch(&self.known_dir()?))
    }

    fn is_revision(&self, revision: &[u8]) -> bool {
        self.known_dir()
            .is_some_and(|dir| revision.is_known() && self.call.reader.world.is_revision(&dir, revision.as_bstr()))
    }

    fn hit(&mut self, rule: &'static Rule) -> &mut Effect {
        let dir = self.dir.as_deref().map(|dir| known_part(dir).to_owned()).filter(|_| rule.reach < Reach::Shared);
        let effect = self.call.effect(rule);
        if effect.writes.is_empty() {
            effect.writes.extend(dir);
        }
        effect
    }

    fn discard(&mut self, rule: &'static Rule, what: GitDiscard) {
        let is_known = |words: &[BString]| words.iter().all(|word| word.is_known());
        // What is only partly known is saved whole.
        let what = match what {
            GitDiscard::Edits { pathspecs, source } if !is_known(&pathspecs) || !is_known(source.as_slice()) => {
                Some(GitDiscard::Edits { pathspecs: Vec::new(), source: source.filter(|source| source.is_known()) })
            }
            GitDiscard::Untracked { pathspecs, ignored, depth, excludes }
                if !is_known(&pathspecs) || !is_known(&excludes) =>
            {
                Some(GitDiscard::Untracked { pathspecs: Vec::new(), excludes: Vec::new(), ignored, depth })
            }
            GitDiscard::Ref { name, to } => {
                name.is_known().then(|| GitDiscard::Ref { name, to: to.filter(|to| to.is_known()) })
            }
            GitDiscard::StashEntry(entry) if !entry.is_known() => Some(GitDiscard::AllStashes),
            known => Some(known),
        };
        let discard =
            self.known_dir().zip(what).map(|(dir, what)| Discard::Git { place: crate::rules::GitPlace::at(dir), what });
        self.hit(rule).discards.extend(discard);
    }

    /// Records a change to a local branch. `None` is the current one.
    fn moves(&mut self, rule: &'static Rule, branch: Option<&BStr>, kind: BranchChangeKind) {
        let name = branch.map(BString::from).or_else(|| self.current_branch());
        let change = name.map(|name| BranchChange {
            repo: self.known_dir(),
            name: name.is_known().then_some(name),
            kind,
            side: Side::Local,
        });
        self.hit(rule).branches.extend(change);
    }

    /// The rules are written for the workspace's repository. A scratch one matters less, and any other more.
    fn relocate(&mut self) {
        let effects = self.call.take_effects();
        let is_local = |effect: &Effect| {
            let is_ours =
                effect.rule.id.starts_with("git.") && effect.tier > Tier::ReadOnly && effect.reach <= Reach::History;
            is_ours && !(std::ptr::eq(effect.rule, &GIT_FETCH) && effect.writes.is_empty())
        };
        let (local, others): (Vec<_>, Vec<_>) = effects.into_iter().partition(is_local);
        others.into_iter().for_each(|effect| self.call.add(effect));
        let zone = self
            .dir
            .as_ref()
            .filter(|_| !local.is_empty())
            .map(|dir| (self.call.reader.is_scratch(dir), self.call.reader.zone(dir)));
        for mut effect in local {
            match zone {
                Some((true, _)) => {
                    let scratch = self.hit(&GIT_SCRATCH);
                    scratch.actions = if effect.actions.contains(Action::Network) {
                        scratch.actions.with(Action::Network)
                    } else {
                        scratch.actions
                    };
                    continue;
                }
                Some((false, Zone::Outside)) => {
                    effect.reach = Reach::Machine;
                    self.hit(&GIT_ELSEWHERE);
                }
                Some((false, Zone::Temp)) if effect.tier > Tier::Dev => effect.reach = Reach::Machine,
                None if effect.tier > Tier::Dev => effect.reach = Reach::Shared,
                _ => {}
            }
            self.call.add(effect);
        }
    }

    fn queries(&mut self) {
        self.call.hit(&QUERY);
    }
}

fn owned(words: &[&BStr]) -> Vec<BString> {
    words.iter().map(|word| (*word).into()).collect()
}
