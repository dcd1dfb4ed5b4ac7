//! Handing a git command to its subcommand's rules, and the rules for those that only read or add.

use std::rc::Rc;

use bstr::{BString, ByteSlice};

use super::run::Git;
use super::table::*;
use crate::rules::families::general::RUN;
use crate::rules::families::wrappers::with_arguments;
use crate::rules::options::Syntax;
use crate::rules::paths::WriteKind;
use crate::rules::reader::ProgramCall;
use crate::rules::table::{Program, code};
use crate::rules::text::{Text, bytes_of, listed};
use crate::rules::{GitBuiltIn, Origin};

pub static PROGRAMS: &[Program] = &[code("git hub", git), code("git-filter-repo bfg", |call| call.hit(&GIT_FILTER))];

fn git(call: &mut ProgramCall) {
    let cwd = call.scope().cwd.clone();
    let mut git = Git::start(call);
    git.dispatch();
    git.finish();
    call.reader.scope.cwd = cwd;
}

impl Git<'_, '_, '_> {
    fn dispatch(&mut self) {
        let line = self.line.clone();
        let (name, args) = (line.subcommand.text(), &line.args_spelled_out()[..]);
        if let Some((name, args)) = line.occasional.as_ref().and_then(|words| words.split_first()) {
            self.occasional(name.text(), args);
        }
        if line.subcommand.is_empty() || line.asks_help() {
            return;
        }
        if !line.subcommand.is_known() {
            return self.call.doubt("git's subcommand");
        }
        self.run_configured_commands();
        let Some(built_in) = line.built_in() else {
            return match &line.shell_alias {
                Some(text) => self.shell_alias(text, args),
                None if line.occasional.as_ref().is_some_and(|words| words[0] == name) => {}
                None => self.call.hit(&RUN),
            };
        };
        if built_in == GitBuiltIn::CommitsOrPushes {
            self.check_hooks();
        }
        match name {
            _ if built_in == GitBuiltIn::Reads => self.report(name, args),
            "fast-import" => self.fast_import(args),
            _ if built_in == GitBuiltIn::Adds => self.add_to(name, args),
            "commit" => self.commit(),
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
            "reflog" if args.first().is_some_and(|verb| verb == "write") => _ = self.hit(&GIT_HISTORY),
            "repack" => self.repack(args),
            _ => self.upkeep(name, args),
        }
    }

    fn shell_alias(&mut self, text: &[u8], args: &[BString]) {
        let (top, arguments) = (self.work_top(), Rc::new([&["sh".into()], args].concat()));
        self.call.shell_with(&with_arguments(text, args), |scope| {
            (scope.cwd, scope.arguments, scope.origin) = (top.or(scope.cwd.take()), arguments, Origin::Script);
        });
    }

    pub(super) fn report(&mut self, name: &str, args: &[BString]) {
        let options =
            Syntax::exact(if name == "archive" { "-o= --output=" } else { "--output= -O? -S= -G= --grep= -e=" })
                .parse(args);
        self.call.write_all(&options.values("--output -o"), WriteKind::Replace);
        if options.has("--no-index") {
            self.call.read_all(&options.operands);
        }
        if name == "grep" {
            self.call.shell_all(&options.values("-O --open-files-in-pager"));
        }
        if options.has("--in-place") {
            self.call.write_all(&options.operands, WriteKind::Rewrite);
        }
        if listed("show cat-file", name) {
            self.print_over_file(&options);
        }
        self.call.taint.edits |= name == "diff" && self.call.reader.replacing.is_none();
        if name == "rev-parse" && self.call.scope().is_captured {
            let answer = match args {
                [only] if only == "--show-toplevel" => self.work_top().map(|top| bytes_of(&top).into()),
                [only] if only == "--git-dir" => self.top().map(|top| bytes_of(&top.join(".git")).into()),
                [option, head] if option == "--abbrev-ref" && head == "HEAD" => self.current_branch(),
                _ => None,
            };
            answer.into_iter().for_each(|answer| self.call.print_lines(&[answer]));
        }
    }

    pub(super) fn add_to(&mut self, name: &str, args: &[BString]) {
        let options =
            Syntax::gnu("-o= --output-directory= -L= --marker-size= --directory= --exclude= --include= --whitespace=")
                .parse(args);
        let only_reports = match name {
            "add" | "stage" | "mv" => options.has("-n --dry-run"),
            "apply" => options.has("--check --stat --numstat --summary") && !options.has("--apply"),
            "format-patch" => options.has("--stdout"),
            "hash-object" => !options.has("-w"),
            _ => listed("list verify list-heads status diff", options.word(0)),
        };
        if !only_reports {
            self.hit(&GIT_CHANGE);
            self.call.write_all(&options.values("-o --output-directory"), WriteKind::Touch);
            self.save_overwritten(name, args, &options);
        }
    }

    pub(super) fn create(&mut self, name: &str, args: &[BString]) {
        let syntax = "-b= --branch= --initial-branch= -o= --origin= --depth= --filter= -c= --config= -j= --reference= --template= -u= \
            --separate-git-dir= --object-format= --ref-format=";
        let options = Syntax::gnu(syntax).parse(args);
        let from_url =
            options.operand(0).map(|url| url.trim_end_with(|c| c == '/').base_name()).filter(|it| it.is_known());
        let named_after = from_url.map(|name| {
            let ending = if options.has("--bare --mirror") { ".git" } else { "" };
            BString::from([name.strip_suffix(b".git").unwrap_or(name), ending.as_bytes()].concat())
        });
        let given = options.operand(usize::from(name == "clone"));
        let target = given.or(named_after.as_ref().filter(|_| name == "clone").map(|it| it.as_bstr()));
        let target = target.unwrap_or(".".into());
        let top = self.note_repository(target, &options);
        if let Some((top, url)) = top.zip(options.operand(0)).filter(|_| name == "clone") {
            let folder = self.folder_from(self.call.scope().cwd.clone(), url);
            let url = folder.map_or_else(|| url.into(), |folder| bytes_of(&folder).into());
            self.note_remote(top, options.value("-o --origin").unwrap_or("origin".into()), url);
        }
        if name == "init" && target == "." {
            self.hit(&GIT_CHANGE);
            return;
        }
        self.call.write(target, WriteKind::Touch);
        if name == "clone" {
            self.call.effect(&GIT_FETCH);
        }
    }
}
