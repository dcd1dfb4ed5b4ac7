//! Services, users, firewalls and power.

use bstr::ByteSlice;

use super::general::{READ, RUN};
use crate::rules::Action::*;
use crate::rules::Reach::*;
use crate::rules::define::rules;
use crate::rules::options::Syntax;
use crate::rules::reader::ProgramCall;
use crate::rules::table::{Program, always, code, table};
use crate::rules::text::listed;

rules! {
    SERVICE = system("system.service", Machine, "Starts, stops or changes a service.")
        .examples(&["systemctl restart nginx", "service nginx stop", "pm2 restart all"]);
    CONFIGURE = system("system.configure", Machine, "Changes this machine's settings, users, mounts or network.")
        .examples(&["sysctl -w vm.swappiness=1", "useradd dev", "ufw allow 80", "mount /dev/sdb1 /mnt"]);
    POWER = dangerous("system.power", Machine, "Shuts down, restarts or suspends the machine.")
        .does(HighRiskTool)
        .examples(&["sudo reboot", "shutdown -h now", "systemctl poweroff"]);
    ACCOUNT = dangerous("system.account", Machine, "Removes an account, changes a password, or grants root's powers.")
        .does(HighRiskTool)
        .examples(&["userdel -r dev", "passwd root", "usermod -aG sudo dev"]);
    DEFENCES = dangerous("system.defences", Machine, "Switches off or wipes the firewall or another of the machine's defences.")
        .does(HighRiskTool)
        .safer("Change the one rule.", "ufw allow PORT")
        .examples(&["iptables -F", "ufw disable", "setenforce 0", "nft flush ruleset"]);
    ERASE_RECORDS = destroys("system.erase-records", Machine, "Erases all scheduled jobs, or the system's logs or backups.")
        .safer("Keep a copy first.", "crontab -l > /tmp/crontab.txt")
        .examples(&["crontab -r", "journalctl --vacuum-time=1s"]);
    SCHEDULE = system("wrapper.schedule", Machine, "Arranges for a command to run later, outside this session.")
        .examples(&["echo make | at noon", "crontab jobs.txt", "systemd-run make"]);
}

pub static PROGRAMS: &[Program] = &[
    table("systemctl", Syntax::gnu("-t= --type= -p= --property= -H= -M= -n= -o= -s= --state="), &SERVICE).rows(&[
        ("$, status|show|cat|list-*|is-*|get-*|show-*", &READ),
        ("poweroff|reboot|halt|kexec|suspend|hibernate|rescue|emergency|isolate|soft-reboot", &POWER),
        (
            "stop|disable|mask firewalld*|ufw*|nftables*|iptables*|fail2ban*|auditd*|apparmor*|ssh|sshd|ssh.*|sshd.*",
            &DEFENCES,
        ),
    ]),
    table("service rc-service invoke-rc.d", Syntax::PLAIN, &SERVICE).rows(&[
        ("* status, --status-all", &READ),
        ("firewalld|ufw|nftables|iptables|fail2ban|auditd|apparmor|ssh|sshd stop", &DEFENCES),
    ]),
    table("launchctl supervisorctl pm2 loginctl", Syntax::PLAIN, &SERVICE).rows(&[
        ("list|ls|list-*|status|print|show|show-*|logs|tail|describe|jlist", &READ),
        ("reboot", &POWER),
        ("terminate-user|kill-user", &super::processes::KILL_ALL),
    ]),
    table("nginx apachectl apache2ctl", Syntax::PLAIN, &SERVICE).rows(&[("-t|-T|-v|-V, configtest|status", &READ)]),
    table("journalctl", Syntax::gnu(""), &READ)
        .rows(&[("--vacuum-time|--vacuum-size|--vacuum-files", &ERASE_RECORDS), ("--rotate|--flush", &CONFIGURE)]),
    table("dmesg", Syntax::PLAIN, &READ).rows(&[("-c|-C|--clear|--read-clear", &CONFIGURE)]),
    table("tmutil", Syntax::PLAIN, &CONFIGURE)
        .rows(&[("list*|status|latestbackup", &READ), ("delete*", &ERASE_RECORDS)]),
    code("crontab", crontab),
    always("reboot poweroff halt kexec", &POWER),
    table("shutdown", Syntax::PLAIN, &POWER).rows(&[("-c|--show", &CONFIGURE)]),
    table("init telinit", Syntax::PLAIN, &RUN).rows(&[("0|1|6|s|S", &POWER)]),
    always("userdel deluser groupdel delgroup chpasswd visudo vipw", &ACCOUNT),
    table("passwd", Syntax::PLAIN, &ACCOUNT).rows(&[("-S|--status", &READ)]),
    code("usermod useradd adduser gpasswd", account),
    always(
        "groupadd addgroup groupmod chsh chage umount swapoff modprobe insmod rmmod update-rc.d chkconfig ldconfig \
         update-grub grub-install update-ca-certificates locale-gen dpkg-reconfigure ifup ifdown hwclock atrm a2enmod \
         a2ensite a2dissite",
        &CONFIGURE,
    ),
    table("mount swapon", Syntax::gnu("-t= -o="), &CONFIGURE).rows(&[("$ !-a|--all", &READ)]),
    code("sysctl", |call| {
        if call.args.iter().any(|arg| arg.contains(&b'=') || listed("-w -p --system --load", arg)) {
            call.hit(&CONFIGURE);
        }
    }),
    table("hostnamectl timedatectl localectl resolvectl", Syntax::PLAIN, &READ)
        .rows(&[("set-*|flush-*|revert, hostname *", &CONFIGURE)]),
    table("defaults gsettings dconf", Syntax::PLAIN, &READ)
        .rows(&[("write|delete|import|set|reset*|load", &CONFIGURE)]),
    table("update-alternatives", Syntax::PLAIN, &CONFIGURE)
        .rows(&[("--list|--display|--query|--get-selections", &READ)]),
    table("ip", Syntax::words("-n="), &READ)
        .rows(&[("* a|add|d|del|delete|set|change|replace|f|flush|exec, l|link s * up|down", &CONFIGURE)]),
    table("ifconfig", Syntax::PLAIN, &READ).rows(&[("* *", &CONFIGURE)]),
    table("route arp nmcli", Syntax::PLAIN, &READ)
        .rows(&[("** add|del|delete|flush|up|down|modify|connect|off|on, -d|-s", &CONFIGURE)]),
    table("iptables ip6tables", Syntax::gnu("-t= -j= -p= -m="), &CONFIGURE).rows(&[
        ("-L|-S|-C|--list|--list-rules|--check", &READ),
        ("-F|-X|-P|--flush|--delete-chain|--policy", &DEFENCES),
    ]),
    table("nft", Syntax::PLAIN, &CONFIGURE).rows(&[("list", &READ), ("flush, delete table", &DEFENCES)]),
    table("ufw", Syntax::PLAIN, &CONFIGURE).dry_run("--dry-run").rows(&[
        ("status|show|version, app list|info", &READ),
        ("disable|reset, default allow $, default allow incoming", &DEFENCES),
    ]),
    table("firewall-cmd", Syntax::PLAIN, &CONFIGURE).rows(&[
        ("--state|--list-all|--list-ports|--list-services|--get-zones|--get-active-zones", &READ),
        ("--panic-on", &DEFENCES),
    ]),
    table("pfctl", Syntax::exact("-s= -F= -f="), &CONFIGURE).rows(&[("-s", &READ), ("-d|-F", &DEFENCES)]),
    table("setenforce csrutil spctl", Syntax::PLAIN, &CONFIGURE)
        .rows(&[("status, --status", &READ), ("0|Permissive|permissive|disable, --master-disable", &DEFENCES)]),
];

fn crontab(call: &mut ProgramCall) {
    let options = call.options(Syntax::exact("-u="));
    let empties = options.word(0) == "/dev/null" || (options.word(0) == "-" && call.input.text.trim().is_empty());
    if options.has("-r") || empties {
        call.hit(&ERASE_RECORDS);
    } else if !options.has("-l") {
        call.hit(&SCHEDULE);
    }
}

fn account(call: &mut ProgramCall) {
    let grants_root =
        call.args.iter().any(|arg| arg.split_str(",").any(|group| listed("sudo wheel root admin 0", group)));
    call.hit(if grants_root { &ACCOUNT } else { &CONFIGURE });
}
