//! Submodules in a linked worktree. They are cloned from another checkout's, so no network is needed.

use std::path::{Path, PathBuf};

use gix::config::{File, Source};

use super::error::{Doing, Result};
use super::location::Location;
use super::names::{RefName, name_of, path_of};
use super::repository::Repo;
use super::walk::Range;

/// Marks the commit that a submodule was cloned at as one that exists elsewhere.
const START: &str = "refs/remotes/lanekeeper/start";
const ONLY_HERE: [&str; 6] = ["HEAD", "--branches", "--glob=refs/stas[h]", "--not", "--remotes", "--tags"];

impl Repo {
    /// Gives this new worktree each submodule that `source` has checked out, at the commit that HEAD names.
    pub fn copy_submodules(&self, source: &Self) -> Result<()> {
        for (name, path) in self.declared_submodules()? {
            let Some(theirs) = source.submodule_at(&path)? else { continue };
            let wanted =
                self.objects().reader().entry_at(self.tree_of(self.commit_of("HEAD".into())?)?, name_of(&path))?;
            let Some(commit) = wanted.filter(|it| it.is_submodule()).map(|it| it.id) else { continue };
            let (git_dir, folder) = (self.location.git_dir.join("modules").join(name), self.work_dir()?.join(&path));
            std::fs::create_dir_all(git_dir.parent().unwrap_or(&git_dir)).doing("make a submodule's git folder")?;
            let clone = ["-c", "protocol.file.allow=always", "clone", "--quiet", "--no-checkout", "--separate-git-dir"];
            self.git()?.apart().args(clone).arg(git_dir).arg("--").arg(theirs.work_dir()?).arg(&folder).run()?;

            let ours = Self::discover(&folder, &self.env)?;
            if let Some(url) = theirs.config("remote.origin.url") {
                ours.git()?.args(["config", "--", "remote.origin.url"]).bytes(&url).run()?;
            }
            if ours.object_size(commit).is_none() {
                ours.git()?.args(["fetch", "--quiet", "--no-auto-gc", "origin"]).arg(commit.to_string()).run()?;
            }
            ours.git()?.apart().args(["checkout", "--quiet", "--force", "--detach"]).arg(commit.to_string()).run()?;
            ours.pin([(RefName::new(START), Some(commit))])?;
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
            if submodule.has_own_commits()? {
                found.push(submodule);
            }
        }
        Ok(found)
    }

    /// As `ONLY_HERE` says it to git.
    fn has_own_commits(&self) -> Result<bool> {
        let [branches, published @ ..] = RefName::public_folders();
        let tips =
            self.references(&branches)?.into_values().chain(self.head()?).chain(self.target_of(&RefName::stash())?);
        let range = Range { tips: tips.collect(), hidden: self.sound_references(&published)?.into_values().collect() };
        Ok(!self.commits_in(&range)?.is_empty())
    }

    /// Writes the commits that no remote has to a file that `git fetch` can read.
    pub fn bundle_own_commits(&self, file: &Path) -> Result<()> {
        self.git()?.apart().args(["bundle", "create", "--quiet"]).arg(file).args(ONLY_HERE).run().map(drop)
    }

    pub(super) fn submodule_at(&self, path: &Path) -> Result<Option<Self>> {
        let folder = self.location.top().join(path);
        let is_real = folder.canonicalize().is_ok_and(|real| real == folder);
        Location::at(&folder).filter(|_| is_real).map(|found| Self::open(found, &self.env)).transpose()
    }

    /// Each name and path in `.gitmodules`, except those that would lead out of their folder.
    fn declared_submodules(&self) -> Result<Vec<(PathBuf, PathBuf)>> {
        let file = self.location.top().join(".gitmodules");
        if !file.is_file() {
            return Ok(Vec::new());
        }
        let config = File::from_path_no_includes(file, Source::Local).doing("read .gitmodules")?;
        let inside = |bytes: &[u8]| {
            let is_plain = path_of(bytes).components().all(|part| matches!(part, std::path::Component::Normal(_)));
            (is_plain && !bytes.is_empty()).then(|| path_of(bytes).to_owned())
        };
        let sections = config.sections_by_name("submodule").into_iter().flatten();
        Ok(sections
            .filter_map(|it| Some((inside(it.header().subsection_name()?)?, inside(&it.value("path")?)?)))
            .collect())
    }
}
