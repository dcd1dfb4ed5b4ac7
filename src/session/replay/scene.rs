//! Where a past call is judged: in its own folder, or in the caller's checkout if that folder is not here.
//!
//! In a folder that does not exist nothing could be lost, and there would be no remote to push to.

use std::path::{Path, PathBuf};

use super::project::Project;
use crate::clients::ToolCall;
use crate::gate::Gate;
use crate::gate::agent_hook::moved;
use crate::policy::{Layer, Mode};
use crate::repo::{BranchName, Location};
use crate::session::context::Context;
use crate::session::error::Result;
use crate::session::prepare::{SessionOptions, prepare};
use crate::store::{LaneBinding, Session};
use crate::sys::fs::resolve;

/// The temp folders of macOS, as its transcripts name them.
const OTHER_TEMP: [&str; 3] = ["/private/tmp", "/private/var/folders", "/var/folders"];

/// A session like the one that a client had.
pub struct Scene {
    session: Session,
    /// The checkout that the client worked in, if it is not here.
    gone: Option<PathBuf>,
    /// Folders that are not here, each with what stands in for it. An inner one comes before the one around it.
    stand_ins: Vec<(String, String)>,
}

impl Scene {
    /// For a client that starts in `cwd`.
    pub fn at(cwd: &Path, project: &Project, flags: &Layer, context: &Context) -> Result<Self> {
        let env = context.env();
        let options = SessionOptions { layers: std::slice::from_ref(flags), ..Default::default() };
        let session_in = |folder: &Path| prepare(&context.store, &moved(env, folder), &options);
        let Some(gone) = gone_checkout(cwd, project, env.home()) else {
            return Ok(Self { session: session_in(cwd)?, gone: None, stand_ins: Vec::new() });
        };

        let top = project.here.as_ref().map(Location::top);
        let home = home_around(gone).filter(|_| env.home().is_some_and(|own| !gone.starts_with(own))).zip(env.home());
        let temp = OTHER_TEMP.map(Path::new).into_iter().filter(|it| !it.exists()).map(|it| (it, Path::new("/tmp")));
        let checkout = top.filter(|_| Some(gone) != home_around(gone)).map(|top| (gone, top));
        let spelled = |(from, to): (&Path, &Path)| Some((from.to_str()?.to_owned(), to.to_str()?.to_owned()));
        let stand_ins: Vec<_> = checkout.into_iter().chain(home).chain(temp).filter_map(spelled).collect();

        let mut session = session_in(&path_with(&stand_ins, gone))?;
        if project.is_lane(gone) {
            let name = gone.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let branch = BranchName::typed(format!("{}{name}", session.policy.config.lanes.branch_prefix));
            session.lane.get_or_insert(LaneBinding { name, path: session.workspace.clone(), branch, target: None });
            session.policy.default_to(Mode::WorktreeAuto);
        }
        Ok(Self { session, gone: Some(gone.to_owned()), stand_ins })
    }

    pub fn is_stand_in(&self) -> bool {
        self.gone.is_some()
    }

    /// Whether a client that moves to `cwd` stays in this session.
    pub fn holds(&self, cwd: &Path) -> bool {
        // A worktree may lie inside the checkout.
        let enters_worktree = |top: &Path| cwd.ancestors().take_while(|folder| *folder != top).any(is_worktree);
        match &self.gone {
            Some(gone) => cwd.starts_with(gone) && !enters_worktree(gone),
            None => {
                let workspace = &*self.session.workspace;
                resolve(cwd).starts_with(workspace) && !enters_worktree(workspace)
            }
        }
    }

    /// The gate for a call that names `directory`, from a client in `cwd`.
    pub fn gate(&self, cwd: &Path, directory: Option<&Path>, context: &Context) -> Gate {
        let folders = [cwd].into_iter().chain(directory).map(|folder| path_with(&self.stand_ins, folder));
        let env = folders.fold(context.env().clone(), |env, folder| moved(&env, &folder));
        Gate::for_agent(&context.store, &context.peer.with_env(env), self.session.clone())
    }

    /// The call as it would be made here.
    pub fn placed(&self, mut call: ToolCall) -> ToolCall {
        let named = call.named.iter_mut().map(|named| &mut named.path);
        for path in call.files.iter_mut().map(|(_, path)| path).chain(named) {
            *path = path_with(&self.stand_ins, path);
        }
        ToolCall { line: call.line.map(|line| line_with(&self.stand_ins, &line)), ..call }
    }
}

/// The top of the checkout that held `cwd`, as far as names show it. `None` if that checkout is still here.
fn gone_checkout<'a>(cwd: &'a Path, project: &Project, home: Option<&Path>) -> Option<&'a Path> {
    let name = project.here.as_ref().and_then(|here| here.main_checkout().file_name());
    let mut gone = cwd.ancestors().take_while(|folder| folder.is_relative() || !folder.is_dir()).peekable();
    gone.peek()?;
    let is_top = |folder: &&Path| project.is_lane(folder) || is_worktree(folder) || folder.file_name() == name;
    let is_in_checkout = || cwd.is_absolute() && Location::find(cwd).is_some_and(|found| Some(found.top()) != home);
    gone.filter(|folder| folder.parent().is_some()).find(is_top).or_else(|| (!is_in_checkout()).then_some(cwd))
}

/// Clients and people keep worktrees in a folder such as `.claude/worktrees`.
fn is_worktree(folder: &Path) -> bool {
    folder.parent().and_then(Path::to_str).is_some_and(|parent| parent.ends_with("worktrees"))
}

fn home_around(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|home| *home == "/root" || home.parent().is_some_and(|it| it == "/home" || it == "/Users"))
}

fn path_with(stand_ins: &[(String, String)], path: &Path) -> PathBuf {
    let placed = stand_ins.iter().find_map(|(from, to)| Some(Path::new(to).join(path.strip_prefix(from).ok()?)));
    placed.map_or_else(|| path.to_owned(), |placed| placed.components().collect())
}

/// Replaces each folder where a path starts with the whole of it.
fn line_with(stand_ins: &[(String, String)], line: &str) -> String {
    let is_in_name = |letter: char| letter.is_alphanumeric() || "._-".contains(letter);
    let (mut placed, mut rest) = (String::with_capacity(line.len()), line);
    while let Some(letter) = rest.chars().next() {
        let mut found = stand_ins.iter().filter_map(|(from, to)| Some((to, rest.strip_prefix(from)?)));
        match found.find(|(_, after)| !after.starts_with(is_in_name) && !placed.ends_with(is_in_name)) {
            Some((to, after)) => {
                placed.push_str(&spelled_at_end_of(&placed, to));
                rest = after;
            }
            None => {
                placed.push(letter);
                rest = &rest[letter.len_utf8()..];
            }
        }
    }
    placed
}

/// A folder with a space in its name needs quotes, unless it follows one.
fn spelled_at_end_of(line: &str, folder: &str) -> String {
    if line.ends_with(['"', '\'']) { folder.to_owned() } else { shell_words::quote(folder).into_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_is_replaced_only_where_a_path_starts_with_all_of_it() {
        let stand_ins = [("/u/al/shop", "/my shop"), ("/u/al", "/me")].map(|(from, to)| (from.into(), to.into()));
        assert_eq!(
            line_with(&stand_ins, "cp /u/al/shop/é \"/u/al/shop\" /u/al/shop2 /u/alice /x/u/al --to=/u/al"),
            "cp '/my shop'/é \"/my shop\" /me/shop2 /u/alice /x/u/al --to=/me"
        );
    }
}
