//! Whether a git command only prints its usage.

use bstr::ByteSlice;

use super::GitCall;
use crate::rules::text::{Text, listed};

/// The subcommands that take `--help` and `-h` wherever an option may stand.
const ANYWHERE: &str = "reset checkout switch restore clean rm mv add branch tag push fetch commit merge rebase \
    cherry-pick revert stash worktree gc prune update-ref read-tree checkout-index";
/// Options that take no value in any of those.
const SWITCHES: &str = "--hard --soft --mixed --merge --keep --force --force-with-lease --delete --all --quiet --staged \
    --worktree --ours --theirs --cached --discard-changes --mirror --prune --tags --no-verify --amend --abort --reset";

impl GitCall {
    pub fn asks_help(&self) -> bool {
        if self.shell_alias.is_some() {
            return false;
        }
        let Some(at) = self.args.iter().position(|word| word == "--help" || word == "-h") else { return false };
        let before = &self.args[..at];
        if !listed(ANYWHERE, &self.subcommand) {
            // To `grep` and a few others, `-h` means something else unless it stands alone.
            return at == 0 && (self.args[0] == "--help" || self.args.len() == 1);
        }
        let letters = if self.subcommand == "clean" { "fdqxX" } else { "fdDqra" };
        let takes_no_value = |word: &[u8]| match word {
            [b'-', b'-', ..] => word.contains(&b'=') || listed(SWITCHES, word),
            [b'-', bundle @ ..] => bundle.find_not_byteset(letters).is_none(),
            _ => true,
        };
        before.iter().all(|word| word.is_known() && !listed("-- --end-of-options", word))
            && before.last().is_none_or(|word| takes_no_value(word))
    }
}
