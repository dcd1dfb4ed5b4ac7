//! A process's variables and working directory, as a value.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use super::cell::Cell;

/// Read once at the edge and passed down, so that nothing below depends on hidden state.
#[derive(Debug, Clone)]
pub struct Environment {
    /// Shared, since nearly every step takes a copy and few change it.
    vars: Arc<BTreeMap<OsString, OsString>>,
    cwd: PathBuf,
    confinement: Option<Arc<Confinement>>,
}

#[derive(Debug)]
struct Confinement {
    cell: Cell,
    outside: Environment,
}

impl Environment {
    pub fn current() -> Self {
        let vars: BTreeMap<_, _> = std::env::vars_os().collect();
        // A deleted working directory has no path, but the shell remembers the one it had.
        let remembered = || vars.get(OsStr::new("PWD")).map(PathBuf::from);
        let cwd = std::env::current_dir().ok().or_else(remembered);
        let cwd = cwd.filter(|cwd| cwd.is_absolute());
        Self { vars: Arc::new(vars), cwd: cwd.unwrap_or_else(|| "/".into()), confinement: None }
    }

    pub fn new(vars: impl IntoIterator<Item = (OsString, OsString)>, cwd: PathBuf) -> Self {
        Self { vars: Arc::new(vars.into_iter().collect()), cwd, confinement: None }
    }

    pub fn cwd(&self) -> &Path {
        &self.cwd
    }

    #[must_use]
    pub fn in_dir(&self, cwd: impl Into<PathBuf>) -> Self {
        Self { cwd: cwd.into(), ..self.clone() }
    }

    /// The same, but all that it starts is held in `cell`. `outside` is for what the cell's programs have no say in.
    #[must_use]
    pub fn confined(self, cell: Cell, outside: Self) -> Self {
        Self { confinement: Some(Arc::new(Confinement { cell, outside })), ..self }
    }

    /// Other variables and another folder, in the same cell.
    #[must_use]
    pub fn replaced(&self, vars: impl IntoIterator<Item = (OsString, OsString)>, cwd: PathBuf) -> Self {
        Self { confinement: self.confinement.clone(), ..Self::new(vars, cwd) }
    }

    pub fn cell(&self) -> Option<&Cell> {
        self.confinement.as_ref().map(|it| &it.cell)
    }

    /// The environment that has the person's secrets: this one, unless it is confined.
    pub fn outside(&self) -> &Self {
        self.confinement.as_ref().map_or(self, |it| &it.outside)
    }

    /// Reads a file with no more rights than a command here would have.
    pub fn read_to_string(&self, file: &Path) -> std::io::Result<String> {
        let read = || std::fs::read_to_string(self.cwd.join(file));
        self.cell().map_or_else(read, |cell| cell.hold(read)?)
    }

    pub fn retain(&mut self, keep: impl Fn(&OsStr) -> bool) {
        Arc::make_mut(&mut self.vars).retain(|name, _| keep(name));
    }

    /// The variable's value, even if it is empty.
    pub fn raw(&self, name: impl AsRef<OsStr>) -> Option<&OsStr> {
        self.vars.get(name.as_ref()).map(OsString::as_os_str)
    }

    /// The variable's value. An empty one counts as unset.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.raw(name).filter(|value| !value.is_empty())
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.to_str()
    }

    /// The variable's value, if it is an absolute path.
    pub fn path(&self, name: &str) -> Option<&Path> {
        self.get(name).map(Path::new).filter(|path| path.is_absolute())
    }

    pub fn home(&self) -> Option<&Path> {
        self.path("HOME")
    }

    /// The path with a leading `~` spelled out, where there is a home to put for it.
    pub fn expand_home(&self, path: &Path) -> PathBuf {
        let in_home = self.home().zip(path.strip_prefix("~").ok());
        in_home.map_or_else(|| path.to_owned(), |(home, rest)| home.join(rest))
    }

    /// The folders of `PATH`, in order. An empty entry means the working directory, as it does to a shell.
    pub fn search_path(&self) -> impl Iterator<Item = PathBuf> {
        let path = self.raw("PATH").unwrap_or(OsStr::new("/usr/bin:/bin"));
        std::env::split_paths(path)
    }

    pub fn set(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) {
        Arc::make_mut(&mut self.vars).insert(name.into(), value.into());
    }

    pub fn remove(&mut self, name: impl AsRef<OsStr>) {
        Arc::make_mut(&mut self.vars).remove(name.as_ref());
    }

    pub fn vars(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.vars.iter().map(|(name, value)| (&**name, &**value))
    }

    /// A command that runs with exactly these variables, in this directory and in its cell.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.vars()).current_dir(&self.cwd);
        self.cell().inspect(|cell| cell.confine(&mut command));
        command
    }
}
