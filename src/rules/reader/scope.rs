//! A shell's state: its folder, variables and functions.

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use bstr::{BString, ByteSlice};

use super::Taint;
use crate::rules::text::{HOLE, Text, bytes_of, unknown};
use crate::shell::Command;

/// The value of `$!` and `$$`: unknown, but told apart by its length from the id of a process that the line did not start.
pub const OWN_PROCESS: &[u8] = &[HOLE; 3];

const MAX_CHOICES: usize = 4;

/// Cheap to clone, since each subshell and branch takes a copy.
#[derive(Debug, Clone)]
pub struct Scope {
    /// `None` if unknown. It may have holes, as after `cd $(mktemp -d)`.
    pub cwd: Option<PathBuf>,
    pub site: Site,
    pub origin: Origin,
    /// False after `env -i`, and on other hosts.
    pub inherits_environment: bool,
    /// `$0`, `$1` and so on.
    pub arguments: Rc<Vec<BString>>,
    /// The output is used, as in `$(…)` or a pipe, and so worth working out.
    pub is_captured: bool,
    pub(super) variables: Rc<HashMap<BString, Variable>>,
    pub(super) functions: Rc<HashMap<BString, Rc<Command>>>,
    /// What the running function's `local` variables hide.
    pub(super) hidden: Rc<Vec<(BString, Option<Variable>)>>,
    pub(super) traps: Rc<Vec<BString>>,
    pub(super) pushed_folders: Rc<Vec<Option<PathBuf>>>,
    /// The name by which `cd` came to a folder, links and all, and that folder.
    pub(super) entered_as: Option<Rc<(PathBuf, PathBuf)>>,
    /// What `cwd` becomes if the shell carries on regardless, after a `cd` to a folder that is not there.
    pub(super) stranded_in: Option<Option<PathBuf>>,
    /// `set -e`
    pub(super) stops_on_error: bool,
    /// It has met `exit` or the like.
    pub(super) has_left: bool,
    /// It runs in a pipeline or in the background.
    pub(super) is_concurrent: bool,
    /// Whether the last command succeeded, where that is certain.
    pub(super) status: Option<bool>,
}

/// Who wrote a line, which decides whether doubt counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// An agent typed it: what cannot be resolved is tier 3.
    Typed,
    /// A program passed it to a shell: the PATH shims will see the real arguments.
    Script,
}

/// Whose files a command sees.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Site {
    Here,
    /// Another host, or a container.
    Away,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Variable {
    /// One for a plain variable, and none once it is unset.
    pub values: Vec<BString>,
    /// When branches gave it different values, and each is known, those values.
    pub choices: Vec<BString>,
    pub taint: Taint,
    pub exported: bool,
}

impl Variable {
    /// Every value that it may have, if they are few and each at least names a program.
    fn possible_values(&self) -> Option<&[BString]> {
        match &self.values[..] {
            _ if !self.choices.is_empty() => Some(&self.choices),
            [value] if value.base_name().is_known() => Some(&self.values),
            _ => None,
        }
    }

    /// What holds of a variable after either of two branches.
    fn either(sides: [Option<&Self>; 2]) -> Self {
        let mut merged = Self { values: vec![unknown()], ..Self::default() };
        for side in sides.into_iter().flatten() {
            merged.taint.add(side.taint);
            merged.exported |= side.exported;
        }
        if let [Some(first), Some(second)] = sides.map(|side| side?.possible_values()) {
            merged.choices = Some([first, second].concat()).filter(|all| all.len() <= MAX_CHOICES).unwrap_or_default();
        }
        merged
    }
}

impl Scope {
    pub(super) fn new(cwd: PathBuf, origin: Origin) -> Self {
        Self {
            cwd: Some(cwd),
            site: Site::Here,
            origin,
            inherits_environment: true,
            arguments: Rc::new(vec![unknown(), unknown()]),
            is_captured: false,
            variables: Rc::default(),
            functions: Rc::default(),
            hidden: Rc::default(),
            traps: Rc::default(),
            pushed_folders: Rc::default(),
            entered_as: None,
            stranded_in: None,
            stops_on_error: false,
            has_left: false,
            is_concurrent: false,
            status: None,
        }
    }

    pub fn known_cwd(&self) -> Option<PathBuf> {
        self.cwd.clone().filter(|cwd| self.site == Site::Here && bytes_of(cwd).is_known())
    }

    pub(super) fn size(&self) -> usize {
        self.variables.len() + self.functions.len() + self.traps.len() + self.hidden.len()
    }

    pub fn export(&mut self, name: &[u8], value: &[u8]) {
        self.set(name, Variable { values: vec![value.into()], exported: true, ..Variable::default() });
    }

    pub fn unset(&mut self, name: &[u8]) {
        self.set(name, Variable { exported: true, ..Variable::default() });
    }

    pub(super) fn set(&mut self, name: &[u8], variable: Variable) {
        Rc::make_mut(&mut self.variables).insert(name.into(), variable);
    }

    pub(super) fn restore(&mut self, name: &[u8], variable: Option<Variable>) {
        match variable {
            Some(variable) => self.set(name, variable),
            None => self.forget(name),
        }
    }

    pub fn forget(&mut self, name: &[u8]) {
        Rc::make_mut(&mut self.variables).remove(name.as_bstr());
    }

    /// The value that the line itself gave a variable.
    pub fn assigned(&self, name: &str) -> Option<&BString> {
        self.variables.get(name.as_bytes().as_bstr())?.values.first()
    }

    /// What the line itself has exported, in order. A client's wrapping changes `PATH`, and `cd` the folders.
    pub(super) fn exports(&self) -> Vec<BString> {
        let is_told = |name: &BString| !matches!(name.as_slice(), b"PATH" | b"PWD" | b"OLDPWD");
        let exported = self.variables.iter().filter(|(name, variable)| variable.exported && is_told(name));
        let mut all: Vec<BString> =
            exported.map(|(name, it)| [name.as_slice(), &bstr::join(" ", &it.values)].join(&b'=').into()).collect();
        all.sort();
        all
    }

    pub fn clear_environment(&mut self) {
        self.variables = Rc::default();
        self.inherits_environment = false;
    }

    pub fn enter_remote(&mut self) {
        self.clear_environment();
        (self.site, self.cwd, self.functions) = (Site::Away, None, Rc::default());
    }

    /// Becomes a new shell, which has only what was exported. Functions stay, since `export -f` may have been used.
    pub fn start_shell(&mut self, arguments: Vec<BString>) {
        if self.variables.values().any(|variable| !variable.exported) {
            Rc::make_mut(&mut self.variables).retain(|_, variable| variable.exported);
        }
        self.forget(b"BASH_SOURCE");
        (self.arguments, self.stops_on_error) = (Rc::new(arguments), false);
    }

    /// As `merge`. Later rounds may give a variable yet other values, so one that the loop changed has no choices.
    pub(super) fn merge_after_loop(&mut self, start: Self) {
        let before = start.variables.clone();
        self.merge(start);
        let is_changed = |name: &BString, now: &Variable| !now.choices.is_empty() && before.get(name) != Some(now);
        if self.variables.iter().any(|(name, now)| is_changed(name, now)) {
            let changed = Rc::make_mut(&mut self.variables).iter_mut().filter(|(name, now)| is_changed(name, now));
            changed.for_each(|(_, now)| now.choices.clear());
        }
    }

    /// Keeps only what holds whichever of two branches ran.
    pub(super) fn merge(&mut self, other: Self) {
        if self.has_left != other.has_left {
            if self.has_left {
                *self = other;
            }
            self.status = None;
            return;
        }
        if self.cwd != other.cwd {
            self.cwd = None;
        }
        if self.arguments != other.arguments {
            self.arguments = Rc::new(vec![self.arguments.first().cloned().unwrap_or_default(), unknown()]);
        }
        if !Rc::ptr_eq(&self.variables, &other.variables) {
            let names = self.variables.keys().chain(other.variables.keys());
            let differing: Vec<_> =
                names.filter(|name| self.variables.get(*name) != other.variables.get(*name)).cloned().collect();
            for name in differing {
                let merged = Variable::either([self.variables.get(&name), other.variables.get(&name)]);
                self.set(&name, merged);
            }
        }
        for (name, body) in other.functions.iter() {
            if !self.functions.contains_key(name) {
                Rc::make_mut(&mut self.functions).insert(name.clone(), body.clone());
            }
        }
        if other.traps.len() > self.traps.len() {
            self.traps = other.traps;
        }
        self.status = None;
    }
}
