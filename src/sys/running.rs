//! What runs on this machine, and which processes use a port. Only Linux shows these, and elsewhere each is `None`.

use std::collections::HashSet;
use std::fs;

use bstr::{BString, ByteSlice};

/// A process, as `pgrep` sees it.
#[derive(Debug, Clone)]
pub struct RunningProcess {
    pub pid: u32,
    pub name: BString,
    /// Its arguments, with spaces between them.
    pub command_line: BString,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Protocol {
    Tcp,
    Udp,
}

/// What a socket has to do with a port.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum PortUse {
    Listens,
    /// It is the socket's own port.
    Holds,
    /// It is the socket's own port, or the one that it is connected to.
    EitherEnd,
}

pub fn running_processes() -> Option<Vec<RunningProcess>> {
    // One that ends meanwhile is left out.
    let look = |pid| {
        let read = |file| fs::read(format!("/proc/{pid}/{file}")).ok();
        let command_line = read("cmdline")?.trim_end_with(|c| c == '\0').replace("\0", " ").into();
        Some(RunningProcess { pid, name: read("comm")?.trim_end_with(|c| c == '\n').into(), command_line })
    };
    Some(pids()?.filter_map(look).collect())
}

/// Whether this process has a child, running or not. It is far quicker to ask than what runs.
pub fn has_children() -> bool {
    use rustix::process::{WaitId, WaitIdOptions, waitid};
    waitid(WaitId::All, WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT).is_ok()
}

/// `None` also if a socket uses the port and its process cannot be seen.
pub fn port_users(protocol: Protocol, port: u16, how: PortUse) -> Option<Vec<u32>> {
    let table = if protocol == Protocol::Tcp { "/proc/net/tcp" } else { "/proc/net/udp" };
    // A machine without IPv6 has no second table.
    let rows = fs::read_to_string(table).ok()? + &fs::read_to_string(format!("{table}6")).unwrap_or_default();
    let sockets: HashSet<_> = rows.lines().filter_map(|row| socket_in(row, port, how)).collect();
    if sockets.is_empty() {
        return Some(Vec::new());
    }
    let (mut users, mut unseen) = (Vec::new(), sockets.clone());
    for pid in pids()? {
        let open = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
        for target in open.filter_map(|entry| fs::read_link(entry.path()).ok()) {
            if let Some(socket) = target.to_str().filter(|name| sockets.contains(*name)) {
                unseen.remove(socket);
                users.push(pid);
            }
        }
    }
    users.dedup();
    unseen.is_empty().then_some(users)
}

fn pids() -> Option<impl Iterator<Item = u32>> {
    Some(fs::read_dir("/proc").ok()?.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok()))
}

/// What a descriptor for the socket in this row of a table links to, if the socket uses the port.
fn socket_in(row: &str, port: u16, how: PortUse) -> Option<String> {
    const LISTENING: &str = "0A";
    let fields: Vec<_> = row.split_ascii_whitespace().collect();
    let [_, near, far, state, _, _, _, _, _, inode, ..] = fields[..] else { return None };
    let is_at =
        |address: &str| address.rsplit_once(':').is_some_and(|(_, hex)| u16::from_str_radix(hex, 16) == Ok(port));
    let uses = match how {
        PortUse::Listens => is_at(near) && state == LISTENING,
        PortUse::Holds => is_at(near),
        PortUse::EitherEnd => is_at(near) || is_at(far),
    };
    // A closed socket lingers with no inode.
    (uses && inode != "0").then(|| format!("socket:[{inode}]"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_socket_uses_a_port_by_its_ends_and_its_state() {
        let row =
            |near, far, state, inode| format!("0: 0100007F:{near} 0100007F:{far} {state} 0:0 00:0 0 0 0 {inode} 1");
        for (row, expected) in [
            (row("0BB8", "0000", "0A", 7), [true, true, true]),
            (row("0BB8", "C001", "01", 7), [false, true, true]),
            (row("C001", "0BB8", "01", 7), [false, false, true]),
            (row("0BB8", "C001", "06", 0), [false, false, false]),
            (row("0BB9", "0000", "0A", 7), [false, false, false]),
        ] {
            let found = [PortUse::Listens, PortUse::Holds, PortUse::EitherEnd].map(|how| socket_in(&row, 3000, how));
            assert_eq!(found, expected.map(|uses| uses.then(|| "socket:[7]".to_owned())), "{row}");
        }
    }
}
