//! The supervisor's adoption of stale and squashed commits.

use std::collections::HashMap;

use super::message::Message;
use super::sealing::Sealed;
use super::{Error, Field, Report, Result, Sealer, Status, change};
use crate::authority::supervisor::Supervisor;
use crate::repo::{Commit, Note, ObjectId, Range};

/// New commits that are stored, and that no ref points at yet.
pub struct Adoption {
    /// Each adopted commit as it was, with its new id.
    pub adopted: Vec<(Report, ObjectId)>,
    pub old_head: ObjectId,
    pub new_head: ObjectId,
    /// How many other commits got a new id, because they come after an adopted one.
    pub moved: usize,
    /// To be added before HEAD moves. A commit whose seal is in a note keeps its id.
    pub notes: Vec<Note>,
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
        let verifier = self.verifier(None)?;
        let history = verifier.objects.reader();
        let mut wanted: HashMap<_, _> = wanted.into_iter().map(|report| (report.commit, report)).collect();
        let (mut copies, mut adopted, mut notes) = (HashMap::new(), Vec::new(), Vec::new());

        for id in self.repo.parents_first(&self.range_from(&wanted, old_head)?)? {
            let original = history.commit(id)?;
            let parents = original.parents.iter().map(|parent| *copies.get(parent).unwrap_or(parent)).collect();
            let mut copy = Commit { parents, ..original.clone() };
            let report = wanted.remove(&id);
            let mut message = Message::stored(&original.message);
            let claims = match &report {
                Some(report) => {
                    message = message.without_sealed_blocks();
                    let claims = report.claims.clone().with(Field::Verification, None);
                    Some((claims.with(Field::AdoptedBy, Some(&supervisor.to_string())), report.place))
                }
                None if copy.parents == original.parents => continue,
                None => {
                    // A merge or an empty commit is bound to its parents' ids, so a good seal has to follow them.
                    let checked = verifier.check(&history, id, &original)?;
                    let holds = || Ok::<_, Error>(verifier.check(&history, id, &copy)?.status == Status::Verified);
                    (checked.status == Status::Verified && !holds()?).then_some((checked.claims, checked.place))
                }
            };
            let mut note = verifier.notes.of(&history, id)?;
            if let Some((claims, place)) = claims {
                let block = self.sign(&copy, change::identity(&history, &copy)?, claims)?;
                Sealed { message: copy.message, note, .. } =
                    Sealed::with_block(&message.without_claims(), &block, place);
            }
            let is_same = copy.parents == original.parents && copy.message == original.message;
            let new = if is_same { id } else { self.repo.recommit(id, &copy)? };
            copies.insert(id, new);
            notes.extend(note.map(|text| Note { commit: new, text }));
            adopted.extend(report.map(|report| (report, new)));
        }
        let new_head = *copies.get(&old_head).unwrap_or(&old_head);
        Ok(Adoption { moved: copies.len() - adopted.len(), adopted, old_head, new_head, notes })
    }

    /// The commits from the wanted ones up to `head`.
    fn range_from(&self, wanted: &HashMap<ObjectId, Report>, head: ObjectId) -> Result<Range> {
        // Only a parent with no wanted commit behind it can end the walk.
        let is_below_all = |parent: &ObjectId| {
            !wanted.contains_key(parent) && !wanted.keys().any(|other| self.repo.is_ancestor(*other, *parent))
        };
        let mut hidden = Vec::new();
        for id in wanted.keys() {
            hidden.extend(self.repo.commit(*id)?.parents.into_iter().filter(is_below_all));
        }
        Ok(Range { tips: vec![head], hidden })
    }
}
