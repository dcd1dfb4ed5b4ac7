//! git's own subcommands. git looks for an alias only under other names.

use crate::rules::text::listed;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GitBuiltIn {
    /// It changes nothing in the repository.
    Reads,
    /// It only adds to the index, the objects or the working files.
    Adds,
    /// It makes a repository, or manages its config and names.
    Administers,
    /// It fires the hooks of a commit or a push.
    CommitsOrPushes,
    /// It changes something else, or starts other commands.
    Other,
}

const BUILT_INS: [(GitBuiltIn, &str); 5] = [
    (
        GitBuiltIn::Reads,
        "status rev-parse log diff show ls-files cat-file blame annotate grep describe rev-list shortlog ls-tree \
         for-each-ref show-ref show-branch merge-base name-rev diff-tree diff-index diff-files whatchanged cherry \
         range-diff check-ignore check-attr check-mailmap check-ref-format count-objects fsck verify-commit verify-tag \
         verify-pack var version help patch-id stripspace merge-tree get-tar-commit-id show-index fast-export \
         request-pull interpret-trailers column archive",
    ),
    (
        GitBuiltIn::Adds,
        "add stage mv apply format-patch hash-object write-tree commit-tree mktree mktag update-index pack-refs \
         pack-objects index-pack unpack-objects commit-graph multi-pack-index merge-file mergetool rerere \
         sparse-checkout bundle fast-import update-server-info prune-packed mailinfo mailsplit",
    ),
    (GitBuiltIn::Administers, "branch config remote symbolic-ref init clone"),
    (GitBuiltIn::CommitsOrPushes, "commit merge push pull rebase am cherry-pick revert"),
    // `lfs` and `filter-repo` are add-ons, but once installed they too come before an alias.
    (
        GitBuiltIn::Other,
        "checkout switch restore reset clean rm read-tree checkout-index stash worktree submodule fetch tag \
         update-ref reflog gc prune repack notes replace bisect maintenance subtree credential filter-branch \
         ls-remote send-email difftool lfs filter-repo",
    ),
];

/// Newer commands, add-ons and rare plumbing. A git that lacks one follows an alias of that name.
const OCCASIONAL: &str = "history replay refs repo hook for-each-repo backfill last-modified diff-pairs format-rev \
    url-parse diagnose bugreport svn p4 cvsimport cvsexportcommit cvsserver archimport quiltimport gui citool \
    gui--askpass gui--askyesno instaweb daemon shell http-backend imap-send send-pack http-push receive-pack \
    fetch-pack http-fetch upload-pack upload-archive upload-archive--writer remote-ext remote-fd remote-ftp remote-ftps \
    remote-http remote-https credential-store credential-cache credential-cache--daemon fsmonitor--daemon \
    checkout--worker difftool--helper submodule--helper bisect--helper env--helper add--interactive web--browse \
    sh-i18n--envsubst merge-index merge-octopus merge-one-file merge-ours merge-recursive merge-recursive-ours \
    merge-recursive-theirs merge-resolve merge-subtree fmt-merge-msg fsck-objects init-db pack-redundant pickaxe \
    unpack-file";

pub(super) fn is_occasional(name: &[u8]) -> bool {
    listed(OCCASIONAL, name)
}

impl GitBuiltIn {
    pub(super) fn named(name: &[u8]) -> Option<Self> {
        BUILT_INS.iter().find(|(_, names)| listed(names, name)).map(|(kind, _)| *kind)
    }
}
