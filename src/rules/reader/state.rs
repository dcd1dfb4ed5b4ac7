//! What the reading of one line has gathered so far, and the limits on it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use bstr::BString;

use super::{Scope, Stream, Taint};
use crate::rules::families::general::{LIMIT, UNPARSED};
use crate::rules::paths::Search;
use crate::rules::text::Text;
use crate::rules::{Analysis, Effect, Origin, Ownership, Rule, Step, World};
use crate::shell::{self, Limit};

/// How much work one line may cause. A byte of expanded text costs 1.
const FUEL: usize = 48 << 20;
/// What a word, a variable or a folder's entry costs.
pub const ITEM: usize = 32;
/// What a command costs.
pub(super) const COMMAND: usize = 128;

/// The programs' rules. They read commands in their turn, so the reader is handed them.
#[derive(Clone, Copy)]
pub struct Dispatch {
    /// Reads one program's run, given its words and its input.
    pub run: fn(&mut Reader, &[BString], &Stream) -> Stream,
    /// Whether a word names a program that has rules, with or without a folder.
    pub has_rules: fn(&[u8]) -> bool,
}

pub struct Reader<'w> {
    pub world: &'w dyn World,
    dispatch: Dispatch,
    pub scope: Scope,
    /// False at a shim: the commands of a script will meet the shims themselves.
    pub opens_scripts: bool,
    /// What earlier commands of the line would have put on disk.
    pub made: HashMap<PathBuf, Made>,
    /// The paths that are missing now, and that earlier commands would have written to.
    pub created: BTreeSet<PathBuf>,
    /// By the word that stands for what each one finds.
    pub searches: HashMap<BString, Rc<Search>>,
    /// The words that came from a glob such as `src/*`, which takes all that a folder holds.
    pub swept: HashSet<BString>,
    /// The file that the present command's output replaces.
    pub replacing: Option<PathBuf>,
    /// The scripts being read, outermost first.
    pub open_scripts: Vec<PathBuf>,
    /// The branch that an earlier command would have checked out, by checkout.
    pub branches: HashMap<PathBuf, Option<BString>>,
    /// What earlier `git config` commands would have set.
    pub git_settings: Vec<(BString, BString)>,
    /// The repositories and worktrees that earlier commands would have made, by their tops.
    pub new_checkouts: HashMap<PathBuf, NewCheckout>,
    /// The URLs that earlier commands would have given to remotes, by checkout and name.
    pub new_remotes: HashMap<(PathBuf, BString), BString>,
    pub(super) steps: Vec<Step>,
    parsed: bool,
    /// An earlier command may have changed the disk in ways that `made` does not show.
    pub(super) disk_is_stale: bool,
    /// The functions being called, outermost first.
    pub(super) open_functions: Vec<BString>,
    /// What has flowed into the words being expanded.
    pub(super) taint: Taint,
    /// How many commands the present one is inside, through every function and script.
    pub(super) open_commands: usize,
    depth: usize,
    fuel: usize,
    limit: Option<Limit>,
}

pub enum Made {
    File(Stream),
    Link(PathBuf),
    /// It is what is now at this other path.
    Moved(PathBuf),
}

pub struct NewCheckout {
    pub ownership: Ownership,
    /// For a worktree, a folder of the repository that it belongs to.
    pub added_to: Option<PathBuf>,
}

impl<'w> Reader<'w> {
    pub fn new(world: &'w dyn World, dispatch: Dispatch, origin: Origin) -> Self {
        Self {
            world,
            dispatch,
            scope: Scope::new(world.cwd().to_owned(), origin),
            opens_scripts: origin == Origin::Typed,
            made: HashMap::new(),
            created: BTreeSet::new(),
            searches: HashMap::new(),
            swept: HashSet::new(),
            replacing: None,
            open_scripts: Vec::new(),
            branches: HashMap::new(),
            git_settings: Vec::new(),
            new_checkouts: HashMap::new(),
            new_remotes: HashMap::new(),
            steps: Vec::new(),
            parsed: true,
            disk_is_stale: false,
            open_functions: Vec::new(),
            taint: Taint::default(),
            open_commands: 0,
            depth: 0,
            fuel: FUEL,
            limit: None,
        }
    }

    pub fn finish(mut self) -> Analysis {
        self.run_traps();
        if let Some(limit) = self.limit {
            self.parsed = false;
            self.remark(&LIMIT, b"", limit.to_string());
        }
        Analysis { parsed: self.parsed, steps: self.steps }
    }

    /// Reads one program's run, and all that it runs in turn.
    pub fn run(&mut self, argv: &[BString], input: &Stream) -> Stream {
        (self.dispatch.run)(self, argv, input)
    }

    pub fn has_rules(&self, program: &[u8]) -> bool {
        (self.dispatch.has_rules)(program)
    }

    /// Reads shell text in the present scope.
    pub fn text(&mut self, text: &[u8], input: &Stream) -> Stream {
        if text.len() <= shell::MAX_LENGTH && !self.spend(text.len() * 4) {
            return Stream::unknown();
        }
        self.script(&shell::parse(text), text, input)
    }

    pub(super) fn script(&mut self, script: &shell::Script, text: &[u8], input: &Stream) -> Stream {
        let output = self.nested(|reader| reader.sequence(&script.commands, input));
        match script.error {
            Some(shell::Error::Limit(limit)) => self.exceed(limit),
            Some(error) if self.scope.origin == Origin::Typed => self.remark(&UNPARSED, text, error.to_string()),
            _ => {}
        }
        // Text that the line only passes on does not make the line itself invalid.
        self.parsed &= script.error.is_none() || self.depth > 0;
        output
    }

    /// Adds a step that is about the line itself.
    pub(super) fn remark(&mut self, rule: &'static Rule, text: &[u8], detail: String) {
        let effects = vec![Effect { detail: Some(detail), ..Effect::new(rule) }];
        let text = text[..text.len().min(200)].shown();
        self.steps.push(Step { argv: Vec::new(), text, cwd: self.scope.known_cwd(), variables: None, effects });
    }

    pub(super) fn nested(&mut self, read: impl FnOnce(&mut Self) -> Stream) -> Stream {
        if self.depth > shell::MAX_DEPTH {
            self.exceed(Limit::Depth);
        }
        if self.limit.is_some() {
            return Stream::unknown();
        }
        self.depth += 1;
        let output = read(self);
        self.depth -= 1;
        output
    }

    /// Whether an earlier command makes this path, something in it, or a folder above it.
    pub(super) fn has_made(&self, path: &Path) -> bool {
        let mut from_here = self.created.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
        from_here.next().is_some_and(|made| made.starts_with(path))
            || path.ancestors().any(|above| self.created.contains(above))
    }

    /// Takes fuel, and says whether the reading may go on.
    pub fn spend(&mut self, cost: usize) -> bool {
        match self.fuel.checked_sub(cost) {
            Some(left) => self.fuel = left,
            None => self.exceed(Limit::Expansion),
        }
        self.limit.is_none()
    }

    pub fn exceed(&mut self, limit: Limit) {
        self.limit.get_or_insert(limit);
    }

    /// Reads something whose changes to the scope do not last, as in a subshell or another process.
    pub fn apart<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.snapshot();
        self.scope.traps = Rc::default();
        let result = read(self);
        self.run_traps();
        self.scope = outer;
        result
    }

    pub(super) fn snapshot(&mut self) -> Scope {
        self.spend(self.scope.size() * 4);
        self.scope.clone()
    }

    fn run_traps(&mut self) {
        for trap in std::mem::take(&mut self.scope.traps).iter() {
            self.text(trap, &Stream::default());
        }
    }
}
