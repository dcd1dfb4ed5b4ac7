//! Reading a host's records from here: its sessions, journal, requests and grants. None is copied to this disk.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::call::{Call, Visit};
use super::hosts::Hosts;
use crate::authority::events::{Event, Filter, Kind};
use crate::authority::grant::StandingGrant;
use crate::authority::request::{Request, State};
use crate::lane::Lanes;
use crate::lane::activity::Activity;
use crate::lane::error::Result;
use crate::store::journal::{Journal, Numbered};
use crate::store::lanes::{Lane, LaneName, Mirror};
use crate::store::{RawPath, RequestId, Session, Timestamp};

impl Lanes<'_> {
    /// The mirrors that have lanes of this repository.
    pub fn mirrors(&self) -> Result<BTreeSet<Mirror>> {
        Ok(self.registry.all()?.iter().filter_map(Lane::mirror).cloned().collect())
    }

    /// What `activity` finds on the hosts, as if it had happened in this repository.
    pub(in crate::lane) fn activity_on_hosts(&self, since: Timestamp) -> Result<Vec<Activity>> {
        let lanes = self.registry.all()?;
        let mirrors =
            lanes.iter().flat_map(|lane| &lane.remote).filter(|it| it.removed.is_none_or(|time| time >= since));
        // An age, since the two clocks may differ.
        let calls = BTreeMap::from_iter(mirrors.map(|remote| (remote.mirror.clone(), Activities(since.age()))));
        let mut all = Vec::new();
        for (mirror, activities) in self.hosts.survey(calls) {
            for (name, mut activity) in activities {
                let is_its =
                    |lane: &&Lane| lane.name == name && lane.remote.as_ref().is_some_and(|it| it.mirror == mirror);
                let Some(lane) = lanes.iter().find(is_its) else { continue };
                let session = &mut activity.session;
                (session.repository, session.process) = (Some(RawPath::from(&lane.repository)), None);
                session.started = session.started.max(lane.created);
                all.push(activity);
            }
        }
        Ok(all)
    }

    pub(in crate::lane) fn history_on_host(&self, mirror: &Mirror, lane: &Lane) -> Result<Past> {
        self.hosts.call(mirror, &History(lane.name.clone()))
    }
}

impl Hosts {
    pub fn requests(&self, which: &WhichRequests) -> Vec<(Mirror, Request, State)> {
        let mirrors = if matches!(which, WhichRequests::One(_)) { self.past_mirrors() } else { self.mirrors() };
        let replies = self.survey(mirrors.into_iter().map(|mirror| (mirror, which.clone())));
        let with =
            |(mirror, found): (Mirror, Vec<_>)| found.into_iter().map(move |(it, state)| (mirror.clone(), it, state));
        replies.into_iter().flat_map(with).collect()
    }

    /// Where a request is to be answered, if that is not here.
    pub fn holder_of(&self, id: &RequestId) -> Option<Mirror> {
        let is_here = Request::get(&self.store, id).is_ok();
        (!is_here).then(|| self.requests(&WhichRequests::One(id.clone())).pop())?.map(|(mirror, ..)| mirror)
    }

    pub fn grants(&self) -> Vec<(Mirror, Vec<StandingGrant>)> {
        self.survey(self.past_mirrors().into_iter().map(|mirror| (mirror, Grants)))
    }

    /// What has happened in remote lanes. A removed lane's host is asked only if the filter names that lane.
    pub fn journal(&self, filter: &Filter) -> Vec<(Mirror, Vec<Numbered<Event>>)> {
        let mut names: BTreeMap<Mirror, BTreeSet<String>> = BTreeMap::new();
        for lane in self.lanes() {
            let is_wanted = filter.lane.as_ref().map_or(lane.mirror().is_some(), |name| name == lane.name.as_str());
            if let Some(remote) = lane.remote.filter(|_| is_wanted) {
                names.entry(remote.mirror).or_default().insert(lane.name.to_string());
            }
        }
        self.survey(names.into_iter().map(|(mirror, lanes)| (mirror, Log { filter: filter.clone(), lanes })))
    }

    /// A number that changes whenever something happens on one of these.
    pub fn pulse(&self, mirrors: BTreeSet<Mirror>) -> u64 {
        let replies = self.survey(mirrors.into_iter().map(|mirror| (mirror, LastEntry)));
        replies.into_iter().fold(0, |sum, (_, entry)| sum.wrapping_add(entry))
    }
}

#[derive(Serialize, Deserialize)]
pub struct Activities(Duration);

impl Call for Activities {
    const NAME: &str = "activities";
    type Reply = Vec<(LaneName, Activity)>;

    fn answer(self, visit: &mut Visit) -> Result<Self::Reply> {
        let Some(lanes) = visit.has_mirror().then(|| visit.lanes()).transpose()? else { return Ok(Vec::new()) };
        let all = lanes.registry.all()?;
        let named = |it: Activity| Some((all.iter().find(|lane| lane.holds(&it.session))?.name.clone(), it));
        Ok(lanes.activity(Timestamp::now().minus(self.0))?.into_iter().filter_map(named).collect())
    }
}

#[derive(Serialize, Deserialize)]
pub struct History(LaneName);

#[derive(Serialize, Deserialize)]
pub struct Past {
    pub sessions: Vec<Session>,
    pub events: Vec<Numbered<Event>>,
}

impl Call for History {
    const NAME: &str = "history";
    type Reply = Past;

    fn answer(self, visit: &mut Visit) -> Result<Past> {
        let lanes = visit.lanes()?;
        let lane = lanes.get(&self.0)?;
        Ok(Past { sessions: lanes.sessions_of(&lane)?, events: lanes.events_of(&lane)? })
    }
}

#[derive(Serialize, Deserialize)]
pub struct Log {
    filter: Filter,
    lanes: BTreeSet<String>,
}

impl Call for Log {
    const NAME: &str = "log";
    type Reply = Vec<Numbered<Event>>;

    fn answer(self, visit: &mut Visit) -> Result<Self::Reply> {
        let store = &visit.context.store;
        if self.filter.session.as_ref().is_some_and(|id| matches!(Session::find(store, id), Ok(None))) {
            return Ok(Vec::new());
        }
        // The asking machine has its own entries for these.
        let twice = [Kind::LaneCreated, Kind::LaneResumed, Kind::LaneSynced, Kind::LaneRemoved];
        let is_ours = |event: &Event| event.lane.as_ref().is_some_and(|lane| self.lanes.contains(lane));
        Ok(self.filter.entries(store, |event| is_ours(event) && !twice.contains(&event.event))?)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub enum WhichRequests {
    Pending,
    All,
    One(RequestId),
}

impl Call for WhichRequests {
    const NAME: &str = "requests";
    type Reply = Vec<(Request, State)>;

    fn answer(self, visit: &mut Visit) -> Result<Self::Reply> {
        let (store, git_dir) = (&visit.context.store, visit.folder().join(".git"));
        let mut requests = match self {
            Self::Pending => Request::pending(store)?.records,
            Self::All => Request::all(store)?.records,
            Self::One(id) => Vec::from_iter(Request::get(store, &id)),
        };
        let session_of = |request: &Request| Session::find(store, request.subject.session.as_ref()?).ok()?;
        requests.retain(|request| session_of(request).is_some_and(|it| it.repository.as_deref() == Some(&git_dir)));
        requests.into_iter().map(|request| Ok((request.clone(), request.state(store)?))).collect()
    }
}

#[derive(Serialize, Deserialize)]
pub struct Grants;

impl Call for Grants {
    const NAME: &str = "grants";
    type Reply = Vec<StandingGrant>;

    fn answer(self, visit: &mut Visit) -> Result<Self::Reply> {
        let mut grants = StandingGrant::all(&visit.context.store)?;
        grants.retain(|grant| grant.repository.parent() == Some(visit.folder()));
        Ok(grants)
    }
}

#[derive(Serialize, Deserialize)]
pub struct LastEntry;

impl Call for LastEntry {
    const NAME: &str = "last-entry";
    type Reply = u64;

    fn answer(self, visit: &mut Visit) -> Result<u64> {
        Ok(Journal::of(&visit.context.store).last_seq()?)
    }
}
