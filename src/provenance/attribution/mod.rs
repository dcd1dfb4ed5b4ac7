//! Finding commits by who made them. History is the truth: the SQLite index only remembers what checking it found.

mod row;
mod surviving;
mod update;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

pub use row::{Attribution, Lines};
use rusqlite::{Connection, ErrorCode, Params, Row, params_from_iter};
use serde::Serialize;

use super::{Claims, Field, Result, Sealer, Status};
use crate::repo::Range;
use crate::store::{self, Lock};

/// Commits in which one contributor has all of these claims.
#[derive(Default)]
pub struct Query {
    pub claims: Vec<(Field, String)>,
    pub verified_only: bool,
}

/// The commits of one agent and model. Each counts once, for its own maker, however many copies rebases have left.
#[derive(Serialize)]
pub struct Total {
    pub agent: Option<String>,
    pub model: Option<String>,
    pub verified: bool,
    pub commits: i64,
    pub added: i64,
    pub removed: i64,
    /// How many of its lines a revision still has, if that was asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub surviving: Option<u64>,
}

pub struct AttributionIndex {
    database: Connection,
    _lock: Option<Lock>,
}

impl Sealer<'_> {
    /// The index, brought up to date with every branch, tag and remote-tracking branch.
    pub fn index(&self) -> Result<AttributionIndex> {
        let name = &store::digest([self.repo.location().common_dir.as_os_str().as_bytes()])[..32];
        // The version is in the name, so that two releases never rebuild each other's index.
        let path = self.store.path(format!("attribution/{name}.v2.sqlite"));
        let lock = match Lock::wait(&path.with_extension("lock")) {
            Err(error) if error.is_read_only() => {
                return Ok(AttributionIndex { database: self.updated(Connection::open_in_memory()?)?, _lock: None });
            }
            lock => lock?,
        };
        let open = |path: &Path| self.updated(Connection::open(path)?);
        let database = match open(&path) {
            Err(super::Error::Index(error)) if is_damage(&error) => {
                std::fs::remove_file(&path).map_err(store::Error::io("remove", &path))?;
                open(&path)
            }
            opened => opened,
        };
        Ok(AttributionIndex { database: database?, _lock: Some(lock) })
    }

    /// An index of these commits alone, which is not kept. Its allowed signers are those of the range's base.
    pub fn index_of(&self, range: &Range) -> Result<AttributionIndex> {
        let database = Connection::open_in_memory()?;
        self.fill(&database, range)?;
        Ok(AttributionIndex { database, _lock: None })
    }
}

fn is_damage(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}

impl AttributionIndex {
    /// Visits the commits that match, newest first.
    pub fn each(&self, query: &Query, mut visit: impl FnMut(Attribution)) -> Result<()> {
        let columns = "id, status, subject, author, claims, added, removed";
        let sql = format!("SELECT {columns} FROM commits WHERE {} ORDER BY time DESC, turn DESC", query.condition());
        let mut statement = self.database.prepare(&sql)?;
        for found in statement.query_map(query.values(), Attribution::from_row)? {
            visit(found?);
        }
        Ok(())
    }

    /// Totals for the commits that match, the largest first.
    pub fn summary(&self, query: &Query) -> Result<Vec<Total>> {
        // Of the copies of one piece of work, SQLite takes the row for which `max` holds.
        let sql = format!(
            "SELECT claims, added, removed, max(status = 'verified') FROM commits WHERE {} GROUP BY work",
            query.condition()
        );
        let mut sums = BTreeMap::<_, [i64; 3]>::new();
        for row in self.database.prepare(&sql)?.query_map(query.values(), |row| row.try_into())? {
            let (claims, added, removed, verified): (String, i64, i64, bool) = row?;
            let claims: serde_json::Value = serde_json::from_str(&claims).unwrap_or_default();
            let [agent, model] = ["agent", "model"].map(|name| claims[name].as_str().map(str::to_owned));
            let sum = sums.entry((agent, model, verified)).or_default();
            *sum = [sum[0] + 1, sum[1] + added, sum[2] + removed];
        }
        let mut totals =
            Vec::from_iter(sums.into_iter().map(|((agent, model, verified), [commits, added, removed])| Total {
                agent,
                model,
                verified,
                commits,
                added,
                removed,
                surviving: None,
            }));
        totals.sort_by_key(|total| Reverse((total.verified, total.commits)));
        Ok(totals)
    }
}

impl Query {
    /// Only our own column names are written into the SQL. The values are bound.
    fn condition(&self) -> String {
        let claims = self.claims.iter().map(|(field, _)| format!("{} IN (?, ?)", field.label())).collect::<Vec<_>>();
        let by_claims = format!("id IN (SELECT id FROM contributors WHERE {})", claims.join(" AND "));
        let by_status = if self.verified_only { "status = 'verified'" } else { "true" };
        if claims.is_empty() { by_status.to_owned() } else { format!("{by_status} AND {by_claims}") }
    }

    /// A value is looked for as it would have been written.
    fn values(&self) -> impl Params {
        params_from_iter(self.claims.iter().flat_map(|(_, value)| Claims::spellings(value)))
    }
}

impl Attribution {
    fn from_row(row: &Row<'_>) -> rusqlite::Result<Self> {
        let (commit, status, subject, author, claims, added, removed): (_, String, _, _, String, _, _) =
            row.try_into()?;
        let status = status.parse().unwrap_or(Status::Forged);
        let (claims, lines) = (serde_json::from_str(&claims).unwrap_or_default(), Lines { added, removed });
        Ok(Self { commit, status, verified: status == Status::Verified, subject, author, claims, lines })
    }
}
