//! Lets another thread watch how many files gix has checked out.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use gix::progress::{Count, Id, MessageLevel, NestedProgress, Progress, Step, StepShared, UNKNOWN, Unit};

#[derive(Clone, Default)]
pub struct FileCount {
    done: StepShared,
    total: StepShared,
}

impl FileCount {
    /// The files written so far, and how many there are.
    pub fn read(&self) -> (usize, usize) {
        (self.done.load(Relaxed), self.total.load(Relaxed))
    }
}

impl Count for FileCount {
    fn set(&self, step: Step) {
        self.done.store(step, Relaxed);
    }

    fn step(&self) -> Step {
        self.done.load(Relaxed)
    }

    fn inc_by(&self, step: Step) {
        self.done.fetch_add(step, Relaxed);
    }

    fn counter(&self) -> StepShared {
        Arc::clone(&self.done)
    }
}

impl Progress for FileCount {
    fn init(&mut self, max: Option<Step>, _: Option<Unit>) {
        self.total.store(max.unwrap_or(0), Relaxed);
    }

    fn set_name(&mut self, _: String) {}

    fn name(&self) -> Option<String> {
        None
    }

    fn id(&self) -> Id {
        UNKNOWN
    }

    fn message(&self, _: MessageLevel, _: String) {}
}

impl NestedProgress for FileCount {
    type SubProgress = Self;

    /// gix counts files under this name, and bytes under another.
    fn add_child(&mut self, name: impl Into<String>) -> Self {
        if name.into() == "checkout" { self.clone() } else { Self::default() }
    }

    fn add_child_with_id(&mut self, name: impl Into<String>, _: Id) -> Self {
        self.add_child(name)
    }
}
