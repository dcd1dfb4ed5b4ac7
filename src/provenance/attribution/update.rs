//! Keeping the index in step with history, through commits, fetches, rewrites and changes of keys.

use std::collections::{HashMap, HashSet};

use bstr::ByteSlice;
use imara_diff::{Algorithm, Diff, InternedInput};
use rusqlite::{Connection, OptionalExtension, Row, params, params_from_iter};
use serde_json::json;

use super::row::{Attribution, Lines, SEARCHABLE};
use crate::provenance::{Field, Report, Result, Sealer, Status, Verifier, change};
use crate::repo::{Commit, History, Notes, ObjectId, Range, RefName, Version};
use crate::store;

/// The index can be rebuilt, so it is not worth a wait for the disk.
const SCHEMA: &str = "
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS state (basis TEXT NOT NULL, tips TEXT NOT NULL, notes TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS commits (
        id TEXT PRIMARY KEY, time INTEGER, turn INTEGER, status TEXT, subject TEXT, author TEXT, claims TEXT,
        added INTEGER, removed INTEGER, work TEXT
    );
    CREATE TABLE IF NOT EXISTS contributors (id TEXT, agent TEXT, model TEXT, session TEXT, mission TEXT, task TEXT);
    CREATE INDEX IF NOT EXISTS contributors_by_commit ON contributors (id);";

impl Sealer<'_> {
    /// What one commit says of itself, whether or not a ref reaches it.
    pub fn attribution(&self, id: ObjectId) -> Result<Attribution> {
        let (history, commit) = (self.repo.objects().reader(), self.repo.commit(id)?);
        let Report { status, subject, author, claims, .. } = self.verifier(None)?.check_one(id)?;
        let claims = serde_json::to_value(claims).and_then(serde_json::from_value).unwrap_or_default();
        let (verified, lines) = (status == Status::Verified, lines(&history, &commit)?.0);
        Ok(Attribution { commit: id.to_string(), status, verified, subject, author, claims, lines })
    }

    pub(super) fn updated(&self, mut database: Connection) -> Result<Connection> {
        database.execute_batch(SCHEMA)?;
        let verifier = self.verifier(None)?;
        // Whatever else a status depends on.
        let shallow = self.repo.objects().shallow().into_iter().map(|id| id.to_string());
        let basis = store::digest(shallow.chain([verifier.keys.digest(), env!("CARGO_PKG_VERSION").to_owned()]));
        let mut tips: Vec<_> = self.repo.sound_references(&RefName::public_folders())?.into_values().collect();
        tips.extend(self.repo.head()?);
        tips.sort();
        tips.dedup();

        let change = database.transaction()?;
        let read = |row: &Row<'_>| <(String, String)>::try_from(row);
        let stored = change.query_row("SELECT tips, notes FROM state WHERE basis = ?", [&basis], read).optional()?;
        let known: Option<(Vec<ObjectId>, Notes)> =
            stored.and_then(|(tips, notes)| serde_json::from_str(&tips).ok().zip(serde_json::from_str(&notes).ok()));
        if known.as_ref().is_none_or(|known| (&known.0, &known.1) != (&tips, &verifier.notes)) {
            // `git gc` may have taken the old notes.
            let renoted = |notes| verifier.notes.changed_since(&verifier.objects.reader(), notes).ok();
            let (hidden, renoted) = match known.as_ref().and_then(|(tips, notes)| Some((tips.clone(), renoted(notes)?)))
            {
                Some(since) => self.forget_unreachable(&change, &since.0, &tips).map(|()| since)?,
                None => change
                    .execute_batch("DELETE FROM commits; DELETE FROM contributors;")
                    .map(|()| Default::default())?,
            };
            self.check_again(&change, &verifier, renoted, &tips)?;
            self.add(&change, verifier.check_range(&Range { tips: tips.clone(), hidden })?)?;
            change.execute("DELETE FROM state", [])?;
            change.execute(
                "INSERT INTO state VALUES (?, ?, ?)",
                [basis, json!(tips).to_string(), json!(verifier.notes).to_string()],
            )?;
        }
        change.commit()?;
        Ok(database)
    }

    pub(super) fn fill(&self, database: &Connection, range: &Range) -> Result<()> {
        database.execute_batch(SCHEMA)?;
        let (verifier, change) = (self.verifier(range.hidden.first().copied())?, database.unchecked_transaction()?);
        self.add(&change, verifier.check_range(range)?)?;
        Ok(change.commit()?)
    }

    /// For commits whose notes have changed.
    fn check_again(
        &self,
        database: &Connection,
        verifier: &Verifier<'_>,
        mut ids: Vec<ObjectId>,
        tips: &[ObjectId],
    ) -> Result<()> {
        let history = self.repo.objects().reader();
        ids.retain(|id| history.peel(*id).is_ok_and(|commit| commit == Some(*id)));
        let unreachable =
            HashSet::<_>::from_iter(self.repo.commits_in(&Range { tips: ids.clone(), hidden: tips.to_vec() })?);
        ids.retain(|id| !unreachable.contains(id));
        self.add(database, ids.into_iter().map(|id| verifier.check_one(id)))
    }

    fn forget_unreachable(&self, database: &Connection, known: &[ObjectId], tips: &[ObjectId]) -> Result<()> {
        let objects = self.repo.objects();
        let (history, left_behind) = (objects.reader(), Range { tips: known.to_vec(), hidden: tips.to_vec() });
        if !tips.is_empty() && known.iter().all(|tip| history.has(*tip)) && objects.walk(&left_behind)?.next().is_none()
        {
            return Ok(());
        }
        let mut listing = database.prepare("SELECT id FROM commits")?;
        let mut gone = listing.query_map([], |row| row.get(0))?.collect::<Result<HashSet<String>, _>>()?;
        for id in objects.walk(&Range { tips: tips.to_vec(), hidden: Vec::new() })? {
            gone.remove(&id?.to_string());
        }
        gone.iter().try_for_each(|id| forget(database, id))
    }

    fn add(&self, database: &Connection, reports: impl Iterator<Item = Result<Report>>) -> Result<()> {
        let history = self.repo.objects().open()?;
        // Commits of the same second keep their order: the walk counts down from above all that is stored.
        let newest: i64 = database.query_row("SELECT coalesce(max(turn), 0) FROM commits", [], |row| row.get(0))?;
        let turns = (newest..newest + i64::from(u32::MAX)).rev();
        for (report, turn) in reports.zip(turns) {
            let report = report?;
            let id = report.commit.to_string();
            forget(database, &id)?;
            if report.status == Status::Unsealed {
                continue;
            }
            let commit = history.commit(report.commit)?;
            let (Lines { added, removed }, patch) = lines(&history, &commit)?;
            let (status, claims) = (report.status.to_string(), json!(report.claims).to_string());
            let maker = [Field::Name, Field::Model, Field::Session].map(|it| report.claims.get(it).unwrap_or_default());
            // What a rebase or a cherry-pick keeps.
            let work =
                store::digest(maker.into_iter().chain([commit.author_time.to_string(), patch.unwrap_or(id.clone())]));
            let row =
                params![id, commit.time, turn, status, report.subject, report.author, claims, added, removed, work];
            database.prepare_cached("INSERT INTO commits VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?.execute(row)?;
            for contributor in report.claims.contributors() {
                let row = [Some(id.clone())].into_iter().chain(SEARCHABLE.map(|field| contributor.get(field)));
                let mut insert = database.prepare_cached("INSERT INTO contributors VALUES (?, ?, ?, ?, ?, ?)")?;
                insert.execute(params_from_iter(row))?;
            }
        }
        Ok(())
    }
}

fn forget(database: &Connection, id: &str) -> Result<()> {
    database.prepare_cached("DELETE FROM commits WHERE id = ?")?.execute([id])?;
    database.prepare_cached("DELETE FROM contributors WHERE id = ?")?.execute([id])?;
    Ok(())
}

/// The lines of text that a commit adds and removes, with a digest of just those and of its other changes.
///
/// A file that is only moved adds none. A merge has neither, and nor has the edge of a shallow clone.
fn lines(history: &History<'_>, commit: &Commit) -> Result<(Lines, Option<String>)> {
    let (mut lines, mut digests) = (Lines::default(), Vec::new());
    if commit.parents.len() > 1 || !commit.parents.iter().all(|parent| history.has(*parent)) {
        return Ok((lines, None));
    }
    // How many lines each file that has only gone, or only come, has. One that has done both was moved.
    let (mut gone, mut come) = (HashMap::<_, Vec<u32>>::new(), Vec::new());
    let text = |side: Option<Version>| side.map_or(Ok(Some(Vec::new())), |entry| change::text(history, entry));
    history.compare(change::base_tree(history, commit)?, commit.tree, |difference| {
        digests.push(store::digest([&difference.path]));
        let (Some(old), Some(new)) = (text(difference.old)?, text(difference.new)?) else {
            digests.extend(difference.new.map(|new| new.id.to_string()));
            return Ok(());
        };
        let input = InternedInput::new(old.as_bytes(), new.as_bytes());
        let diff = Diff::compute(Algorithm::Myers, &input);
        lines.added = lines.added.saturating_add(diff.count_additions());
        lines.removed = lines.removed.saturating_add(diff.count_removals());
        match (difference.old, difference.new) {
            (Some(old), None) => gone.entry(old.id).or_default().push(diff.count_removals()),
            (None, Some(new)) => come.push(new.id),
            _ => {}
        }
        let removed = input.before.iter().zip(0..).filter(|(_, at)| diff.is_removed(*at));
        let added = input.after.iter().zip(0..).filter(|(_, at)| diff.is_added(*at));
        digests.push(store::digest(removed.map(|(line, _)| input.interner[*line])));
        digests.push(store::digest(added.map(|(line, _)| input.interner[*line])));
        Ok(())
    })?;
    for moved in come.iter().filter_map(|id| gone.get_mut(id)?.pop()) {
        (lines.added, lines.removed) = (lines.added.saturating_sub(moved), lines.removed.saturating_sub(moved));
    }
    Ok((lines, (!digests.is_empty()).then(|| store::digest(digests))))
}
