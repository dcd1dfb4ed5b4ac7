//! Commands about a lane's files or a request, which run wherever those are.

use std::ffi::OsString;

use miette::Result;

use super::exit::Exit;
use super::ui;
use crate::lane::remote::{Attended, Hosts, Task};
use crate::lane::{self, Lanes};
use crate::session::Context;
use crate::store::RequestId;
use crate::store::lanes::LaneName;

pub enum Subject<'a> {
    /// The command knows what to do with a lane on this machine.
    Lane(&'a LaneName),
    /// It works on the checkout that it stands in.
    Checkout(&'a LaneName),
    Request(&'a RequestId),
    /// Only the supervisor gives one.
    Answer(&'a RequestId),
}

pub enum Place {
    /// It is still to be run, and in this context if there is one.
    Here(Option<Context>),
    /// It has run on a host.
    Done(Exit),
}

pub fn go_to(subject: &Subject<'_>, attended: Attended, argv: &[OsString], context: &Context) -> Result<Place> {
    let hosts = Hosts::of(context);
    let mirror = match *subject {
        Subject::Request(id) => hosts.holder_of(id),
        Subject::Answer(id) => context.supervisor().map(|_| hosts.holder_of(id))?,
        Subject::Lane(name) | Subject::Checkout(name) => {
            let lane = Lanes::of(context)?.recorded(name)?;
            if lane.mirror().is_none() && matches!(subject, Subject::Checkout(_)) {
                if !lane.is_active_here() {
                    return Err(lane::Error::NotActive(name.clone(), lane.status()).into());
                }
                let peer = context.peer.with_env(context.general_env().in_dir(&*lane.path));
                return Ok(Place::Here(Some(Context::new(peer, &ui::Narrator)?)));
            }
            lane.mirror().cloned()
        }
    };
    let Some(mirror) = mirror else { return Ok(Place::Here(None)) };
    let task = Task::Command(argv.iter().map(Into::into).collect());
    Ok(Place::Done(Exit::Like(hosts.relay(&mirror, task, attended, &|_| {})?)))
}
