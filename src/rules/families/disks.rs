//! Disks, partitions and volumes.

use super::general::READ;
use super::system::CONFIGURE;
use crate::rules::Action::*;
use crate::rules::Rail;
use crate::rules::Reach::*;
use crate::rules::define::rules;
use crate::rules::options::Syntax;
use crate::rules::paths::{Last, WriteKind, Zone};
use crate::rules::reader::ProgramCall;
use crate::rules::table::{Program, always, code, table};
use crate::rules::text::listed;

rules! {
    FORMAT = destroys("disk.format", Machine, "Formats, repartitions or erases a disk or volume.")
        .rail(Rail::Foundation).does(HighRiskTool)
        .safer("Look at the disks first.", "lsblk -f")
        .examples(&["mkfs.ext4 /dev/sdb1", "fdisk /dev/sda", "zfs destroy tank/data", "lvremove vg/data"]);
}

pub static PROGRAMS: &[Program] = &[
    code("mkfs mke2fs mkswap mkdosfs mkntfs newfs newfs_apfs newfs_hfs newfs_msdos", format),
    always("blkdiscard cfdisk cgdisk nwipe sg_format sg_sanitize flash_erase nandwrite make-bcache", &FORMAT),
    always("resize2fs tune2fs partprobe fstrim growpart kpartx xfs_growfs ntfsresize ntfsfix", &CONFIGURE),
    code("lvm", |call| match call.args {
        [verb, ..] if call.reader.has_rules(verb) => call.run(call.args),
        [verb, ..] if listed("version help config dumpconfig fullreport", verb) => {}
        _ => call.hit(&CONFIGURE),
    }),
    table("lvremove vgremove pvremove lvreduce vgreduce pvcreate vgcfgrestore", Syntax::PLAIN, &FORMAT)
        .dry_run("-t|--test")
        .rows(&[]),
    table("lvcreate lvextend lvrename lvchange vgcreate vgextend vgrename vgchange pvmove pvresize", Syntax::PLAIN, &CONFIGURE)
        .dry_run("-t|--test")
        .rows(&[]),
    code("lvresize lvconvert", |call| {
        let options = call.options(Syntax::exact("-L= --size= -l= --extents="));
        let grows = options.value("-L --size -l --extents").is_some_and(|size| size.starts_with(b"+"));
        let loses = if call.name == "lvresize" { !grows } else { options.has("--merge --mergesnapshot") };
        if !options.has("-t --test") {
            call.hit(if loses { &FORMAT } else { &CONFIGURE });
        }
    }),
    code("ddrescue dd_rescue", |call| call.write_all(call.options(Syntax::PLAIN).operands_from(1), WriteKind::Replace)),
    table("debugfs blockdev efibootmgr flashrom", Syntax::PLAIN, &READ)
        .rows(&[("--setro|--setrw|-o|-c|-n", &CONFIGURE), ("-w|-B|-E|--write|--erase|--delete-bootnum", &FORMAT)]),
    table("gpart gpt asr storcli snapper timeshift stratis", Syntax::PLAIN, &CONFIGURE).rows(&[
        ("** show|list|status, --list", &READ),
        ("** destroy|delete|del|remove|erase|rollback|undochange, restore --erase, --delete|--delete-all|--restore", &FORMAT),
    ]),
    always("lvs vgs pvs lvscan vgscan pvscan lvdisplay vgdisplay pvdisplay dumpe2fs smartctl", &READ),
    table("fdisk sfdisk gdisk", Syntax::PLAIN, &FORMAT).rows(&[("-l|--list|-d|--dump|-J|--json", &READ)]),
    table("sgdisk", Syntax::PLAIN, &FORMAT).rows(&[("-p|--print !-Z|-z|-d|-n|-o|--zap-all|--delete", &READ)]),
    table("parted", Syntax::PLAIN, &FORMAT)
        .rows(&[("-l|--list, * print, * unit * print", &READ), ("** mklabel|mkpart|rm|resizepart", &FORMAT)]),
    table("wipefs", Syntax::PLAIN, &READ).rows(&[("-a|--all|-o|--offset !-n|--no-act", &FORMAT)]),
    table("fsck e2fsck xfs_repair badblocks", Syntax::PLAIN, &CONFIGURE)
        .rows(&[("-N, -n !-w", &READ), ("-w|-L", &FORMAT)]),
    table("losetup", Syntax::PLAIN, &CONFIGURE).rows(&[("$ !-D", &READ)]),
    table("hdparm", Syntax::PLAIN, &CONFIGURE)
        .rows(&[("-I|-i", &READ), ("--security-erase|--security-erase-enhanced|--write-sector|--make-bad-sector|--trim-sector-ranges|--dco-restore", &FORMAT)]),
    table("sedutil-cli", Syntax::PLAIN, &FORMAT).rows(&[("--scan|--query|--isValidSED", &READ)]),
    table("blkzone", Syntax::PLAIN, &READ).rows(&[("reset", &FORMAT)]),
    table("nvme", Syntax::PLAIN, &READ).rows(&[("format|sanitize|delete-ns|write*", &FORMAT)]),
    table("mdadm", Syntax::PLAIN, &CONFIGURE)
        .rows(&[("-D|--detail|-E|--examine", &READ), ("--zero-superblock|-C|--create|-S|--stop|--remove|-r|-f|--fail", &FORMAT)]),
    table("cryptsetup", Syntax::PLAIN, &CONFIGURE).rows(&[
        ("status|luksDump|isLuks", &READ),
        ("luksFormat|erase|luksErase|luksKillSlot|luksRemoveKey|reencrypt", &FORMAT),
    ]),
    table("zfs zpool dmsetup", Syntax::PLAIN, &CONFIGURE).rows(&[
        ("list|ls|status|get|iostat|history|info, destroy -n", &READ),
        ("destroy !-n, rollback|labelclear|remove|remove_all|wipe_table|clear|detach, create -f, receive|recv -F", &FORMAT),
    ]),
    table("btrfs", Syntax::PLAIN, &CONFIGURE)
        .rows(&[("* list|show|df|usage|status", &READ), ("sub*|dev* del*|remove, rescue zero-log, check --repair, balance start -f|--force", &FORMAT)]),
    table("diskutil", Syntax::PLAIN, &CONFIGURE).rows(&[
        ("list|info, apfs list", &READ),
        ("erase*|zeroDisk|randomDisk|secureErase|partitionDisk|reformat, apfs delete*|erase*", &FORMAT),
    ]),
];

/// An image in the workspace or temp is only a file.
fn format(call: &mut ProgramCall) {
    let options = call.options(Syntax::exact("-t= -L= -b= -O= -E= -m= -n= -U= -d="));
    let is_image = |word: &&bstr::BStr| {
        let path = call.reader.resolve(word, Last::Follow).filter(|path| call.reader.zone(path) != Zone::Outside);
        path.is_some() && word.contains(&b'.')
    };
    match options.operands.last().filter(|word| is_image(word)) {
        Some(image) => _ = call.write(image, WriteKind::Replace),
        None => call.hit(&FORMAT),
    }
}
