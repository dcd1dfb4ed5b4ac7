//! Phones, virtual machines and servers' management boards.

use super::containers::{CONTAINER, ERASE_DATA};
use super::disks::FORMAT;
use super::general::{READ, RUN};
use super::system::{CONFIGURE, POWER};
use crate::rules::options::Syntax;
use crate::rules::reader::ProgramCall;
use crate::rules::table::{Program, Table, code, table};
use crate::rules::text::joined;

pub static PROGRAMS: &[Program] = &[
    code("adb", adb),
    table("fastboot", Syntax::PLAIN, &READ).rows(&[("erase|format*|flash*|update|oem, -w", &FORMAT)]),
    table("ipmitool racadm", Syntax::exact("-H= -U= -P= -I="), &READ).rows(&[
        ("** power off|cycle|reset|soft, serveraction power*|hardreset", &POWER),
        ("** set|clear|raw", &CONFIGURE),
    ]),
    table("VBoxManage vboxmanage vmrun prlctl xe docker-machine", Syntax::PLAIN, &CONTAINER).rows(&[
        ("$, list*|ls|show*|status|env|ip|inspect|*-list", &READ),
        ("rm|delete*|*-destroy|*-uninstall, snapshot * delete|restore, unregistervm|closemedium --delete", &ERASE_DATA),
    ]),
    table("machinectl lxc incus qm pct", Syntax::PLAIN, &CONTAINER).rows(&[
        ("$, list*|ls|status|info|show|version, * list|show", &READ),
        ("delete|remove|destroy, * delete, storage volume delete", &ERASE_DATA),
    ]),
];

static ADB: Table =
    Table::new(Syntax::exact("-s= -t= -H= -P=").leading(), &RUN).rows(&[("devices|logcat|version", &READ)]);

fn adb(call: &mut ProgramCall) {
    let options = call.options(ADB.syntax);
    ADB.judge_options(call, &options);
    if options.word(0) == "shell" {
        call.if_dangerous(|call| call.shell_with(&joined(options.after(0)), |scope| scope.enter_remote()));
    }
}
