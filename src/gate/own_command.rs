//! The door for lanekeeper's own commands: all that any of them does, as effects.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::admit::{GateRequest, Outcome};
use super::assess::Gate;
use super::error::{Error, Result};
use super::operation::Operation;
use crate::authority::grant::Door;
use crate::clients::FileAccess;
use crate::forge;
use crate::policy::settings::lanes::Strategy;
use crate::repo::{BranchName, Location, ObjectId};
use crate::rules::{
    self, Analysis, BranchChange, BranchChangeKind, Discard, Effect, GitDiscard, GitPlace, Rule, Side, Step,
};
use crate::snapshot::{self, SnapshotId, Undo};
use crate::store::lanes::{Lane, LaneName};
use crate::store::{self, Session};

/// What one of lanekeeper's commands is about to do. Each must say, before it runs.
pub enum OwnCommand {
    /// It changes nothing but caches, and the notes in a journal.
    Reads,
    /// It is for the supervisor alone, whom the gate does not judge.
    Supervises,
    /// The new session is bound by the caller's policy, so there is nothing more to judge.
    StartsSession,
    /// It does what the rules say of these words on a line.
    AsTyped(&'static [&'static str]),
    /// It keeps or clears records, or works in a folder of its own.
    Housekeeps(&'static [&'static str]),
    WritesFile(PathBuf),
    /// `outside`, with its command.
    LeavesSandbox(Vec<OsString>),
    /// `lane VERB NAME`, which checks for itself whose lane it is.
    UsesLane {
        verb: &'static str,
        name: LaneName,
    },
    UsesStash {
        verb: &'static str,
        lane: Box<Lane>,
        dropped: Option<OsString>,
    },
    RemovesLanes(Vec<Lane>, Force),
    Integrates {
        lane: Box<Lane>,
        tip: ObjectId,
        target: BranchName,
        strategy: Strategy,
        unreviewed: Option<String>,
    },
    /// A remote and a refspec.
    Pushes([String; 2]),
    /// It asks a remote where its branches are.
    Fetches,
    /// Each of these, in turn.
    Several(Vec<Self>),
    Undoes(UndoEffects),
    /// That is reading the network, which a contract may forbid.
    ReadsForge(forge::ForgeKind),
    /// An approval holds for this very text. `push` is a remote and a refspec.
    WritesForge {
        project: forge::Project,
        what: String,
        body: String,
        push: Option<[String; 2]>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Force {
    /// Refuses a lane with unsaved work.
    No,
    /// Saves that work in a snapshot first.
    SaveFirst,
}

pub struct UndoEffects {
    snapshot: SnapshotId,
    /// The files, and the checkouts whose HEAD moves.
    paths: Vec<PathBuf>,
    checkouts: Vec<PathBuf>,
    repositories: Vec<PathBuf>,
    branches: Vec<BranchChange>,
}

impl OwnCommand {
    pub fn undoes(snapshot: &SnapshotId, undo: &Undo<'_>) -> Self {
        let steps = undo.steps();
        let branch = |step: &snapshot::UndoStep| {
            let snapshot::UndoStep::MoveRef { repository, name, to } = step else { return None };
            Some(BranchChange {
                repo: Some(repository.to_path_buf()),
                name: Some(name.branch()?.bytes().into()),
                kind: if to.is_some() { BranchChangeKind::Rewrite } else { BranchChangeKind::Delete },
                side: Side::Local,
            })
        };
        Self::Undoes(UndoEffects {
            snapshot: snapshot.clone(),
            paths: steps.iter().filter_map(snapshot::UndoStep::path).map(Path::to_owned).collect(),
            checkouts: undo.moved_checkouts().map(Path::to_owned).collect(),
            repositories: undo.repositories().map(Path::to_owned).collect(),
            branches: steps.iter().filter_map(branch).collect(),
        })
    }

    /// Why it needs a person's sign-off, if it does.
    fn unreviewed(&self) -> Option<&str> {
        match self {
            Self::Integrates { unreviewed, .. } => unreviewed.as_deref(),
            Self::Several(commands) => commands.iter().find_map(Self::unreviewed),
            _ => None,
        }
    }

    /// Whether it throws away work that the gate must save, whoever is calling.
    pub fn discards(&self) -> bool {
        matches!(self, Self::UsesStash { dropped: Some(_), .. })
    }
}

impl Gate {
    pub fn admit_own(&self, command: &OwnCommand) -> Result<Outcome> {
        let analysis = Analysis { parsed: true, steps: self.steps_of(command)? };
        let operation = match command.unreviewed() {
            Some(why) => Operation::Unreviewed(&analysis, why),
            None => Operation::Known(&analysis),
        };
        let request = GateRequest::new(Door::Command, operation);
        if self.agent().is_some() { self.admit(&request) } else { self.only_save(&request).map(Outcome::Run) }
    }

    fn steps_of(&self, command: &OwnCommand) -> Result<Vec<Step>> {
        let own = Effect::new(&rules::OWN_COMMAND);
        Ok(match command {
            OwnCommand::Reads | OwnCommand::Supervises | OwnCommand::StartsSession => Vec::new(),
            OwnCommand::AsTyped(words) => self.steps_of_argv(&[&["lanekeeper"], *words].concat()),
            OwnCommand::Housekeeps(words) => vec![step(words, None, own)],
            OwnCommand::WritesFile(path) => rules::read_files(&[(FileAccess::Replace, path)], &self.world()).steps,
            OwnCommand::LeavesSandbox(words) => {
                let all = ["lanekeeper", "outside", "--"].map(OsString::from).into_iter().chain(words.iter().cloned());
                let all: Vec<_> = all.collect();
                vec![Step {
                    argv: all.iter().map(|word| Some(word.clone())).collect(),
                    text: shell_words::join(all.iter().map(|word| word.to_string_lossy())),
                    cwd: Some(self.peer.env.cwd().to_owned()),
                    variables: None,
                    effects: vec![Effect::new(&rules::OUTSIDE)],
                }]
            }
            OwnCommand::UsesLane { verb, name } => vec![step(&["lane", verb, name.as_str()], None, own)],
            OwnCommand::UsesStash { verb, lane, dropped } => {
                let mut effect = self.on_lane(lane, &rules::OWN_COMMAND);
                effect.discards.extend(dropped.iter().map(|entry| Discard::Git {
                    place: GitPlace::at(&*lane.path),
                    what: GitDiscard::StashEntry(entry.as_encoded_bytes().into()),
                }));
                let entry = dropped.as_ref().map(|entry| entry.to_string_lossy());
                vec![step(&["lane", "stash", verb, "--lane", lane.name.as_str()], entry.as_deref(), effect)]
            }
            OwnCommand::RemovesLanes(lanes, force) => {
                let (rule, flag): (_, &[&str]) = match force {
                    Force::No => (&rules::LANE_REMOVE, &[]),
                    Force::SaveFirst => (&rules::LANE_FORCE_REMOVE, &["--force"]),
                };
                let removal = |lane: &Lane| {
                    let words = [&["lane", "remove", lane.name.as_str()], flag].concat();
                    step(&words, Some(&lane.id), self.on_lane(lane, rule))
                };
                lanes.iter().map(removal).collect()
            }
            OwnCommand::Integrates { lane, tip, target, strategy, unreviewed } => {
                // The gate finds whose lane it is by its folder, and by its branch if the folder is gone.
                let name = Some(lane.branch.bytes().into());
                let effect = Effect {
                    writes: vec![lane.path.0.clone()],
                    branches: vec![BranchChange {
                        repo: None,
                        name,
                        kind: BranchChangeKind::Advance,
                        side: Side::Local,
                    }],
                    detail: unreviewed.clone(),
                    ..Effect::new(&rules::LANE_INTEGRATE)
                };
                let target = &target.to_string();
                let words =
                    ["lane", "integrate", lane.name.as_str(), "--into", target, "--strategy", (*strategy).into()];
                vec![step(&words, Some(&tip.to_string()), effect)]
            }
            OwnCommand::Pushes([remote, refspec]) => self.steps_of_argv(&["git", "push", "--", remote, refspec]),
            OwnCommand::Several(commands) => commands
                .iter()
                .map(|each| self.steps_of(each))
                .collect::<Result<Vec<_>>>()?
                .into_iter()
                .flatten()
                .collect(),
            OwnCommand::Fetches => self.steps_of_argv(&["git", "ls-remote"]),
            OwnCommand::Undoes(undo) => self.steps_of_undo(undo)?,
            OwnCommand::ReadsForge(forge::ForgeKind::GitHub) => self.steps_of_argv(&["gh", "pr", "view"]),
            OwnCommand::ReadsForge(forge::ForgeKind::GitLab) => self.steps_of_argv(&["glab", "mr", "view"]),
            OwnCommand::WritesForge { project, what, body, push } => {
                let pushes = push
                    .iter()
                    .flat_map(|[remote, refspec]| self.steps_of_argv(&["git", "push", "--", remote, refspec]));
                let ordinary = Some(rules::OrdinaryWork::PullRequest(rules::ForgeProject::Named(project.to_string())));
                let effect = Effect { ordinary, ..Effect::new(&rules::PR_WRITE) };
                let write = step(&["pr", what], Some(&store::digest([body])), effect);
                pushes
                    .chain([Step { text: what.clone(), cwd: Some(self.peer.env.cwd().to_owned()), ..write }])
                    .collect()
            }
        })
    }

    /// The session's mode, its lane and the files that it guards hold for an undo too.
    fn steps_of_undo(&self, undo: &UndoEffects) -> Result<Vec<Step>> {
        if let Some(path) = undo.outside(&self.session) {
            return Err(Error::UndoOutside { path: path.to_owned(), snapshot: undo.snapshot.clone() });
        }
        let mut steps = self.steps_of_argv(&["lanekeeper", "undo", &undo.snapshot.to_string()]);
        if let Some(effect) = steps.iter_mut().flat_map(|step| &mut step.effects).next() {
            effect.branches.extend(undo.branches.iter().cloned());
        }
        let paths = undo.paths.iter().filter(|path| path.starts_with(&*self.session.workspace));
        let (edits, world): (Vec<_>, _) = (paths.map(|path| (FileAccess::Edit, &**path)).collect(), self.world());
        steps.extend(edits.chunks(100).flat_map(|some| rules::read_files(some, &world).steps));
        Ok(steps)
    }

    fn steps_of_argv(&self, words: &[&str]) -> Vec<Step> {
        rules::read_argv(&words.iter().map(OsString::from).collect::<Vec<_>>(), &self.world()).steps
    }

    /// A lane that is not the caller's is another checkout.
    fn on_lane(&self, lane: &Lane, rule: &'static Rule) -> Effect {
        let writes = (!lane.belongs_to(&self.session)).then(|| lane.path.0.clone());
        Effect { writes: writes.into_iter().collect(), ..Effect::new(rule) }
    }
}

impl UndoEffects {
    fn outside(&self, session: &Session) -> Option<&Path> {
        // A linked worktree keeps the state of a merge, and its submodules, outside itself.
        let location = Location::find(&session.workspace);
        let apart = location.iter().flat_map(|found| found.operation_paths().chain([found.git_dir.join("modules")]));
        let own: Vec<_> = apart.chain([session.workspace.to_path_buf()]).collect();
        let is_own = |path: &Path| own.iter().any(|own| path.starts_with(own));
        let repositories = self.repositories.iter().filter(|it| session.repository.as_deref() != Some(it));
        // A clone is a repository within the workspace, or around it.
        let repositories = repositories.filter(|it| location.as_ref().is_none_or(|found| found.common_dir != **it));
        self.paths.iter().chain(&self.checkouts).chain(repositories).map(PathBuf::as_path).find(|path| !is_own(path))
    }
}

/// `lanekeeper WORDS`. An approval binds to them, and to the id of what they act on.
fn step(words: &[&str], id: Option<&str>, effect: Effect) -> Step {
    let words = [&["lanekeeper"], words].concat();
    let argv = words.iter().chain(&id).map(|word| Some(word.into())).collect();
    Step { argv, text: shell_words::join(words), cwd: None, variables: None, effects: vec![effect] }
}
