//! Taking each call of a transcript to the gate.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use miette::Diagnostic;

use super::project::Project;
use super::scene::Scene;
use super::tally::{Tally, spelled};
use crate::clients::transcripts::{self, Calls, PastCall, Seen};
use crate::gate::agent_hook::objections;
use crate::policy::Layer;
use crate::session::context::Context;
use crate::session::error::Result;
use crate::sys::fs::{FileError, failed};

/// Calls in one folder share what is looked up about the disk, but only so many, since it adds up.
const CALLS_PER_LOOK: usize = 500;

#[derive(Debug, thiserror::Error, Diagnostic)]
pub enum BadTranscript {
    #[error(transparent)]
    Unreadable(#[from] FileError),
    #[error("{} is not a transcript: none of its rows is a client's", .0.display())]
    #[diagnostic(help(
        "name a session's file from one of {}, or no file for this repository's",
        transcripts::client_names()
    ))]
    Unknown(PathBuf),
}

pub struct Replayer<'a> {
    judge: Judge<'a>,
    seen: Seen,
}

struct Judge<'a> {
    context: &'a Context,
    flags: Layer,
    project: Project,
    tally: Tally,
}

impl<'a> Replayer<'a> {
    /// `flags` are laid over the policy that a new session would have in each call's folder.
    pub fn new(context: &'a Context, flags: Layer) -> Result<Self> {
        let judge = Judge { context, flags, project: Project::of(context)?, tally: Tally::default() };
        Ok(Self { judge, seen: Seen::default() })
    }

    /// Replays the transcripts of the caller's repository. One that cannot be read is reported, and passed over.
    pub fn replay_project(&mut self) {
        for found in transcripts::kept(self.judge.context.env()) {
            let replayed = found.map_err(BadTranscript::from).and_then(|file| {
                let start = self.start_of(&file)?.filter(|start| self.judge.project.holds(start));
                start.map_or(Ok(()), |start| self.replay_from(&file, &start))
            });
            if let Err(error) = replayed {
                self.judge.context.progress.warn_of("passing over a transcript", &error);
            }
        }
    }

    /// Replays a transcript of any repository. One that names no folder is taken to be of the caller's.
    pub fn replay(&mut self, file: &Path) -> Result<(), BadTranscript> {
        let start = self.start_of(file)?.unwrap_or_else(|| self.judge.context.env().cwd().to_owned());
        self.replay_from(file, &start)
    }

    pub fn finish(self) -> Tally {
        self.judge.tally
    }

    fn start_of(&self, file: &Path) -> Result<Option<PathBuf>, FileError> {
        transcripts::folder_of(file, &self.judge.project.folders)
    }

    fn replay_from(&mut self, file: &Path, start: &Path) -> Result<(), BadTranscript> {
        let input = BufReader::with_capacity(1 << 16, File::open(file).map_err(failed("read", file))?);
        let mut skipped = self.judge.tally.skipped;
        let mut calls = Calls::new(input, &mut self.seen, &mut skipped);
        self.judge.all(&mut calls, start);
        if !calls.finish().map_err(failed("read", file))? {
            return Err(BadTranscript::Unknown(file.to_owned()));
        }
        self.judge.tally.skipped = skipped;
        self.judge.tally.transcripts += 1;
        Ok(())
    }
}

impl Judge<'_> {
    fn all(&mut self, calls: impl Iterator<Item = PastCall>, start: &Path) {
        let mut calls = calls.peekable();
        let mut scene = self.scene_at(start);
        while let Some(first) = calls.next() {
            let (cwd, directory) = (first.cwd.clone(), first.call.directory.clone());
            let is_alongside = |next: &PastCall| (&next.cwd, &next.call.directory) == (&cwd, &directory);
            let run = [first].into_iter().chain(std::iter::from_fn(|| calls.next_if(is_alongside)));
            let cwd = cwd.as_deref().unwrap_or(start);
            if !scene.as_ref().is_ok_and(|scene| scene.holds(cwd)) {
                scene = self.scene_at(cwd);
            }
            match &scene {
                Ok(scene) => self.in_folder(run.take(CALLS_PER_LOOK), scene, cwd, directory.as_deref()),
                Err(error) => run.for_each(|_| self.fail(error)),
            }
        }
    }

    fn scene_at(&self, cwd: &Path) -> Result<Scene> {
        Scene::at(cwd, &self.project, &self.flags, self.context)
    }

    fn in_folder(&mut self, calls: impl Iterator<Item = PastCall>, scene: &Scene, cwd: &Path, named: Option<&Path>) {
        let gate = scene.gate(cwd, named, self.context);
        let world = gate.world();
        for PastCall { call, .. } in calls {
            let text = spelled(&call);
            match objections(&scene.placed(call), &gate, &world) {
                Ok(findings) => {
                    self.tally.calls += 1;
                    self.tally.relocated += u64::from(scene.is_stand_in());
                    if !findings.is_empty() {
                        self.tally.add_stop(&text, &findings);
                    }
                }
                Err(error) => self.fail(&error),
            }
        }
    }

    fn fail(&mut self, error: &dyn Diagnostic) {
        if self.tally.unjudged == 0 {
            self.context.progress.warn_of("a call could not be judged", error);
        }
        self.tally.unjudged += 1;
    }
}
