//! The flags of `git commit` and `git merge` that decide which hooks run, and what they see.

use bstr::BString;

use super::GitCall;
use crate::rules::options::Syntax;

const COMMIT_SYNTAX: Syntax = Syntax::gnu(
    "-m= --message= -F= --file= -C= -c= -t= --author= --date= --fixup= --squash= --trailer= --cleanup= \
     --reuse-message= --reedit-message= --template= --pathspec-from-file= -S? -u?",
);
/// `rebase` and `pull` share it.
pub const MERGE_SYNTAX: Syntax = Syntax::gnu(
    "-m= --message= -F= --file= -s= --strategy= -X= --strategy-option= -x= --exec= --onto= --cleanup= --into-name= \
     -S? --no-verify --verify",
);

#[derive(Debug, Default, PartialEq, Eq)]
pub struct CommitFlags {
    pub amends: bool,
    /// `--no-verify`: pre-commit and commit-msg do not run.
    pub skips_hooks: bool,
    pub is_dry_run: bool,
    /// The value of `--cleanup`.
    pub cleanup: Option<BString>,
}

impl GitCall {
    /// Whether it is a `commit` that runs every hook, and whose whole message is among its arguments.
    pub fn spells_out_its_commit(&self) -> bool {
        self.subcommand == "commit" && self.commit_flags().is_some_and(|flags| !flags.skips_hooks) && {
            let options = COMMIT_SYNTAX.parse(&self.args);
            options.has("-m --message") && !options.has("--fixup --squash --no-message")
        }
    }

    /// `None` unless this is `git commit` or `git merge`.
    pub fn commit_flags(&self) -> Option<CommitFlags> {
        let (syntax, no_verify) = match &self.subcommand[..] {
            b"commit" => (COMMIT_SYNTAX, "-n --no-verify"),
            b"merge" => (MERGE_SYNTAX, "--no-verify"),
            _ => return None,
        };
        let options = syntax.parse(&self.args);
        Some(CommitFlags {
            amends: options.has_last("--amend", "--no-amend"),
            skips_hooks: options.has_last(no_verify, "--verify"),
            is_dry_run: options.has("--dry-run --short --porcelain"),
            cleanup: options.value("--cleanup").map(BString::from),
        })
    }
}
