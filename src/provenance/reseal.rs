//! The supervisor's adoption of stale and squashed commits.

use std::collections::{HashMap, HashSet};

use super::message::Message;
use super::{Error, Field, Report, Result, Sealer, Status, change};
use crate::authority::supervisor::Supervisor;
use crate::repo::{Commit, ObjectId, Range};

/// New commits that are stored, and that no ref points at yet.
pub struct Adoption {
    /// Each adopted commit as it was, with its new id.
    pub adopted: Vec<(Report, ObjectId)>,
    pub old_head: ObjectId,
    pub new_head: ObjectId,
    /// How many other commits got a new id, because they come after an adopted one.
    pub moved: usize,
}

impl Status {
    /// The others need no adoption, or have claims that nobody is known to have made.
    pub fn can_be_adopted(self) -> bool {
        matches!(self, Self::Stale | Self::Squashed)
    }
}

impl Sealer<'_> {
    /// Makes HEAD's history again, with each of `wanted` sealed as it now is. No tree changes.
    pub fn adopt(&self, wanted: Vec<Report>, supervisor: &Supervisor) -> Result<Adoption> {
        let old_head = self.repo.commit_of("HEAD".into())?;
        for report in &wanted {
            if !report.status.can_be_adopted() {
                return Err(Error::NotAdoptable { commit: report.commit, status: report.status });
            }
            if !self.repo.is_ancestor(report.commit, old_head) {
                return Err(Error::NotOnBranch(report.commit));
            }
        }
        let (history, verifier) = (self.repo.objects().reader(), self.verifier(None)?);
        let mut wanted: HashMap<_, _> = wanted.into_iter().map(|report| (report.commit, report)).collect();
        let (mut copies, mut adopted) = (HashMap::new(), Vec::new());

        for id in self.parents_first(old_head, &wanted)? {
            let original = history.commit(id)?;
            let parents = original.parents.iter().map(|parent| *copies.get(parent).unwrap_or(parent)).collect();
            let mut copy = Commit { parents, ..original.clone() };
            let report = wanted.remove(&id);
            let mut message = Message::stored(&original.message);
            let claims = match &report {
                Some(report) => {
                    message = message.without_sealed_blocks();
                    let claims = report.claims.clone().with(Field::Verification, None);
                    Some(claims.with(Field::AdoptedBy, Some(&supervisor.to_string())))
                }
                None if copy.parents == original.parents => continue,
                None => {
                    // A merge or an empty commit is bound to its parents' ids, so a good seal has to follow them.
                    let checked = verifier.check(&history, id, &original)?;
                    let holds = || Ok::<_, Error>(verifier.check(&history, id, &copy)?.status == Status::Verified);
                    (checked.status == Status::Verified && !holds()?).then_some(checked.claims)
                }
            };
            if let Some(claims) = claims {
                let block = self.sign(&copy, change::identity(&history, &copy)?, claims)?;
                copy.message = message.without_claims().with_trailers(&block.lines());
            }
            let new = self.repo.recommit(id, &copy)?;
            copies.insert(id, new);
            adopted.extend(report.map(|report| (report, new)));
        }
        let new_head = *copies.get(&old_head).unwrap_or(&old_head);
        Ok(Adoption { moved: copies.len() - adopted.len(), adopted, old_head, new_head })
    }

    /// The commits from the wanted ones up to `head`, each after its parents.
    fn parents_first(&self, head: ObjectId, wanted: &HashMap<ObjectId, Report>) -> Result<Vec<ObjectId>> {
        let (objects, mut affected) = (self.repo.objects(), HashSet::new());
        let history = objects.reader();
        // Only a parent with no wanted commit behind it can end the walk.
        let mut hidden = Vec::new();
        for id in wanted.keys() {
            let parents = history.commit(*id)?.parents;
            let is_below_all = |parent: &ObjectId| {
                !wanted.contains_key(parent) && !wanted.keys().any(|other| self.repo.is_ancestor(*other, *parent))
            };
            hidden.extend(parents.into_iter().filter(is_below_all));
        }
        for id in objects.walk(&Range { tips: vec![head], hidden })? {
            affected.insert(id?);
        }
        let (mut order, mut stack) = (Vec::new(), vec![(head, false)]);
        while let Some((id, parents_done)) = stack.pop() {
            if parents_done {
                order.push(id);
            } else if affected.remove(&id) {
                stack.push((id, true));
                stack.extend(history.commit(id)?.parents.into_iter().map(|parent| (parent, false)));
            }
        }
        Ok(order)
    }
}
