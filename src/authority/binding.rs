//! Which processes belong to which session, whatever their environments say.

use std::fs;
use std::path::PathBuf;

use crate::clients::Client;
use crate::store::{self, SessionId, Store, Timestamp};
use crate::sys::Process;

/// A link from a process to its session. It lapses with the process.
pub struct Binding {
    link: PathBuf,
}

impl Binding {
    /// Puts a process, and all below it, in a session. With a client, only the commands that carry its marker.
    pub fn new(store: &Store, session: &SessionId, process: Process, client: Option<Client>) -> store::Result<Self> {
        let link = Self::path(store, process, client);
        store::point_link(&link, session.as_str().as_ref()).map(|()| Self { link })
    }

    fn path(store: &Store, process: Process, client: Option<Client>) -> PathBuf {
        store.path(format!("processes/{process}.{}", client.map_or("all", Client::name)))
    }

    pub(super) fn read(store: &Store, process: Process, client: Option<Client>) -> Option<SessionId> {
        fs::read_link(Self::path(store, process, client)).ok()?.to_str()?.parse().ok()
    }

    /// Takes a process that goes on running out of the session.
    pub fn release(self) {
        // A link that stays only keeps the process governed.
        let _ = fs::remove_file(self.link);
    }

    /// Removes links that have long outlived their processes.
    ///
    /// Age counts too, since a process in another pid namespace only looks dead.
    pub fn sweep(store: &Store) {
        const GRACE: std::time::Duration = std::time::Duration::from_secs(7 * 24 * 3600);
        for entry in fs::read_dir(store.path("processes")).into_iter().flatten().flatten() {
            let path = entry.path();
            let process = path.file_stem().and_then(|stem| {
                let (pid, started) = stem.to_str()?.split_once('-')?;
                Some(Process { pid: pid.parse().ok()?, started: started.parse().ok()? })
            });
            let made = entry.metadata().and_then(|found| found.modified());
            if made.is_ok_and(|made| Timestamp::from(made).age() > GRACE) && !process.is_some_and(Process::is_alive) {
                Self { link: path }.release();
            }
        }
    }
}
