//! How rules are written down: a tier, an id and a reason, then whatever differs from the tier's usual values.

use super::{Action, Actions, Loss, Rail, Reach, Rule, Safer, Tier};

/// Defines each rule as a static, and `RULES` as the list of them.
macro_rules! rules {
    ($($name:ident = $tier:ident $head:tt $(.$method:ident $arguments:tt)*;)*) => {
        $(pub static $name: $crate::rules::Rule = $crate::rules::Rule::$tier $head $(.$method $arguments)*;)*
        pub static RULES: &[&$crate::rules::Rule] = &[$(&$name),*];
    };
}
pub(super) use rules;

impl Rule {
    const fn new(id: &'static str, tier: Tier, reach: Reach, reason: &'static str) -> Self {
        let (actions, loss) = (Actions::NONE, Loss::None);
        Self { id, tier, reach, rail: None, actions, loss, reason, safer: None, examples: &[] }
    }

    pub(super) const fn read_only(id: &'static str, reason: &'static str) -> Self {
        Self::new(id, Tier::ReadOnly, Reach::Workspace, reason)
    }

    pub(super) const fn dev(id: &'static str, reason: &'static str) -> Self {
        Self::new(id, Tier::Dev, Reach::Workspace, reason)
    }

    pub(super) const fn system(id: &'static str, reach: Reach, reason: &'static str) -> Self {
        Self::new(id, Tier::System, reach, reason)
    }

    /// Tier 3, though it destroys nothing by itself.
    pub(super) const fn dangerous(id: &'static str, reach: Reach, reason: &'static str) -> Self {
        Self::new(id, Tier::Dangerous, reach, reason)
    }

    /// Tier 3, and a snapshot can save what it destroys.
    pub(super) const fn discards(id: &'static str, reach: Reach, reason: &'static str) -> Self {
        Self { loss: Loss::Saveable, ..Self::dangerous(id, reach, reason).does(Action::DestructiveShell) }
    }

    /// Tier 3, and what it destroys is gone.
    pub(super) const fn destroys(id: &'static str, reach: Reach, reason: &'static str) -> Self {
        Self { loss: Loss::Permanent, ..Self::discards(id, reach, reason) }
    }

    pub(super) const fn rail(self, rail: Rail) -> Self {
        Self { rail: Some(rail), ..self }
    }

    pub(super) const fn does(self, action: Action) -> Self {
        Self { actions: self.actions.with(action), ..self }
    }

    pub(super) const fn safer(self, advice: &'static str, command: &'static str) -> Self {
        Self { safer: Some(Safer { advice, command }), ..self }
    }

    pub(super) const fn examples(self, examples: &'static [&'static str]) -> Self {
        Self { examples, ..self }
    }
}
