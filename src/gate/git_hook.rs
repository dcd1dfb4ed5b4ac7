//! The git hooks' door. A hook is told what git is about to do, which is read as the command that would do it.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;

use super::{Gate, GateRequest, Operation, Outcome, Result};
use crate::authority::grant::Door;
use crate::provenance::Sealer;
use crate::repo::{ObjectId, Repo};
use crate::rules::{self, Analysis, Effect, Step};

impl Gate {
    /// Refuses a commit that the mode does not allow, that is outside the lane, or that holds one of our keys.
    pub fn pre_commit(&self, repo: &Repo) -> Result<Outcome> {
        let mut analysis = rules::read_argv(&["git", "commit"].map(OsString::from), &self.world());
        if let Some(session) = self.session() {
            let sealer =
                Sealer { repo, store: &self.store, env: &self.peer.env, settings: &session.policy.config.provenance };
            analysis.steps.extend(sealer.staged_secrets()?.into_iter().map(|path| Step {
                argv: Vec::new(),
                text: format!("git commit {path}"),
                cwd: Some(self.peer.env.cwd().to_owned()),
                effects: vec![Effect { detail: Some(path.to_string()), ..Effect::new(&rules::STAGED_KEY) }],
            }));
        }
        self.admit_from_hook(analysis)
    }

    /// Judges each ref update in pre-push's input by what it really does to the remote.
    pub fn pre_push(&self, repo: &Repo, remote: &OsStr, updates: &[u8]) -> Result<Outcome> {
        let world = self.world();
        let steps = updates.lines().filter_map(|line| {
            let mut fields = line.rsplitn_str(4, " ");
            let (old, name, new) = (fields.next()?, fields.next()?, fields.next()?);
            let id = |hex| ObjectId::from_hex(hex).ok().filter(|id| !id.is_null());
            let moves_tag = name.starts_with(b"refs/tags/") && old != new;
            let (flag, source) = match (id(old), id(new)) {
                (_, None) => (None, &b""[..]),
                (Some(old), Some(id)) if moves_tag || !repo.is_ancestor(old, id) => (Some("--force"), new),
                (_, Some(_)) => (None, new),
            };
            let refspec = OsStr::from_bytes(&[source, b":", name].concat()).to_owned();
            let words = ["git", "push"].into_iter().chain(flag).map(OsString::from).chain([remote.to_owned(), refspec]);
            Some(rules::read_argv(&words.collect::<Vec<_>>(), &world).steps)
        });
        self.admit_from_hook(Analysis { parsed: true, steps: steps.flatten().collect() })
    }

    /// Hooks leave people alone: their shims have asked them already.
    fn admit_from_hook(&self, analysis: Analysis) -> Result<Outcome> {
        match self.session() {
            Some(_) => self.admit(&GateRequest::new(Door::GitHook, Operation::Known(&analysis))),
            None => Ok(Outcome::Run),
        }
    }
}
