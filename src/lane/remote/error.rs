//! What can go wrong between this machine and a host.

use std::path::PathBuf;

use crate::policy::settings::HostName;
use crate::policy::settings::lanes::Provider;
use crate::store::lanes::LaneName;

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Debug, Clone, thiserror::Error, miette::Diagnostic)]
pub enum Error {
    #[error("host {host} is unreachable: {why}")]
    #[diagnostic(help("once it is back, run the same command again"))]
    Unreachable { host: HostName, why: String },
    #[error("host {host} is unreachable: cannot run {program}: {why}")]
    #[diagnostic(help("install it, or correct `command` under [hosts.{host}] in your config"))]
    NoTransport { host: HostName, program: String, why: String },
    #[error("cannot make {}: {why}", folder.display())]
    #[diagnostic(help("make room there, or name another folder as the host's `root` in your config"))]
    NoRoot { folder: PathBuf, why: String },
    #[error("host {host}: {message}")]
    Failed {
        host: HostName,
        message: String,
        #[help]
        help: Option<String>,
    },
    #[error("host {host} has no lanekeeper, and {why}")]
    #[diagnostic(help("install lanekeeper {VERSION} there, on its PATH or in ~/.local/bin"))]
    NotInstalled { host: HostName, why: String },
    #[error("host {host} has another version of lanekeeper: {path} is {theirs}, and this is lanekeeper {VERSION}")]
    #[diagnostic(help("install the same build on both machines"))]
    OtherVersion { host: HostName, path: String, theirs: String },
    #[error("`{0}` is neither an ssh destination nor a host in your config")]
    #[diagnostic(help("write one such as me@box, or give it a `command` under [hosts.NAME]"))]
    NoDestination(HostName),
    #[error("a remote lane needs a host")]
    #[diagnostic(help("add --host, with an ssh destination or a name under [hosts] in your own config"))]
    NoHost,
    #[error("a lane of provider {0} is on this machine, and has no host")]
    #[diagnostic(help("give --provider remote, or leave out --host"))]
    HostWith(Provider),
    #[error("only a person can reach host {0}")]
    #[diagnostic(help("ask them to run this"))]
    ForPerson(HostName),
    #[error("lane {0} is on host {1}, and this works only in a lane on this machine")]
    #[diagnostic(help("`lanekeeper lane shell {0}` opens a shell there"))]
    Elsewhere(LaneName, HostName),
    #[error("lane {lane} already exists, and is not on {}", host.as_ref().map_or("a host".into(), |it| format!("host {it}")))]
    #[diagnostic(help("choose another name, or leave out --host and --provider"))]
    NotOnHost { lane: LaneName, host: Option<HostName> },
    #[error("lane {0} has no checkout on its host for the checks to run beside")]
    #[diagnostic(help("`lanekeeper lane resume {0}` makes one, and --here runs them on this machine"))]
    NoPlaceForChecks(LaneName),
    #[error("lane {0} is on this machine, so there is no host to give up")]
    #[diagnostic(help("leave out --forget"))]
    NothingToForget(LaneName),
    #[error("this is a host's copy of the repository, so nothing would land")]
    #[diagnostic(help("commit the work; a person lands it from the machine that made the lane"))]
    InMirror,
    #[error("its copy of the repository is gone")]
    #[diagnostic(help("`lanekeeper lane resume NAME` makes the lane there again, from its branch here"))]
    NoMirror,
    #[error("the connection carried something that lanekeeper cannot read: {0}")]
    #[diagnostic(help("the host's command must pass bytes unchanged, so leave out any -t"))]
    Garbled(String),
}
