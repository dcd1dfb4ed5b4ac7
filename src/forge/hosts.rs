//! Which forge a host's name stands for, by what `gh`, `glab` and `ssh` are set up with.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;

use crate::names::named_enum;
use crate::sys::{self, Environment, yaml};

const SSH_TIMEOUT: Duration = Duration::from_secs(30);

named_enum! {
    "forge" enum ForgeKind {
        GitHub = "github",
        GitLab = "gitlab",
    }
}

impl ForgeKind {
    /// A guess, for a host that neither tool knows.
    pub(super) fn by_name(host: &str) -> Option<Self> {
        let is_github = host.contains("github") || without_port(host).ends_with(".ghe.com");
        is_github.then_some(Self::GitHub).or(host.contains("gitlab").then_some(Self::GitLab))
    }

    /// The variables that name the tool's host, with the one that wins first.
    pub(super) fn host_variables(self) -> &'static [&'static str] {
        match self {
            Self::GitHub => &["GH_HOST"],
            Self::GitLab => &["GITLAB_HOST", "GITLAB_URI", "GL_HOST"],
        }
    }
}

/// A forge that its tool is set up for.
#[derive(Debug)]
pub(super) struct Host {
    pub kind: ForgeKind,
    /// As the tool knows it, which may be with a port.
    pub name: String,
    /// Where a GitLab is below its host's root, without slashes around it.
    pub subfolder: Option<String>,
    /// Its other name, for ssh.
    ssh_name: Option<String>,
}

impl Host {
    /// Reads `[SCHEME://]HOST[/SUBFOLDER]`.
    pub fn at(kind: ForgeKind, place: &str) -> Self {
        let place = place.split_once("://").map_or(place, |(_, rest)| rest);
        let (name, below) = place.split_once('/').unwrap_or((place, ""));
        Self { kind, name: name.to_lowercase(), subfolder: folder(below), ssh_name: None }
    }
}

pub(super) struct Hosts {
    known: Vec<Host>,
    /// The person's, since a sandbox hides these settings and may have changed the variables.
    env: Environment,
}

impl Hosts {
    pub fn of(env: &Environment) -> Self {
        let env = env.outside().in_dir("/");
        let mut known = sys::unconfined({
            let env = env.clone();
            move || logins(&env)
        });
        for (kind, public) in [(ForgeKind::GitHub, "github.com"), (ForgeKind::GitLab, "gitlab.com")] {
            let named = kind.host_variables().iter().find_map(|variable| env.text(variable));
            for host in named.into_iter().chain([public]).map(|place| Host::at(kind, place)) {
                match known.iter_mut().find(|it| (it.kind, &it.name) == (kind, &host.name)) {
                    Some(same) => same.subfolder = same.subfolder.take().or(host.subfolder),
                    None => known.push(host),
                }
            }
        }
        Self { known, env }
    }

    /// The web, the API and ssh may each have a port of their own, so one that differs still matches.
    pub fn find(&self, name: &str) -> Option<&Host> {
        let bare = without_port(name);
        let by = |matches: &dyn Fn(&Host) -> bool| self.known.iter().find(|host| matches(host));
        by(&|host| host.name == name)
            .or_else(|| by(&|host| host.name == bare))
            .or_else(|| by(&|host| host.ssh_name.as_deref().map(without_port) == Some(bare)))
            .or_else(|| by(&|host| without_port(&host.name) == web_host(bare)))
    }

    /// The host that ssh would reach for this name, unless the name itself says more.
    pub fn behind_alias(&self, name: &str) -> String {
        let real = self.find(name).is_none().then(|| self.ask_ssh(name)).flatten();
        let says_more = |real: &String| {
            self.find(real).is_some()
                || !name.contains('.')
                || ForgeKind::by_name(name).is_none() && ForgeKind::by_name(real).is_some()
        };
        real.filter(says_more).unwrap_or_else(|| name.to_owned())
    }

    /// `ssh -G` prints its settings for a host, and connects to none.
    fn ask_ssh(&self, name: &str) -> Option<String> {
        let mut ssh = self.env.command(sys::real_program("ssh".as_ref(), &self.env)?);
        ssh.args(["-G", "--", name]);
        let printed = sys::unconfined(move || sys::output_of(&mut ssh, b"", SSH_TIMEOUT)).ok()?.stdout;
        Some(printed.lines().find_map(|line| line.strip_prefix(b"hostname "))?.to_str().ok()?.to_lowercase())
    }
}

/// The hosts in the tools' own files. A file that cannot be read is the tool's to complain of.
fn logins(env: &Environment) -> Vec<Host> {
    let in_home = |folder: &str| env.home().map(|home| home.join(folder));
    let configs = [env.path("XDG_CONFIG_HOME").map(Path::to_owned), in_home(".config")];
    let read = |variable: &str, usual: &[Option<PathBuf>], folder: &str, file: &str| {
        let folders: Vec<_> = match env.get(variable) {
            Some(moved) => vec![env.cwd().join(moved)],
            None => usual.iter().flatten().map(|it| it.join(folder)).collect(),
        };
        let text = folders.iter().find_map(|folder| std::fs::read_to_string(folder.join(file)).ok());
        text.and_then(|text| yaml::settings(&text)).unwrap_or_default()
    };
    let github = read("GH_CONFIG_DIR", &configs, "gh", "hosts.yml");
    let mut known: Vec<_> =
        github.iter().filter_map(|it| Some(Host::at(ForgeKind::GitHub, it.keys.first()?))).collect();
    known.dedup_by(|a, b| a.name == b.name);

    let configs = [&configs[..], &[in_home("Library/Application Support")]].concat();
    let mut gitlab = read("GLAB_CONFIG_DIR", &configs, "glab-cli", "config.yml");
    gitlab.retain(|setting| matches!(&setting.keys[..], [top, _, _] if top == "hosts"));
    for settings in gitlab.chunk_by(|a, b| a.keys[1] == b.keys[1]) {
        let value = |key: &str| {
            let value = settings.iter().find(|setting| setting.keys[2] == key)?.value.as_deref();
            value.filter(|value| !matches!(*value, "" | "~" | "null"))
        };
        let host = Host::at(ForgeKind::GitLab, &settings[0].keys[1]);
        let in_api_host = || Host::at(host.kind, value("api_host")?).subfolder;
        let subfolder = value("subfolder").and_then(folder).or_else(in_api_host);
        known.push(Host { subfolder, ssh_name: value("ssh_host").map(str::to_lowercase), ..host });
    }
    known
}

fn folder(path: &str) -> Option<String> {
    Some(path.trim_matches('/')).filter(|path| !path.is_empty()).map(str::to_owned)
}

pub(super) fn without_port(host: &str) -> &str {
    host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name)
}

/// A forge's name without the prefix of its second host, or the suffix of an alias such as `github.com-work`.
pub(super) fn web_host(host: &str) -> &str {
    let plain = ["ssh.", "altssh."].iter().find_map(|prefix| host.strip_prefix(prefix));
    let host = plain.filter(|rest| rest.starts_with("git")).unwrap_or(host);
    let is_alias = |public: &&str| {
        host.strip_prefix("www.") == Some(public)
            || host.strip_prefix(public).is_some_and(|rest| rest.starts_with('-') && !rest.contains('.'))
    };
    ["github.com", "gitlab.com"].into_iter().find(is_alias).unwrap_or(host)
}
