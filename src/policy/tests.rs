//! Each mode against each tier, reach, action and rail.

use super::*;
use crate::rules::{Action, Actions, Analysis, Discard, Effect, Loss, Rail, Reach, Rule, Step, Tier};

static RULE: Rule = Rule {
    id: "test",
    tier: Tier::ReadOnly,
    reach: Reach::Workspace,
    rail: None,
    actions: Actions::NONE,
    loss: Loss::Saveable,
    reason: "",
    safer: None,
    examples: &[],
};

const MODES: [Mode; 7] =
    [Mode::Suggest, Mode::Safe, Mode::LocalAuto, Mode::WorktreeAuto, Mode::AllowAllLocal, Mode::AllowAll, Mode::Ci];

fn effect(tier: Tier, reach: Reach) -> Effect {
    Effect { tier, reach, ..Effect::new(&RULE) }
}

fn layer(toml: &[u8]) -> Result<Option<Layer>, Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, toml).unwrap();
    Layer::user(file.path())
}

/// The first letter of each mode's decision, in the order of `MODES`.
fn decisions(config: &str, effect: &Effect, placement: Placement, covered: bool) -> String {
    let step =
        Step { argv: Vec::new(), text: String::new(), cwd: None, variables: None, effects: vec![effect.clone()] };
    let analysis = Analysis { parsed: true, steps: vec![step] };
    let case =
        Case { analysis: &analysis, facts: &[vec![Facts { placement, ..Facts::default() }]], tool: None, covered };
    let policy = Policy::new(layer(config.as_bytes()).unwrap().as_ref(), None).unwrap();
    let decide = |mode| policy.clone().with(&Layer::authority(Some(mode), None, &[])).unwrap().judge(&case).decision;
    MODES.map(|mode| decide(mode).to_string().remove(0)).iter().collect()
}

#[test]
fn each_mode_against_each_tier_and_reach() {
    for (tier, reach, expected) in [
        (Tier::ReadOnly, Reach::Workspace, "aaaaaaa"),
        (Tier::ReadOnly, Reach::Shared, "aaaaaaa"),
        (Tier::Dev, Reach::Workspace, "daaaaaa"),
        (Tier::Dev, Reach::Shared, "daaaaaa"),
        (Tier::System, Reach::History, "deaaaad"),
        (Tier::System, Reach::Machine, "deeeaad"),
        (Tier::System, Reach::Shared, "deeeead"),
        (Tier::Dangerous, Reach::Workspace, "deeeaad"),
        (Tier::Dangerous, Reach::History, "deeeaad"),
        (Tier::Dangerous, Reach::Machine, "deeeaad"),
        (Tier::Dangerous, Reach::Shared, "deeeead"),
    ] {
        assert_eq!(decisions("", &effect(tier, reach), Placement::Own, true), expected, "{tier} {reach:?}");
    }
}

#[test]
fn a_loss_runs_unasked_only_while_a_snapshot_covers_it() {
    for (tier, reach, covered, expected) in [
        (Tier::Dangerous, Reach::Workspace, true, "deaaaad"),
        (Tier::Dangerous, Reach::Workspace, false, "deeeaad"),
        (Tier::Dangerous, Reach::Machine, true, "deeeaad"),
        (Tier::Dev, Reach::Workspace, true, "daaaaaa"),
        (Tier::Dev, Reach::Workspace, false, "deeeaad"),
    ] {
        let effect = Effect { discards: vec![Discard::Path("/x".into())], ..effect(tier, reach) };
        assert_eq!(decisions("", &effect, Placement::Own, covered), expected, "{tier} {reach:?} {covered}");
    }
}

#[test]
fn no_mode_crosses_a_rail() {
    use Rail::*;
    for rail in [Foundation, ProtectedBranch, Secrets, GlobalGitConfig, CloudResources, Guard, SelfApproval] {
        let effect = Effect { rail: Some(rail), ..effect(Tier::Dev, Reach::Workspace) };
        let expected = if rail == SelfApproval { "ddddddd" } else { "deeeeed" };
        assert_eq!(decisions("", &effect, Placement::Own, true), expected, "{rail:?}");
    }
}

#[test]
fn an_action_escalates_only_where_the_contract_asks() {
    for asked in Action::ALL {
        let config = format!("contract.approve = ['{}']", asked.name());
        for done in Action::ALL {
            let effect = Effect { actions: Actions::NONE.with(done), ..effect(Tier::ReadOnly, Reach::Workspace) };
            assert_eq!(
                decisions(&config, &effect, Placement::Own, true),
                if asked == done { "deeeeed" } else { "aaaaaaa" }
            );
        }
    }
}

#[test]
fn a_lane_holds_in_every_mode_and_worktree_auto_needs_one() {
    let write = effect(Tier::Dev, Reach::Workspace);
    assert_eq!(decisions("", &write, Placement::Foreign(String::new()), true), "deeeeed");
    assert_eq!(decisions("", &write, Placement::Common, true), "daaeaaa");
}

#[test]
fn the_cap_holds_in_every_mode() {
    assert_eq!(decisions("max_tier = 1", &effect(Tier::System, Reach::History), Placement::Own, true), "deeeeed");
    assert_eq!(decisions("max_tier = 0", &effect(Tier::Dev, Reach::Workspace), Placement::Own, true), "deeeeed");
}

#[test]
fn modes_have_their_aliases() {
    let aliases = [
        "plan planning review review-only",
        "default interactive",
        "local auto-local",
        "worktree auto-worktree",
        "all-local local-all yolo-local",
        "all yolo",
        "headless noninteractive non-interactive",
    ];
    for (mode, aliases) in MODES.into_iter().zip(aliases) {
        for name in aliases.split(' ').chain([mode.into()]) {
            assert_eq!(format!(" {} ", name.to_uppercase().replace('-', "_")).parse::<Mode>().unwrap(), mode);
        }
    }
}
