//! Sessions that work in a lane: one that `run` starts, and one that a client hands to a subagent.

use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use super::create::CreateOptions;
use super::error::Result;
use super::lanes::Lanes;
use super::remote::{Attended, RunOrder, Task};
use super::remove::Removal;
use crate::authority::request::Request;
use crate::gate::{Force, notify};
use crate::repo::Location;
use crate::sandbox;
use crate::session::{self, Launch, SessionOptions, lane_env};
use crate::store::Session;
use crate::store::lanes::{Lane, LaneName, LaneStatus, Mirror};
use crate::sys::Environment;

impl Lanes<'_> {
    /// Runs a command in the lane, which is made or resumed. Afterwards the lane's retention may remove it.
    pub fn run(
        &self,
        name: &LaneName,
        options: &CreateOptions<'_>,
        launch: &Launch<'_>,
    ) -> Result<(ExitStatus, Option<Removal>)> {
        let (progress, is_remote) =
            (self.context.progress, self.registry.find(name)?.is_some_and(|it| it.remote.is_some()));
        if (options.sandboxed || self.policy.wants_sandbox()) && !is_remote && !options.is_remote() {
            self.expect_sandbox_to_work()?;
        }
        let (lane, is_new) = self.open_or_create(name, options)?;
        let verb = if is_new { "made" } else { "resumed" };
        let host = lane.mirror().map(|mirror| format!(", on {}", mirror.host)).unwrap_or_default();
        progress.note(&format!("lanekeeper: {verb} lane {name} at {}{host}", lane.shown_path().display()));
        if lane.sandboxed && !options.sandboxed && !self.policy.wants_sandbox() {
            progress.note("lanekeeper: this lane has been sandboxed, and stays so.");
        }
        let status = match lane.mirror() {
            Some(mirror) => self.work_on_host(mirror, &lane, launch)?,
            None => self.work_in(&lane, &subfolder(self.env), launch)?,
        };
        // This brings a remote lane's commits here too.
        let kept = |error| progress.warn_of(&format!("lane {name} is kept"), &error);
        Ok((status, self.retain(name, status.success()).map_err(kept).ok().flatten()))
    }

    /// Runs a command in a lane on this machine, in that subfolder if the lane has it.
    pub fn work_in(&self, lane: &Lane, subfolder: &Path, launch: &Launch<'_>) -> Result<ExitStatus> {
        if let Some(other) = self.live_session(lane)? {
            self.context.progress.warn(&format!("session {} is working in this lane too", other.id));
        }
        let env = moved_into(lane, subfolder, self.env);
        let session = match self.waiting_fork(lane)? {
            Some(fork) => launch.take_up(fork)?,
            None => launch.prepare(&env, Some(lane.binding()))?,
        };
        launch.run(session, &env, |session| self.hand_to(&lane.name, session), || self.exchange_quietly(lane))
    }

    fn work_on_host(&self, mirror: &Mirror, lane: &Lane, launch: &Launch<'_>) -> Result<ExitStatus> {
        let order = RunOrder {
            lane: lane.name.clone(),
            folder: subfolder(self.env).into(),
            program: launch.program.into(),
            arguments: launch.arguments.iter().map(Into::into).collect(),
            layers: launch.layers.to_vec(),
            agent: launch.agent.clone(),
        };
        let notify = |request: &Request| {
            if let Some(Err(error)) = self.policy.config.notify.as_ref().map(|it| notify::start(it, request, self.env))
            {
                self.context.progress.warn(&format!("notify failed: {error}"));
            }
        };
        self.hosts.relay(mirror, Task::Run(Box::new(order)), Attended::Fully, &notify)
    }

    pub(super) fn expect_sandbox_to_work(&self) -> Result<()> {
        Ok(sandbox::usable_abi(self.env).map(drop).map_err(session::Error::from)?)
    }

    /// The environment for a person's own shell in the lane.
    pub fn shell_env(&self, name: &LaneName) -> Result<Environment> {
        let _lock = self.claim(name)?;
        let mut lane = self.get(name)?;
        self.inside(&lane)?;
        lane.claim_ports(self.store)?;
        self.registry.save(&lane)?;
        Ok(lane_env::for_lane(&lane, &lane.path, &moved_into(&lane, &subfolder(self.env), self.env)))
    }

    /// A lane in place of a client's own worktree, with a child session for the commands that `parent` runs there.
    pub fn open_for_subagent(&self, name: &LaneName, parent: &Session) -> Result<Lane> {
        // Like the worktree that it stands for, it leaves uncommitted changes behind.
        let (lane, _) =
            self.open_or_create(name, &CreateOptions { from: Some("HEAD".into()), ..Default::default() })?;
        let (lane_binding, agent) = (Some(lane.binding()), parent.agent.clone());
        let options = SessionOptions { parent: Some(parent), lane: lane_binding, agent, layers: &[] };
        let mut child = session::prepare(self.store, &self.env.in_dir(&*lane.path), &options)?;
        child.follows_model = parent.follows_model || parent.implicit.is_some();
        session::start(self.store, self.env, &mut child)?;
        parent.delegate_lane(self.store, &child, &lane.path)?;
        Ok(lane)
    }

    /// The lane of this name, if `parent` had it made and nothing has been done in it.
    pub fn left_untouched(&self, name: &LaneName, parent: &Session) -> Result<Option<Lane>> {
        let is_its =
            |lane: &Lane| lane.creator.session.as_ref() == Some(&parent.id) && lane.status() == LaneStatus::Active;
        let Some(lane) = self.registry.find(name)?.filter(is_its) else { return Ok(None) };
        let is_untouched =
            self.tip(&lane)? == Some(lane.source.commit) && self.expect_removable(&lane, &lane.path, Force::No).is_ok();
        Ok(is_untouched.then_some(lane))
    }

    /// Removes such a lane, and ends its session.
    pub fn close_for_subagent(&self, name: &LaneName, path: &Path, parent: &Session) -> Result<Removal> {
        let removal = self.remove(name, path, Force::No)?;
        let child = parent.clone().acting_in(self.store, path)?;
        if child.id != parent.id {
            session::end(self.store, &child.id)?;
        }
        Ok(removal)
    }
}

/// Where the caller stands, from the top of their checkout.
fn subfolder(env: &Environment) -> PathBuf {
    let within = Location::find(env.cwd()).and_then(|here| env.cwd().strip_prefix(here.top()).ok());
    within.map(Path::to_owned).unwrap_or_default()
}

/// The environment in the lane: in that subfolder, if the lane has it.
fn moved_into(lane: &Lane, subfolder: &Path, env: &Environment) -> Environment {
    let within = lane.path.join(subfolder).canonicalize().ok().filter(|folder| folder.starts_with(&*lane.path));
    let mut env = env.in_dir(within.filter(|folder| folder.is_dir()).unwrap_or_else(|| lane.path.0.clone()));
    env.set("PWD", env.cwd().to_owned());
    // These would lead git back to the checkout that the caller is in.
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"].into_iter().for_each(|name| env.remove(name));
    env
}
