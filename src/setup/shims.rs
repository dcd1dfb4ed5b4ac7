//! The folder of shims: links to this binary under other programs' names.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::search_path::{join, session_folders};
use super::template::{fill, quoted, write_private, write_script};
use super::{Result, binary, startup, usage};
use crate::gate::shim::{listed, writers};
use crate::policy::settings::Shims;
use crate::store::{self, Session, Store};
use crate::sys::fs::failed;
use crate::sys::{self, Environment, SHIM_FOLDER_MARK};

/// The programs that get a shim unless the config says otherwise.
pub fn usual() -> impl Iterator<Item = &'static str> {
    listed(include_str!("../../shims/programs.txt")).chain(writers())
}

/// Brings the folder up to date, and returns the names in it. A program that is not installed gets no shim, since
/// scripts test for programs by name.
pub fn install(store: &Store, env: &Environment, settings: &Shims) -> Result<BTreeSet<String>> {
    let binary = binary(env)?;
    let is_program = |name: &str| !name.contains('/') && !name.starts_with('.') && name != "lanekeeper";
    let is_installed = |name: &OsStr| sys::real_program(name, env).is_some();
    let wanted = usual().map(str::to_owned).chain(settings.add.iter().cloned());
    let mut names: BTreeSet<_> = wanted
        .filter(|name| !settings.remove.contains(name) && is_program(name) && is_installed(name.as_ref()))
        .collect();

    // All sessions share the folder, and one that is running may have another config or `PATH`.
    let present = self::names(store);
    if !present.is_subset(&names) && !Session::all(store).is_ok_and(|all| !all.records.iter().any(Session::is_live)) {
        names.extend(present.iter().cloned());
    }

    let [shims, stand_ins] = session_folders(store);
    let stand_in = stand_ins.join(".missing.sh");
    link_all(&shims, &names, &present, &binary)?;
    link_all(&stand_ins, &names, &present, &stand_in)?;
    write_script(&stand_in, &fill(include_str!("../../shims/missing.sh"), &[("@BINARY@", &quoted(&binary))]))?;
    startup::install(store)?;
    // Only a line of `doctor`'s report depends on it.
    let _ = usage::prepare(store);
    Ok(names)
}

fn link_all(folder: &Path, names: &BTreeSet<String>, present: &BTreeSet<String>, target: &Path) -> Result<()> {
    write_private(&folder.join(SHIM_FOLDER_MARK), b"")?;
    for name in names {
        store::point_link(&folder.join(name), target)?;
    }
    for link in present.difference(names).map(|name| folder.join(name)) {
        match fs::remove_file(&link) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                Err(store::Error::io("remove", &link)(error))?
            }
            _ => {}
        }
    }
    Ok(())
}

/// The programs that have a shim now.
pub fn names(store: &Store) -> BTreeSet<String> {
    let entries = fs::read_dir(store.shims()).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok()).filter(|name| !name.starts_with('.')).collect()
}

/// A second set of shims, outside the state folder, for as long as one session runs.
///
/// A shell passes over a folder that is gone, so without them, deleting the state folder would switch the guard off.
pub struct Spares {
    _folder: tempfile::TempDir,
}

impl Spares {
    /// Makes them, and puts them on `PATH` behind the session's folders.
    pub fn add(store: &Store, env: &mut Environment) -> Result<Self> {
        // Temp comes last, since another session's sandbox could put a program there.
        let places = [env.path("XDG_RUNTIME_DIR"), store.root().parent(), env.path("TMPDIR")];
        let make = |place: &Path| {
            tempfile::Builder::new()
                .prefix(".lanekeeper-shims-")
                .permissions(Permissions::from_mode(0o700))
                .tempdir_in(place)
        };
        let folder = places.into_iter().flatten().find_map(|place| make(place).ok());
        let folder =
            folder.map_or_else(|| make(Path::new("/tmp")), Ok).map_err(failed("write in", Path::new("/tmp")))?;
        let binary = binary(env)?;
        let link = |name: &String| std::os::unix::fs::symlink(&binary, folder.path().join(name));
        let marked = fs::write(folder.path().join(SHIM_FOLDER_MARK), "");
        marked.and_then(|()| names(store).iter().try_for_each(link)).map_err(failed("write in", folder.path()))?;
        let mut path: Vec<_> = env.search_path().collect();
        path.insert(session_folders(store).len(), folder.path().to_owned());
        env.set("PATH", join(path)?);
        Ok(Self { _folder: folder })
    }
}
