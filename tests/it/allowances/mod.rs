//! What each allowance covers, and what it never does.

mod branches;
mod containers;
mod giving;
mod pull_requests;
mod standing;

use crate::sandbox::Sandbox;

const ALL: &str = "feature-branches,pull-requests,containers";

/// Asserts, by `check`, that `allowance` alone lets each of `covered` run, and that all of them together let none of
/// `never` run.
#[track_caller]
fn assert_covers(sandbox: &Sandbox, allowance: &str, covered: &[&str], never: &[&str]) {
    let runs = |allow: &str, line: &str| sandbox.lk(&["check", "--allow", allow, "--", line]).code == Some(0);
    let others = ALL.split(',').filter(|other| *other != allowance).collect::<Vec<_>>().join(",");
    let missed: Vec<_> = covered.iter().filter(|line| !runs(allowance, line) || runs(&others, line)).collect();
    let passed: Vec<_> = never.iter().filter(|line| runs(ALL, line)).collect();
    assert!(missed.is_empty() && passed.is_empty(), "not covered: {missed:#?}\nnot stopped: {passed:#?}");
}
