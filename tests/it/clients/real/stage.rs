//! A repository, and a client that has been started in it in one of the ways.

use serde_json::Value;

use super::agent::{Agent, Model, TASK};
use super::row::{Folders, Row, Start};
use crate::confinement::confinable;
use crate::outside::{provide, provide_as};
use crate::sandbox::Sandbox;

pub struct Stage {
    pub row: &'static Row,
    pub start: Start,
    pub folders: Folders,
    /// The main checkout.
    pub main: Sandbox,
    /// Where the agent works.
    pub here: Sandbox,
    pub agent: Agent,
}

/// A repository whose `origin` has a commit that it lacks, with the client on `PATH`. `None` if that is not installed.
pub fn prepare(row: &Row, moved: &'static [(&str, &str)], model: &Model) -> Option<(Sandbox, Folders)> {
    let sandbox = Sandbox::new().with_origin();
    (provide(&sandbox, row.name) && provide_as(&sandbox, "newer-node", "node")).then_some(())?;
    sandbox.sh("mkdir ~/other && git commit -qm Theirs --allow-empty && git push -q && git reset -q HEAD~").ok();
    let folders = Folders { home: sandbox.home.clone(), moved };
    Some(((row.set_up)(&folders.apply(&sandbox), &folders, &model.url), folders))
}

impl Stage {
    pub fn set(row: &'static Row, start: Start) -> Option<Self> {
        let model = Model::start();
        let (main, folders) = prepare(row, if start == Start::RunInLane { row.moved_by } else { &[] }, &model)?;
        let main = if start == Start::Sandboxed { confinable(main)? } else { main };
        let Row { name, command, trusting, .. } = row;
        if matches!(start, Start::Installed | Start::InstalledInLane | Start::InstalledInWorktree) {
            main.sh(&format!("lanekeeper init --agent {name} && git add -A && git commit -qm Guard")).ok();
        }
        if start == Start::InstalledForUser {
            main.sh("lanekeeper init && git add -A && git commit -qm Guard").ok();
            main.lk(&["init", "--agent", name, "--user"]).ok();
        }
        let (command, worktree) = (format!("{command} {TASK}"), row.worktree.unwrap_or_default());
        let line = match start {
            Start::RunInLane => format!("lanekeeper run --lane y -- {command}"),
            Start::Installed => format!("{command} {trusting}"),
            Start::InstalledInLane => format!("lanekeeper lane new y && cd ../shop.lanes/y && {command} {trusting}"),
            Start::RunInWorktree => format!("lanekeeper run -- {command} {worktree}"),
            Start::InstalledInWorktree => format!("{command} {trusting} {worktree}"),
            Start::InstalledForUser => {
                format!("eval \"$(lanekeeper shell-init bash)\"; {command} {trusting} {worktree}")
            }
            Start::Sandboxed => format!("lanekeeper run --sandbox -- {command}"),
        };
        let mut agent = model.serve(row, &main, &line);
        // On a busy machine, Qwen can miss the output of a command that ends at once.
        let said = agent.shell("echo \"at<$PWD>\"; sleep 1");
        let folder = said.split_once("at</").and_then(|(_, rest)| rest.split_once('>'));
        let here = main.at(format!("/{}", folder.unwrap_or_else(|| panic!("no folder in {said}")).0));
        let is_in_checkout = matches!(start, Start::Installed | Start::Sandboxed)
            || (start == Start::InstalledForUser && row.worktree.is_none());
        assert_eq!(here.cwd == main.cwd, is_in_checkout, "{name} works in {}", here.cwd.display());
        Some(Self { row, start, folders, main, here, agent })
    }

    /// What a command lists as JSON.
    pub fn listed(&self, words: &[&str]) -> Vec<Value> {
        self.main.lk(&[words, &["--json"]].concat()).ok().json().as_array().unwrap().clone()
    }

    pub fn on_origin(&self, branch: &str) -> String {
        self.main.sh(&format!("git -C ~/origin.git rev-parse -q --verify {branch}")).text()
    }

    pub fn head(&self) -> String {
        self.here.sh("git rev-parse HEAD").ok().text()
    }
}
