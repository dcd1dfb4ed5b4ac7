//! Hearing from the kernel that something in some folders has changed. Only Linux tells.

use std::io;
use std::path::Path;

pub struct Watch {
    #[cfg(target_os = "linux")]
    queue: std::fs::File,
}

#[cfg(target_os = "linux")]
impl Watch {
    /// It fails if the user's limit on watches is too low for them all.
    pub fn new<'a>(folders: impl IntoIterator<Item = &'a Path>) -> io::Result<Self> {
        use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
        let queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
        let changes =
            WatchFlags::MODIFY | WatchFlags::ATTRIB | WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE;
        for folder in folders {
            if let Err(full @ rustix::io::Errno::NOSPC) =
                inotify::add_watch(&queue, folder, changes | WatchFlags::DONT_FOLLOW)
            {
                return Err(full.into());
            }
        }
        Ok(Self { queue: queue.into() })
    }

    /// Whether anything has, since this was last asked.
    pub fn has_changed(&mut self) -> bool {
        // One read takes in as many events as the kernel queues by default.
        io::Read::read(&mut self.queue, &mut vec![0; 1 << 20]).is_ok()
    }
}

#[cfg(not(target_os = "linux"))]
impl Watch {
    pub fn new<'a>(_: impl IntoIterator<Item = &'a Path>) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn has_changed(&mut self) -> bool {
        false
    }
}
