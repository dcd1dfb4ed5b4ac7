//! Keeping the index in step with history, through commits, fetches, rewrites and changes of keys.

use std::collections::HashSet;

use bstr::ByteSlice;
use imara_diff::{Algorithm, Diff, InternedInput};
use rusqlite::{Connection, OptionalExtension, params, params_from_iter};

use super::row::{Attribution, Lines, SEARCHABLE};
use crate::provenance::{Report, Result, Sealer, Status, Verifier, change};
use crate::repo::{Commit, History, ObjectId, Range, RefName, Version};
use crate::store;

/// The index can be rebuilt, so it is not worth a wait for the disk.
const SCHEMA: &str = "
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS state (basis TEXT NOT NULL, tips TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS commits (
        id TEXT PRIMARY KEY, time INTEGER, turn INTEGER, status TEXT, subject TEXT, author TEXT, claims TEXT,
        added INTEGER, removed INTEGER
    );
    CREATE TABLE IF NOT EXISTS contributors (id TEXT, agent TEXT, model TEXT, session TEXT, mission TEXT, task TEXT);
    CREATE INDEX IF NOT EXISTS contributors_by_commit ON contributors (id);";

impl Sealer<'_> {
    /// What one commit says of itself, whether or not a ref reaches it.
    pub fn attribution(&self, id: ObjectId) -> Result<Attribution> {
        let history = self.repo.objects().reader();
        let commit = history.commit(id)?;
        let Report { status, subject, author, claims, .. } = self.verifier(None)?.check(&history, id, &commit)?;
        let claims = serde_json::to_value(claims).and_then(serde_json::from_value).unwrap_or_default();
        let (verified, lines) = (status == Status::Verified, lines(&history, &commit)?);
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
        let listed =
            change.query_row("SELECT tips FROM state WHERE basis = ?", [&basis], |row| row.get(0)).optional()?;
        let known: Option<Vec<ObjectId>> = listed.and_then(|listed: String| {
            listed.split_whitespace().map(|id| ObjectId::from_hex(id.as_bytes()).ok()).collect()
        });
        if known.as_ref() != Some(&tips) {
            match &known {
                Some(known) => self.forget_unreachable(&change, known, &tips)?,
                None => change.execute_batch("DELETE FROM commits; DELETE FROM contributors;")?,
            }
            self.add(&change, &verifier, &Range { tips: tips.clone(), hidden: known.unwrap_or_default() })?;
            let listed = tips.iter().map(ObjectId::to_string).collect::<Vec<_>>().join(" ");
            change.execute("DELETE FROM state", [])?;
            change.execute("INSERT INTO state VALUES (?, ?)", [basis, listed])?;
        }
        change.commit()?;
        Ok(database)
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

    fn add(&self, database: &Connection, verifier: &Verifier<'_>, range: &Range) -> Result<()> {
        let history = self.repo.objects().open()?;
        // Commits of the same second keep their order: the walk counts down from above all that is stored.
        let newest: i64 = database.query_row("SELECT coalesce(max(turn), 0) FROM commits", [], |row| row.get(0))?;
        let turns = (newest..newest + i64::from(u32::MAX)).rev();
        for (report, turn) in verifier.check_range(range)?.zip(turns) {
            let report = report?;
            if report.status == Status::Unsealed {
                continue;
            }
            let (id, commit) = (report.commit.to_string(), history.commit(report.commit)?);
            let Lines { added, removed } = lines(&history, &commit)?;
            let (status, claims) = (report.status.to_string(), serde_json::json!(report.claims).to_string());
            forget(database, &id)?;
            let row = params![id, commit.time, turn, status, report.subject, report.author, claims, added, removed];
            database.prepare_cached("INSERT INTO commits VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")?.execute(row)?;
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

/// The lines of text that a commit adds and removes. A merge has none, and neither has the edge of a shallow clone.
fn lines(history: &History<'_>, commit: &Commit) -> Result<Lines> {
    let mut lines = Lines::default();
    if commit.parents.len() > 1 || !commit.parents.iter().all(|parent| history.has(*parent)) {
        return Ok(lines);
    }
    let text = |side: Option<Version>| side.map_or(Ok(Some(Vec::new())), |entry| change::text(history, entry));
    history.compare(change::base_tree(history, commit)?, commit.tree, |difference| {
        if let (Some(old), Some(new)) = (text(difference.old)?, text(difference.new)?) {
            let diff = Diff::compute(Algorithm::Myers, &InternedInput::new(old.as_bytes(), new.as_bytes()));
            lines.added = lines.added.saturating_add(diff.count_additions());
            lines.removed = lines.removed.saturating_add(diff.count_removals());
        }
        Ok(())
    })?;
    Ok(lines)
}
