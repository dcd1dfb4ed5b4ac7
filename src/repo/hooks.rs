//! Where git looks for hooks. Every hook asks, so this reads the config files without opening the repository.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::PathBuf;

use bstr::{BString, ByteSlice};
use gix::config::file::{Metadata, includes, init};
use gix::config::{File, Source};

use super::error::{Doing, Error, Result};
use super::location::Location;
use super::names::path_of;
use super::repository::Repo;
use super::subprocess::{Git, nul_split};
use crate::sys::{self, Environment};

const HOOKS_PATH: &str = "core.hooksPath";

#[cfg(target_os = "macos")]
const SYSTEM_CONFIGS: &[&str] = &["/etc/gitconfig", "/usr/local/etc/gitconfig", "/opt/homebrew/etc/gitconfig"];
#[cfg(not(target_os = "macos"))]
const SYSTEM_CONFIGS: &[&str] = &["/etc/gitconfig"];

/// Where git looks for the user's own config.
pub fn global_config_files(env: &Environment) -> Vec<PathBuf> {
    let mut variable = |name: &str| env.raw(name).map(OsStr::to_owned);
    [Source::Git, Source::User].iter().filter_map(|source| source.storage_location(&mut variable)).collect()
}

impl Repo {
    /// The shell lines that the config gives for an event, as `hook.NAME.command`. git runs them from version 2.54.
    pub fn configured_hooks(&self, event: &str) -> Vec<BString> {
        let config = self.gix.config_snapshot();
        let sections = config.plumbing().sections_by_name("hook").into_iter().flatten();
        let for_event =
            sections.filter(|section| section.values("event").iter().any(|it| it.as_bytes() == event.as_bytes()));
        let mut names: Vec<_> = for_event.filter_map(|it| Some(it.header().subsection_name()?.to_string())).collect();
        names.dedup();
        names.retain(|name| config.boolean(&format!("hook.{name}.enabled")) != Some(false));
        names.iter().filter_map(|name| self.config(&format!("hook.{name}.command"))).collect()
    }
}

impl Location {
    /// The folder for each value that the config files give `core.hooksPath`. The last is the one in force.
    pub fn hooks_paths(&self, env: &Environment) -> Result<Vec<PathBuf>> {
        let values = self.read_hooks_paths(env).map_or_else(|| self.ask_hooks_paths(env), Ok)?;
        values.iter().map(|value| self.hooks_path(value, env)).collect()
    }

    /// The folder that one value of `core.hooksPath` stands for. A relative one stays so.
    pub fn hooks_path(&self, value: &[u8], env: &Environment) -> Result<PathBuf> {
        let gix::config::Path { value, is_optional } = BString::from(value).into();
        let path = match value.as_slice() {
            [b'~', b'/', ..] if env.home().is_some() => env.expand_home(path_of(&value)),
            [b'~' | b'%', ..] => {
                let git = Git::in_dir(self.top(), env)?.args(["config", "--null", "--type=path", "--default"]);
                let answer = git.bytes(&value).args(["--get", "lanekeeper.never-set"]).run()?;
                nul_split(&answer).map(path_of).collect()
            }
            path => path_of(path).to_owned(),
        };
        // Where an optional folder is missing, git takes its usual one, and not an earlier value.
        let is_there =
            || !value.is_empty() && [self.top(), self.main_checkout()].iter().any(|it| it.join(&path).exists());
        Ok(if is_optional && !is_there() { self.common_dir.join("hooks") } else { path })
    }

    /// The folder in which the real git, run in `env`, says that it would look.
    pub fn hooks_folder(&self, env: &Environment) -> Result<PathBuf> {
        // Not through `Git`, which turns hooks off.
        let program = sys::real_program("git".as_ref(), env).ok_or(Error::NoGit)?;
        let mut git = env.in_dir(self.top()).command(program);
        let output = git.env("GIT_DIR", &self.git_dir).args(["rev-parse", "--git-path", "hooks"]).output();
        let output = output.doing("start git")?;
        match output.stdout.strip_suffix(b"\n").filter(|_| output.status.success()) {
            Some(folder) => Ok(self.top().join(path_of(folder))),
            None => Err(Error::Git { command: "rev-parse".into(), stderr: output.stderr.trim().as_bstr().to_string() }),
        }
    }

    /// Makes the end of the repository's config include `file`, where `condition` holds.
    pub fn add_include(&self, condition: &[u8], file: &str, env: &Environment) -> Result<()> {
        let key = [b"includeIf.", condition, b".path"].concat();
        self.edit_config(env)?.arg("--add").bytes(&key).arg(file).run().map(drop)
    }

    /// Removes each conditional include of `file` from the repository's config.
    pub fn remove_includes(&self, file: &str, env: &Environment) -> Result<()> {
        let list = self.edit_config(env)?.args(["--null", "--get-regexp", r"^includeif\..*\.path$"]).answer()?;
        let list = list.unwrap_or_default();
        let entries = nul_split(&list).filter_map(|entry| entry.split_once_str("\n"));
        let keys: BTreeSet<_> = entries.filter(|(_, value)| *value == file.as_bytes()).map(|(key, _)| key).collect();
        for key in keys {
            self.edit_config(env)?.args(["--fixed-value", "--unset-all"]).bytes(key).arg(file).run()?;
        }
        Ok(())
    }

    fn edit_config(&self, env: &Environment) -> Result<Git> {
        Ok(Git::in_dir(self.top(), env)?.args(["config", "--file"]).arg(self.common_dir.join("config")))
    }

    /// `None` where only git can be sure.
    fn read_hooks_paths(&self, env: &Environment) -> Option<Vec<BString>> {
        let interpolate = gix::config::path::interpolate::Context { home_dir: env.home(), ..Default::default() };
        let conditional = includes::conditional::Context { git_dir: Some(&self.git_dir), branch_name: None };
        let includes = includes::Options::follow(interpolate, conditional);
        let options = init::Options { includes, lossy: true, ignore_io_errors: false };
        let mut files = self.config_files(env).into_iter().map(|path| Metadata::from(Source::User).at(path));
        let config = File::from_paths_metadata_buf(&mut files, &mut Vec::new(), false, options).ok()?;
        let Some(config) = config else { return Some(Vec::new()) };

        let conditions = config.sections_by_name("includeIf").into_iter().flatten();
        if conditions.into_iter().any(|it| it.header().subsection_name().is_some_and(|it| !it.starts_with(b"gitdir"))) {
            return None;
        }
        Some(config.strings(HOOKS_PATH).unwrap_or_default())
    }

    fn config_files(&self, env: &Environment) -> Vec<PathBuf> {
        let mut files = Vec::new();
        if env.text("GIT_CONFIG_NOSYSTEM").is_none_or(|value| matches!(value, "0" | "false" | "no" | "off")) {
            match env.raw("GIT_CONFIG_SYSTEM") {
                Some(file) => files.push(file.into()),
                None => files.extend(SYSTEM_CONFIGS.iter().map(PathBuf::from)),
            }
        }
        files.extend(global_config_files(env));
        files.extend([self.common_dir.join("config"), self.git_dir.join("config.worktree")]);
        files
    }

    fn ask_hooks_paths(&self, env: &Environment) -> Result<Vec<BString>> {
        let git = Git::in_dir(self.top(), env)?.env("GIT_DIR", &self.git_dir);
        let answer = git.args(["config", "--null", "--show-scope", "--get-all", HOOKS_PATH]).answer()?;
        let answer = answer.unwrap_or_default();
        let fields: Vec<_> = answer.split_str("\0").collect();
        let in_files = fields.chunks_exact(2).filter(|entry| entry[0] != b"command");
        Ok(in_files.map(|entry| entry[1].into()).collect())
    }
}
