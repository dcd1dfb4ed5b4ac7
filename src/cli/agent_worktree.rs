//! A client's worktree hooks, which make and remove lanes in place of its own worktrees.

use std::path::Path;

use miette::{Context as _, Result};

use super::{Exit, Planned, lane, ui};
use crate::gate::agent_hook::AgentHook;
use crate::gate::{Force, OwnCommand};
use crate::lane::Lanes;
use crate::session::agent_hook::context_of;
use crate::store::lanes::LaneName;

/// Prints the lane's path, which the client then works in.
pub fn create(hook: &AgentHook<'_>, name: &str) -> Result<Exit> {
    let (context, session) = context_of(hook, &ui::Narrator)?;
    // A worktree's name may have a slash.
    let name: LaneName = name.replace('/', "-").parse()?;
    let create = || {
        let lane = Lanes::of(&context)?.open_for_subagent(&name, &session)?;
        ui::raw(&[lane.path.as_bytes(), b"\n"].concat());
        Ok(Exit::Yes)
    };
    Planned::new(OwnCommand::UsesLane { verb: "new", name: name.clone() }, create).admit_and_run(&context)
}

/// The client cannot be refused here, so a lane with unsaved work just stays.
pub fn remove(hook: &AgentHook<'_>, path: &Path) -> Result<Exit> {
    let (mut context, session) = context_of(hook, &ui::Narrator)?;
    let Ok(path) = context.env().cwd().join(path).canonicalize() else { return Ok(Exit::Yes) };
    context.peer.env = context.env().in_dir(&*session.workspace);
    let lanes = Lanes::of(&context)?;
    let lane =
        lanes.in_folder(&path)?.with_context(|| format!("{} is no lane, so it was left as it is", path.display()))?;
    let remove = || {
        let removal = lanes.close_for_subagent(&lane.name, &path, &session);
        lane::remove::tell(&removal.with_context(|| format!("lane {} is kept", lane.name))?);
        Ok(Exit::Yes)
    };
    Planned::new(OwnCommand::RemovesLanes(vec![lane.clone()], Force::No), remove).admit_and_run(&context)
}

/// The client removes the worktree of a subagent that has changed nothing, but cannot tell that of a lane.
pub fn remove_if_untouched(hook: &AgentHook<'_>) -> Result<Exit> {
    let name = hook.payload.subagent.as_ref().and_then(|id| format!("agent-{id}").parse::<LaneName>().ok());
    let (mut context, session) = context_of(hook, &ui::Narrator)?;
    let Some(name) = name.filter(|_| !session.subsessions.is_empty()) else { return Ok(Exit::Yes) };
    context.peer.env = context.env().in_dir(&*session.workspace);
    let lane = Lanes::of(&context)?.left_untouched(&name, &session)?;
    lane.map_or(Ok(Exit::Yes), |lane| remove(hook, &lane.path))
}
