//! Which lane has which ports, across all of the user's repositories.

use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::record::Lane;
use crate::store::{self, RawPath, Record, Result, Store, record};

const PER_LANE: u16 = 10;
/// All of them lie below those that Linux hands out by itself.
const FIRST: u16 = 20_000;
const BLOCKS: u16 = 1200;

/// One block of ports. Its file is named after the first.
#[derive(Serialize, Deserialize)]
struct Claim {
    lane: String,
    path: RawPath,
}

impl Record for Claim {
    const VERSION: u32 = 1;
}

impl Lane {
    /// Keeps the ports that it has had, or else takes a block that nobody has. With none left, it goes without.
    pub fn claim_ports(&mut self, store: &Store) -> Result<()> {
        if self.holds_ports(store)? {
            return Ok(());
        }
        let claim = Claim { lane: self.id.clone(), path: self.path.clone() };
        // Other users of this machine start elsewhere.
        let start = u16::from_str_radix(&store::digest([&self.id])[..3], 16).unwrap_or_default();
        let blocks = || (0..BLOCKS).map(|step| FIRST + (start + step) % BLOCKS * PER_LANE);
        for port in self.port.take().into_iter().chain(blocks()) {
            if !file(store, port).exists() && is_quiet(port) && record::create(&file(store, port), &claim)? {
                self.port = Some(port);
                return Ok(());
            }
        }
        // A repository that was deleted whole has given nothing back.
        let is_abandoned = |port: &u16| matches!(read(store, *port), Ok(Some(claim)) if !claim.path.exists());
        self.port = blocks().find(is_abandoned);
        self.port.map_or(Ok(()), |port| record::write(&file(store, port), &claim))
    }

    pub fn release_ports(&self, store: &Store) -> Result<()> {
        match self.port {
            Some(port) if self.holds_ports(store)? => record::remove(&file(store, port)),
            _ => Ok(()),
        }
    }

    fn holds_ports(&self, store: &Store) -> Result<bool> {
        Ok(self.port.map(|port| read(store, port)).transpose()?.flatten().is_some_and(|claim| claim.lane == self.id))
    }
}

fn is_quiet(first: u16) -> bool {
    let is_taken = |port| {
        TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_err_and(|it| it.kind() == std::io::ErrorKind::AddrInUse)
    };
    !(first..first.saturating_add(PER_LANE)).any(is_taken)
}

fn read(store: &Store, port: u16) -> Result<Option<Claim>> {
    record::read(&file(store, port))
}

fn file(store: &Store, port: u16) -> PathBuf {
    store.path(format!("ports/{port}.json"))
}
