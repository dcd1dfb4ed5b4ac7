//! Remotes: which one a branch goes to, where it is, and pushing to it.

use std::path::Path;

use bstr::{BStr, BString, ByteSlice};
pub use gix::remote::Direction;

use super::error::{Doing, Result};
use super::names::{BranchName, RefName, name_of, path_of};
use super::repository::Repo;
use super::subprocess::Git;

/// A fetch that changes only what it is told to.
pub(super) const FETCH: [&str; 5] =
    ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];

/// The setting that, when false, keeps our pre-push hook from sending notes.
pub const PUSH_NOTES_SETTING: &str = "lanekeeper.pushNotes";

/// A repository on another host.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Address {
    /// With its port, if it is reached over HTTP on an unusual one.
    pub host: String,
    /// Such as `owner/name`.
    pub path: String,
}

impl Address {
    /// Reads a URL in any form that git does. `None` for a folder on this machine.
    pub fn parse(url: &BStr) -> Option<Self> {
        let url = gix::url::parse(url).ok()?;
        let is_http = matches!(url.scheme, gix::url::Scheme::Http | gix::url::Scheme::Https);
        let port = url.port.filter(|_| is_http).map(|port| format!(":{port}")).unwrap_or_default();
        let path = url.path.to_str().ok()?.trim_matches('/');
        let path = path.strip_suffix(".git").unwrap_or(path).to_owned();
        Some(Self { host: url.host()?.to_lowercase() + &port, path })
    }

    /// Whether git would start ssh for this URL, whose host may then be an alias.
    pub fn goes_by_ssh(url: &BStr) -> bool {
        gix::url::parse(url).is_ok_and(|url| url.scheme == gix::url::Scheme::Ssh)
    }
}

/// A remote's URLs, as git rewrites them. A folder's path is absolute.
#[derive(Debug, Clone)]
pub struct Remote {
    pub name: String,
    fetch: Vec<BString>,
    push: Vec<BString>,
}

impl Remote {
    /// Its URL that leads where `url` does.
    pub fn url_like(&self, url: &BStr, direction: Direction) -> Option<&BStr> {
        let known = if direction == Direction::Push { &self.push } else { &self.fetch };
        // A relative path means another folder in each checkout.
        let is_like = |known: &&BString| match (Address::parse(known.as_bstr()), Address::parse(url)) {
            (None, None) => folder_in(url).is_some_and(|it| it.is_relative() || Some(it) == folder_in(known.as_bstr())),
            (known, given) => known == given,
        };
        known.iter().find(is_like).map(|known| known.as_bstr())
    }

    /// Those of its URLs that are on this machine.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.fetch.iter().chain(&self.push).filter_map(|url| folder_in(url.as_bstr()))
    }
}

fn folder_in(url: &BStr) -> Option<&Path> {
    Address::parse(url).is_none().then(|| path_of(url.strip_prefix(b"file://").unwrap_or(url)))
}

/// The remote's branch that a local one follows, or would be pushed to.
#[derive(Debug, Clone)]
pub struct Upstream {
    pub remote: String,
    pub branch: BranchName,
}

impl Upstream {
    pub fn tracking_ref(&self) -> RefName {
        RefName::tracking(self.remote.as_bytes(), self.branch.bytes())
    }
}

impl std::fmt::Display for Upstream {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.remote, self.branch)
    }
}

impl Repo {
    /// What `git pull` would bring into the branch. With nothing set, that is its namesake where it would be pushed.
    pub fn upstream(&self, branch: &BranchName) -> Option<Upstream> {
        let setting = |key: &str| self.config(&format!("branch.{branch}.{key}"));
        let set = setting("remote").zip(setting("merge").and_then(|name| RefName::new(name).branch()));
        let set = set.map(|(remote, branch)| Upstream { remote: remote.to_string(), branch });
        let known = |upstream: &Upstream| self.remote_names().contains(&upstream.remote);
        set.filter(known).or_else(|| self.push_destination(branch))
    }

    /// `None` if there is no remote to push to.
    pub fn push_destination(&self, branch: &BranchName) -> Option<Upstream> {
        let remote = self.push_remote(Some(branch));
        self.remote_names().contains(&remote).then(|| Upstream { remote, branch: branch.clone() })
    }

    /// Brings the remote-tracking branch up to date, and nothing else.
    pub fn fetch(&self, upstream: &Upstream) -> Result<()> {
        let refspec = [&b"+"[..], upstream.branch.full().bytes(), b":", upstream.tracking_ref().bytes()].concat();
        Git::with_hooks(self.location.top(), &self.env)?
            .args(FETCH)
            .args(["--", &upstream.remote])
            .bytes(&refspec)
            .run()
            .map(drop)
    }

    pub fn remotes(&self) -> Vec<Remote> {
        let absolute = |url: &gix::Url| {
            let url = url.to_bstring();
            let relative = folder_in(url.as_bstr()).filter(|folder| folder.is_relative());
            relative.map(|it| name_of(&self.location.main_checkout().join(it)).to_owned()).unwrap_or(url)
        };
        let read = |name: String| {
            let found = self.gix.find_remote(&*name).ok()?;
            let [fetch, push] = [Direction::Fetch, Direction::Push].map(|way| found.urls(way).map(absolute).collect());
            Some(Remote { name, fetch, push })
        };
        self.remote_names().into_iter().filter_map(read).collect()
    }

    pub fn remote_names(&self) -> Vec<String> {
        self.gix.remote_names().iter().map(ToString::to_string).collect()
    }

    /// Each URL that a push to this remote, or to this URL, would reach.
    pub fn push_urls(&self, remote: &BStr) -> Vec<BString> {
        let found = self.gix.try_find_remote(remote).unwrap_or_else(|| self.gix.remote_at(remote));
        found.iter().flat_map(|found| found.urls(Direction::Push)).map(gix::Url::to_bstring).collect()
    }

    /// The remote that git would push a branch to.
    pub fn push_remote(&self, branch: Option<&BranchName>) -> String {
        let of_branch = |key: &str| self.config(&format!("branch.{}.{key}", branch?));
        let chosen =
            of_branch("pushRemote").or_else(|| self.config("remote.pushDefault")).or_else(|| of_branch("remote"));
        let names = self.remote_names();
        let only = names.first().filter(|_| names.len() == 1).cloned();
        chosen.filter(|name| name != ".").map(|name| name.to_string()).or(only).unwrap_or_else(|| "origin".to_owned())
    }

    /// A remote's URL as git rewrites it, then as it is written. Empty if there is no such remote.
    pub fn remote_urls(&self, remote: &str) -> Result<Vec<BString>> {
        let Some(written) = self.config(&format!("remote.{remote}.url")) else { return Ok(Vec::new()) };
        let found = self.gix.find_remote(remote).doing(format!("read the remote {remote}"))?;
        Ok(found.url(Direction::Fetch).map(gix::Url::to_bstring).into_iter().chain([written]).collect())
    }

    /// The same for the URLs that pushes go to.
    pub fn remote_push_urls(&self, remote: &str) -> Vec<BString> {
        let written = self.config(&format!("remote.{remote}.pushurl"));
        self.push_urls(remote.into()).into_iter().chain(written).collect()
    }

    /// Pushes one refspec and nothing else, through the repository's hooks, as the user's own push would go.
    pub fn push(&self, remote: &str, refspec: &str) -> Result<()> {
        let git = Git::with_hooks(self.location.top(), &self.env)?.setting(PUSH_NOTES_SETTING, "false");
        git.args(["push", "--quiet", "--no-follow-tags", "--", remote, refspec]).run().map(drop)
    }
}
