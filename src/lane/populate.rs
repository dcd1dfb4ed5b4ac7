//! Making a checkout that works at once: its files, the ignored files that it needs, submodules, hooks and set-up.

use std::path::Path;

use super::files::copy_tree;
use super::included;
use super::{Error, Lanes, Result, provider};
use crate::policy::settings::lanes::Lfs;
use crate::repo::{Filling, Repo, WorktreeHead};
use crate::store::lanes::{Author, Lane};
use crate::sys;

impl Lanes<'_> {
    /// Refuses what the lane's provider cannot do, before anything is made.
    pub(super) fn ask_provider(&self, lane: &Lane, source: &Repo) -> Result<()> {
        let provider = provider::of(lane.provider);
        let lacks_pointers = lane.lfs == Lfs::Pointers && !provider.capabilities().lfs_pointers;
        let why = lacks_pointers.then(|| "it shares LFS content, and cannot leave pointers".to_owned());
        match why.or_else(|| provider.obstacle(source, &lane.path)) {
            Some(why) => Err(Error::Provider { provider: lane.provider, why }),
            None => Ok(()),
        }
    }

    /// Why a provider cannot be used here, if it cannot.
    pub fn obstacle_to(&self, kind: provider::Kind) -> Result<Option<String>> {
        let has_no_way =
            || self.policy.config.hosts.is_empty() && sys::real_program("ssh".as_ref(), self.env).is_none();
        if kind == provider::Kind::Remote && has_no_way() {
            return Ok(Some("there is no ssh on PATH, and no host in your config".to_owned()));
        }
        Ok(provider::of(kind).obstacle(&self.repo, &self.root()?))
    }

    /// A worktree at `path` with its files, and the ignored ones that it takes from `source`.
    /// Returns what is worth telling about it.
    pub(super) fn check_out(
        &self,
        lane: &Lane,
        source: &Repo,
        path: &Path,
        head: WorktreeHead,
    ) -> Result<(Repo, Vec<String>)> {
        let worktree = {
            let _git_lock = self.registry.lock_worktrees()?;
            let repository = if source.location().loan.is_some() { &self.repo } else { source };
            provider::of(lane.provider).make(repository, path, head, &self.env_for(lane, path))?
        };
        worktree.share_filter_keys()?;
        let progress = self.context.progress;
        let progress = |done, total| progress.files(done, total);
        let filling = Filling { lfs_pointers: lane.lfs == Lfs::Pointers, progress: &progress };
        let filled = provider::of(lane.provider).fill(source, &worktree, filling);
        progress(0, 0);
        let mut notes = Vec::from_iter(filled?);

        if worktree.uses_lfs() && provider::of(lane.provider).capabilities().lfs_pointers {
            notes.push(match lane.lfs {
                Lfs::Pointers => "LFS files are pointers here; `git lfs pull` fetches their content.".to_owned(),
                Lfs::Content => "LFS files are expanded in full; `--lfs pointers` leaves them as pointers.".to_owned(),
            });
        }
        if source.location().work_dir.is_some() {
            notes.extend(included::copy(source, &worktree)?);
            notes.extend(self.copy_hooks(source, &worktree)?);
        }
        Ok((worktree, notes))
    }

    pub(super) fn copy_submodules(&self, source: &Repo, worktree: &Repo) -> Result<()> {
        if self.settings().submodules {
            worktree.copy_submodules(source)?;
        }
        Ok(())
    }

    /// A relative `core.hooksPath` often names a generated folder, which a new checkout lacks.
    fn copy_hooks(&self, source: &Repo, worktree: &Repo) -> Result<Option<String>> {
        let (from, to) = (source.work_dir()?, worktree.work_dir()?);
        let folder = worktree.location().hooks_paths(self.env)?.pop();
        let Some(folder) = folder.filter(|folder| from.join(folder).is_dir() && !to.join(folder).exists()) else {
            return Ok(None);
        };
        let is_inside = !folder.components().any(|part| part == std::path::Component::ParentDir);
        if !is_inside || source.ignored_among(&[folder.join("pre-commit")])?.is_empty() {
            let folder = folder.display();
            self.context
                .progress
                .warn(&format!("the hooks in {folder} are missing from the lane; commit or ignore that folder"));
            return Ok(None);
        }
        copy_tree(from, to, &folder)?;
        Ok(Some(format!("Copied the hooks in {}", folder.display())))
    }

    /// Runs the trusted set-up commands.
    pub(super) fn set_up(&self, lane: &Lane, folder: &Path) -> Result<()> {
        let untrusted = self.policy.untrusted.as_ref().map(|config| &config.lanes.setup);
        let setup = self.trusted_lines(|settings| &settings.setup)?;
        if untrusted.is_some_and(|lines| !lines.is_empty() && *lines != setup) {
            self.context.progress.warn("the set-up commands in .lanekeeper.toml do not run until `lanekeeper trust`");
        }
        for line in &setup {
            self.context.progress.note(&format!("Setting up: {line}"));
            let finished = self.run_in(folder, lane, line.as_bytes(), Author::Person)?;
            if let Some(how) = finished.failure {
                return Err(Error::Setup { line: line.clone(), how, output: finished.output });
            }
        }
        Ok(())
    }

    /// Runs the repository's `post-checkout` hooks as `git worktree add` would, and says whether there were any.
    pub(super) fn announce_checkout(&self, lane: &Lane, worktree: &Repo) -> Result<bool> {
        const EVENT: &str = "post-checkout";
        let location = worktree.location();
        let hooks = location.hooks_paths(self.env)?.pop().unwrap_or_else(|| location.common_dir.join("hooks"));
        let file = Some(location.top().join(hooks).join(EVENT));
        let file = file.filter(|file| rustix::fs::access(file, rustix::fs::Access::EXEC_OK).is_ok());
        let file = file.map(|file| crate::rules::quoted(file.as_os_str().as_encoded_bytes()));
        let hooks: Vec<_> = worktree.configured_hooks(EVENT).into_iter().chain(file).collect();
        for hook in &hooks {
            let head = worktree.commit_of("HEAD".into())?;
            let line = [hook, format!(" {} {head} 1", head.null()).as_bytes()].concat();
            let finished = self.run_in(location.top(), lane, &line, Author::Person)?;
            if let Some(how) = finished.failure {
                self.context.progress.warn(&format!("the post-checkout hook {how}\n{}", finished.output));
            }
        }
        Ok(!hooks.is_empty())
    }
}
