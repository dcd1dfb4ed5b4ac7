//! A lane's check or set-up command, in a `ci` session of its own.

use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::process::ExitStatus;
use std::time::Duration;

use super::context::Context;
use super::error::{Error, Result};
use crate::authority::grant::Door;
use crate::gate::{Gate, GateRequest, Operation, Outcome};
use crate::policy::contract::{Check, CheckKind};
use crate::policy::{Contract, Finding, Mode};
use crate::repo::Location;
use crate::store::lanes::Author;
use crate::store::{self, Identity, Session};
use crate::sys::fs::failed;
use crate::sys::{self, Environment};

/// How much of the end of a command's output is kept.
const KEPT_OUTPUT: u64 = 64 << 10;

/// A shell line, whose workspace is the environment's folder.
pub struct Job<'a> {
    pub line: &'a [u8],
    pub env: Environment,
    /// A line that no person wrote may do only what mode `ci` allows anybody.
    pub author: Author,
    pub timeout: Duration,
    pub sandboxed: bool,
}

pub struct Finished {
    pub failure: Option<Failure>,
    /// The end of what it printed, or why it was stopped.
    pub output: String,
}

impl Finished {
    /// Whether it failed for want of a program or a package.
    pub fn misses_something(&self) -> bool {
        const SIGNS: [&str; 4] = [": not found", "command not found", "No module named", "Cannot find"];
        SIGNS.iter().any(|sign| self.output.contains(sign))
    }
}

#[derive(Debug)]
pub enum Failure {
    Ended(ExitStatus),
    TimedOut,
    Stopped,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ended(status) => write!(f, "ended with {status}"),
            Self::TimedOut => f.write_str("ran past `lanes.timeout`, and was stopped"),
            Self::Stopped => f.write_str("was stopped by lanekeeper"),
        }
    }
}

impl Context {
    pub fn run_job(&self, job: &Job<'_>) -> Result<Finished> {
        let mut session = self.session_for(job)?;
        let gate = Gate::for_agent(&self.store, &self.peer.with_env(job.env.clone()), session.clone());
        self.within(&mut session, &job.env, |env, _| {
            if job.author != Author::Person
                && let Outcome::Stop(stop) = gate.admit(&GateRequest::new(Door::Command, Operation::Line(job.line)))?
            {
                let why = |it: &Finding| format!("`{}` is tier {}: {} [{}]\n", it.command, it.tier, it.reason, it.rule);
                let output: String = stop.assessment.verdict.stopped().map(why).collect();
                return Ok(Finished { failure: Some(Failure::Stopped), output: store::redact(&output) });
            }
            execute(job, env).map_err(|cause| Error::File(failed("run", "/bin/sh".as_ref())(cause)))
        })
    }

    /// It has no lane: the checkout that it runs in is its workspace.
    fn session_for(&self, job: &Job<'_>) -> Result<Session> {
        let (caller, mut policy, is_vouched) = (self.session()?, self.policy()?, job.author == Author::Person);
        policy.inherited.clear();
        let mut contract = Contract::default();
        let own = Check {
            name: None,
            required: true,
            kind: CheckKind::Command(String::from_utf8_lossy(job.line).into_owned()),
        };
        contract.verify.extend(is_vouched.then_some(own));
        for config in std::iter::once(&mut policy.config).chain(policy.untrusted.as_deref_mut()) {
            (config.mode, config.tier, config.contract) = (Some(Mode::Ci), None, contract.clone());
        }
        if let Some(author) = caller.as_ref().filter(|_| !is_vouched) {
            policy.inherit(&author.policy);
        }
        let mut session = Session::new(policy, job.env.cwd());
        session.sandbox = (job.sandboxed || session.policy.wants_sandbox()).then(|| session.id.clone());
        session.parent = caller.map(|caller| caller.id);
        session.agent = Identity::of_jobs();
        session.repository = Location::find(job.env.cwd()).map(|found| found.repository().into());
        Ok(session)
    }
}

fn execute(job: &Job<'_>, env: &Environment) -> std::io::Result<Finished> {
    let logged = sys::run_job(env.command("/bin/sh").arg("-c").arg(OsStr::from_bytes(job.line)), job.timeout)?;
    let failure = match logged.status {
        Some(status) => (!status.success()).then_some(Failure::Ended(status)),
        None => Some(Failure::TimedOut),
    };
    Ok(Finished { failure, output: store::redact(&logged.tail(KEPT_OUTPUT)?) })
}
