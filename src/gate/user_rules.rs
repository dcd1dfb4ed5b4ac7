//! Which effects a user's rule speaks of. A rule for `git push` does not speak of `git push --delete`.

use std::ffi::OsString;

use crate::policy::{Policy, UserRule};
use crate::rules::{self, Effect, Reach, Step, Tier, World};

/// The commands of the rules that may lower this effect.
pub(super) fn meaning(effect: &Effect, step: &Step, policy: &Policy, world: &dyn World) -> Vec<String> {
    let rules = policy.configs().flat_map(|config| &config.rules).filter(|rule| rule.matches_exactly(&step.argv));
    rules.filter(|rule| means(rule, effect, step, world)).map(UserRule::command).collect()
}

/// A rule means what its own words would do, and whatever is no stricter.
fn means(rule: &UserRule, effect: &Effect, step: &Step, world: &dyn World) -> bool {
    let words: Vec<_> = rule.words().map(OsString::from).collect();
    let own = rules::read_argv(&words, world);
    match (effect.tier, own.tier()) {
        // Words such as `rm -rf` do nothing until they are given their files.
        (Tier::Dangerous, Tier::ReadOnly) => {
            let mut added = step.argv.iter().skip(words.len()).flatten();
            effect.reach == Reach::Workspace && !added.any(|word| word.as_encoded_bytes().starts_with(b"-"))
        }
        (Tier::Dangerous, _) => own.effects().any(|it| it.rule.id == effect.rule.id && it.tier == effect.tier),
        // A program's bare name stands for all of it that is not dangerous.
        (_, Tier::ReadOnly) => true,
        (tier, meant) => tier <= meant || words.len() == 1,
    }
}
