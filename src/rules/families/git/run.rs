//! One run of git: where its repository is, what that holds, and how much an effect there matters.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::{BStr, BString, ByteSlice};

use super::table::*;
use crate::rules::paths::{Last, Zone, known_part};
use crate::rules::reader::{ProgramCall, Reader, Site};
use crate::rules::text::{HOLE, Text, bytes_of, listed, unknown};
use crate::rules::{BranchChange, BranchChangeKind, Effect, GitCall, GitPlace, Ownership, Reach, Rule, Side, Tier};

pub struct Git<'c, 'a, 'w> {
    pub call: &'c mut ProgramCall<'a, 'w>,
    /// With its place resolved and its aliases expanded.
    pub line: Arc<GitCall>,
    /// A folder from which plain git would find the same repository, unless that is unknown or on another host.
    pub repo: Option<PathBuf>,
    /// It overwrites or removes working files.
    pub discards_files: bool,
    /// It discards something that cannot be named, and so cannot be saved.
    pub discards_unknown: bool,
}

impl<'c, 'a, 'w> Git<'c, 'a, 'w> {
    /// Reads the global options, and moves the reader to the folder that they name.
    pub fn start(call: &'c mut ProgramCall<'a, 'w>) -> Self {
        let reader = &mut *call.reader;
        let nowhere = || unknown().as_path().to_owned();
        let cwd = reader.scope.cwd.clone().filter(|_| reader.scope.site == Site::Here).unwrap_or_else(nowhere);
        let mut line = GitCall::parse(call.program, call.args.to_vec(), &cwd, |name| reader.exported(name));
        let GitPlace { dir, git_dir, work_tree } = &mut line.place;
        for path in [dir].into_iter().chain(git_dir).chain(work_tree).filter(|path| **path != cwd) {
            *path = reader.resolve(bytes_of(path), Last::Follow).unwrap_or_else(nowhere);
        }
        reader.scope.cwd = located(&line.place.dir).map(Path::to_owned);
        let repo = repository_folder(&line.place, reader).map(Path::to_owned);
        let mut git = Self { call, line: Arc::new(line), repo, discards_files: false, discards_unknown: false };
        git.read_includes();
        if git.line.built_in().is_none() {
            git.line = Arc::new(GitCall::clone(&git.line).with_aliases_expanded(|key| git.setting(key)));
        }
        git
    }

    /// A folder in which the repository's refs and config can be looked up now.
    pub fn known_repo(&self) -> Option<PathBuf> {
        let repo = self.repo.as_ref()?;
        let added_to = self.call.reader.new_checkout(repo).and_then(|(_, new)| new.added_to.as_ref());
        Some(added_to.unwrap_or(repo).clone()).filter(|dir| bytes_of(dir).is_known())
    }

    pub fn top(&self) -> Option<PathBuf> {
        let on_disk = || Some(self.call.reader.world.checkout(&self.known_repo()?)?.top);
        self.new_top().map(Path::to_owned).or_else(on_disk)
    }

    /// The top of the files that git works on.
    pub fn work_top(&self) -> Option<PathBuf> {
        let place = self.known_place()?;
        place.work_tree.or(place.git_dir.and(Some(place.dir))).or_else(|| self.top())
    }

    pub fn known_place(&self) -> Option<GitPlace> {
        let place = &self.line.place;
        let mut paths = [&place.dir].into_iter().chain(&place.git_dir).chain(&place.work_tree);
        paths.all(|path| bytes_of(path).is_known()).then(|| place.clone())
    }

    /// Each value of a config key: those that the line sets, or else those on disk.
    pub fn settings(&self, key: &str) -> Vec<BString> {
        let earlier =
            self.call.reader.git_settings.iter().filter(|(name, _)| name.eq_ignore_ascii_case(key.as_bytes()));
        let given: Vec<_> = earlier.map(|(_, value)| value).chain(self.line.values_of(key)).cloned().collect();
        if given.is_empty() { self.settings_on_disk(key) } else { given }
    }

    pub fn settings_on_disk(&self, key: &str) -> Vec<BString> {
        let world = self.call.reader.world;
        // A repository that is still to be made has none of the config of the one around it.
        let is_unmade =
            |dir: &Path| self.new_top().is_some_and(|top| dir.starts_with(top) && world.entry(top).is_none());
        match self.known_repo().as_ref().or(self.repo.as_ref()) {
            _ if self.call.scope().site == Site::Away => Vec::new(),
            Some(dir) if is_unmade(dir) => world.git_config(Path::new("/"), key),
            Some(dir) => world.git_config(known_part(dir), key),
            None => world.git_config(world.cwd(), key),
        }
    }

    pub fn setting(&self, key: &str) -> Option<BString> {
        self.settings(key).pop()
    }

    /// A boolean setting. Whatever git would not read as false counts as true.
    pub fn switch(&self, key: &str) -> Option<bool> {
        self.setting(key).map(|value| !listed("false no off 0", value.to_ascii_lowercase()))
    }

    pub fn current_branch(&self) -> Option<BString> {
        let switched = self.call.reader.branches.get(&self.top()?).cloned();
        switched.unwrap_or_else(|| self.call.reader.world.current_branch(&self.known_repo()?))
    }

    pub fn is_revision(&self, revision: &[u8]) -> bool {
        self.known_repo()
            .is_some_and(|dir| revision.is_known() && self.call.reader.world.is_revision(&dir, revision.as_bstr()))
    }

    pub fn hit(&mut self, rule: &'static Rule) -> &mut Effect {
        let dir = self.repo.as_deref().map(|dir| known_part(dir).to_owned()).filter(|_| rule.reach < Reach::Shared);
        let effect = self.call.effect(rule);
        if effect.writes.is_empty() {
            effect.writes.extend(dir);
        }
        effect
    }

    /// Records a change to a local branch. `None` is the current one.
    pub fn moves(&mut self, rule: &'static Rule, branch: Option<&BStr>, kind: BranchChangeKind) {
        let name = branch.map(BString::from).or_else(|| self.current_branch());
        let change = name.map(|name| BranchChange {
            repo: self.known_repo(),
            name: is_one_ref(&name).then_some(name),
            kind,
            side: Side::Local,
        });
        self.hit(rule).branches.extend(change);
    }

    pub fn finish(mut self) {
        self.relocate();
        for effect in self.call.take_effects() {
            self.call.add(Effect { git: Some(self.line.clone()), ..effect });
        }
    }

    /// Where `core.worktree` sends git, which starts at the git folder.
    fn configured_work_tree(&self) -> Option<PathBuf> {
        let (reader, named) = (&*self.call.reader, self.setting("core.worktree")?);
        let on_disk = || Some(reader.world.checkout(&self.known_repo()?)?.git_dir);
        let git_dir = self.new_top().map(|top| top.join(".git")).or_else(on_disk)?;
        let found = reader.resolve(bytes_of(&git_dir.join(named.as_path())), Last::Follow).filter(|_| named.is_known());
        Some(found.unwrap_or_else(|| unknown().as_path().to_owned()))
    }

    /// The rules are written for the workspace's repository. A scratch one matters less, and any other more.
    fn relocate(&mut self) {
        let effects = self.call.take_effects();
        let is_local = |effect: &Effect| {
            let is_ours =
                effect.rule.id.starts_with("git.") && effect.tier > Tier::ReadOnly && effect.reach <= Reach::History;
            is_ours && !(std::ptr::eq(effect.rule, &GIT_FETCH) && effect.writes.is_empty())
        };
        let (local, others): (Vec<_>, Vec<_>) = effects.into_iter().partition(is_local);
        others.into_iter().for_each(|effect| self.call.add(effect));
        if local.is_empty() {
            return;
        }
        // Given only a git folder, git takes the folder that it runs in for the work tree.
        let GitPlace { dir, work_tree, .. } = self.line.place.clone();
        let reader = &*self.call.reader;
        let ownership = self.repo.as_ref().map_or(Ownership::Nothing, |dir| reader.ownership(dir));
        let configured = || self.configured_work_tree().filter(|_| ownership != Ownership::Nothing);
        let work_tree = work_tree.or_else(|| self.discards_files.then(|| configured().unwrap_or(dir)));
        let work_tree = work_tree.filter(|it| Some(it) != self.repo.as_ref());
        let is_own = |folder: &Path| reader.is_scratch(folder) || reader.is_own_folder(folder);
        let other_files = work_tree.as_deref().map(located).filter(|folder| !folder.is_some_and(is_own));
        let lasting =
            (ownership != Ownership::Repository).then_some(self.repo.as_deref()).into_iter().chain(other_files);
        let zones: Vec<_> = lasting.map(|folder| Some(reader.zone(folder?))).collect();
        let local = match (ownership, other_files) {
            (Ownership::Repository, None) => return self.excuse(local),
            (Ownership::Worktree, None) => self.excuse_in_own_worktree(local),
            _ => local,
        };
        if local.is_empty() {
            return;
        }
        let is_outside = zones.contains(&Some(Zone::Outside));
        if is_outside {
            self.hit(&GIT_ELSEWHERE);
        }
        for mut effect in local {
            if effect.tier > Tier::Dev && zones.contains(&None) {
                effect.reach = Reach::Shared;
            } else if is_outside || (effect.tier > Tier::Dev && zones.contains(&Some(Zone::Temp))) {
                effect.reach = Reach::Machine;
            }
            effect.writes.extend(work_tree.as_deref().and_then(located).map(|folder| known_part(folder).to_owned()));
            self.call.add(effect);
        }
        if self.discards_unknown && self.call.scope().site == Site::Here {
            self.call.doubt("what git would discard");
        }
    }
}

/// The path, unless even its start is unknown.
fn located(path: &Path) -> Option<&Path> {
    (bytes_of(path).first() != Some(&HOLE)).then_some(path)
}

fn repository_folder<'p>(place: &'p GitPlace, reader: &Reader) -> Option<&'p Path> {
    let Some(git_dir) = &place.git_dir else { return located(&place.dir) };
    let named = located(git_dir.parent().filter(|_| git_dir.ends_with(".git")).unwrap_or(git_dir))?;
    // Hooks run with `GIT_DIR` naming the repository that they are in anyway.
    let is_same = |dir: &&Path| {
        reader.world.checkout(known_part(dir)).is_some_and(|it| it.top == named || named.starts_with(it.common_dir))
    };
    located(&place.dir).filter(is_same).or(Some(named))
}

/// Whether a name says by itself which ref it is, as `@{-1}` and `*` do not.
pub fn is_one_ref(name: &[u8]) -> bool {
    name.is_known() && !name.contains_str("@{") && !name.contains(&b'*')
}
