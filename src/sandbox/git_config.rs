//! The config that sends git's pushes, fetches and signatures to `run`.
//!
//! git itself stays inside, with its hooks and the repository's config. Only the step that needs a key is done outside.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::error::Result;
use crate::repo::{Location, Remote, config_quoted, global_config_files};
use crate::rules::GitCall;
use crate::setup::git_hooks::{config_file, config_variables};
use crate::setup::this_binary;
use crate::store;
use crate::sys::Environment;
use crate::sys::fs::folder_of;

/// git runs `git-remote-NAME` for a remote whose `vcs` is NAME.
pub const REMOTE_HELPER: &str = "git-remote-lanekeeper";
const HELPERS: &str = "helpers";
const CONFIG: &str = "sandbox.gitconfig";
/// The person's own config, as it was at the start.
const FIRST_GLOBAL_CONFIG: &str = "global.gitconfig";

/// A name under which git starts this binary.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Helper {
    Remote,
    Gpg,
    SshKeygen,
}

impl Helper {
    const ALL: [(Self, &str); 3] =
        [(Self::Remote, REMOTE_HELPER), (Self::Gpg, "lanekeeper-gpg"), (Self::SshKeygen, "lanekeeper-ssh-keygen")];

    pub fn named(name: &OsStr) -> Option<Self> {
        Self::ALL.into_iter().find(|(_, own)| name == *own).map(|(helper, _)| helper)
    }
}

/// Writes it in the folder that has the socket, and puts the helpers on `PATH`.
pub(super) fn write(open: &Path, location: Option<&Location>, remotes: &[Remote], env: &mut Environment) -> Result<()> {
    let (helpers, binary) = (open.join(HELPERS), this_binary()?);
    Helper::ALL.iter().try_for_each(|(_, name)| store::point_link(&helpers.join(name), &binary))?;
    offer_helpers(open, env);

    let section = |name: &[u8], setting: &str| [b"[", name, b"]\n\t", setting.as_bytes(), b"\n"].concat();
    let named = |kind: &str, name: &OsStr| [kind.as_bytes(), b" ", &config_quoted(name)].concat();
    let relayed = remotes.iter().flat_map(|it| section(&named("remote", it.name.as_ref()), "vcs = lanekeeper"));
    let mut config =
        [section(b"gpg", "program = lanekeeper-gpg"), section(b"gpg \"ssh\"", "program = lanekeeper-ssh-keygen")]
            .concat();
    for condition in location.into_iter().flat_map(|found| config_file::conditions(&found.common_dir)) {
        config.extend(section(
            &named("includeIf", crate::repo::path_of(&condition).as_os_str()),
            "path = remotes.gitconfig",
        ));
    }
    let persons = global_config_files(env).iter().flat_map(std::fs::read).collect::<Vec<_>>().join(&b'\n');
    for (name, text) in [("remotes.gitconfig", relayed.collect()), (CONFIG, config), (FIRST_GLOBAL_CONFIG, persons)] {
        std::fs::write(open.join(name), text).map_err(crate::sys::fs::failed("write in", open))?;
    }
    Ok(())
}

fn offer_helpers(open: &Path, env: &mut Environment) {
    let helpers = open.join(HELPERS);
    if env.search_path().all(|folder| folder != helpers) {
        env.set("PATH", std::env::join_paths(env.search_path().chain([helpers])).unwrap_or_default());
    }
}

/// Gives it to one git that has passed its shim. `git config` shows only the user's own settings.
pub fn route_git(socket: &Path, git: Option<&GitCall>, env: &mut Environment) {
    // `git config --global` replaces its file, and the kernel has granted only the old one.
    let is_lost = |file: &PathBuf| std::fs::File::open(file).is_err_and(|it| it.kind() == ErrorKind::PermissionDenied);
    if global_config_files(env).iter().any(is_lost) {
        env.set("GIT_CONFIG_GLOBAL", folder_of(socket).join(FIRST_GLOBAL_CONFIG));
    }
    // A login shell may have rebuilt `PATH`.
    offer_helpers(folder_of(socket), env);
    let file = folder_of(socket).join(CONFIG);
    config_variables::edit(env, |entries| {
        entries.retain(|entry| entry.value != file.as_os_str());
        if git.is_none_or(|git| git.subcommand != "config") {
            entries.push(config_variables::ConfigEntry { key: "include.path".into(), value: file.clone().into() });
        }
    });
}
