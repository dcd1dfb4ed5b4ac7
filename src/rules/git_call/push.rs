//! The options of `git push`.

use super::GitCall;
use crate::rules::options::{Options, Syntax};

pub const PUSH_SYNTAX: Syntax =
    Syntax::gnu("-o= --push-option= --repo= --receive-pack= --exec= --recurse-submodules= --force --force-if-includes");

pub fn is_dry_push(options: &Options<'_>) -> bool {
    options.has_last("-n --dry-run", "--no-dry-run")
}

impl GitCall {
    /// git calls pre-push for a dry run too.
    pub fn is_dry_push(&self) -> bool {
        self.subcommand == "push" && is_dry_push(&PUSH_SYNTAX.parse(&self.args))
    }
}
