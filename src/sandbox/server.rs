//! `run`'s end of the socket. Each caller gets a thread, so none can hold up another.

use std::io;
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::error::Result;
use super::host::{Host, socket_of};
use super::protocol::{self, Call, Reply, Request};
use crate::store::{HOME_VARIABLE, SESSION_VARIABLE};
use crate::sys::fs::{failed, remove_tree};
use crate::sys::streams::{self, Stream};
use crate::sys::{self, Peer, Visit, socket};

/// For a caller to say what it wants.
const PATIENCE: Duration = Duration::from_secs(30);

/// Does what a call asks. It starts on a thread that is not confined, and has the caller's streams.
pub type Handler = fn(&Host, Call, Peer) -> Reply;

/// The doors live in the layers above, so the program names them once.
static HANDLER: OnceLock<Handler> = OnceLock::new();

pub fn answer_with(handler: Handler) {
    HANDLER.get_or_init(|| handler);
}

/// It serves until it is dropped.
pub struct Server {
    pub host: Arc<Host>,
    listener: UnixListener,
}

impl Server {
    pub fn start(host: Host) -> Result<Self> {
        let (path, host) = (socket_of(&host.store, &host.session), Arc::new(host));
        let start = || {
            let listener = socket::listen(&path)?;
            let (accepting, served) = (listener.try_clone()?, host.clone());
            std::thread::Builder::new().spawn(move || accept(&accepting, &served))?;
            Ok(listener)
        };
        Ok(Self { listener: start().map_err(failed("listen at", &path))?, host })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // That ends `accept`. What cannot be removed does no harm, since nothing listens there.
        let _ = rustix::net::shutdown(&self.listener, rustix::net::Shutdown::Both);
        self.host.own_temp.iter().chain([&self.host.folder]).for_each(|folder| _ = remove_tree(folder));
    }
}

fn accept(listener: &UnixListener, host: &Arc<Host>) {
    for connection in listener.incoming() {
        match connection {
            Ok(socket) => {
                // A caller that gets no thread, or sends rubbish, finds its socket closed, and runs nothing.
                let host = host.clone();
                let _ = std::thread::Builder::new().stack_size(sys::STACK).spawn(move || serve(socket, &host));
            }
            Err(error) if error.kind() == io::ErrorKind::InvalidInput => return,
            // Descriptors come free as other callers leave.
            Err(_) => std::thread::sleep(Duration::from_millis(10)),
        }
    }
}

fn serve(socket: UnixStream, host: &Host) -> io::Result<()> {
    socket.set_read_timeout(Some(PATIENCE))?;
    let (pid, (version, files)) = (socket::caller_of(&socket)?, socket::receive_streams(&socket)?);
    let files = Arc::new(files);
    streams::adopt(&files);
    if version != protocol::VERSION {
        return Stream::Error.write(b"lanekeeper: another version has started this session; start it again\n");
    }
    let Request { call, cwd, vars } = protocol::receive(&socket)?;
    socket.set_read_timeout(None)?;
    let cwd = Some(cwd.0).filter(|cwd| cwd.is_absolute()).ok_or(io::ErrorKind::InvalidData)?;
    let mut env = host.env.replaced(vars.into_pairs(), cwd);
    env.set(HOME_VARIABLE, host.store.root());
    env.set(SESSION_VARIABLE, host.session.as_str());
    let visit = Visit { socket: socket.try_clone()?, streams: files, state: host.store.root().to_owned() };
    let peer = Peer::visiting(pid, env, visit).ok_or(io::ErrorKind::PermissionDenied)?;
    let handler = HANDLER.get().ok_or(io::ErrorKind::Unsupported)?;
    protocol::send(&socket, &handler(host, call, peer))?;
    socket.shutdown(Shutdown::Both)
}
