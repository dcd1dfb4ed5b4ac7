//! Making a host ready for a repository's lanes: its mirror, the policy, the identity and the included files.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::call::{Call, Visit};
use super::error::Error;
use super::transport::Patience;
use crate::authority::trust::CarriedPolicy;
use crate::lane::error::{Result, some_of};
use crate::lane::{Lanes, included};
use crate::policy::Policy;
use crate::policy::settings::HostName;
use crate::provenance;
use crate::repo::{MirrorSettings, Repo};
use crate::setup::detect::INCLUDE_FILE;
use crate::store::lanes::Mirror;
use crate::store::{self, Lock};
use crate::sys::fs::{entries, failed, remove_tree, rewrite};

const USUAL_ROOT: &str = "~/lanekeeper";
/// In the mirror's git folder: which included files its checkout has.
const INCLUDED_STAMP: &str = "lanekeeper/included";

impl Lanes<'_> {
    pub(in crate::lane) fn mirror_on(&self, host: &HostName) -> Result<Mirror> {
        let root = self.hosts.settings(host)?.root.unwrap_or(USUAL_ROOT.into());
        let name = self.repo.location().main_checkout().file_name().unwrap_or("repository".as_ref());
        let place = OsString::from_iter([name, "-".as_ref(), self.registry.mirror_id()?.as_ref()]);
        Ok(Mirror { host: host.clone(), folder: root.join(place).join(name).into() })
    }

    /// Before anything runs there, so that it runs under the config as it is now.
    pub(super) fn prepare(&self, mirror: &Mirror) -> Result<()> {
        let call = Prepare { policy: self.policy.clone().portable(), settings: self.repo.mirror_settings()? };
        let Prepared { key, included } = self.hosts.call(mirror, &call)?;
        self.sealer().trust_host(&mirror.host, &key)?;

        let home = self.home()?;
        let files =
            if self.hosts.settings(&mirror.host)?.worktreeinclude { included::wanted(&home)?.0 } else { Vec::new() };
        let top = home.location().top();
        let stamp = stamp_of(top, &files);
        if included != stamp {
            let archive = archive_of(top, &files).map_err(failed("read the included files in", top))?;
            self.hosts.call_with(mirror, &Include { stamp }, &archive, Patience::Full)?;
        }
        Ok(())
    }

    /// Names what a lane here would have, and one on this host lacks.
    pub(super) fn tell_what_stays(&self, host: &HostName) -> Result<()> {
        let (home, progress) = (self.home()?, self.context.progress);
        let files = included::wanted(&home)?.0;
        if !files.is_empty() && !self.hosts.settings(host)?.worktreeinclude {
            progress.note(&format!(
                "Kept here what {INCLUDE_FILE} lists: {}. `worktreeinclude = true` under [hosts.{:?}] in your own config \
                 sends it.",
                some_of(&files),
                host.as_str(),
            ));
        }
        if self.settings().submodules && home.location().top().join(".gitmodules").exists() {
            progress
                .note("Submodules are not sent. `git submodule update --init` in `lanes.setup` fetches them there.");
        }
        Ok(())
    }

    pub fn expect_no_mirror(&self) -> Result<()> {
        let carried = CarriedPolicy::read(self.store, self.repo.location().main_checkout())?;
        carried.map_or(Ok(()), |_| Err(Error::InMirror.into()))
    }
}

impl Visit {
    pub fn folder(&self) -> &Path {
        self.context.env().cwd()
    }

    /// A search from a folder that is no repository could find one above it.
    pub fn has_mirror(&self) -> bool {
        self.folder().join(".git/HEAD").exists()
    }

    pub fn lanes(&self) -> Result<Lanes<'_>> {
        if self.has_mirror() { Lanes::of(&self.context) } else { Err(Error::NoMirror.into()) }
    }

    fn lock_mirror(&self) -> Result<Lock> {
        let name = store::digest([self.folder().as_os_str().as_encoded_bytes()]);
        Ok(Lock::wait(&self.context.store.path(format!("carried/{name}.lock")))?)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Prepare {
    policy: Policy,
    settings: MirrorSettings,
}

#[derive(Serialize, Deserialize)]
pub struct Prepared {
    /// The public half of the key that the host seals with.
    key: String,
    included: String,
}

impl Call for Prepare {
    const NAME: &str = "prepare";
    type Reply = Prepared;

    fn answer(mut self, visit: &mut Visit) -> Result<Prepared> {
        let (context, _lock) = (&visit.context, visit.lock_mirror()?);
        let no_root = |error: io::Error| Error::NoRoot { folder: visit.folder().into(), why: error.to_string() };
        fs::DirBuilder::new().recursive(true).mode(0o700).create(visit.folder()).map_err(no_root)?;
        let mirror = Repo::make_mirror(visit.folder(), &self.settings, context.env())?;
        let (key_file, key) = provenance::host_key(&context.store)?;
        self.policy.seal_with(&key_file);
        let top = mirror.location().main_checkout();
        CarriedPolicy { policy: self.policy }.write(&context.store, top, &context.supervisor()?)?;
        let included = fs::read_to_string(mirror.location().git_dir.join(INCLUDED_STAMP)).unwrap_or_default();
        Ok(Prepared { key, included })
    }
}

/// Fills the mirror's checkout with the files in the archive, and nothing else. Each lane copies them from there.
#[derive(Serialize, Deserialize)]
pub struct Include {
    stamp: String,
}

impl Call for Include {
    const NAME: &str = "include";
    type Reply = ();

    fn answer(self, visit: &mut Visit) -> Result<()> {
        let (_lock, lanes) = (visit.lock_mirror()?, visit.lanes()?);
        let (top, git_dir) = (visit.folder(), &lanes.repo.location().git_dir);
        let write = |path: PathBuf, text: &str| rewrite(&path, text.as_bytes()).map_err(failed("write", &path));
        write(git_dir.join(INCLUDED_STAMP), "")?;
        for path in entries(top).filter(|path| !path.ends_with(".git")) {
            fs::remove_file(&path).or_else(|_| remove_tree(&path))?;
        }
        tar::Archive::new(&visit.received[..]).unpack(top).map_err(failed("write the included files in", top))?;
        write(top.join(".gitignore"), "*\n")?;
        write(top.join(INCLUDE_FILE), &format!("*\n!/.gitignore\n!/{INCLUDE_FILE}\n"))?;
        Ok(write(git_dir.join(INCLUDED_STAMP), &self.stamp)?)
    }
}

/// Changes when any of the files does.
fn stamp_of(top: &Path, files: &[PathBuf]) -> String {
    let stamp = |path: &PathBuf| {
        let found = fs::symlink_metadata(top.join(path)).ok();
        format!("{path:?} {:?}", found.map(|it| (it.len(), it.mode(), it.mtime(), it.mtime_nsec())))
    };
    store::digest(files.iter().map(stamp))
}

pub(super) fn archive_of(top: &Path, files: &[PathBuf]) -> io::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(Vec::new());
    archive.follow_symlinks(false);
    files.iter().try_for_each(|path| archive.append_path_with_name(top.join(path), path))?;
    archive.into_inner()
}
