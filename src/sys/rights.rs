//! What a confined process may touch, and the folders that have to be granted for that.

use std::path::{Path, PathBuf};

/// All paths are canonical. Whatever is not hidden can be read, and every name can be listed.
#[derive(Debug, Clone, Default)]
pub struct Rights {
    pub write: Vec<PathBuf>,
    /// Parts of `write` that can only be read.
    pub frozen: Vec<PathBuf>,
    /// Folders that can be written whole, hidden parts too. That does not make those readable.
    pub open: Vec<PathBuf>,
    pub hidden: Vec<PathBuf>,
    /// Parts of `hidden` that can be read all the same.
    pub shown: Vec<PathBuf>,
    /// The sockets of other processes that it may use, or folders of them.
    pub sockets: Vec<PathBuf>,
}

impl Rights {
    pub fn may_read(&self, path: &Path) -> bool {
        !is_in(path, &self.hidden) || is_in(path, &self.shown) || self.may_write(path)
    }

    pub fn may_write(&self, path: &Path) -> bool {
        self.write.iter().any(|root| path.starts_with(root) && !self.holes_in(root).any(|hole| path.starts_with(hole)))
    }

    /// The kernel only grants, so a folder with a hidden part is granted by its other entries.
    #[cfg(target_os = "linux")]
    pub(super) fn readable(&self) -> Vec<PathBuf> {
        [around(Path::new("/"), &Vec::from_iter(self.hidden.iter().map(PathBuf::as_path))), self.shown.clone()].concat()
    }

    #[cfg(target_os = "linux")]
    pub(super) fn writable(&self) -> Vec<PathBuf> {
        self.write.iter().flat_map(|root| around(root, &Vec::from_iter(self.holes_in(root)))).collect()
    }

    fn holes_in(&self, root: &Path) -> impl Iterator<Item = &Path> {
        let all = self.frozen.iter().chain(&self.hidden).map(PathBuf::as_path);
        all.filter(move |hole| hole.starts_with(root) && *hole != root)
    }
}

fn is_in(path: &Path, folders: &[PathBuf]) -> bool {
    folders.iter().any(|folder| path.starts_with(folder))
}

/// The fewest paths that cover all of `root` but the holes.
#[cfg(target_os = "linux")]
fn around(root: &Path, holes: &[&Path]) -> Vec<PathBuf> {
    let below: Vec<_> = holes.iter().copied().filter(|hole| hole.starts_with(root)).collect();
    if below.is_empty() {
        return vec![root.to_owned()];
    } else if below.contains(&root) {
        return Vec::new();
    }
    let entries = std::fs::read_dir(root).into_iter().flatten().flatten();
    // To grant a link would be to grant its target, which may be one of the holes.
    let plain = entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()));
    plain.flat_map(|entry| around(&entry.path(), &below)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(target_os = "linux")]
    fn a_folder_with_a_hole_is_granted_by_its_other_entries_and_never_by_a_link() {
        let folder = tempfile::tempdir().unwrap();
        let at = |path: &str| folder.path().join(path);
        ["open/deep", "mixed/secret", "mixed/plain"].iter().for_each(|path| std::fs::create_dir_all(at(path)).unwrap());
        std::os::unix::fs::symlink(at("mixed/secret"), at("link")).unwrap();
        let mut granted = around(folder.path(), &[&at("mixed/secret"), &at("absent/secret")]);
        granted.sort();
        assert_eq!(granted, [at("mixed/plain"), at("open")]);
    }

    #[test]
    fn the_nearer_grant_decides() {
        let paths = |all: &[&str]| all.iter().map(PathBuf::from).collect();
        let rights = Rights {
            write: paths(&["/w", "/hidden/open"]),
            frozen: paths(&["/w/settings"]),
            hidden: paths(&["/hidden", "/w/key"]),
            shown: paths(&["/hidden/shown"]),
            ..Rights::default()
        };
        let may = |path: &str| (rights.may_read(path.as_ref()), rights.may_write(path.as_ref()));
        assert_eq!([may("/w/a"), may("/hidden/open/a")], [(true, true); 2]);
        assert_eq!([may("/w/settings"), may("/hidden/shown/a"), may("/wide")], [(true, false); 3]);
        assert_eq!([may("/w/key"), may("/hidden/a")], [(false, false); 2]);
    }
}
