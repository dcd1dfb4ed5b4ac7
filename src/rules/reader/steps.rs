//! The steps that have been read so far.

use super::Reader;
use crate::rules::Effect;

impl Reader<'_> {
    pub fn earlier_effects(&self) -> impl Iterator<Item = &Effect> {
        self.steps.iter().flat_map(|step| &step.effects)
    }

    pub fn step_count(&self) -> usize {
        self.steps.len()
    }

    /// The effects of the steps after the first `count`.
    pub fn effects_after(&mut self, count: usize) -> impl Iterator<Item = &mut Effect> {
        self.steps.iter_mut().skip(count).flat_map(|step| &mut step.effects)
    }
}
