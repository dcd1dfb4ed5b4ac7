//! The pre-push hook's door. git says what a push really does, and that is judged under the words that were typed.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;

use super::admit::{GateRequest, Outcome};
use super::assess::Gate;
use super::error::{Error, Result};
use super::in_hook::is_git;
use super::operation::Operation;
use super::world::Disk;
use crate::authority::grant::Door;
use crate::repo::{Address, BranchName, ObjectId, Repo};
use crate::rules::{self, Analysis, GitCall, OrdinaryWork, Step, Tier};
use crate::store::Session;
use crate::sys::{self, Peer};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pusher {
    Git,
    /// `run`, for a sandbox.
    Relay,
}

/// One line of the hook's input.
struct Update<'a> {
    /// The remote's ref, in full.
    name: &'a [u8],
    old: Option<ObjectId>,
    new: Option<ObjectId>,
}

impl<'a> Update<'a> {
    fn parse(line: &'a [u8]) -> Option<Self> {
        let mut fields = line.rsplitn_str(4, " ");
        let (old, name, new) = (fields.next()?, fields.next()?, fields.next()?);
        let id = |hex| ObjectId::from_hex(hex).ok().filter(|id| !id.is_null());
        Some(Self { name, old: id(old), new: id(new) })
    }

    /// The command that would do just this. `force` is its flag, should it need one.
    fn command(&self, repo: &Repo, remote: &OsStr, force: &str) -> Vec<OsString> {
        let is_tag = self.name.starts_with(b"refs/tags/");
        let overwrites =
            self.old.zip(self.new).is_some_and(|(old, new)| old != new && (is_tag || !repo.is_ancestor(old, new)));
        let source = self.new.map(|id| id.to_string()).unwrap_or_default();
        let refspec = OsStr::from_bytes(&[source.as_bytes(), b":", self.name].concat()).to_owned();
        let words = ["git", "push"].into_iter().chain(overwrites.then_some(force));
        words.map(OsString::from).chain([remote.to_owned(), refspec]).collect()
    }

    fn new_branch(&self) -> Option<BranchName> {
        self.name.strip_prefix(b"refs/heads/").filter(|_| self.old.is_none() && self.new.is_some()).map(BranchName::new)
    }
}

impl Gate {
    pub(super) fn pre_push(
        &self,
        repo: &Repo,
        remote: &OsStr,
        url: &OsStr,
        input: &[u8],
        pusher: Pusher,
    ) -> Result<Outcome> {
        let (world, updates) = (self.world(), input.lines().filter_map(Update::parse).collect::<Vec<_>>());
        let typed = typed_push(&self.peer).filter(|_| !updates.is_empty());
        let typed = typed.and_then(|(argv, _)| rules::read_argv(&argv, &world).steps.into_iter().next());
        let is_leased =
            |step: &Step| step.effects.iter().any(|it| matches!(it.ordinary, Some(OrdinaryWork::Push(Some(_)))));
        let force = if typed.as_ref().is_some_and(is_leased) { "--force-with-lease=:" } else { "--force" };
        // Only the URL shows for certain whether the push stays among the session's own repositories.
        let stays = is_own_remote(url, &world);
        let target = if stays || is_own_remote(remote, &world) { url } else { remote };
        let read = |update: &Update<'_>| rules::read_argv(&update.command(repo, target, force), &world).steps;
        let mut steps: Vec<_> = updates.iter().flat_map(read).collect();
        // The words are read by the sandbox's config, which could make the remote look like a scratch repository.
        let is_mild = |step: &Step| step.effects.iter().all(|effect| effect.tier < Tier::System);
        if pusher == Pusher::Relay && (steps.len() != updates.len() || steps.iter().any(is_mild)) {
            return Err(Error::DisguisedRemote(remote.to_string_lossy().into()));
        }
        if !leads_to(repo, remote, url) {
            steps.iter_mut().flat_map(|step| &mut step.effects).for_each(|effect| effect.ordinary = None);
        }
        // The user's rules and approvals name the command as it was typed.
        if let Some(typed) = typed {
            steps = vec![Step { effects: steps.into_iter().flat_map(|step| step.effects).collect(), ..typed }];
        }
        let outcome =
            self.admit(&GateRequest::new(Door::GitHook, Operation::Known(&Analysis { parsed: true, steps })))?;
        if matches!(outcome, Outcome::Run(_)) && !stays {
            self.own(updates.iter().filter_map(Update::new_branch).collect());
        }
        Ok(outcome)
    }

    /// Notes the branches that the session is the first to push. Without the note, forcing them only asks.
    fn own(&self, branches: Vec<BranchName>) {
        if !branches.is_empty() {
            let add = |session: &mut Session| {
                session.remotes.iter_mut().for_each(|it| it.own_branches.extend(branches.clone()))
            };
            let _ = Session::update(&self.store, &self.session.id, add);
        }
    }
}

/// The `git push` that called the hook.
pub(super) fn typed_push(hook: &Peer) -> Option<(Vec<OsString>, GitCall)> {
    let gits = hook.ancestors().filter(|process| is_git(*process));
    // git starts a remote's helper through one more git.
    let is_helper = |argv: &Vec<OsString>| argv.get(1).is_some_and(|word| word.as_bytes().starts_with(b"remote-"));
    let argv = gits.map_while(sys::arguments_of).find(|argv| !is_helper(argv))?;
    let git = GitCall::from_argv(&argv, &hook.env).filter(|git| git.subcommand == "push")?;
    Some((argv, git))
}

/// Whether a remote or a URL leads only to repositories that the session has made.
pub(super) fn is_own_remote(remote: &OsStr, world: &Disk<'_>) -> bool {
    let argv = ["git".into(), "push".into(), "--".into(), remote.to_owned(), "HEAD".into()];
    rules::read_argv(&argv, world).tier() == Tier::Dev
}

/// Whether the config on disk sends the remote where git is really going, which a `-c` option may have changed.
fn leads_to(repo: &Repo, remote: &OsStr, url: &OsStr) -> bool {
    let (url, configured) = (url.as_bytes().as_bstr(), repo.push_urls(remote.as_bytes().as_bstr()));
    let address = Address::parse(url);
    configured.iter().any(|it| it == url || (address.is_some() && Address::parse(it.as_bstr()) == address))
}
