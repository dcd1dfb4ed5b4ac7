//! Sessions that work in a lane: one that `run` starts, and one that a client hands to a subagent.

use std::path::Path;
use std::process::ExitStatus;

use super::create::CreateOptions;
use super::error::Result;
use super::lanes::Lanes;
use super::remove::Removal;
use crate::gate::Force;
use crate::repo::Location;
use crate::sandbox;
use crate::session::{self, Launch, SessionOptions, lane_env};
use crate::store::Session;
use crate::store::lanes::{Lane, LaneName, LaneStatus};
use crate::sys::Environment;

impl Lanes<'_> {
    /// Runs a command in the lane, which is made or resumed. Afterwards the lane's retention may remove it.
    pub fn run(
        &self,
        name: &LaneName,
        options: &CreateOptions<'_>,
        launch: &Launch<'_>,
    ) -> Result<(ExitStatus, Option<Removal>)> {
        let progress = self.context.progress;
        if options.sandboxed || self.policy.wants_sandbox() {
            sandbox::usable_abi(self.env).map_err(session::Error::from)?;
        }
        let (lane, is_new) = self.open_or_create(name, options)?;
        let verb = if is_new { "made" } else { "resumed" };
        progress.note(&format!("lanekeeper: {verb} lane {name} at {}", lane.path.display()));
        if !is_new && let Some(other) = self.live_session(&lane)? {
            progress.warn(&format!("session {} is working in this lane too", other.id));
        }
        let env = moved_into(&lane, self.env);
        let session = match self.waiting_fork(&lane)? {
            Some(fork) => launch.take_up(fork)?,
            None => launch.prepare(&env, Some(lane.binding()))?,
        };
        if lane.sandboxed && !options.sandboxed && !self.policy.wants_sandbox() {
            progress.note("lanekeeper: this lane has been sandboxed, and stays so.");
        }
        let status =
            launch.run(session, &env, |session| self.hand_to(name, session), || self.exchange_quietly(&lane))?;
        let kept = |error| progress.warn_of(&format!("lane {name} is kept"), &error);
        Ok((status, self.retain(name, status.success()).map_err(kept).ok().flatten()))
    }

    /// The environment for a person's own shell in the lane.
    pub fn shell_env(&self, name: &LaneName) -> Result<Environment> {
        let _lock = self.claim(name)?;
        let mut lane = self.get(name)?;
        self.inside(&lane)?;
        lane.claim_ports(self.store)?;
        self.registry.save(&lane)?;
        Ok(lane_env::for_lane(&lane, &lane.path, &moved_into(&lane, self.env)))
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

/// The environment in the lane: in the same subfolder as now, if the lane has it.
fn moved_into(lane: &Lane, env: &Environment) -> Environment {
    let within =
        Location::find(env.cwd()).and_then(|here| Some(lane.path.join(env.cwd().strip_prefix(here.top()).ok()?)));
    let within = within.and_then(|folder| folder.canonicalize().ok()).filter(|folder| folder.starts_with(&*lane.path));
    let mut env = env.in_dir(within.filter(|folder| folder.is_dir()).unwrap_or_else(|| lane.path.0.clone()));
    env.set("PWD", env.cwd().to_owned());
    // These would lead git back to the checkout that the caller is in.
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"].into_iter().for_each(|name| env.remove(name));
    env
}
