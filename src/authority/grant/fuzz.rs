//! What must hold for any order in which commands arrive at the doors.

use std::collections::BTreeSet;

use super::stopped::{Invocation, Precision, StoppedEffect, Subject};
use super::{Claimant, Door, Extent, Grant, Resource, Resources};
use crate::policy::Policy;
use crate::repo::ObjectId;
use crate::rules::{Rail, Tier};
use crate::store::{RequestId, Timestamp};
use crate::sys::Process;

pub(super) const OTHER_BRANCH: u8 = 1;
pub(super) const OTHER_REMOTE: u8 = 2;
pub(super) const ON_A_RAIL: u8 = 4;
pub(super) const OTHER_ID: u8 = 8;

/// A force push. Each bit of `changes` alters one thing about it.
pub(super) fn push(changes: u8) -> StoppedEffect {
    let pick = |bit: u8, usual, changed| if changes & bit == 0 { usual } else { changed };
    let (remote, branch) = (pick(OTHER_REMOTE, "origin", "fork"), pick(OTHER_BRANCH, "topic", "other"));
    let mut resources = Resources::default();
    resources.insert(
        Resource::push(remote, branch),
        ObjectId::from_hex(pick(OTHER_ID, "a", "b").repeat(40).as_bytes()).ok(),
    );
    StoppedEffect {
        rule: "git.force-push".to_owned(),
        tier: Tier::Dangerous,
        rail: (changes & ON_A_RAIL != 0).then_some(Rail::ProtectedBranch),
        for_tier_only: changes & ON_A_RAIL == 0,
        command: String::new(),
        reason: String::new(),
        operation: format!("{remote} {branch}"),
        invocation: Invocation::default(),
        program: Some("git".to_owned()),
        precision: Precision::Exact,
        resources,
        line: None,
        anywhere: None,
        variables: None,
        allowance: None,
    }
}

pub(super) fn approved(need: StoppedEffect, door: Door, extent: Extent) -> Grant {
    Grant {
        id: RequestId::derived([""]),
        subject: Subject::new(None, &Policy::default(), "/".into()),
        door,
        needs: vec![need],
        extent,
        expires: Timestamp::now(),
        approver: String::new(),
        revoked: false,
        claims: Vec::new(),
    }
}

/// No grant opens a rail. One for a single run admits only what its precision leaves open, and one caller a door.
///
/// The first byte is the request's door and precision, and the extent. Each further pair is a door with a caller, and
/// what they change.
pub fn grants(script: &[u8]) {
    const DOORS: [Door; 4] = [Door::AgentHook, Door::Shell, Door::Shim, Door::GitHook];
    const PRECISIONS: [Precision; 3] = [Precision::Exact, Precision::LateIds, Precision::LateArguments];
    const EXTENTS: [Extent; 4] =
        [Extent::Once, Extent::Tier(Tier::System), Extent::Tier(Tier::Dangerous), Extent::Rule];
    let Some((&first, visits)) = script.split_first() else { return };
    let first = usize::from(first);
    let (stopped_at, precision, extent) = (DOORS[first % 4], PRECISIONS[first / 4 % 3], EXTENTS[first / 12 % 4]);
    let is_in_extent = matches!(extent, Extent::Rule | Extent::Tier(Tier::Dangerous));
    let mut grant = approved(StoppedEffect { precision, ..push(0) }, stopped_at, extent);
    let (mut admitted, mut late_ids) = (BTreeSet::new(), BTreeSet::new());
    for [who, what] in visits.as_chunks().0 {
        let (door, caller, changes) = (DOORS[usize::from(who % 4)], who / 4 % 4, what & what >> 4);
        let lineage = vec![Process { pid: (who % 16).into(), started: 0 }];
        let passes = grant.admit(&push(changes), &Claimant { door, call: None, lineage });
        if is_in_extent || changes & ON_A_RAIL != 0 {
            assert_eq!(passes, changes & ON_A_RAIL == 0);
        } else if passes {
            let is_running = door > Door::Shell && !admitted.is_empty();
            let is_late = door > stopped_at.max(Door::Shell);
            let open = match precision {
                Precision::LateArguments if is_running => OTHER_BRANCH | OTHER_REMOTE | OTHER_ID,
                Precision::LateIds if is_running && is_late => OTHER_ID,
                _ => 0,
            };
            assert_eq!(changes & !open, 0);
            admitted.insert((door as u8, caller));
            late_ids.extend(is_late.then_some(changes));
            if precision != Precision::LateArguments || !is_running {
                assert_eq!(admitted.iter().filter(|(each, _)| *each == door as u8).count(), 1);
            }
            assert!(precision == Precision::LateArguments || late_ids.len() <= 1);
        }
        let stored = serde_json::to_string(&grant).and_then(|text| serde_json::from_str(&text));
        grant = stored.expect("a grant can be stored");
    }
}
