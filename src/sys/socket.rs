//! Unix sockets that carry descriptors, and know who is at the other end.

use std::fs::File;
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
    recvmsg, sendmsg,
};

use super::fs::folder_of;

#[cfg(target_os = "linux")]
const FLAGS: (SendFlags, RecvFlags) = (SendFlags::NOSIGNAL, RecvFlags::CMSG_CLOEXEC);
#[cfg(not(target_os = "linux"))]
const FLAGS: (SendFlags, RecvFlags) = (SendFlags::empty(), RecvFlags::empty());

pub fn listen(path: &Path) -> io::Result<UnixListener> {
    by_short_name(path, UnixListener::bind)
}

pub fn connect(path: &Path) -> io::Result<UnixStream> {
    by_short_name(path, UnixStream::connect)
}

/// A socket's address holds about a hundred bytes, and a state folder may lie deeper.
fn by_short_name<T>(path: &Path, act: impl FnOnce(PathBuf) -> io::Result<T>) -> io::Result<T> {
    let folder = File::open(folder_of(path))?;
    act(Path::new(&format!("/proc/self/fd/{}", folder.as_raw_fd())).join(path.file_name().unwrap_or_default()))
}

/// Sends one byte, and with it three descriptors.
pub fn send_streams(socket: &UnixStream, byte: u8, streams: [&dyn AsFd; 3]) -> io::Result<()> {
    let (streams, mut space) = (streams.map(AsFd::as_fd), [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))]);
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&streams));
    Ok(sendmsg(socket, &[IoSlice::new(&[byte])], &mut control, FLAGS.0).map(drop)?)
}

pub fn receive_streams(socket: &UnixStream) -> io::Result<(u8, [File; 3])> {
    let (mut byte, mut space) = ([0], [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))]);
    let mut control = RecvAncillaryBuffer::new(&mut space);
    recvmsg(socket, &mut [IoSliceMut::new(&mut byte)], &mut control, FLAGS.1)?;
    let files = control.drain().flat_map(|message| match message {
        RecvAncillaryMessage::ScmRights(descriptors) => descriptors.map(File::from).collect(),
        _ => Vec::new(),
    });
    Ok((byte[0], files.collect::<Vec<_>>().try_into().map_err(|_| io::ErrorKind::InvalidData)?))
}

/// The process that connected, as the kernel tells it.
#[cfg(target_os = "linux")]
pub fn caller_of(socket: &UnixStream) -> io::Result<u32> {
    match super::raw::peer_pid(socket.as_fd())? {
        0 => Err(io::Error::other("the caller is in another pid namespace")),
        pid => Ok(pid),
    }
}

#[cfg(not(target_os = "linux"))]
pub fn caller_of(_: &UnixStream) -> io::Result<u32> {
    Err(io::ErrorKind::Unsupported.into())
}
