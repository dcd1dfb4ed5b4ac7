//! Sealing what `git history` has rewritten. It calls no commit hook, so this starts from the refs that it has moved.

use std::collections::HashMap;

use bstr::ByteSlice;

use crate::provenance::{Claims, CommitOrigin, Result, Sealer};
use crate::repo::{Commit, ObjectId, Range, RefName, RefUpdate};

struct Moved {
    name: RefName,
    old: ObjectId,
    new: ObjectId,
}

impl Moved {
    /// Reads `OLD NEW REF`.
    fn parse(line: &[u8]) -> Option<Self> {
        let mut fields = line.splitn_str(3, " ");
        let mut id = || ObjectId::from_hex(fields.next()?).ok().filter(|id| !id.is_null());
        Some(Self { old: id()?, new: id()?, name: RefName::new(fields.next()?) })
    }
}

/// Says what HEAD is now, if that had to be made again.
pub fn seal(sealer: Sealer<'_>, updates: &[u8], maker: &Claims) -> Result<Option<ObjectId>> {
    let repo = sealer.repo;
    let mut moved: Vec<_> = updates.lines().filter_map(Moved::parse).collect();
    // HEAD is listed beside its branch, and git takes no two updates of one ref.
    let is_detached = repo.current_branch()?.is_none();
    moved.retain(|it| it.name.branch().is_some() || (it.name == RefName::head() && is_detached));
    let (old, new): (Vec<_>, Vec<_>) = moved.iter().map(|it| (it.old, it.new)).unzip();
    let read = |tips: &[ObjectId], hidden: &[ObjectId]| -> Result<Vec<_>> {
        let order = repo.parents_first(&Range { tips: tips.to_vec(), hidden: hidden.to_vec() })?;
        order.into_iter().map(|id| Ok((id, repo.commit(id)?))).collect()
    };
    let made = read(&new, &old)?;
    let origins = origins(&made, read(&old, &new)?);

    let (mut copies, mut notes) = (HashMap::new(), Vec::new());
    for ((id, commit), origin) in made.into_iter().zip(origins) {
        let parents = commit.parents.iter().map(|parent| *copies.get(parent).unwrap_or(parent)).collect();
        let mut copy = Commit { parents, ..commit.clone() };
        let sealed = sealer.seal(&copy, &origin, Some(maker))?;
        copy.message.clone_from(&sealed.message);
        if copy.parents != commit.parents || copy.message != commit.message {
            copies.insert(id, repo.recommit(id, &copy)?);
        }
        notes.extend(sealed.note_on(*copies.get(&id).unwrap_or(&id)));
    }
    repo.add_notes(&notes)?;
    let head = repo.head()?.and_then(|head| copies.get(&head).copied());
    let update = |it: Moved| Some(RefUpdate::swap(it.name, Some(it.new), Some(*copies.get(&it.new)?)));
    repo.update_refs(moved.into_iter().filter_map(update), "lanekeeper: seal")?;
    Ok(head)
}

/// Which old commit each new one stands for. A rewrite keeps the author and the date, and most keep the message.
fn origins(made: &[(ObjectId, Commit)], mut replaced: Vec<(ObjectId, Commit)>) -> Vec<CommitOrigin> {
    let mut origins = vec![CommitOrigin::Fresh; made.len()];
    let likenesses: [fn(&Commit, &Commit) -> bool; 3] =
        [|a, b| a.message == b.message && a.tree == b.tree, |a, b| a.message == b.message, |_, _| true];
    for is_like in likenesses {
        for ((_, new), origin) in made.iter().zip(&mut origins).filter(|(_, origin)| **origin == CommitOrigin::Fresh) {
            let is_its =
                |old: &Commit| (&old.author, old.author_time) == (&new.author, new.author_time) && is_like(old, new);
            if let Some(at) = replaced.iter().position(|(_, old)| is_its(old)) {
                *origin = CommitOrigin::Replay(replaced.remove(at).0);
            }
        }
    }
    origins
}
