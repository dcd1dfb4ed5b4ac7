//! Serving a call at a shim.

use std::ffi::OsString;
use std::path::Path;

use super::error::Result;
use super::prepare::{SessionOptions, prepare};
use super::progress::Progress;
use super::{client_worktree, life};
use crate::authority::grant::Door;
use crate::authority::{self, caller};
use crate::clients::Client;
use crate::gate::{
    Ask, Beyond, Chore, Gate, GateRequest, IN_CALL_VARIABLE, Operation, Outcome, Saved, StoreAccess, parent_client,
};
use crate::policy::REPOSITORY_FILE;
use crate::provenance::hooks::turn;
use crate::repo::Location;
use crate::rules::GitCall;
use crate::sandbox::client::{self, Answer};
use crate::sandbox::protocol::{Call, Words};
use crate::sandbox::{self, way_out};
use crate::setup::{session_env, usage};
use crate::store::{Session, Store};
use crate::sys::fs::failed;
use crate::sys::{Peer, Rights};

pub struct ShimCall<'a> {
    pub door: Door,
    /// The program's name, then its arguments.
    pub words: &'a [OsString],
    pub git: Option<&'a GitCall>,
    /// Where the shim was found.
    pub folder: Option<&'a Path>,
    pub ask: Ask<'a>,
    pub progress: &'a dyn Progress,
}

pub enum Passage {
    Judged(Outcome),
    /// The caller is in a sandbox, whose `run` has judged the call. Or it has run already.
    Answered(Answer),
}

impl ShimCall<'_> {
    /// Takes the call through its caller's gate, and fits the environment to it. While the gate is broken, only what
    /// reads may pass. `program` is the real one.
    pub fn admit(&self, program: &Path, peer: &mut Peer) -> Result<Passage> {
        match self.pass(program, peer) {
            Err(_) if Operation::Argv(self.words).is_harmless(&peer.env) => {
                Ok(Passage::Judged(Outcome::Run(Saved::NotNeeded)))
            }
            passage => passage,
        }
    }

    /// `run`'s side of a sandboxed call.
    pub fn admit_served(&self, peer: &mut Peer, rights: &Rights) -> Result<(Outcome, Beyond)> {
        let store = caller::store_for(peer, None)?;
        let session = life::current(&store, peer)?.ok_or(authority::Error::LostSession)?;
        let gate = Gate::for_agent(&store, peer, session);
        // A sandbox has one workspace, so the client's worktrees get no session of their own there.
        if let Some((Chore::Records | Chore::Restores, saved)) = self.chore(&gate)? {
            return Ok((Outcome::Run(saved), Beyond::default()));
        }
        let request = self.enter(&gate, &store, peer)?;
        Ok(match gate.save_for_writer(self.words) {
            Some(saved) => gate.admit_writer(self.words, saved, rights)?,
            None => gate.admit_within(&request, rights)?,
        })
    }

    fn pass(&self, program: &Path, peer: &mut Peer) -> Result<Passage> {
        let store = caller::store_for(peer, self.folder)?;
        let Some(gate) = self.gate(&store, peer)? else { return Ok(Passage::Judged(Outcome::Run(Saved::NotNeeded))) };
        // A script may have emptied its environment.
        let by_session = || gate.agent()?.sandbox.as_ref().map(|id| sandbox::socket_of(&store, id));
        if let Some(socket) = client::socket(peer).map(Path::to_owned).or_else(by_session) {
            return self.ask_run(&gate, &store, &socket, peer);
        }
        if let Some(saved) = gate.save_for_writer(self.words) {
            usage::note(&store, self.door);
            return Ok(Passage::Judged(Outcome::Run(saved)));
        }
        if self.is_clients_shell(&gate, peer) {
            return Ok(Passage::Judged(Outcome::Run(Saved::NotNeeded)));
        }
        match (self.chore(&gate)?, gate.agent()) {
            // git runs as a child, since the session must follow its worktree.
            (Some((chore @ (Chore::AddsWorktree(_) | Chore::RemovesWorktree(_)), _)), Some(session)) => {
                let status =
                    peer.env.command(program).args(&self.words[1..]).status().map_err(failed("run", program))?;
                if status.success() {
                    client_worktree::follow(&chore, &store, session, &peer.env, self.progress)?;
                }
                return Ok(Passage::Answered(Answer::Ended(status)));
            }
            (Some((_, saved)), _) => return Ok(Passage::Judged(Outcome::Run(saved))),
            (None, _) => {}
        }
        Ok(Passage::Judged(gate.admit(&self.enter(&gate, &store, peer)?)?))
    }

    /// Whether a client that `run` did not give a real shell has taken the shim for one. It wraps each line in code of
    /// its own, which sets the session's variables, and its hook sees the line as the agent wrote it.
    fn is_clients_shell(&self, gate: &Gate, peer: &Peer) -> bool {
        let looks_on_path = |client: &Client| self.door == Door::Shell && client.shell_variable.is_some();
        let client = gate.agent().and_then(|session| session.client()).filter(looks_on_path);
        client.is_some_and(|client| parent_client(peer) == Some(client))
    }

    fn chore(&self, gate: &Gate) -> Result<Option<(Chore, Saved)>> {
        Ok(self.git.map(|git| gate.admit_chore(self.words, git)).transpose()?.flatten())
    }

    /// Fits the environment to the call, and returns what to ask the gate.
    fn enter(&self, gate: &Gate, store: &Store, peer: &mut Peer) -> Result<GateRequest<'_>> {
        usage::note(store, self.door);
        // In a client's sandbox, the hooks that the session began with will do.
        if let Some(Err(error)) =
            gate.agent().map(|session| session_env::at_shim(store, session, self.git, &mut peer.env))
            && gate.store_access(self.door)? == StoreAccess::Direct
        {
            self.progress.warn_of("lanekeeper's git hooks may not run", &error);
        }
        self.git.zip(gate.agent()).into_iter().for_each(|(git, session)| self.take_turn(git, session, peer));
        if self.door == Door::Shell {
            peer.env.set(IN_CALL_VARIABLE, "1");
        }
        Ok(GateRequest { ask: Some(self.ask), ..GateRequest::new(self.door, Operation::Argv(self.words)) })
    }

    /// Before git reads HEAD, so that a commit which has had to wait still succeeds.
    fn take_turn(&self, git: &GitCall, session: &Session, peer: &Peer) {
        let commits =
            git.subcommand == "commit" && git.commit_flags().is_some_and(|flags| !flags.is_dry_run) && !git.asks_help();
        let location = commits.then(|| Location::of_place(&git.place)).flatten();
        if let Some(location) = location.filter(|it| session.repository.as_deref() == Some(it.repository())) {
            turn::take(&location, peer.process(), peer, |other| {
                self.progress
                    .note(&format!("lanekeeper: waiting for the commit that process {} is making here.", other.pid));
            });
        }
    }

    /// What only reads needs no word from `run`, unless it needs credentials.
    fn ask_run(&self, gate: &Gate, store: &Store, socket: &Path, peer: &mut Peer) -> Result<Passage> {
        peer.env.set(sandbox::SOCKET_VARIABLE, socket);
        if self.git.is_some() {
            sandbox::route_git(socket, self.git, &mut peer.env);
        }
        let operation = Operation::Argv(self.words);
        if self.words.first().is_some_and(|name| !way_out::is_trusted(name)) && gate.needs_no_record(&operation)? {
            // It makes no commit, so hooks that cannot be set up from here are not missed.
            let _ = gate.agent().map(|session| session_env::at_shim(store, session, self.git, &mut peer.env));
            return Ok(Passage::Judged(Outcome::Run(Saved::NotNeeded)));
        }
        Ok(Passage::Answered(client::ask(socket, Call::Shim(Words::of(self.words)), &peer.env)?))
    }

    /// A person has one only in a repository with a config, and is asked once: by the program's shim, not the shell's.
    fn gate(&self, store: &Store, peer: &Peer) -> Result<Option<Gate>> {
        if let Some(session) = life::current(store, peer)? {
            return Ok(Some(Gate::for_agent(store, peer, session)));
        }
        let has_config = |found: Location| found.main_checkout().join(REPOSITORY_FILE).exists();
        if self.door == Door::Shell || !Location::find(peer.env.cwd()).is_some_and(has_config) {
            return Ok(None);
        }
        Ok(Some(Gate::for_person(store, peer, prepare(store, &peer.env, &SessionOptions::default())?)))
    }
}
