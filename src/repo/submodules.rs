//! Submodules in a linked worktree. They are cloned from another checkout's, so no network is needed.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::{Doing, Location, Repo, Result, fields, path_of};

/// Marks the commit that a submodule was cloned at as one that exists elsewhere.
const START: &str = "refs/remotes/lanekeeper/start";
const ONLY_HERE: [&str; 6] = ["HEAD", "--branches", "--glob=refs/stas[h]", "--not", "--remotes", "--tags"];

impl Repo {
    /// Gives this new worktree each submodule that `source` has checked out, at the commit that HEAD names.
    pub fn copy_submodules(&self, source: &Self) -> Result<()> {
        for (name, path) in self.declared_submodules()? {
            let Some(theirs) = source.submodule_at(&path)? else { continue };
            let wanted = self.git()?.args(["--literal-pathspecs", "ls-tree", "HEAD", "--"]).arg(&path).run()?;
            let [b"160000", _, commit, ..] = wanted.fields().collect::<Vec<_>>()[..] else { continue };
            let (git_dir, folder) = (self.location.git_dir.join("modules").join(name), self.work_dir()?.join(&path));
            std::fs::create_dir_all(git_dir.parent().unwrap_or(&git_dir)).doing("make a submodule's git folder")?;
            let clone = ["-c", "protocol.file.allow=always", "clone", "--quiet", "--no-checkout", "--separate-git-dir"];
            self.git_to_the_end()?.args(clone).arg(git_dir).arg("--").arg(theirs.work_dir()?).arg(&folder).run()?;

            let ours = Self::discover(&folder, &self.env)?;
            if let Some(url) = theirs.config("remote.origin.url") {
                ours.git()?.args(["config", "--", "remote.origin.url"]).bytes(&url).run()?;
            }
            if ours.commit_of(commit.as_bstr()).is_err() {
                ours.git()?.args(["fetch", "--quiet", "--no-auto-gc", "origin"]).bytes(commit).run()?;
            }
            ours.git_to_the_end()?.args(["checkout", "--quiet", "--force", "--detach"]).bytes(commit).run()?;
            ours.git_to_the_end()?.args(["update-ref", START, "HEAD"]).run()?;
            ours.copy_submodules(&theirs)?;
        }
        Ok(())
    }

    /// The submodules, at any depth, that hold commits or stashes which no remote has.
    pub fn submodules_with_own_commits(&self) -> Result<Vec<Self>> {
        let mut found = Vec::new();
        for (_, path) in self.declared_submodules()? {
            let Some(submodule) = self.submodule_at(&path)? else { continue };
            found.extend(submodule.submodules_with_own_commits()?);
            if !submodule.git()?.args(["rev-list", "-1"]).args(ONLY_HERE).run()?.is_empty() {
                found.push(submodule);
            }
        }
        Ok(found)
    }

    /// Writes the commits that no remote has to a file that `git fetch` can read.
    pub fn bundle_own_commits(&self, file: &Path) -> Result<()> {
        self.git_to_the_end()?.args(["bundle", "create", "--quiet"]).arg(file).args(ONLY_HERE).run().map(drop)
    }

    fn submodule_at(&self, path: &Path) -> Result<Option<Self>> {
        let folder = self.location.top().join(path);
        let is_real = folder.canonicalize().is_ok_and(|real| real == folder);
        Location::at(&folder).filter(|_| is_real).map(|found| Self::open(found, &self.env)).transpose()
    }

    /// Each name and path in `.gitmodules`, except those that would lead out of their folder.
    fn declared_submodules(&self) -> Result<Vec<(PathBuf, PathBuf)>> {
        if !self.location.top().join(".gitmodules").is_file() {
            return Ok(Vec::new());
        }
        let git = self.git()?.args(["config", "-z", "--file=.gitmodules", "--get-regexp", r"^submodule\..*\.path$"]);
        let listed = git.answer()?.unwrap_or_default();
        let inside = |bytes: &[u8]| {
            let is_plain = path_of(bytes).components().all(|part| matches!(part, std::path::Component::Normal(_)));
            (is_plain && !bytes.is_empty()).then(|| path_of(bytes).to_owned())
        };
        let declared = |entry: &[u8]| {
            let (key, path) = entry.split_once_str("\n")?;
            Some((inside(key.strip_prefix(b"submodule.")?.strip_suffix(b".path")?)?, inside(path)?))
        };
        Ok(fields(&listed).filter_map(declared).collect())
    }
}
