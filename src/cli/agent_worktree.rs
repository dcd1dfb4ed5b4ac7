//! Claude Code's worktree hooks, which make and remove lanes in place of its own worktrees.

use std::path::Path;

use anyhow::{Context as _, Result};

use super::{Context, Exit, lane, ui};
use crate::authority::events::{Event, Kind};
use crate::authority::{SESSION_VARIABLE, Session};
use crate::gate::agent_hook::Hook;
use crate::gate::sessions::{self, SessionOptions};
use crate::lane::{CreateOptions, Force, Name, Registry};
use crate::repo::Location;
use crate::store::Timestamp;

/// Prints the lane's path, which Claude Code then works in.
pub fn create(hook: &Hook<'_>, name: &str) -> Result<Exit> {
    let (context, session) = inside_session(hook)?;
    // Claude Code allows a slash in a worktree's name.
    let name: Name = name.replace('/', "-").parse()?;
    if !lane::new::is_allowed("new", &name, &context)? {
        return Ok(Exit::No);
    }
    // Like the worktree that it stands for, it leaves uncommitted changes behind.
    let (lane, _) = context
        .lanes()?
        .open_or_create(&name, &CreateOptions { from: Some("HEAD".into()), ..CreateOptions::default() })?;
    let options = SessionOptions {
        parent: Some(&session),
        lane: Some(lane.binding()),
        agent: session.agent.clone(),
        layers: &[],
    };
    let mut child = sessions::prepare(&context.store, &context.env().in_dir(&*lane.path), &options)?;
    sessions::start(&context.store, &mut child)?;
    session.delegate_lane(&context.store, &child, &lane.path)?;
    ui::raw(&[lane.path.as_bytes(), b"\n"].concat());
    Ok(Exit::Yes)
}

/// Claude Code cannot be refused here, so a lane with unsaved work just stays.
pub fn remove(hook: &Hook<'_>, path: &Path) -> Result<Exit> {
    let (mut context, session) = inside_session(hook)?;
    let Ok(path) = context.env().cwd().join(path).canonicalize() else { return Ok(Exit::Yes) };
    context.peer.env = context.env().in_dir(&*session.workspace);
    let lanes = context.lanes()?;
    let lane = Location::at(&path).map(|at| Registry::of(&context.store, &at).at(&at)).transpose()?.flatten();
    let lane = lane.with_context(|| format!("{} is no lane, so it was left as it is", path.display()))?;
    let removal = lane::remove::remove(&lane, Force::No, &lanes, &context);
    let Some(removal) = removal.with_context(|| format!("lane {} is kept", lane.name))? else { return Ok(Exit::No) };
    lane::remove::tell(&removal);

    let child = session.clone().acting_in(&context.store, &path)?;
    if child.id != session.id {
        let ended = Session::update(&context.store, &child.id, |child| child.ended = Some(Timestamp::now()))?;
        context.record(Event::new(Kind::SessionEnded, Some(&ended)))?;
    }
    Ok(Exit::Yes)
}

/// The payload's session, and a context whose caller it is.
fn inside_session(hook: &Hook<'_>) -> Result<(Context, Session)> {
    let mut context = Context::new(hook.peer.clone())?;
    let session = hook.session(&context.store)?;
    context.peer.env.set(SESSION_VARIABLE, session.id.as_str());
    Ok((context, session))
}
