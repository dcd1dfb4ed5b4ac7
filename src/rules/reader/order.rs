//! Commands that do not simply run once, one after the other. Their discards may meet what a later one leaves.

use super::{Reader, Stream};

#[derive(Clone, Copy)]
pub(super) enum Order {
    /// The stages of a pipeline.
    Together,
    /// The body of a loop.
    Repeated,
    /// A job, which may outlast the line.
    Background,
}

impl Reader<'_> {
    pub(super) fn in_order(&mut self, order: Order, read: impl FnOnce(&mut Self) -> Stream) -> Stream {
        let start = self.steps.len();
        let output = read(self);
        let steps = self.steps.get_mut(start..).unwrap_or_default();
        let disturbing = steps.iter().filter(|step| step.may_add_to_losses()).count();
        for step in steps {
            let is_undisturbed = match order {
                Order::Together => disturbing == usize::from(step.may_add_to_losses()),
                Order::Repeated => disturbing == 0,
                Order::Background => false,
            };
            step.effects.iter_mut().for_each(|effect| effect.is_exact &= is_undisturbed);
        }
        output
    }
}
