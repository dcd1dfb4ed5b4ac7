//! The parts of an undo, and those that failed.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::repo::{ObjectId, RefName};
use crate::store::RawPath;
use crate::sys::explained;

/// One thing that an undo does.
#[derive(Debug, Serialize)]
#[serde(tag = "action", rename_all = "kebab-case")]
pub enum UndoStep {
    Restore {
        path: RawPath,
    },
    Remove {
        path: RawPath,
    },
    Stage {
        path: RawPath,
    },
    /// `to` is `None` if the ref is deleted.
    MoveRef {
        repository: RawPath,
        name: RefName,
        to: Option<ObjectId>,
    },
    MoveHead {
        checkout: RawPath,
        to: String,
    },
    RestoreStash {
        repository: RawPath,
        message: String,
    },
    DropStash {
        repository: RawPath,
        message: String,
    },
}

impl UndoStep {
    /// What it is about, in words.
    pub(super) fn subject(&self) -> String {
        match self {
            Self::Restore { path } | Self::Remove { path } => path.display().to_string(),
            Self::Stage { path } => format!("the index entry of {}", path.display()),
            Self::MoveRef { name, .. } => name.to_string(),
            Self::MoveHead { checkout, .. } => format!("HEAD in {}", checkout.display()),
            Self::RestoreStash { message, .. } | Self::DropStash { message, .. } => {
                format!("the stash entry {message}")
            }
        }
    }

    /// The file or checkout that it changes.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Restore { path } | Self::Remove { path } | Self::Stage { path } => Some(path),
            Self::MoveHead { checkout, .. } => Some(checkout),
            Self::MoveRef { .. } | Self::RestoreStash { .. } | Self::DropStash { .. } => None,
        }
    }
}

/// One thing that fails must not keep the rest from coming back.
#[derive(Default)]
pub struct Problems(pub Vec<String>);

impl Problems {
    pub fn add(&mut self, problem: impl fmt::Display) {
        self.0.push(problem.to_string());
    }

    pub fn note<T>(&mut self, result: Result<T, impl miette::Diagnostic>) -> Option<T> {
        result.map_err(|error| self.add(explained(&error))).ok()
    }
}

pub fn is_chosen(path: &Path, only: &[PathBuf]) -> bool {
    only.is_empty() || only.iter().any(|chosen| path.starts_with(chosen))
}
