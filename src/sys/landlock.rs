//! Turning rights into a Landlock ruleset, and what this kernel's Landlock can do.

use std::io;
use std::os::fd::OwnedFd;

use super::rights::Rights;

/// A version of Landlock's interface. 0 is none.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Abi(pub u8);

impl Abi {
    /// Before it, any file could be truncated.
    pub const FILES: Self = Self(3);
    /// Signals and abstract sockets.
    pub const SCOPES: Self = Self(6);
    pub const SOCKET_PATHS: Self = Self(9);

    pub fn of_kernel() -> Self {
        Self(super::raw::landlock_version()).min(Self::SOCKET_PATHS)
    }
}

#[cfg(target_os = "linux")]
pub(super) fn ruleset(rights: &Rights, abi: Abi) -> io::Result<OwnedFd> {
    use landlock::{ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope, path_beneath_rules};

    let version = ABI::from(i32::from(abi.0));
    let all = AccessFs::from_all(version);
    // A device node of its own would be a way round every path.
    let write = all & !(AccessFs::MakeBlock | AccessFs::MakeChar | AccessFs::ResolveUnix);
    let build = || {
        let mut handled = Ruleset::default().handle_access(all)?;
        if abi >= Abi::SCOPES {
            handled = handled.scope(Scope::from_all(version))?;
        }
        let sockets = rights.sockets.iter().filter(|_| abi >= Abi::SOCKET_PATHS);
        (handled.create()?)
            .add_rules(path_beneath_rules(["/"], AccessFs::ReadDir))?
            .add_rules(path_beneath_rules(rights.readable(), AccessFs::from_read(version)))?
            .add_rules(path_beneath_rules(rights.writable(), write))?
            .add_rules(path_beneath_rules(&rights.open, write & !AccessFs::from_read(version)))?
            .add_rules(path_beneath_rules(sockets, AccessFs::ResolveUnix))
    };
    Option::from(build().map_err(io::Error::other)?).ok_or_else(|| io::ErrorKind::Unsupported.into())
}

#[cfg(not(target_os = "linux"))]
pub(super) fn ruleset(_: &Rights, _: Abi) -> io::Result<OwnedFd> {
    Err(io::ErrorKind::Unsupported.into())
}
