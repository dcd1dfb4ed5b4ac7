//! What must hold for any order in which commands arrive at the doors.

use std::collections::{BTreeMap, HashSet};

use super::{Claimant, Door, Extent, Grant, Invocation, Precision, Resource, StoppedEffect, Subject};
use crate::authority::RequestId;
use crate::policy::Policy;
use crate::rules::{Rail, Tier};
use crate::store::Timestamp;
use crate::sys::Process;

const DOORS: [Door; 4] = [Door::AgentHook, Door::Shell, Door::Shim, Door::GitHook];

/// A force push. Each bit of `changes` alters one thing about it.
fn push(changes: u8) -> StoppedEffect {
    let pick = |bit: u8, usual: &str, changed: &str| if changes >> bit & 1 == 0 { usual } else { changed }.to_owned();
    let branch = pick(0, "topic", "other");
    let resource = Resource::Push { remote: &pick(1, "origin", "fork"), name: &branch }.name();
    StoppedEffect {
        rule: "git.force-push".to_owned(),
        tier: Tier::Dangerous,
        rail: (changes & 4 != 0).then_some(Rail::ProtectedBranch),
        for_tier_only: true,
        command: String::new(),
        reason: String::new(),
        operation: resource.clone(),
        invocation: Invocation::default(),
        program: Some("git".to_owned()),
        precision: Precision::Exact,
        resources: BTreeMap::from([(resource, pick(3, "aaaa", "bbbb"))]),
    }
}

/// A grant admits nothing but its own operation, and at each door for one caller only.
///
/// The first byte is the door of the request. Each further pair is a door with a caller, and what they change.
pub fn grants(script: &[u8]) {
    let Some((first, visits)) = script.split_first() else { return };
    let mut grant = Grant {
        id: RequestId::derived([""]),
        subject: Subject::new(None, &Policy::default(), "/".into()),
        door: DOORS[usize::from(first % 4)],
        needs: vec![push(0)],
        extent: Extent::Once,
        expires: Timestamp::now(),
        approver: String::new(),
        revoked: false,
        claims: Vec::new(),
    };
    let mut admitted = HashSet::new();
    for [who, what] in visits.as_chunks().0 {
        let (door, caller, changes) = (who % 4, who / 4 % 4, what & what >> 4);
        let lineage = vec![Process { pid: (who % 16).into(), started: 0 }];
        if grant.admit(&push(changes), &Claimant { door: DOORS[usize::from(door)], call: None, lineage }) {
            assert_eq!(changes, 0);
            admitted.insert((door, caller));
            assert_eq!(admitted.iter().filter(|(each, _)| *each == door).count(), 1);
        }
        let stored = serde_json::to_string(&grant).and_then(|text| serde_json::from_str(&text));
        grant = stored.expect("a grant can be stored");
    }
}
