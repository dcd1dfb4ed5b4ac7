//! A command that has said what it will do, and has done none of it.

use miette::Result;
use serde_json::Value;

use super::exit::Exit;
use super::{explain, ui};
use crate::gate::OwnCommand;
use crate::session::Context;
use crate::{gate, lane, session, snapshot};

#[must_use]
pub struct Planned<'a> {
    effects: OwnCommand,
    run: Box<dyn FnOnce() -> Result<Exit> + 'a>,
    /// What `--json` prints if the gate stops it.
    if_stopped: Option<Value>,
}

impl<'a> Planned<'a> {
    pub fn new(effects: OwnCommand, run: impl FnOnce() -> Result<Exit> + 'a) -> Self {
        Self { effects, run: Box::new(run), if_stopped: None }
    }

    pub fn reads(run: impl FnOnce() -> Result<Exit> + 'a) -> Self {
        Self::new(OwnCommand::Reads, run)
    }

    pub fn supervises(run: impl FnOnce() -> Result<Exit> + 'a) -> Self {
        Self::new(OwnCommand::Supervises, run)
    }

    pub fn if_stopped(self, report: Option<Value>) -> Self {
        Self { if_stopped: report, ..self }
    }

    /// The one place where lanekeeper's own commands are admitted.
    pub fn admit_and_run(self, context: &Context) -> Result<Exit> {
        if explain::lets_run(context.admit(&self.effects)?) {
            return (self.run)();
        }
        self.if_stopped.as_ref().map(ui::json).transpose()?;
        Ok(Exit::No)
    }
}

/// Whether the request was sound, and the state of the work rules it out. That is a "no", and not an error.
pub fn is_refusal(error: &miette::Report) -> bool {
    matches!(error.downcast_ref(), Some(lane::Error::Refused(_)))
        || matches!(error.downcast_ref(), Some(session::Error::Gate(gate::Error::UndoOutside { .. })))
        || error.downcast_ref().is_some_and(snapshot::Error::is_refusal)
}
