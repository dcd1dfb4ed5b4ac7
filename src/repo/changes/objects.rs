//! Single blobs, out of the object database and back in.

use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::Oid;
use crate::repo::{Doing, Repo, Result};

impl Repo {
    /// `None` if the object is not here. A partial clone does not fetch it.
    pub fn object_size(&self, id: Oid) -> Option<u64> {
        Some(self.gix.try_find_header(id.0).ok()??.size())
    }

    pub fn blob_bytes(&self, id: Oid) -> Result<Vec<u8>> {
        Ok(self.gix.find_blob(id.0).doing(format!("read the object {id}"))?.take_data())
    }

    /// A blob as a checkout would write it at `path`, through its filters.
    pub fn blob_as_file(&self, id: Oid, path: &Path) -> Result<Vec<u8>> {
        let path = path.strip_prefix(self.location.top()).unwrap_or(path);
        let git =
            self.git()?.args(["cat-file", "--filters"]).bytes(&[b"--path=", path.as_os_str().as_bytes()].concat());
        git.arg(id.to_string()).run()
    }

    pub fn add_blob(&self, bytes: &[u8]) -> Result<()> {
        self.gix.write_blob(bytes).map(drop).doing("write an object")
    }

    /// Whether the file or link at `path` has exactly this blob's bytes.
    pub fn holds_blob(&self, path: &Path, id: Oid) -> bool {
        let hash = || {
            let found = fs::symlink_metadata(path).ok().filter(|found| Some(found.len()) == self.object_size(id))?;
            let mut hasher = gix::hash::io::Write::new(std::io::sink(), id.0.kind());
            hasher.hash.update(format!("blob {}\0", found.len()).as_bytes());
            if found.is_file() {
                std::io::copy(&mut File::open(path).ok()?, &mut hasher).ok()?;
            } else {
                hasher.hash.update(fs::read_link(path).ok()?.as_os_str().as_bytes());
            }
            hasher.hash.try_finalize().ok()
        };
        hash() == Some(id.0)
    }
}
