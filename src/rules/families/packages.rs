//! The system's package managers.

use super::general::READ;
use super::system::SERVICE;
use crate::rules::Action::*;
use crate::rules::Reach::*;
use crate::rules::define::rules;
use crate::rules::options::Syntax;
use crate::rules::table::{Program, table};

rules! {
    INSTALL = system("system.package", Machine, "Installs, upgrades or removes this machine's packages.")
        .does(Network).does(OutsideWorkspaceWrite)
        .examples(&["apt-get install -y jq", "brew uninstall jq", "pacman -Syu"]);
    BREAK = dangerous("system.package-force", Machine, "Removes packages that the system needs, past the package manager's objection.")
        .does(DestructiveShell)
        .examples(&["apt-get remove --allow-remove-essential bash", "rpm -e --nodeps glibc", "apt purge systemd"]);
}

pub static PROGRAMS: &[Program] = &[
    table("apt apt-get aptitude apt-mark add-apt-repository", Syntax::exact("-o= -t= -c="), &INSTALL)
        .dry_run("-s|--simulate|--dry-run|--just-print|--no-act")
        .rows(&[
            ("$, list|search|show*|policy|depends|rdepends|changelog|check", &READ),
            ("--allow-remove-essential, remove|purge ** libc6|systemd|sudo|bash|coreutils|openssh-server", &BREAK),
        ]),
    table("dnf yum microdnf zypper apk snap flatpak port pkg winget choco", Syntax::PLAIN, &INSTALL)
        .dry_run("--dry-run|--simulate|--assumeno")
        .rows(&[(
            "$, list|search|se|info|find|provides|repolist|repoquery|check-update|version|policy|installed, history $",
            &READ,
        )]),
    table("brew", Syntax::PLAIN, &INSTALL).dry_run("-n|--dry-run, --prefix|--cellar|--repository|--cache").rows(&[
        (
            "$, list|ls|search|info|deps|uses|outdated|leaves|doctor|config|desc|shellenv, tap $, services list|info",
            &READ,
        ),
        ("services start|stop|restart|run", &SERVICE),
    ]),
    table("dpkg", Syntax::PLAIN, &READ).rows(&[
        ("-i|--install|-r|--remove|-P|--purge|--configure|--unpack|--add-architecture|--set-selections", &INSTALL),
        ("--force-all|--force-remove-essential", &BREAK),
    ]),
    table("rpm", Syntax::PLAIN, &INSTALL).rows(&[("-q|--query|-V|--verify", &READ), ("-e|--erase --nodeps", &BREAK)]),
    table("pacman yay paru", Syntax::PLAIN, &INSTALL).rows(&[("-Q|--query|-F, -S -s|-i|-l", &READ), ("-R -d", &BREAK)]),
    table("nix-env nix-collect-garbage softwareupdate", Syntax::PLAIN, &INSTALL)
        .rows(&[("-q|--query|-l|--list|--dry-run", &READ)]),
];
