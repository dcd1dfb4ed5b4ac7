//! Serving git's remote-helper protocol to a sandboxed git. Each ref of a push passes the gate here, outside.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::ffi::OsStrExt;

use bstr::{BStr, BString, ByteSlice};

use super::error::Result;
use super::life;
use crate::gate::Gate;
use crate::gate::git_hook::GitAnswer;
use crate::repo::{Advertised, Direction, ObjectId, PushedRef, Range, RefName, Relay, Repo};
use crate::sandbox::{self, Host, way_out};
use crate::store::Session;
use crate::sys::Peer;
use crate::sys::fs::failed;
use crate::sys::streams::{Input, Stream};

/// All that git may say in one conversation.
const LONGEST: u64 = 64 << 20;

pub struct RemoteCall<'a> {
    pub host: &'a Host,
    pub peer: &'a Peer,
    pub remote: &'a str,
    /// Where the sandbox's config says that the remote is. It only picks among the known URLs.
    pub url: &'a BStr,
    pub tell: &'a dyn Fn(&GitAnswer),
}

/// What git has asked for so far.
#[derive(Default)]
struct Asked {
    advertised: Advertised,
    push_options: Vec<BString>,
    leases: Vec<(RefName, Option<ObjectId>)>,
    names_hash: bool,
}

impl RemoteCall<'_> {
    pub fn serve(&self) -> Result<()> {
        let session = life::current(&self.host.store, self.peer)?.ok_or_else(|| self.unknown())?;
        let checkout = Repo::discover(&session.workspace, &self.peer.env)?;
        let mut lines = BufReader::new(Input.take(LONGEST)).split(b'\n').map_while(std::io::Result::ok);
        let mut asked = Asked::default();
        while let Some(line) = lines.next().filter(|line| !line.is_empty()) {
            let (command, rest) = line.split_once_str(" ").unwrap_or((&line, b""));
            let mut batch = || -> Vec<BString> {
                let more = lines.by_ref().take_while(|line| !line.is_empty());
                let more = more.filter_map(|line| Some(line.strip_prefix(command)?.trim().into()));
                [rest.into()].into_iter().chain(more).collect()
            };
            let answer = match command {
                b"capabilities" => b"fetch\npush\noption\nobject-format\n\n".to_vec(),
                b"option" => asked.option(rest).into(),
                b"list" => {
                    let direction = if rest == b"for-push" { Direction::Push } else { Direction::Fetch };
                    asked.advertised = self.through(direction, &checkout, |relay| Ok(relay.list()?))?;
                    asked.listing(direction)
                }
                b"fetch" => {
                    let wanted =
                        batch().into_iter().map(|line| ObjectId::from_hex(line.fields().next().unwrap_or_default()));
                    let wanted = wanted.collect::<Result<_, _>>()?;
                    self.through(Direction::Fetch, &checkout, |relay| Ok(relay.fetch(wanted, &checkout)?))?;
                    b"\n".to_vec()
                }
                b"push" => self.push(&batch(), &asked, &checkout, &session)?,
                _ => return Err(self.withheld(format!("git's `{}` does not reach", command.as_bstr()))),
            };
            Stream::Output.write(&answer).map_err(failed("answer", "git".as_ref()))?;
        }
        Ok(())
    }

    fn push(&self, refspecs: &[BString], asked: &Asked, checkout: &Repo, session: &Session) -> Result<Vec<u8>> {
        self.through(Direction::Push, checkout, |relay| {
            let mut refs = Vec::new();
            for refspec in refspecs {
                let (source, name) = refspec.rsplit_once_str(":").unwrap_or_default();
                let (name, plain) = (RefName::new(name), source.strip_prefix(b"+").unwrap_or(source));
                let new = if plain.is_empty() { None } else { checkout.resolve(plain.as_bstr())? };
                if !name.is_valid() || !name.bytes().starts_with(b"refs/") || new.is_none() != plain.is_empty() {
                    return Err(self.withheld(format!("the refspec `{refspec}` does not reach")));
                }
                relay.repo.take_objects(checkout, new)?;
                let old = asked.advertised.refs.iter().find(|(known, _)| *known == name).map(|(_, id)| *id);
                let is_leased = asked.leases.contains(&(name.clone(), old));
                refs.push(PushedRef { is_forced: is_leased || plain != source, name, old, new });
            }
            let mut answer = Gate::for_agent(&self.host.store, self.peer, session.clone()).relayed_push(
                &relay.repo,
                checkout,
                OsStr::new(self.remote),
                OsStr::from_bytes(relay.url()),
                &refs,
            )?;
            if let GitAnswer::Push(check) = &mut answer
                && !asked.push_options.iter().any(|option| option == "--dry-run")
                && refs.iter().all(|pushed| pushed.name != RefName::notes())
            {
                // By what the remote says that it has, since the sandbox could rewrite its own record of that.
                let hidden = asked.advertised.refs.iter().map(|(_, id)| *id).collect();
                let range = Range { tips: refs.iter().filter_map(|pushed| pushed.new).collect(), hidden };
                check.send_notes(checkout, &range, |notes| relay.send_notes(notes));
            }
            (self.tell)(&answer);
            let refused = match answer.passes() {
                true => relay.push(&refs, &asked.push_options)?,
                false => refs.iter().map(|it| (it.name.clone(), "stopped by lanekeeper".into())).collect(),
            };
            let status = |pushed: &PushedRef| match refused.iter().find(|(name, _)| *name == pushed.name) {
                Some((name, why)) => [b"error ", name.bytes().as_bytes(), b" ", why, b"\n"].concat(),
                None => [b"ok ", pushed.name.bytes().as_bytes(), b"\n"].concat(),
            };
            Ok(refs.iter().flat_map(status).chain(*b"\n").collect())
        })
    }

    fn through<T>(
        &self,
        direction: Direction,
        checkout: &Repo,
        work: impl FnOnce(&Relay<'_>) -> Result<T>,
    ) -> Result<T> {
        let Host { store, remotes, trusted_repository, env, .. } = self.host;
        let remote = remotes.iter().find(|known| known.name == self.remote);
        let url = remote.and_then(|known| known.url_like(self.url, direction)).ok_or_else(|| self.unknown())?;
        let launch = |command| way_out::attend(self.peer, command);
        let trusted = trusted_repository.as_deref();
        work(&Relay::new(&store.path("relays"), checkout, trusted, (self.remote, url), env.outside(), &launch)?)
    }

    fn unknown(&self) -> super::Error {
        self.withheld("only the address that it had when the session began leads to".to_owned())
    }

    fn withheld(&self, start: String) -> super::Error {
        sandbox::Error::Withheld(format!("from the sandbox, {start} the remote {}", self.remote)).into()
    }
}

impl Asked {
    fn option(&mut self, line: &[u8]) -> &'static str {
        let (name, value) = line.split_once_str(" ").unwrap_or((line, b"true"));
        let value = crate::repo::unquoted(value);
        match name {
            b"verbosity" | b"progress" | b"force-if-includes" => {}
            b"object-format" => self.names_hash = true,
            b"dry-run" | b"atomic" => {
                self.push_options.extend((value == "true").then(|| [b"--", name].concat().into()))
            }
            b"push-option" => self.push_options.push([b"--push-option=", &value[..]].concat().into()),
            b"cas" => {
                let (name, id) = value.rsplit_once_str(":").unwrap_or_default();
                self.leases.push((RefName::new(name), ObjectId::from_hex(id).ok().filter(|id| !id.is_null())));
            }
            _ => return "unsupported\n",
        }
        "ok\n"
    }

    fn listing(&self, direction: Direction) -> Vec<u8> {
        let is_sha256 = self.advertised.refs.first().is_some_and(|(_, id)| id.as_bytes().len() == 32);
        let mut listing = if self.names_hash && is_sha256 { b":object-format sha256\n".to_vec() } else { Vec::new() };
        for (name, id) in &self.advertised.refs {
            let (is_head, is_peeled) = (*name == RefName::head(), name.bytes().ends_with(b"^{}"));
            let value = match self.advertised.head.as_ref().filter(|_| is_head) {
                _ if direction == Direction::Push && (is_head || is_peeled) => continue,
                Some(target) => [b"@", target.bytes().as_bytes()].concat(),
                None => id.to_string().into(),
            };
            listing.extend([&value, &b" "[..], name.bytes(), b"\n"].concat());
        }
        [listing, b"\n".into()].concat()
    }
}
