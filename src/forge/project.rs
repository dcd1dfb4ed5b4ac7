//! Which project, on which forge, a remote is.

use std::fmt;

use bstr::{BStr, BString, ByteSlice};

use super::hosts::{ForgeKind, Hosts, web_host, without_port};
use super::{Error, Result};
use crate::repo::{Address, Repo};
use crate::store::redact;
use crate::sys::Environment;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Project {
    pub kind: ForgeKind,
    pub host: String,
    /// Two or more plain names with slashes between, so it is safe in a URL.
    pub path: String,
}

impl Project {
    pub fn owner(&self) -> &str {
        self.path.split('/').next().unwrap_or_default()
    }
}

/// Finds the projects that a repository's remotes, or a person, name.
pub struct Projects<'a> {
    repo: &'a Repo,
    hosts: Hosts,
    /// The kind that the person has said it is.
    kind: Option<ForgeKind>,
}

impl<'a> Projects<'a> {
    pub fn new(repo: &'a Repo, kind: Option<ForgeKind>, env: &Environment) -> Self {
        let configured = || repo.config("lanekeeper.forge")?.to_str().ok()?.parse().ok();
        Self { repo, hosts: Hosts::of(env), kind: kind.or_else(configured) }
    }

    /// The project that a remote fetches from. As in git's config, a URL may stand for a remote.
    pub fn of_remote(&self, remote: &str) -> Result<Project> {
        let mut urls = self.repo.remote_urls(remote)?;
        urls.extend((urls.is_empty() && Address::parse(remote.into()).is_some()).then(|| remote.into()));
        let written = urls.last().ok_or_else(|| Error::NoRemote(remote.to_owned()))?;
        let addresses: Vec<&BString> = urls.iter().filter(|url| Address::parse(url.as_bstr()).is_some()).collect();
        let first = self.at(addresses.first().unwrap_or(&written).as_bstr());
        // `insteadOf` may lead to a mirror or a proxy.
        first.or_else(|error| self.at(written.as_bstr()).map_err(|_| error))
    }

    /// The project on the same forge as `project` that a push to the remote reaches, if that is not `project` itself.
    pub fn fork_at(&self, remote: &str, project: &Project) -> Option<Project> {
        let pushed = self.repo.remote_push_urls(remote).into_iter().filter_map(|url| self.at(url.as_bstr()).ok());
        let mut near: Vec<_> = pushed.filter(|it| it.host == project.host).collect();
        if near.is_empty() {
            near.extend(self.of_remote(remote).ok().filter(|it| it.host == project.host));
        }
        let has_project = near.iter().any(|it| it.path.eq_ignore_ascii_case(&project.path));
        near.into_iter().next().filter(|_| !has_project)
    }

    /// Reads a URL, `HOST/OWNER/NAME`, or `OWNER/NAME` on the same host as `near`.
    pub fn named(&self, name: &str, near: Option<&Project>) -> Result<Project> {
        let is_host = |first: &str| {
            let first = first.to_lowercase();
            // A GitLab group may have a dot in its name, and groups below it.
            let could_be_group = near.is_some_and(|near| near.kind == ForgeKind::GitLab) && self.kind.is_none();
            self.hosts.find(&first).is_some()
                || first.contains(':')
                || first.contains('.') && (!could_be_group || ForgeKind::by_name(&first).is_some())
        };
        let has_host = name.split_once('/').is_some_and(|(first, rest)| rest.contains('/') && is_host(first));
        match near {
            _ if name.contains("://") || name.contains('@') => self.at(name.into()),
            Some(near) if !has_host => {
                let path = name.trim_matches('/');
                checked(Project { path: path.strip_suffix(".git").unwrap_or(path).to_owned(), ..near.clone() })
            }
            _ => self.at(format!("https://{name}").as_str().into()),
        }
    }

    fn at(&self, url: &BStr) -> Result<Project> {
        let Address { host, path } =
            Address::parse(url).ok_or_else(|| Error::NoProject(redact(&url.to_str_lossy())))?;
        let by_ssh = Address::goes_by_ssh(url);
        let host = if by_ssh { self.hosts.behind_alias(&host) } else { host };
        let known = self.hosts.find(&host);
        let kind = self.kind.or(known.map(|it| it.kind)).or_else(|| ForgeKind::by_name(&host));
        let kind = kind.ok_or_else(|| Error::UnknownForge(host.clone()))?;
        let host = match (known, kind) {
            (Some(known), _) => &known.name,
            (None, ForgeKind::GitHub) => web_host(without_port(&host)),
            (None, ForgeKind::GitLab) => web_host(host.strip_suffix(":443").unwrap_or(&host)),
        };
        let subfolder = known.and_then(|it| it.subfolder.as_deref()).filter(|_| !by_ssh);
        let below = subfolder.and_then(|folder| path.strip_prefix(folder)?.strip_prefix('/'));
        let path = below.filter(|rest| rest.contains('/')).unwrap_or(&path).to_owned();
        checked(Project { kind, host: host.to_owned(), path })
    }
}

fn checked(project: Project) -> Result<Project> {
    let is_plain = |name: &str| {
        !name.trim_matches('.').is_empty()
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    let is_sound =
        project.path.contains('/') && project.path.split('/').all(is_plain) && !project.host.starts_with('-');
    if is_sound { Ok(project) } else { Err(Error::NoProject(redact(&project.to_string()))) }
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
            ("https://www.github.com/acme/shop/", Some("github.com acme/shop")),
            ("/srv/git/shop.git", None),
            ("file:///srv/git/shop.git", None),
        ] {
            let found = Address::parse(url.into()).map(|found| format!("{} {}", web_host(&found.host), found.path));
            assert_eq!(found.as_deref(), expected, "{url}");
        }
    }
}
