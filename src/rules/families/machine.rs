//! The less common tools that change this machine: its accounts, defences, logs, boot and start-up.

use bstr::ByteSlice;

use super::general::{READ, RUN};
use super::inline::{Language, inline};
use super::packages::INSTALL;
use super::system::{ACCOUNT, CONFIGURE, DEFENCES, ERASE_RECORDS, POWER, SERVICE};
use crate::rules::options::Syntax;
use crate::rules::paths::WriteKind;
use crate::rules::table::{Program, always, code, table};
use crate::rules::text::listed;

pub static PROGRAMS: &[Program] = &[
    code("osascript", |call| {
        call.hit(&CONFIGURE);
        for code in call.options(Syntax::exact("-e= -l=")).values("-e") {
            inline(call, code, Language::Other);
        }
    }),
    code("xattr", |call| {
        let options = call.options(Syntax::PLAIN);
        if let Some(file) = options.operands.last().filter(|_| options.has("-d -c -w")) {
            call.write(file, WriteKind::Touch);
        }
    }),
    code("schtasks reg sc netsh bcdedit", |call| {
        let reads = call.args.iter().any(|arg| listed("/query query show /enum /?", arg.to_lowercase()));
        call.hit(if reads { &READ } else { &CONFIGURE });
    }),
    table("dbus-send gdbus busctl", Syntax::PLAIN, &RUN)
        .rows(&[("--system|-y, call|set-property !--user|--session|-e", &CONFIGURE)]),
    table("udisksctl", Syntax::PLAIN, &CONFIGURE).rows(&[("status|info|dump|monitor", &READ)]),
    always("aa-disable aa-teardown aa-complain", &DEFENCES),
    always("pm-suspend pm-hibernate rtcwake", &POWER),
    always("newusers smbpasswd sysadminctl dseditgroup", &ACCOUNT),
    always(
        "iptables-restore ip6tables-restore setsebool semanage semodule update-initramfs mkinitcpio dracut grubby \
         grub2-install grub-mkconfig depmod kextload kextunload dhclient wg-quick chfn rc-update update-ca-trust mknod fusermount eject",
        &CONFIGURE,
    ),
    table("auditctl", Syntax::exact("-e="), &CONFIGURE).rows(&[("-l|-s", &READ), ("-D, $ !-l|-s|-w|-a|-R", &DEFENCES)]),
    table("iptables-legacy iptables-nft ebtables arptables", Syntax::PLAIN, &CONFIGURE)
        .rows(&[("-L|-S|--list", &READ), ("-F|-X|-P|--flush", &DEFENCES)]),
    table("ipset fail2ban-client fdesetup mokutil socketfilterfw", Syntax::PLAIN, &CONFIGURE).rows(&[
        ("list|status, --sb-state|--getglobalstate", &READ),
        ("flush|destroy|stop|disable, --disable-validation, off --setglobalstate", &DEFENCES),
    ]),
    table("dscl", Syntax::words(""), &READ)
        .rows(&[("-create|-append|-change|-merge", &CONFIGURE), ("-delete|-passwd", &ACCOUNT)]),
    table("nvram", Syntax::PLAIN, &CONFIGURE).rows(&[("-p", &READ)]),
    table("pmset tccutil bootctl tailscale wg rfkill tc", Syntax::PLAIN, &CONFIGURE)
        .rows(&[("$, ** status|show|list|ip|version|netcheck|ping|genkey|pubkey, -g", &READ)]),
    code("systemsetup networksetup scutil", |call| {
        if call.args.iter().any(|arg| arg.trim_start_with(|c| c == '-').starts_with(b"set")) {
            call.hit(&CONFIGURE);
        }
    }),
    table("sv s6-svc monit initctl rcctl", Syntax::PLAIN, &SERVICE).rows(&[("$, status|summary|list|ls", &READ)]),
    table("iscsiadm exportfs nbd-client", Syntax::PLAIN, &CONFIGURE).rows(&[("$ !-u|-a|-r", &READ)]),
    table("ethtool conntrack", Syntax::PLAIN, &READ).rows(&[("-s|-K|-G|-F|-D|--change|--flush|--delete", &CONFIGURE)]),
    table("brctl bridge ovs-vsctl", Syntax::PLAIN, &READ).rows(&[("** add*|del*|set*|flush", &CONFIGURE)]),
    table("logrotate", Syntax::PLAIN, &CONFIGURE).dry_run("-d|--debug").rows(&[]),
    table("wevtutil vssadmin wbadmin", Syntax::PLAIN, &READ).rows(&[("cl|clear-log|delete", &ERASE_RECORDS)]),
    table("emerge xbps-install xbps-remove nixos-rebuild do-release-upgrade installer", Syntax::PLAIN, &INSTALL)
        .dry_run("-p|--pretend|--search|--dry-run")
        .rows(&[]),
];
