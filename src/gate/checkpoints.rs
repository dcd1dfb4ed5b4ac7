//! The git commands of a client that keeps its checkpoints in the project's own repository, under refs of its own.
//!
//! Only those count that the rules would stop or journal although they leave the project's files and branches alone. The
//! rest of a restore works on a checkout that has just been stashed, where the rules find nothing to lose.

use std::path::Path;

use bstr::ByteSlice;

use crate::repo::{RefName, Repo};
use crate::rules::GitCall;

pub enum Checkpointing {
    /// Writes only objects, the client's own index or its own refs.
    Records,
    /// Drops the newest stash, which one of its refs now holds.
    TakesStash,
}

/// `refs` is the client's folder of refs, and `has_own_index` says that the command is given an index in its folders.
pub fn recognise(git: &GitCall, repo: &Repo, refs: &str, has_own_index: bool) -> Option<Checkpointing> {
    let args: Vec<_> = git.args.iter().map(|word| word.to_str().ok()).collect::<Option<_>>()?;
    // git would change the ref that a symbolic one points at.
    let is_own = |name: &str| {
        let is_plain =
            || RefName::new(name).is_valid() && matches!(repo.symbolic_target(&RefName::new(name)), Ok(None));
        Path::new(name).starts_with(refs) && is_plain()
    };
    let records = match (git.subcommand.to_str().ok()?, &args[..]) {
        ("stash", ["create", ..]) | ("commit-tree" | "write-tree", _) => true,
        ("add" | "update-index", _) => has_own_index,
        ("update-ref", ["-d", name]) => is_own(name),
        ("update-ref", [name, new]) => is_own(name) && !new.starts_with('-'),
        // It only makes sure that HEAD has not moved.
        ("update-ref", ["-m", _, "HEAD", new, old]) => new == old && new.bytes().all(|it| it.is_ascii_hexdigit()),
        ("stash", ["drop", "stash@{0}"]) => {
            let newest = repo.target_of(&RefName::stash()).ok()??;
            let is_held = repo.references(&RefName::new(refs)).ok()?.values().any(|held| *held == newest);
            return is_held.then_some(Checkpointing::TakesStash);
        }
        _ => false,
    };
    records.then_some(Checkpointing::Records)
}
