//! Version control other than git.

use super::general::{READ, RUN};
use super::git::table::GIT_PUSH;
use crate::rules::Reach::*;
use crate::rules::define::rules;
use crate::rules::options::Syntax;
use crate::rules::table::{Program, table};

rules! {
    DISCARD = destroys("vcs.discard", Workspace, "Throws away edits or untracked files in a Mercurial or Subversion checkout.")
        .safer("Keep a copy of the edits first.", "hg diff > /tmp/edits.patch")
        .examples(&["hg purge", "hg update --clean", "svn revert -R ."]);
}

pub static PROGRAMS: &[Program] = &[
    table("hg", Syntax::gnu("-R= -m= -r="), &RUN).rows(&[
        ("status|st|log|diff|cat|annotate|summary|id|root|heads|branches, purge -p|--print", &READ),
        ("push", &GIT_PUSH),
        ("purge|clean !-p|--print, update|up|checkout -C|--clean, revert|strip --no-backup", &DISCARD),
    ]),
    table("svn", Syntax::exact("-m= -r="), &RUN).rows(&[
        ("status|st|log|diff|cat|blame|info|list|ls", &READ),
        ("commit|ci|import", &GIT_PUSH),
        ("revert, cleanup --remove-unversioned", &DISCARD),
    ]),
    table("jj", Syntax::exact("-R= -m= -r="), &RUN)
        .rows(&[("status|st|log|diff|show, op log", &READ), ("git push !--dry-run", &GIT_PUSH)]),
];
