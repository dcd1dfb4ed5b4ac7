//! Scanning files and folders. No link is followed.

use std::fs::{self, Metadata};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use super::checkout::{FileStanding, ScannedCheckout};
use super::scanner::{Found, LossScanner};
use crate::repo::{Location, RefName, path_of};
use crate::rules;
use crate::snapshot::losses::{self, LossKind};
use crate::snapshot::model::{PathState, Role, Weight};
use crate::snapshot::{Error, Result};
use crate::store::Store;
use crate::sys::fs::{FileError, failed, is_absent};

/// A walk gives up after this many paths that git has no copy of.
const MOST_PATHS: usize = 100_000;
/// A file that goes this soon after it was made was most likely a script's.
const SCRATCH_AGE: Duration = Duration::from_secs(10);

/// What a folder is a part of.
#[derive(Clone)]
enum Container {
    Checkout(Rc<ScannedCheckout>),
    GitFolder,
    Plain,
}

/// What is at `path`, if anything.
pub fn look(path: &Path) -> Result<Option<Metadata>> {
    match fs::symlink_metadata(path) {
        Err(error) if is_absent(&error) => Ok(None),
        found => Ok(Some(found.map_err(failed("look at", path))?)),
    }
}

pub fn mode_of(found: &Metadata) -> u32 {
    found.mode() & 0o7777
}

impl LossScanner<'_> {
    /// A path that is deleted or overwritten, with all that it holds.
    pub fn removed(&mut self, path: &Path) -> Result<()> {
        let Some(found) = look(path)? else { return Ok(()) };
        if found.is_dir() || found.len() > self.settings.max_file.0 {
            return self.removed_with_git(path, &found);
        }
        let born = found.created().or_else(|_| found.modified()).ok();
        let is_scratch = born.is_some_and(|born| born.elapsed().unwrap_or_default() < SCRATCH_AGE);
        self.weigh(if is_scratch { Weight::Scratch } else { Weight::Files });
        self.file(path, &found, FileStanding::Unknown, None)
    }

    /// As `removed`, asking git what each file is.
    pub(super) fn removed_with_git(&mut self, path: &Path, found: &Metadata) -> Result<()> {
        self.weigh(Weight::Work);
        self.doomed.insert(path.to_owned());
        if Store::locate(self.env).is_ok_and(|store| crate::sys::fs::resolve(store.root()).starts_with(path)) {
            self.leave_out(path, "it holds the snapshots themselves");
            return Ok(());
        }
        let container = match path.parent().and_then(Location::find) {
            Some(location) if path.starts_with(&location.common_dir) => Container::GitFolder,
            Some(location) => self.container_at(location),
            None => Container::Plain,
        };
        self.walk(path, found, container)
    }

    /// A file or folder inside a git folder.
    pub(super) fn git_data(&mut self, path: &Path) -> Result<()> {
        look(path)?.map_or(Ok(()), |found| self.walk(path, &found, Container::GitFolder))
    }

    /// A repository that cannot be read is only files.
    fn container_at(&mut self, location: Location) -> Container {
        let readable = |checkout: &Rc<ScannedCheckout>| checkout.index().is_ok();
        self.open(location).ok().filter(readable).map_or(Container::Plain, Container::Checkout)
    }

    fn walk(&mut self, root: &Path, found: &Metadata, container: Container) -> Result<()> {
        let device = found.dev();
        let mut pending = vec![(root.to_owned(), found.clone(), container)];
        while let Some((path, found, container)) = pending.pop() {
            if self.uncommitted + pending.len() > MOST_PATHS {
                self.leave_out(root, format_args!("more than {MOST_PATHS} files"));
                break;
            }
            let examined = match found.is_dir() {
                true if found.dev() != device => Err(failed("save", &path)(ErrorKind::CrossesDevices.into()).into()),
                true => self.enter(&path, &found, container).and_then(|inside| {
                    let Some(container) = inside else { return Ok(()) };
                    for entry in fs::read_dir(&path).map_err(failed("list", &path))? {
                        let inner = entry.map_err(failed("list", &path))?.path();
                        let found = look(&inner)?.filter(|_| !self.spared.contains(&inner));
                        pending.extend(found.map(|found| (inner, found, container.clone())));
                    }
                    Ok(())
                }),
                false => self.file_on(&path, &found, &container, root),
            };
            if let Err(error) = examined {
                self.leave_out(&path, error.cause());
            }
        }
        Ok(())
    }

    /// Notes a folder, and says what its contents are a part of. `None` if they need no saving.
    fn enter(&mut self, folder: &Path, found: &Metadata, container: Container) -> Result<Option<Container>> {
        if !self.walked.insert(folder.to_owned()) {
            return Ok(None);
        }
        let location = Location::at(folder);
        let is_git_folder = folder.ends_with(".git") || location.as_ref().is_some_and(|it| it.work_dir.is_none());
        let inside = match (container, location) {
            (Container::GitFolder, _) => Container::GitFolder,
            _ if is_git_folder => {
                self.losses.add(LossKind::Repository, losses::shown(folder, self.env.cwd()));
                Container::GitFolder
            }
            (_, Some(location)) => self.container_at(location),
            (container, None) if is_build_output(folder, &container)? => return Ok(None),
            (container, None) => container,
        };
        let role = if matches!(inside, Container::GitFolder) { Role::Git } else { Role::Layout };
        self.uncommitted += 1;
        self.note(folder, role, Found::Known(PathState::Folder { mode: mode_of(found) }));
        Ok(Some(inside))
    }

    fn file_on(&mut self, path: &Path, found: &Metadata, container: &Container, root: &Path) -> Result<()> {
        match container {
            // A running session's ref must not come back after it has ended.
            Container::GitFolder if path.ends_with(path_of(RefName::latest_point().bytes())) => Ok(()),
            Container::Checkout(checkout) if !path.ends_with(".git") => {
                // Where git fails to answer, a copy still serves.
                match checkout.standing(path, root).unwrap_or(FileStanding::Unknown) {
                    FileStanding::Ignored if rules::is_output_file(path) => Ok(()),
                    standing => self.file(path, found, standing, Some(checkout)),
                }
            }
            Container::Plain => self.file(path, found, FileStanding::Unknown, None),
            _ => self.file(path, found, FileStanding::GitData, None),
        }
    }

    /// A path in a checkout that git may write or remove, and the folders that lead to it.
    pub(super) fn replaced(&mut self, checkout: &ScannedCheckout, path: &Path, standing: FileStanding) -> Result<()> {
        let parents: Vec<_> = path.ancestors().skip(1).take_while(|parent| *parent != checkout.top()).collect();
        let mut is_reachable = true;
        for parent in parents.into_iter().rev() {
            match look(parent)? {
                Some(found) if found.is_dir() => {
                    self.note(parent, Role::Layout, Found::Known(PathState::Folder { mode: mode_of(&found) }));
                }
                Some(found) => return self.removed_with_git(parent, &found),
                None => {
                    is_reachable = false;
                    self.absent(parent, Role::Layout);
                }
            }
        }
        match look(path)?.filter(|_| is_reachable) {
            Some(found) if found.is_dir() || matches!(standing, FileStanding::Unknown) => {
                self.removed_with_git(path, &found)
            }
            Some(found) => self.file(path, &found, standing, Some(checkout)),
            None => {
                self.absent(path, Role::Layout);
                Ok(())
            }
        }
    }

    pub fn absent(&mut self, path: &Path, role: Role) {
        self.note(path, role, Found::Known(PathState::Absent));
    }

    /// Anything but a folder. A device, socket or FIFO has no content to lose.
    pub fn file(
        &mut self,
        path: &Path,
        found: &Metadata,
        standing: FileStanding,
        of: Option<&ScannedCheckout>,
    ) -> Result<()> {
        let role = match standing {
            FileStanding::Committed(_) => Role::Committed,
            FileStanding::Edited => Role::Edited,
            FileStanding::Untracked => Role::Untracked,
            FileStanding::Ignored => Role::Ignored,
            FileStanding::GitData => Role::Git,
            FileStanding::Unknown => Role::File,
        };
        if found.is_symlink() {
            let target = fs::read_link(path).map_err(failed("read", path))?.into();
            self.note(path, role, Found::Known(PathState::Link { target }));
        } else if let Some(blob) = of.and_then(|checkout| self.copy_in_git(checkout, found, standing)) {
            self.note(path, role, Found::Known(blob));
        } else if found.is_file() {
            if found.mode() & 0o444 != 0o444 {
                rustix::fs::access(path, rustix::fs::Access::READ_OK)
                    .map_err(|errno| failed("read", path)(errno.into()))?;
            }
            self.uncommitted += 1;
            self.note(path, role, Found::Unread { mode: mode_of(found), size: found.len() });
        }
        Ok(())
    }

    fn copy_in_git(&self, checkout: &ScannedCheckout, found: &Metadata, standing: FileStanding) -> Option<PathState> {
        let FileStanding::Committed(version) = standing else { return None };
        let location = checkout.repo().location();
        let outlasts = |repository: &Path| !repository.ancestors().any(|folder| self.doomed.contains(folder));
        // A lane's clone is removed only once its lender has its commits.
        let is_emptied = self.doomed.contains(location.record_dir());
        let repository = if is_emptied { location.repository() } else { &location.common_dir };
        let survives = outlasts(repository);
        // A filter, such as one for line ends, may not give the same bytes back. It is relied on only past the cap.
        let is_faithful = checkout.repo().object_size(version.id)? == found.len();
        let can_filter = || found.len() > self.settings.max_file.0 && !checkout.repo().location().is_detached();
        let serves = survives && version.is_file() && (is_faithful || can_filter());
        serves.then(|| PathState::Blob {
            mode: mode_of(found),
            size: found.len(),
            id: version.id,
            repository: repository.into(),
        })
    }
}

fn is_build_output(folder: &Path, container: &Container) -> Result<bool> {
    match container {
        Container::Checkout(checkout) => Ok(checkout.is_build_output(folder)?),
        _ => Ok(rules::is_output_folder(folder, |name| folder.join(name).exists(), || false)),
    }
}

impl Error {
    /// The reason, for a message that has already named the path.
    fn cause(&self) -> String {
        match self {
            Self::File(FileError { cause, .. }) if cause.kind() == ErrorKind::CrossesDevices => {
                "another file system".to_owned()
            }
            Self::File(FileError { cause, .. }) => cause.to_string(),
            other => other.to_string(),
        }
    }
}
