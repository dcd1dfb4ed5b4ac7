//! Storage clusters, backups and registries, whose deletes no snapshot covers.

use super::clouds::{CLOUD_CHANGE, CLOUD_DELETE};
use super::general::{QUERY, RUN};
use super::languages::{PUBLISH, UNPUBLISH};
use crate::rules::options::Syntax;
use crate::rules::table::{Program, table};

pub static PROGRAMS: &[Program] = &[
    table("ceph rbd rados radosgw-admin gluster s5cmd", Syntax::PLAIN, &CLOUD_CHANGE).dry_run("--dry-run").rows(&[
        ("$, ** ls|list|status|info|df|du|health|tree|stat|cat", &QUERY),
        ("** rm|rb|remove|delete|destroy|purge|rmpool|zap, sync --delete", &CLOUD_DELETE),
    ]),
    table("hdfs hadoop", Syntax::words(""), &RUN).rows(&[("-rm|-rmr|-expunge|-format", &CLOUD_DELETE)]),
    table("duplicity rustic tarsnap", Syntax::PLAIN, &RUN)
        .dry_run("--dry-run")
        .rows(&[("remove-*|forget|prune, --nuke", &CLOUD_DELETE)]),
    table("dvc", Syntax::PLAIN, &RUN).rows(&[("push", &CLOUD_CHANGE), ("destroy, gc -c|--cloud", &CLOUD_DELETE)]),
    table("skopeo crane oras regctl", Syntax::PLAIN, &RUN)
        .rows(&[("push|copy|cp|sync|tag", &PUBLISH), ("delete, * delete|rm", &UNPUBLISH)]),
    table("nuget vsce ovsx jsr lerna changeset maturin cabal stack luarocks anaconda", Syntax::PLAIN, &RUN)
        .dry_run("--dry-run")
        .rows(&[("push|publish|upload", &PUBLISH), ("unpublish|delete", &UNPUBLISH)]),
    table("semantic-release goreleaser release-it", Syntax::PLAIN, &RUN)
        .dry_run("--dry-run|--snapshot|--noop")
        .rows(&[("$, release|publish", &PUBLISH)]),
    table("hf huggingface-cli jf jfrog", Syntax::PLAIN, &RUN).dry_run("--dry-run").rows(&[
        ("upload*, rt u|upload", &PUBLISH),
        ("repo|repos|repo-files delete, repo-files * delete, rt del|delete", &UNPUBLISH),
    ]),
];
