//! The git hooks' part in provenance: sealing an agent's commits, and checking the ones that a push hands over.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use anyhow::{Context as _, Result};

use super::verify::{describe, short, warn_of_bad_signers};
use super::{Exit, ui};
use crate::authority::{Session, trust};
use crate::provenance::hooks::{CommitHooks, Notice, Source};
use crate::provenance::{Sealer, Status, transfer};
use crate::repo::{self, Location, Repo};
use crate::store::Store;
use crate::sys::{Environment, Peer};

/// Past this many, a push's failing commits are only counted.
const MAX_LISTED: usize = 20;

pub fn run(
    name: &str,
    arguments: &[OsString],
    input: &[u8],
    session: Option<&Session>,
    store: &Store,
    peer: &Peer,
) -> Result<Exit> {
    let env = &peer.env;
    let location = || {
        Location::as_git_finds(env.cwd(), env.get("GIT_DIR")).ok_or_else(|| repo::Error::NoRepository(env.cwd().into()))
    };
    let first = || arguments.first().with_context(|| format!("{name} needs git's arguments; call it with \"$@\""));
    let notice = match (name, session) {
        ("pre-push", _) => return check_push(Side::Sender(first()?), location()?, input, session, store, env),
        ("pre-receive", _) => return check_push(Side::Server, location()?, input, session, store, env),
        ("prepare-commit-msg", Some(session)) => {
            let source = match arguments.get(1..).unwrap_or_default() {
                [source] if source == "template" => Source::Template,
                [source, commit] if source == "commit" => Source::Commit(commit.as_bytes()),
                _ => Source::Other,
            };
            CommitHooks::new(&location()?, session, store, peer).prepare(&env.cwd().join(first()?), &source)
        }
        ("commit-msg", Some(session)) => {
            CommitHooks::new(&location()?, session, store, peer).finish_message(&env.cwd().join(first()?))
        }
        ("post-commit" | "post-merge", Some(session)) => CommitHooks::new(&location()?, session, store, peer).confirm(),
        _ => Ok(None),
    };
    match notice.context("cannot seal the commit")? {
        Some(Notice::Withheld(input)) => ui::warn(format_args!(
            "this commit gets no new seal, because it holds {}, which is {}; commit your own work separately",
            short(input.commit),
            input.status
        )),
        Some(Notice::Remade(id)) => ui::note(format_args!("Sealed the commit, which is now {}.", short(id))),
        None => {}
    }
    Ok(Exit::Yes)
}

enum Side<'a> {
    /// With the remote's name.
    Sender(&'a OsString),
    Server,
}

fn check_push(
    side: Side<'_>,
    location: Location,
    updates: &[u8],
    session: Option<&Session>,
    store: &Store,
    env: &Environment,
) -> Result<Exit> {
    let settings = match (&side, session) {
        (Side::Sender(_), Some(session)) => session.policy.config.provenance.clone(),
        _ => trust::load_policy(Some(store), env, Some(location.main_checkout()))?.config.provenance,
    };
    let repo = Repo::open(location, env)?;
    let sealer = Sealer { repo: &repo, store, env, settings: &settings };
    let (range, base) = match side {
        Side::Sender(remote) => (transfer::outgoing(&repo, remote.as_bytes().into(), updates)?, None),
        // The server's HEAD is its default branch, which has not moved yet.
        Side::Server => (transfer::incoming(&repo, updates)?, repo.head()?),
    };
    let verifier = sealer.verifier(base)?;
    warn_of_bad_signers(&verifier);

    let (mut refused, mut doubted) = (0, 0);
    for report in verifier.check_range(&range)? {
        let report = report?;
        let refuses = match side {
            Side::Sender(_) => report.status == Status::Forged,
            Side::Server => !settings.server_accepts.contains(&report.status),
        };
        let count = match (refuses, report.status.passes()) {
            (true, _) => &mut refused,
            (false, false) => &mut doubted,
            (false, true) => continue,
        };
        *count += 1;
        match refuses {
            _ if *count > MAX_LISTED => {}
            true => ui::fail(describe(&report)),
            false => ui::warn(describe(&report)),
        }
    }
    if doubted > MAX_LISTED {
        ui::warn(format_args!("{} more commits do not verify; `lanekeeper verify` lists them", doubted - MAX_LISTED));
    }
    if refused > 0 {
        ui::fail(format_args!("the push is refused, for {refused} of its commits"));
    }
    Ok((refused == 0).into())
}
