//! Which sessions a repository's commits name.

use std::collections::HashSet;
use std::time::{Duration, UNIX_EPOCH};

use super::message::{self, Message};
use super::{Field, Result};
use crate::repo::{Range, RefName, Repo};
use crate::store::{SessionId, Timestamp};

/// For commits that were dated by a wrong clock.
const SLACK: Duration = Duration::from_secs(7 * 86_400);

/// In the messages and notes of the commits that were made since then, whether or not they verify.
pub fn sessions_named(repo: &Repo, since: Timestamp) -> Result<HashSet<SessionId>> {
    let since = since.minus(SLACK).system_time().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    let tips = repo.sound_references(&RefName::public_folders())?.into_values().chain(repo.head()?).collect();
    let (objects, notes, mut named) = (repo.objects(), repo.notes()?, HashSet::new());
    let history = objects.cached_reader();
    for id in objects.walk(&Range { tips, hidden: Vec::new() })? {
        let id = id?;
        let commit = history.commit(id)?;
        if commit.time < since.cast_signed() {
            break;
        }
        let note = notes.of(&history, id)?.map(|note| message::of_note(&note));
        for text in [Some(&commit.message), note.as_ref()].into_iter().flatten() {
            let contributors = Message::stored(text).claims().contributors();
            named.extend(contributors.iter().filter_map(|it| it.get(Field::Session)?.parse().ok()));
        }
    }
    Ok(named)
}
