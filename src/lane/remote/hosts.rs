//! The hosts that one command talks to: one connection to each, opened when it is first needed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::call::Call;
use super::connection::Connection;
use super::error::Error;
use super::transport::{Patience, Transport};
use crate::authority::caller::{self, Caller};
use crate::authority::trust;
use crate::lane::error::{self as lane, Result};
use crate::policy::settings::{Host, HostName};
use crate::session::{Context, Progress};
use crate::store::Store;
use crate::store::lanes::{Lane, Mirror, Registry};
use crate::sys::{Environment, Peer};

/// How long a screen that stays open leaves a dead host alone.
const RETRY: Duration = Duration::from_secs(10);

pub struct Hosts {
    pub(super) store: Store,
    pub(super) env: Environment,
    peer: Peer,
    progress: &'static dyn Progress,
    links: Mutex<BTreeMap<HostName, Arc<Mutex<Link>>>>,
    warned: Mutex<BTreeSet<HostName>>,
}

#[derive(Default)]
enum Link {
    #[default]
    Closed,
    Open(Connection),
    /// It is not tried again, so a dead host costs one wait.
    Down(Error, Instant),
}

impl Hosts {
    pub fn of(context: &Context) -> Self {
        Self {
            store: context.store.clone(),
            env: context.general_env().clone(),
            peer: context.peer.clone(),
            progress: context.progress,
            links: Mutex::default(),
            warned: Mutex::default(),
        }
    }

    /// Only the user's own config has a say.
    pub(super) fn settings(&self, host: &HostName) -> Result<Host> {
        // A host does as a person says, so an agent that reached one would shed its session's limits.
        if !self.serves_a_person() {
            return Err(Error::ForPerson(host.clone()).into());
        }
        Ok(trust::load_policy(None, &self.env, None)?.config.hosts.get(host))
    }

    /// The remote lanes that the caller may ask about, in every repository.
    pub(super) fn lanes(&self) -> Vec<Lane> {
        let lanes = Registry::remote_lanes(&self.store);
        if lanes.is_empty() || self.serves_a_person() { lanes } else { Vec::new() }
    }

    /// The mirrors that have lanes.
    pub(super) fn mirrors(&self) -> BTreeSet<Mirror> {
        self.lanes().iter().filter_map(Lane::mirror).cloned().collect()
    }

    /// Those that have ever had one. A standing grant outlasts its lane.
    pub(super) fn past_mirrors(&self) -> BTreeSet<Mirror> {
        self.lanes().into_iter().filter_map(|lane| Some(lane.remote?.mirror)).collect()
    }

    pub(super) fn call<C: Call>(&self, mirror: &Mirror, call: &C) -> Result<C::Reply> {
        Ok(self.call_with(mirror, call, &[], Patience::Full)?.0)
    }

    /// With bytes that go there, and bytes that come back.
    pub(super) fn call_with<C: Call>(
        &self,
        mirror: &Mirror,
        call: &C,
        body: &[u8],
        patience: Patience,
    ) -> Result<(C::Reply, Vec<u8>)> {
        self.using(&mirror.host, patience, |connection| {
            connection.ask(mirror, call, body)?;
            connection.reply::<C>(|_, _| {})
        })
    }

    /// Asks several at once, so that none waits for another.
    pub(super) fn call_each<C: Call<Reply: Send> + Send>(
        &self,
        calls: impl IntoIterator<Item = (Mirror, C)>,
        patience: Patience,
    ) -> Vec<(Mirror, Result<C::Reply>)> {
        std::thread::scope(|scope| {
            let ask = |(mirror, call): (Mirror, C)| {
                let reply = self.call_with(&mirror, &call, &[], patience).map(|(reply, _)| reply);
                (mirror, reply)
            };
            let asking: Vec<_> = calls.into_iter().map(|each| scope.spawn(move || ask(each))).collect();
            asking.into_iter().map(|thread| thread.join().expect("a panic ends the process")).collect()
        })
    }

    /// The replies that come at a glance. Each host that gives none is named once.
    pub(super) fn survey<C: Call<Reply: Send> + Send>(
        &self,
        calls: impl IntoIterator<Item = (Mirror, C)>,
    ) -> Vec<(Mirror, C::Reply)> {
        let answered = |(mirror, reply): (Mirror, Result<_>)| {
            let reply = reply.inspect_err(|error| self.pass_over(&mirror.host, error)).ok()?;
            Some((mirror, reply))
        };
        self.call_each(calls, Patience::Glance).into_iter().filter_map(answered).collect()
    }

    pub(super) fn pass_over(&self, host: &HostName, error: &lane::Error) {
        if locked(&self.warned).insert(host.clone()) {
            self.progress.warn_of(&format!("what is on {host} is not known"), error);
        }
    }

    pub(super) fn using<T>(
        &self,
        host: &HostName,
        patience: Patience,
        work: impl FnOnce(&mut Connection) -> Result<T>,
    ) -> Result<T> {
        let (transport, link) = (self.transport(host)?, locked(&self.links).entry(host.clone()).or_default().clone());
        let mut link = locked(&link);
        let mut connection = match std::mem::take(&mut *link) {
            Link::Open(connection) => Ok(connection),
            Link::Closed => Connection::open(&transport, patience, self.progress).map_err(|it| (it, Instant::now())),
            Link::Down(error, since) => Err((error, since)),
        };
        let result = match &mut connection {
            Ok(connection) => {
                connection.allow_silence(transport.silence(patience));
                work(connection)
            }
            Err((error, _)) => Err(error.clone().into()),
        };
        *link = match (connection, &result) {
            (Err((error, since)), _) => Link::Down(error, since),
            (_, Err(lane::Error::Host(error @ (Error::Unreachable { .. } | Error::Garbled(_))))) => {
                Link::Down(error.clone(), Instant::now())
            }
            (Ok(connection), _) => Link::Open(connection),
        };
        result
    }

    /// Tries the dead ones again, in the background.
    pub fn revive(&self) {
        for (host, link) in locked(&self.links).clone() {
            if let Link::Down(_, since) = &mut *locked(&link)
                && since.elapsed() > RETRY
                && let Ok(transport) = self.transport(&host)
            {
                *since = Instant::now();
                let (link, progress) = (link.clone(), self.progress);
                let reopen = move || Connection::open(&transport, Patience::Glance, progress);
                std::thread::spawn(move || reopen().map(|connection| *locked(&link) = Link::Open(connection)));
            }
        }
    }

    fn transport(&self, host: &HostName) -> Result<Transport> {
        Ok(Transport { host: host.clone(), settings: self.settings(host)?, env: self.env.clone() })
    }

    fn serves_a_person(&self) -> bool {
        !self.peer.is_served() && matches!(caller::identify(&self.store, &self.peer), Ok(Caller::Person))
    }
}

pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("a panic ends the process")
}
