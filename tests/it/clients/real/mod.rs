//! The real clients, each in an empty home, against a scripted model on loopback: every scenario, in every start.

pub mod agent;
mod particular;
pub mod protocol;
pub mod row;
pub mod rows;
mod scenarios;
pub mod stage;

use row::{Row, Start};
use scenarios::{HAS_HOOK, SCENARIOS};
use stage::Stage;

pub fn play(row: &'static Row, start: Start) {
    Stage::set(row, start).into_iter().for_each(perform);
}

pub fn perform(mut stage: Stage) {
    let Stage { row, start, .. } = stage;
    let is_known = |name| SCENARIOS.iter().any(|(known, _)| *known == name);
    assert!(row.differences.iter().all(|difference| is_known(difference.scenario)));
    let mut faults = Vec::new();
    for (name, scenario) in SCENARIOS {
        let expected = row.differences.iter().find(|it| it.scenario == *name && it.starts.contains(&start));
        let outcome = scenario(&mut stage);
        let is_hookless = *name == HAS_HOOK && outcome.is_err();
        match (outcome, expected) {
            (Ok(()), None) | (Err(_), Some(_)) => {}
            (Err(fault), None) => faults.push(format!("{name}: {fault}")),
            (Ok(()), Some(difference)) => {
                faults.push(format!("{name} passes, so it is no longer true that {}", difference.why))
            }
        }
        if is_hookless {
            stage.agent.finish().ok();
            break;
        }
    }
    assert!(faults.is_empty(), "{}\n\n{}", faults.join("\n\n"), stage.main.lk(&["log"]));
}

/// A module of tests for a client: one for each start that it has.
macro_rules! client {
    ($name:ident, $row:ident $(, $test:ident = $start:ident)*) => {
        mod $name {
            client!(@tests $row, under_run_in_a_lane = RunInLane, after_init = Installed, by_hand_in_a_lane = InstalledInLane,
                after_init_for_the_user = InstalledForUser, in_our_sandbox = Sandboxed $(, $test = $start)*);
        }
    };
    ($name:ident, $row:ident with worktrees) => {
        client!($name, $row, under_run_in_its_worktree = RunInWorktree, by_hand_in_its_worktree = InstalledInWorktree);
    };
    (@tests $row:ident $(, $test:ident = $start:ident)*) => {
        $(#[test]
        fn $test() {
            super::play(&super::rows::$row, super::Start::$start);
        })*
    };
}

client!(claude, CLAUDE with worktrees);
client!(codex, CODEX with worktrees);
client!(gemini, GEMINI with worktrees);
client!(copilot, COPILOT with worktrees);
client!(opencode, OPENCODE);
client!(qwen, QWEN with worktrees);
