//! Who passes on a grant, as stories: each step is a door, a caller, what they change, and whether they pass.

use serde_json::json;

use super::Door::{AgentHook, Command, GitHook, Shell, Shim};
use super::Precision::{Exact, LateArguments, LateIds};
use super::fuzz::{ON_A_RAIL, OTHER_BRANCH, OTHER_ID, OTHER_REMOTE, approved, push};
use super::*;
use crate::rules::Tier;
use crate::sys::Process;

/// A caller is a tool call's id at an agent's hook. Elsewhere each letter is a process, the outermost first.
fn at(door: Door, caller: &str) -> Claimant {
    let process = |letter: u8| Process { pid: letter.into(), started: 0 };
    match door {
        AgentHook => Claimant { door, call: Some(caller.to_owned()), lineage: Vec::new() },
        _ => Claimant { door, call: None, lineage: caller.bytes().rev().map(process).collect() },
    }
}

#[track_caller]
fn story(stopped_at: Door, precision: Precision, extent: Extent, steps: &[(Door, &str, u8, bool)]) {
    let mut grant = approved(StoppedEffect { precision, ..push(0) }, stopped_at, extent);
    for step @ (door, caller, changes, passes) in steps {
        assert_eq!(grant.admit(&push(*changes), &at(*door, caller)), *passes, "{step:?}");
    }
}

#[test]
fn one_run_passes_each_door_in_order_and_a_second_run_none() {
    let run = [(AgentHook, "1"), (Shell, "a"), (Shim, "ab"), (Command, "abc"), (GitHook, "abc")];
    let second = [(AgentHook, "2"), (Shell, "x"), (Shim, "xy"), (Command, "xyz"), (GitHook, "xyz")];
    for (stopped_at, _) in run {
        for precision in [Exact, LateIds] {
            let steps = run.map(|(door, caller)| (door, caller, 0, true));
            let again = second.map(|(door, caller)| (door, caller, 0, false));
            story(stopped_at, precision, Extent::Once, &[steps, again].concat());
        }
    }
}

#[test]
fn a_duplicate_passes_until_the_run_has_moved_on() {
    let hook = |call, passes| (AgentHook, call, 0, passes);
    let steps = [hook("1", true), hook("1", true), hook("2", false), (Shim, "a", 0, true), hook("1", false)];
    story(AgentHook, Exact, Extent::Once, &steps);
    story(Shim, Exact, Extent::Once, &[(Shim, "a", 0, true), (Shim, "ab", 0, true), (Shell, "x", 0, false)]);
}

#[test]
fn an_exact_grant_admits_no_change_and_a_refusal_spends_nothing() {
    for change in [OTHER_BRANCH, OTHER_REMOTE, OTHER_ID, ON_A_RAIL] {
        for door in [Shim, GitHook] {
            let steps = [(Shell, "a", 0, true), (door, "ab", change, false), (door, "ac", 0, true)];
            story(Shell, Exact, Extent::Once, &steps);
        }
    }
}

#[test]
fn late_ids_are_fixed_by_the_first_door_that_sees_the_step_run() {
    let steps = [
        (Shim, "x", OTHER_ID, false),
        (Shell, "a", OTHER_ID, false),
        (Shell, "a", 0, true),
        (Shim, "ab", OTHER_BRANCH, false),
        (Shim, "ab", OTHER_ID, true),
        (GitHook, "ab", 0, false),
        (GitHook, "ab", OTHER_ID, true),
    ];
    story(Shell, LateIds, Extent::Once, &steps);
}

#[test]
fn late_arguments_are_open_below_the_approved_line_and_on_no_rail() {
    let steps = [
        (Shim, "ab", OTHER_BRANCH, false),
        (Shell, "a", 0, true),
        (Shim, "ab", OTHER_BRANCH, true),
        (Shim, "ac", OTHER_REMOTE, true),
        (Shim, "ad", ON_A_RAIL, false),
        (Shim, "x", OTHER_BRANCH, false),
        (Shell, "ae", OTHER_BRANCH, false),
    ];
    story(Shell, LateArguments, Extent::Once, &steps);

    let mut grant = approved(StoppedEffect { precision: LateArguments, ..push(0) }, AgentHook, Extent::Once);
    assert!(grant.admit(&push(0), &at(AgentHook, "1")) && grant.admit(&push(OTHER_BRANCH), &at(Shim, "x")));
    assert!(!grant.admit(&StoppedEffect { program: Some("rm".into()), ..push(OTHER_BRANCH) }, &at(Shim, "x")));

    let narrowed = [(AgentHook, "1", 0, true), (Shell, "a", 0, true), (Shim, "x", OTHER_BRANCH, false)];
    story(AgentHook, LateArguments, Extent::Once, &[&narrowed[..], &[(Shim, "ab", OTHER_BRANCH, true)]].concat());
}

#[test]
fn a_git_hook_of_the_approved_process_passes_below_tier_three() {
    let plain = StoppedEffect { tier: Tier::System, ..push(OTHER_BRANCH) };
    for (door, caller, passes) in [(Shim, "ab", true), (Shim, "xy", false), (Shell, "ab", false)] {
        let mut grant = approved(push(0), door, Extent::Once);
        assert!(grant.admit(&push(0), &at(door, "a")));
        assert!(!grant.admit(&push(OTHER_BRANCH), &at(GitHook, caller)));
        assert_eq!(grant.admit(&plain, &at(GitHook, caller)), passes, "{door} {caller}");
    }
}

#[test]
fn a_grant_admits_any_run_within_its_extent() {
    for (extent, passes) in
        [(Extent::Rule, true), (Extent::Tier(Tier::Dangerous), true), (Extent::Tier(Tier::System), false)]
    {
        let others = [(Shim, "b", 0, passes), (Shell, "c", OTHER_BRANCH, passes), (Shim, "d", ON_A_RAIL, false)];
        story(Shim, Exact, extent, &[&[(Shim, "a", 0, true)], &others[..]].concat());
        let other_rule = StoppedEffect { rule: "git.delete-remote".into(), ..push(OTHER_BRANCH) };
        let by_tier = extent == Extent::Tier(Tier::Dangerous);
        assert_eq!(approved(push(0), Shim, extent).admit(&other_rule, &at(Shim, "a")), by_tier);
    }
}

#[test]
fn claims_and_resources_are_stored_as_in_version_one() {
    let mut grant = approved(push(0), AgentHook, Extent::Rule);
    assert!(grant.admit(&push(0), &at(AgentHook, "1")) && grant.admit(&push(0), &at(AgentHook, "2")));
    let ids = json!({"push origin topic": "a".repeat(40)});
    let claim =
        |need, call| json!({"need": need, "door": "agent-hook", "call": call, "process": null, "resources": ids});
    let stored = json!([claim(0, "1"), claim(usize::MAX, "2")]).to_string();
    assert_eq!(json!(grant.claims).to_string(), stored);
    let read: Vec<model::Claim> = serde_json::from_str(&stored).unwrap();
    assert!(matches!(read[..], [model::Claim::Once { need: 0, .. }, model::Claim::Extent { .. }]));

    let text = r#"{"checkout /a b":"none","push a b c":"none","push a z":"none","push o *":"none","revision @{1 day}":"none"}"#;
    assert_eq!(json!(serde_json::from_str::<Resources>(text).unwrap()).to_string(), text);
    assert_eq!(Resource::push("a", "b c"), Resource::push("a b", "c"));
    assert!(serde_json::from_str::<Resources>(r#"{"push origin main":"xyz"}"#).is_err());
}
