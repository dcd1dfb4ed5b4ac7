//! Which project, on which forge, a remote is.

use std::fmt;

use bstr::ByteSlice;

use super::{Error, Result};
use crate::names::named_enum;
use crate::repo::{Address, Repo};
use crate::store::redact;
use crate::sys::Environment;

named_enum! {
    "forge" enum ForgeKind {
        GitHub = "github",
        GitLab = "gitlab",
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Project {
    pub kind: ForgeKind,
    pub host: String,
    /// Two or more plain names with slashes between, so it is safe in a URL.
    pub path: String,
}

impl Project {
    pub fn of_remote(repo: &Repo, remote: &str, kind: Option<ForgeKind>, env: &Environment) -> Result<Self> {
        let urls = repo.remote_urls(remote)?;
        let written = urls.last().ok_or_else(|| Error::NoRemote(remote.to_owned()))?;
        let address = urls.iter().find_map(|url| Address::parse(url.as_bstr()));
        Self::at(address.ok_or_else(|| Error::NoProject(redact(&written.to_str_lossy())))?, repo, kind, env)
    }

    /// Reads a URL, `HOST/OWNER/NAME`, or `OWNER/NAME` on the same host as `near`.
    pub fn named(
        name: &str,
        near: Option<&Self>,
        repo: &Repo,
        kind: Option<ForgeKind>,
        env: &Environment,
    ) -> Result<Self> {
        let has_host = name.split_once('/').is_some_and(|(first, rest)| first.contains('.') && rest.contains('/'));
        let url = match near {
            _ if name.contains("://") || name.contains('@') => name.to_owned(),
            Some(near) if !has_host => format!("https://{}/{name}", near.host),
            _ => format!("https://{name}"),
        };
        let address = Address::parse(url.as_str().into()).ok_or_else(|| Error::NoProject(redact(name)))?;
        Self::at(address, repo, kind, env)
    }

    fn at(Address { host, path }: Address, repo: &Repo, kind: Option<ForgeKind>, env: &Environment) -> Result<Self> {
        let is_plain = |name: &str| {
            !name.trim_matches('.').is_empty()
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        };
        if !path.contains('/') || !path.split('/').all(is_plain) || host.starts_with('-') {
            return Err(Error::NoProject(redact(&format!("{host}/{path}"))));
        }
        let host = web_host(&host).to_owned();
        let configured = || repo.config("lanekeeper.forge")?.to_str().ok()?.parse().ok();
        let kind = kind.or_else(configured).or_else(|| ForgeKind::of_host(&host, env));
        Ok(Self { kind: kind.ok_or_else(|| Error::UnknownForge(host.clone()))?, host, path })
    }

    pub fn owner(&self) -> &str {
        self.path.split('/').next().unwrap_or_default()
    }
}

/// The public forges, for their second SSH hosts and for aliases such as `github.com-work`.
fn web_host(host: &str) -> &str {
    let host = host
        .strip_prefix("ssh.")
        .or(host.strip_prefix("altssh."))
        .filter(|rest| rest.starts_with("git"))
        .unwrap_or(host);
    let is_alias =
        |public: &&str| host.strip_prefix(public).is_some_and(|rest| rest.starts_with('-') && !rest.contains('.'));
    ["github.com", "gitlab.com"].into_iter().find(is_alias).unwrap_or(host)
}

impl ForgeKind {
    fn of_host(host: &str, env: &Environment) -> Option<Self> {
        let names_it = |variable| {
            env.text(variable).is_some_and(|value| value.trim_end_matches('/').rsplit('/').next() == Some(host))
        };
        let is_github = names_it("GH_HOST") || host.contains("github") || host.ends_with(".ghe.com");
        let is_gitlab = names_it("GITLAB_HOST") || host.contains("gitlab");
        is_github.then_some(Self::GitHub).or(is_gitlab.then_some(Self::GitLab))
    }
}

impl fmt::Display for Project {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.host, self.path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_url_gives_the_web_host_and_the_path() {
        for (url, expected) in [
            ("git@github.com:acme/shop.git", Some("github.com acme/shop")),
            ("git@github.com-work:acme/shop", Some("github.com acme/shop")),
            ("ssh://git@ssh.github.com:443/acme/shop.git", Some("github.com acme/shop")),
            ("https://me:secret@GitLab.example.com:8443/a/b/c.git/", Some("gitlab.example.com:8443 a/b/c")),
            ("/srv/git/shop.git", None),
            ("file:///srv/git/shop.git", None),
        ] {
            let found = Address::parse(url.into()).map(|found| format!("{} {}", web_host(&found.host), found.path));
            assert_eq!(found.as_deref(), expected, "{url}");
        }
    }
}
