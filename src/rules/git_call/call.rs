//! git's global options, its subcommand and its aliases.

use std::ffi::OsString;
use std::mem;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};

use super::GitBuiltIn;
use super::built_in::is_occasional;
use crate::rules::GitPlace;
use crate::rules::text::{HOLE, Text, bytes_of, listed, unknown};
use crate::sys::Environment;

/// The global options that take the next word, unless a long one has `=value`.
const WITH_VALUE: &str =
    "-C -c --config-env --git-dir --work-tree --namespace --attr-source --shallow-file --super-prefix";
/// git prints a path for these, and stops.
const PRINT_A_PATH: &str = "--exec-path --html-path --man-path --info-path";
/// The subcommands in which `-` is the branch that was checked out before.
const TAKE_PREVIOUS: &str = "checkout switch merge rebase cherry-pick revert branch worktree";
const MAX_ALIASES: usize = 16;

/// One run of git. If it was read from a shell line, a NUL byte stands for text that only running it would reveal.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GitCall {
    /// As it was written, with any folder.
    pub program: BString,
    /// The words before the subcommand.
    pub options: Vec<BString>,
    /// Empty if there is none.
    pub subcommand: BString,
    pub args: Vec<BString>,
    pub place: GitPlace,
    /// The keys and values from `-c` and `--config-env`.
    pub config: Vec<(BString, BString)>,
    /// The text after the `!`, once the subcommand has turned out to be an alias for a shell line.
    pub shell_alias: Option<BString>,
    /// A subcommand that not every git has, and its arguments. Where an alias has the same name, either may run.
    pub occasional: Option<Vec<BString>>,
}

impl GitCall {
    /// Reads a process's arguments, program first, if that is git. Aliases are not yet expanded.
    pub fn from_argv(argv: &[OsString], env: &Environment) -> Option<Self> {
        let (program, args) = argv.split_first().filter(|(program, _)| bytes_of(program).base_name() == "git")?;
        let args = args.iter().map(|word| bytes_of(word).into()).collect();
        Some(Self::parse(bytes_of(program), args, env.cwd(), |name| Some(bytes_of(env.raw(name)?).into())))
    }

    pub(in crate::rules) fn parse(
        program: &[u8],
        args: Vec<BString>,
        cwd: &Path,
        variable: impl Fn(&str) -> Option<BString>,
    ) -> Self {
        let mut call = Self {
            program: program.into(),
            options: Vec::new(),
            subcommand: BString::default(),
            args,
            place: GitPlace::at(cwd),
            config: Vec::new(),
            shell_alias: None,
            occasional: None,
        };
        call.place = call.take_options(variable);
        call
    }

    /// Moves the global options and the subcommand out of `args`, and returns where they point git.
    fn take_options(&mut self, variable: impl Fn(&str) -> Option<BString>) -> GitPlace {
        let mut dir = self.place.dir.clone();
        let (mut git_dir, mut work_tree) = (variable("GIT_DIR"), variable("GIT_WORK_TREE"));
        let mut words = mem::take(&mut self.args).into_iter();
        self.subcommand = loop {
            let Some(word) = words.next() else { break BString::default() };
            match word.as_bytes() {
                b"-h" | b"--help" => break "help".into(),
                b"-v" | b"--version" => break "version".into(),
                _ if listed(PRINT_A_PATH, &word) => break BString::default(),
                [b'-', ..] => {}
                _ => break word,
            }
            let next = listed(WITH_VALUE, &word).then(|| words.next()).flatten();
            let attached = word.split_once_str("=").filter(|(name, _)| name.starts_with(b"--"));
            match attached.unwrap_or((&word, next.as_ref().map_or(&[], |value| value))) {
                (b"-C", folder) => dir = below(&dir, folder).unwrap_or(dir),
                (b"--git-dir", path) => git_dir = Some(path.into()),
                (b"--work-tree", path) => work_tree = Some(path.into()),
                (b"--bare", _) => git_dir = git_dir.or_else(|| Some(bytes_of(&dir).into())),
                (b"-c", setting) => {
                    let (key, value) = setting.split_once_str("=").unwrap_or((setting, b"true"));
                    self.config.push((key.into(), value.into()));
                }
                (b"--config-env", setting) => {
                    let (key, name) = setting.rsplit_once_str("=").unwrap_or((setting, b""));
                    self.config.push((key.into(), variable(name.text()).unwrap_or_else(unknown)));
                }
                _ => {}
            }
            self.options.extend([word].into_iter().chain(next));
        };
        self.args = words.collect();
        if self.occasional.is_none() && is_occasional(&self.subcommand) {
            self.occasional = Some([std::slice::from_ref(&self.subcommand), &self.args].concat());
        }
        let [git_dir, work_tree] = [git_dir, work_tree].map(|path| below(&dir, &path?));
        GitPlace { dir, git_dir, work_tree }
    }

    /// `None` for an alias, another program's subcommand, or no subcommand.
    pub fn built_in(&self) -> Option<GitBuiltIn> {
        GitBuiltIn::named(&self.subcommand)
    }

    /// Whether it picks the branches that it moves by itself, so that one with no name may be any.
    pub fn picks_branches(&self) -> bool {
        self.occasional.is_some()
            || listed("push fetch fast-import", &self.subcommand)
            || self.args.iter().any(|word| word == "--stdin")
    }

    /// The values that the line itself gives a config key.
    pub fn values_of(&self, key: &str) -> impl Iterator<Item = &BString> {
        self.config.iter().filter(|(name, _)| name.eq_ignore_ascii_case(key.as_bytes())).map(|(_, value)| value)
    }

    /// Follows aliases. `config` gives a key's value on disk, and is never asked about a built-in subcommand.
    #[must_use]
    pub fn with_aliases_expanded(mut self, config: impl Fn(&str) -> Option<BString>) -> Self {
        for _ in 0..MAX_ALIASES {
            // With `--help`, git only says what the alias stands for.
            let asks_help = self.args.first().is_some_and(|first| first == "--help");
            if self.subcommand.is_empty() || self.built_in().is_some() || asks_help {
                break;
            }
            let key = format!("alias.{}", self.subcommand);
            let Some(value) = self.values_of(&key).last().cloned().or_else(|| config(&key)) else { break };
            if let Some(text) = value.strip_prefix(b"!") {
                self.shell_alias = Some(text.into());
                break;
            }
            self.args.splice(..0, alias_words(&value));
            // git refuses an alias that would point it at another place.
            self.take_options(|_| None);
        }
        self
    }

    /// The arguments, with `@{-1}` for each `-` that means it.
    pub(in crate::rules) fn args_spelled_out(&self) -> Vec<BString> {
        let mut args = self.args.clone();
        if listed(TAKE_PREVIOUS, &self.subcommand) {
            let before_paths = args.iter_mut().take_while(|word| *word != "--");
            before_paths.filter(|word| *word == "-").for_each(|word| *word = "@{-1}".into());
        }
        args
    }
}

/// An empty path is none, and one whose start is unknown may be absolute.
fn below(dir: &Path, path: &[u8]) -> Option<PathBuf> {
    Some(if *path.first()? == HOLE { path.as_path().into() } else { dir.join(path.as_path()) })
}

/// Splits an alias as git does: it knows quotes and backslashes, and nothing else of the shell.
fn alias_words(value: &[u8]) -> Vec<BString> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<BString>, None);
    let mut bytes = value.iter().copied();
    while let Some(byte) = bytes.next() {
        if quote.is_none() && byte.is_ascii_whitespace() {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match byte {
            b'\'' | b'"' if quote.is_none() => quote = Some(byte),
            _ if quote == Some(byte) => quote = None,
            b'\\' if quote != Some(b'\'') => word.extend(bytes.next()),
            _ => word.push(byte),
        }
    }
    words.extend(word);
    words
}
