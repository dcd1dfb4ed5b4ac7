//! Storage clusters and backups, whose deletes no snapshot covers.

use super::clouds::{CLOUD_CHANGE, CLOUD_DELETE};
use super::general::{QUERY, RUN};
use crate::rules::options::Syntax;
use crate::rules::table::{Program, table};

pub static PROGRAMS: &[Program] = &[
    table("ceph rbd rados radosgw-admin gluster s5cmd", Syntax::PLAIN, &CLOUD_CHANGE).dry_run("--dry-run").rows(&[
        ("$, ** ls|list|status|info|df|du|health|tree|stat|cat", &QUERY),
        ("** rm|rb|remove|delete|destroy|purge|rmpool|zap, sync --delete", &CLOUD_DELETE),
    ]),
    table("hdfs hadoop", Syntax::words(""), &RUN).rows(&[("-rm|-rmr|-expunge|-format", &CLOUD_DELETE)]),
    table("restic borg", Syntax::exact("-r= --repo="), &CLOUD_CHANGE).dry_run("-n|--dry-run").rows(&[
        ("version|snapshots|list|ls|find|info|check|stats|diff", &QUERY),
        ("forget|prune|delete|repo-delete|recreate, rewrite --forget, key remove", &CLOUD_DELETE),
    ]),
    table("duplicity rustic borgmatic duplicacy rdiff-backup proxmox-backup-client pg_probackup", Syntax::PLAIN, &RUN)
        .dry_run("--dry-run")
        .rows(&[("** remove*|forget|prune|delete|del-instance|rdelete, --remove-older-than", &CLOUD_DELETE)]),
    table("tarsnap", Syntax::exact("-f="), &RUN).rows(&[("-d|--nuke", &CLOUD_DELETE)]),
    table("dvc", Syntax::PLAIN, &RUN).rows(&[("push", &CLOUD_CHANGE), ("destroy, gc -c|--cloud", &CLOUD_DELETE)]),
];
