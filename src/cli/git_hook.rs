//! A git hook's input, and what lanekeeper says in it.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use miette::{Context as _, IntoDiagnostic, Result};

use super::verify::{describe, short, warn_of_bad_signers};
use super::{Exit, explain, ui};
use crate::gate::SealCheck;
use crate::gate::git_hook::GitAnswer;
use crate::provenance::hooks::Notice;
use crate::provenance::transfer;
use crate::sandbox::Host;
use crate::session::Progress;
use crate::session::git_hook::GitHook;
use crate::setup::git_hooks::Hook;
use crate::sys::Peer;

pub fn run(hook: Hook, from: Option<&Path>, arguments: &[OsString], peer: &Peer) -> Result<Exit> {
    let call = GitHook { hook, from, arguments, input: read_input(hook)?, peer, tell: &tell, progress: &ui::Narrator };
    Ok(Exit::Like(call.serve()?))
}

pub fn for_sandbox(hook: Hook, arguments: &[OsString], input: &[u8], host: &Host, peer: &Peer) -> Result<Exit> {
    let call = GitHook {
        hook,
        from: None,
        arguments,
        input: Some(input.to_vec()),
        peer,
        tell: &tell,
        progress: &ui::Narrator,
    };
    Ok(Exit::from(call.serve_for(host)?))
}

fn read_input(hook: Hook) -> Result<Option<Vec<u8>>> {
    if !hook.shares_input() || io::stdin().is_terminal() {
        return Ok(None);
    }
    let mut input = Vec::new();
    io::stdin()
        .read_to_end(&mut input)
        .into_diagnostic()
        .with_context(|| format!("cannot read git's input to {hook}"))?;
    Ok(Some(input))
}

pub fn tell(answer: &GitAnswer) {
    match answer {
        GitAnswer::Pass(None) => {}
        GitAnswer::Pass(Some(Notice::Withheld(input))) => ui::warn(format_args!(
            "this commit gets no new seal, because it holds {}, which is {}; commit your own work separately",
            short(input.commit),
            input.status
        )),
        GitAnswer::Pass(Some(Notice::Remade(id))) => {
            ui::note(format_args!("Sealed the commit, which is now {}.", short(*id)));
        }
        GitAnswer::Stop(stop) => ui::fail(explain::stop(stop)),
        GitAnswer::Push(SealCheck { refused, doubted, bad_signer_lines, unsent_notes }) => {
            unsent_notes.iter().for_each(|error| ui::Narrator.warn_of(transfer::UNSENT, error));
            warn_of_bad_signers(bad_signer_lines);
            doubted.listed.iter().map(describe).for_each(ui::warn);
            if let more @ 1.. = doubted.count - doubted.listed.len() {
                ui::warn(format_args!("{more} more commits do not verify; `lanekeeper verify` lists them"));
            }
            refused.listed.iter().map(describe).for_each(ui::fail);
            if refused.count > 0 {
                ui::fail(format_args!("the push is refused, for {} of its commits", refused.count));
            }
        }
    }
}
