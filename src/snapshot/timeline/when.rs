//! The ways to name a point.

use jiff::tz::TimeZone;

use super::log::Points;
use crate::snapshot::{Error, Result};
use crate::store::Timestamp;

/// Fewer digits are likelier an age, such as `10d`, than the start of an id.
const SHORTEST_ID: usize = 4;

/// A point's id, an age, a time, or `start`.
#[derive(Debug, Clone)]
pub struct When(String);

impl From<&str> for When {
    fn from(text: &str) -> Self {
        Self(text.trim().to_owned())
    }
}

impl When {
    /// The index of the point that is meant. For a time, that is the last one before it.
    pub(super) fn find(&self, points: &Points) -> Result<usize> {
        let first = points.all.first().ok_or(Error::NoPoints)?;
        let unknown = || Error::UnknownPoint(self.0.clone());
        if self.0.eq_ignore_ascii_case("start") {
            return points.all.iter().rposition(|point| !point.starts.is_empty()).ok_or_else(unknown);
        }
        if let Some(at) = self.by_id(points)? {
            return Ok(at);
        }
        let time = self.time().filter(|time| *time <= Timestamp::now()).ok_or_else(unknown)?;
        let too_early = || Error::BeforeFirstPoint { when: self.0.clone(), first: first.id.clone(), time: first.time };
        points.all.iter().rposition(|point| point.time <= time).ok_or_else(too_early)
    }

    pub(super) fn by_id(&self, points: &Points) -> Result<Option<usize>> {
        let start = self.0.to_ascii_lowercase();
        let is_meant = |at: &usize| start.len() >= SHORTEST_ID && points.all[*at].id.to_string().starts_with(&start);
        match (0..points.all.len()).filter(is_meant).collect::<Vec<_>>()[..] {
            [_, _, ..] => Err(Error::Ambiguous(self.0.clone())),
            ref meant => Ok(meant.first().copied()),
        }
    }

    fn time(&self) -> Option<Timestamp> {
        // A bare number could be a mistyped id as well as seconds.
        let is_number = self.0.trim_end_matches("ago").trim().bytes().all(|byte| byte.is_ascii_digit());
        if is_number { None } else { Timestamp::typed(&self.0, &TimeZone::system()) }
    }
}
