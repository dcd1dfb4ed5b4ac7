//! Remotes: which one a branch goes to, where it is, and pushing to it.

use bstr::{BStr, BString, ByteSlice};

use super::error::{Doing, Result};
use super::names::BranchName;
use super::repository::Repo;
use super::subprocess::Git;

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
}

impl Repo {
    pub fn remote_names(&self) -> Vec<String> {
        self.gix.remote_names().iter().map(ToString::to_string).collect()
    }

    /// Each URL that a push to this remote, or to this URL, would reach.
    pub fn push_urls(&self, remote: &BStr) -> Vec<BString> {
        let found = self.gix.try_find_remote(remote).unwrap_or_else(|| self.gix.remote_at(remote));
        found.iter().flat_map(|found| found.urls(gix::remote::Direction::Push)).map(gix::Url::to_bstring).collect()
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
        Ok(found.url(gix::remote::Direction::Fetch).map(gix::Url::to_bstring).into_iter().chain([written]).collect())
    }

    /// Pushes one refspec and nothing else, through the repository's hooks, as the user's own push would go.
    pub fn push(&self, remote: &str, refspec: &str) -> Result<()> {
        let git = Git::with_hooks(self.location.top(), &self.env)?.args([
            "push",
            "--quiet",
            "--no-follow-tags",
            "--",
            remote,
        ]);
        git.arg(refspec).run().map(drop)
    }
}
