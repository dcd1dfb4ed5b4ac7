//! The git commands that a client runs for itself: in its own repositories, and to make and remove its worktrees.
//!
//! They are not the agent's work, so they are neither stopped nor journaled. An agent can pose as its client, though. So
//! a command counts only if it changes nothing but the client's own folders and files of the workspace that are saved.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::admit::{GateRequest, Saved};
use super::assess::Gate;
use super::checkpoints::{self, Checkpointing};
use super::client_process::parent_client;
use super::error::Result;
use super::operation::Operation;
use super::world::Disk;
use crate::authority::grant::Door;
use crate::clients::Client;
use crate::repo::{Location, Repo, path_of};
use crate::rules::{Analysis, GitBuiltIn, GitCall, Rail, Reach, Tier, World};
use crate::store::Session;
use crate::sys::fs::{entries, resolve};

/// The subcommands that change only a repository, and those that may change its files too.
const RECORDS: &str = "init config add commit commit-tree hash-object update-index update-ref write-tree gc";
const RESTORES: &str = "checkout checkout-index restore reset clean read-tree rm";
/// These would send git to another repository than the one that it seems to work on.
const REDIRECTS: [&str; 3] = ["GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_CONFIG"];

pub enum Chore {
    /// In a repository of the client's own, and nowhere else.
    Records,
    /// Puts files from there back in the workspace.
    Restores,
    AddsWorktree(PathBuf),
    SetsUpWorktree,
    RemovesWorktree(PathBuf),
}

struct Housekeeping<'a> {
    gate: &'a Gate,
    client: Client,
    git: &'a GitCall,
    world: &'a Disk<'a>,
}

impl Gate {
    /// Saves what the command would lose, if it is a chore of the client that calls it, however that was started. `None`
    /// if it has to be judged.
    pub fn admit_chore(&self, words: &[OsString], git: &GitCall) -> Result<Option<(Chore, Saved)>> {
        let env = &self.peer.env;
        let may_be_chore = git.built_in().is_some_and(|it| it != GitBuiltIn::Reads)
            && REDIRECTS.iter().all(|name| env.get(name).is_none());
        let keeps_house = |client: &Client| client.keeps_house() && !client.marks_a_command(env);
        let Some(client) = may_be_chore.then(|| parent_client(&self.peer)).flatten().filter(keeps_house) else {
            return Ok(None);
        };
        let (world, request) = (self.world(), GateRequest::new(Door::Shim, Operation::Argv(words)));
        let analysis = request.operation.read(&world);
        let Some(chore) = (Housekeeping { gate: self, client, git, world: &world }).chore(&analysis) else {
            return Ok(None);
        };
        if matches!(chore, Chore::Records) {
            return Ok(Some((chore, Saved::NotNeeded)));
        }
        let assessment = self.assess(&request.operation, None, &world)?;
        if self.session.policy.usual_tier() == Tier::ReadOnly || !assessment.coverage.is_whole() {
            return Ok(None);
        }
        Ok(Some((chore, self.save_assessed(&request, assessment)?)))
    }
}

impl Housekeeping<'_> {
    fn chore(&self, analysis: &Analysis) -> Option<Chore> {
        // A second step is a command that git has been told to run.
        let is_git_alone = analysis.steps.iter().filter(|step| !step.effects.is_empty()).count() == 1;
        let is_local = analysis.effects().all(|it| it.reach != Reach::Shared && it.rail != Some(Rail::GlobalGitConfig));
        (is_git_alone && is_local).then_some(())?;
        self.in_own_repository(analysis)
            .or_else(|| self.for_own_worktree(analysis))
            .or_else(|| self.for_checkpoint(analysis))
    }

    fn for_checkpoint(&self, analysis: &Analysis) -> Option<Chore> {
        let (refs, landmarks, env) = (self.client.checkpoint_refs?, self.world.landmarks(), &self.gate.peer.env);
        analysis.effects().all(|effect| effect.rail.is_none()).then_some(())?;
        let location = self.location().filter(|it| self.gate.session.repository.as_deref() == Some(it.repository()))?;
        let places = |name: &&str| landmarks.moved.places(self.client, name, landmarks.home.as_deref());
        let folders: Vec<_> = self.client.state_folders.iter().flat_map(places).collect();
        let has_own_index = env.path("GIT_INDEX_FILE").is_some_and(|index| is_below(&folders, index));
        Some(match checkpoints::recognise(self.git, &Repo::open(location, env).ok()?, refs, has_own_index)? {
            Checkpointing::Records => Chore::Records,
            Checkpointing::TakesStash => Chore::Restores,
        })
    }

    fn in_own_repository(&self, analysis: &Analysis) -> Option<Chore> {
        let (landmarks, place) = (self.world.landmarks(), &self.git.place);
        let places = |name: &&str| landmarks.moved.places(self.client, name, landmarks.home.as_deref());
        let folders: Vec<_> = self.client.repositories.iter().flat_map(places).collect();
        let is_own = |path: &Path| is_below(&folders, path);
        let index = self.gate.peer.env.get("GIT_INDEX_FILE").map(|file| place.dir.join(file));
        // The rules name the files that a command is told to write, besides the repository.
        let named = analysis.effects().filter(|effect| !effect.rule.id.starts_with("git.")).flat_map(|it| &it.writes);
        let is_plain =
            analysis.effects().all(|effect| effect.rail.is_none()) && named.chain(&index).all(|it| is_own(it));
        is_plain.then_some(())?;
        if self.git.subcommand == "init" {
            let is_apart = self.git.args.iter().any(|word| word.starts_with(b"--s") && word != "--shared");
            return (!is_apart && is_own(place.git_dir.as_ref().unwrap_or(&place.dir))).then_some(Chore::Records);
        }
        let location = self.location()?;
        let parts = ["objects", "refs", "config", "index"].map(|name| location.common_dir.join(name));
        (is_own(&location.git_dir) && parts.iter().all(|part| is_own(part))).then_some(())?;
        let options = || self.git.args.iter().take_while(|word| *word != "--");
        let only_records = match &self.git.subcommand[..] {
            b"rm" => options().any(|word| word == "--cached") && options().all(|word| !word.starts_with(b"--no-c")),
            b"read-tree" => options().all(|word| !word.starts_with(b"-")),
            _ => self.is(RECORDS),
        };
        let files = location.work_dir.as_deref();
        match () {
            () if only_records => Some(Chore::Records),
            () if self.is(RESTORES) && files?.starts_with(&landmarks.workspace) => Some(Chore::Restores),
            () => None,
        }
    }

    fn for_own_worktree(&self, analysis: &Analysis) -> Option<Chore> {
        let (session, landmarks) = (&self.gate.session, self.world.landmarks());
        let location = self.location().filter(|it| session.repository.as_deref() == Some(it.repository()))?;
        let lane = session.lane.as_ref().map(|lane| &*lane.path);
        let tops = [location.top(), location.main_checkout()].into_iter().chain(lane);
        let folders: Vec<_> = tops
            .flat_map(|top| landmarks.moved.worktree_folders(self.client, landmarks.home.as_deref(), top))
            .collect();
        // An agent could make such a folder in its checkout a link to anywhere.
        let folders: Vec<_> =
            folders.into_iter().filter(|it| !it.starts_with(location.top()) || resolve(it) == *it).collect();
        let is_own = |top: &Path| is_below(&folders, top);
        analysis.effects().all(|effect| effect.branches.is_empty()).then_some(())?;

        let args: Vec<_> = self.git.args.iter().map(|word| path_of(word)).collect();
        let args: Vec<&Path> = args.iter().map(AsRef::as_ref).collect();
        let written = || analysis.effects().filter(|it| !it.rule.id.starts_with("git.")).flat_map(|it| &it.writes);
        if self.git.subcommand == "worktree" {
            let [top] = written().collect::<Vec<_>>()[..] else { return None };
            let is_plain = is_own(top) && analysis.effects().all(|effect| effect.rail.is_none());
            // Before its session has begun, a client has no worktrees on record.
            let is_entered = || {
                let acting = |session: &Session| session.clone().acting_in(&self.gate.store, top);
                self.gate.agent().is_none_or(|session| acting(session).is_ok_and(|it| *it.workspace == **top))
            };
            let is_vacant = || entries(top).next().is_none() && analysis.effects().all(|it| it.discards.is_empty());
            return match args.first()?.to_str()? {
                "add" if is_plain && is_vacant() => Some(Chore::AddsWorktree(top.clone())),
                "remove" if is_plain && is_entered() => Some(Chore::RemovesWorktree(top.clone())),
                _ => None,
            };
        }
        let top = location.top();
        (top == landmarks.workspace && is_own(top)).then_some(())?;
        let is_set_up = match (&self.git.subcommand[..], &args[..]) {
            (b"reset", _) => entries(top).all(|entry| entry.ends_with(".git")),
            (b"config", [flag, file, key, value]) => {
                [*flag, *key] == ["--file", "core.worktree"].map(Path::new)
                    && [file, value].map(|it| resolve(&self.git.place.dir.join(it)))
                        == [location.git_dir.join("config.worktree"), top.into()]
            }
            (b"config", [key, value]) => *key == Path::new("core.hooksPath") && self.is_in_force(value, &location),
            _ => false,
        };
        is_set_up.then_some(Chore::SetsUpWorktree)
    }

    /// Whether git takes the repository's hooks from this folder anyway, outside a session.
    fn is_in_force(&self, hooks: &Path, location: &Location) -> bool {
        let mut outside = self.gate.peer.env.clone();
        outside.remove("GIT_CONFIG_COUNT");
        hooks == location.common_dir.join("hooks") && location.hooks_paths(&outside).is_ok_and(|set| set.is_empty())
    }

    fn location(&self) -> Option<Location> {
        let place = &self.git.place;
        Location::as_git_uses(&resolve(&place.dir), place.git_dir.as_deref(), place.work_tree.as_deref())
    }

    fn is(&self, subcommands: &str) -> bool {
        subcommands.split(' ').any(|name| self.git.subcommand == name)
    }
}

fn is_below(folders: &[PathBuf], path: &Path) -> bool {
    let path = resolve(path);
    folders.iter().map(|folder| resolve(folder)).any(|folder| path.starts_with(&folder) && path != folder)
}
