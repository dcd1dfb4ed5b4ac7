//! Having the kernel hold a child, or one thread of this process, to a set of rights.

use std::cell::RefCell;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::process::Command;
use std::sync::{Arc, OnceLock, mpsc};

use super::landlock::{self, Abi};
use super::raw;
use super::rights::Rights;

/// Rights that can be enforced. The kernel is told of them at their first use.
#[derive(Debug)]
pub struct Cell {
    pub rights: Rights,
    pub abi: Abi,
    ruleset: OnceLock<Result<Arc<OwnedFd>, io::ErrorKind>>,
}

type Errand = Box<dyn FnOnce() + Send>;

thread_local! {
    /// On a thread that `Cell::hold` has confined: the way to the thread that waits for it.
    static WAITING: RefCell<Option<mpsc::Sender<Errand>>> = const { RefCell::new(None) };
}

impl Cell {
    pub fn new(rights: Rights, abi: Abi) -> Self {
        Self { rights, abi, ruleset: OnceLock::new() }
    }

    /// The command then starts confined, or not at all.
    pub(super) fn confine(&self, command: &mut Command) {
        raw::confine_at_start(command, self.ruleset().map_err(|error| error.kind()));
    }

    /// Confines this thread, and whatever it starts or becomes, for good.
    pub fn enter(&self) -> io::Result<()> {
        raw::confine_thread(self.ruleset()?.as_fd())
    }

    /// Does `work` on a confined thread, so that no path which it is given can lead further than the rights do.
    pub fn hold<T: Send>(&self, work: impl FnOnce() -> T + Send) -> io::Result<T> {
        let (sender, errands) = mpsc::channel();
        std::thread::scope(|scope| {
            let held = std::thread::Builder::new().stack_size(STACK).spawn_scoped(scope, || {
                self.enter()?;
                WAITING.set(Some(sender));
                let result = work();
                WAITING.take();
                Ok(result)
            })?;
            errands.iter().for_each(unconfined);
            held.join().map_err(|_| io::Error::other("a confined thread has panicked"))?
        })
    }

    fn ruleset(&self) -> io::Result<Arc<OwnedFd>> {
        let build = || landlock::ruleset(&self.rights, self.abi).map(Arc::new).map_err(|error| error.kind());
        Ok(self.ruleset.get_or_init(build).clone()?)
    }
}

/// As much as the main thread has, which the limits on a line's depth were set for.
pub const STACK: usize = 8 << 20;

/// Does `work` with this process's full rights, even when called within `Cell::hold`. Nothing that a confined program
/// chose may steer it.
pub fn unconfined<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let Some(waiting) = WAITING.with_borrow(Clone::clone) else { return work() };
    let (answer, answered) = mpsc::channel();
    let sent = waiting.send(Box::new(move || _ = answer.send(work())));
    sent.ok().and_then(|()| answered.recv().ok()).expect("`hold` runs errands until its thread ends")
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_held_thread_reads_a_hidden_file_only_by_an_errand() {
        let folder = tempfile::tempdir().unwrap();
        let key = folder.path().canonicalize().unwrap().join("key");
        fs::write(&key, "secret").unwrap();
        let cell = Cell::new(Rights { hidden: vec![key.clone()], ..Rights::default() }, Abi::of_kernel());
        let errand = key.clone();
        let held = cell.hold(|| (fs::read(&key).map_err(|it| it.kind()), unconfined(|| fs::read(errand).unwrap())));
        assert_eq!(held.unwrap(), (Err(io::ErrorKind::PermissionDenied), b"secret".to_vec()));
        assert!(fs::read(&key).is_ok());
    }
}
