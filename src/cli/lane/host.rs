//! Running a lane's checks and set-up commands, each in a `ci` session of its own.

use std::io::{IsTerminal, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;

use crate::authority::Session;
use crate::authority::grant::Door;
use crate::cli::{Context, explain, run, shim, ui};
use crate::gate::{Gate, GateRequest, Operation, Outcome};
use crate::lane::{Finished, Host, Job};
use crate::policy::contract::{Check, CheckKind};
use crate::policy::{Contract, Mode};
use crate::repo::Location;
use crate::store;
use crate::sys::{self, Environment};

/// How much of the end of a command's output is kept.
const KEPT_OUTPUT: u64 = 64 << 10;

impl Host for Context {
    fn run(&self, job: &Job<'_>) -> Result<Finished, Box<dyn std::error::Error + Send + Sync>> {
        let mut session = self.session_for(job)?;
        let gate = Gate::for_session(self.store.clone(), &self.peer.with_env(job.env.clone()), session.clone());
        Ok(run::within(self, &mut session, &job.env, |env| {
            let request = GateRequest::new(Door::Command, Operation::Line(job.line.as_bytes()));
            if !job.vouched
                && let Outcome::Stop(stop) = gate.admit(&request)?
            {
                let status = Some(ExitStatus::from_raw(i32::from(shim::STOPPED) << 8));
                return Ok(Finished { status, output: explain::stopped(&stop.assessment) });
            }
            Ok(execute(job, env)?)
        })?)
    }

    fn note(&self, message: &str) {
        ui::note(message);
    }

    fn warn(&self, message: &str) {
        ui::warn(message);
    }

    fn progress(&self) -> fn(usize, usize) {
        draw_progress
    }
}

impl Context {
    /// It has no lane: the checkout that it runs in is its workspace.
    fn session_for(&self, job: &Job<'_>) -> Result<Session> {
        let (caller, mut policy) = (self.session()?, self.policy()?);
        policy.inherited.clear();
        let mut contract = Contract::default();
        let own = Check { name: None, required: true, kind: CheckKind::Command(job.line.to_owned()) };
        contract.verify.extend(job.vouched.then_some(own));
        for config in std::iter::once(&mut policy.config).chain(policy.untrusted.as_deref_mut()) {
            (config.mode, config.tier, config.contract) = (Some(Mode::Ci), None, contract.clone());
        }
        if let Some(author) = caller.as_ref().filter(|_| !job.vouched) {
            policy.inherit(&author.policy);
        }
        let mut session = Session::new(policy, job.env.cwd());
        session.parent = caller.map(|caller| caller.id);
        session.agent.name = Some("lanekeeper".to_owned());
        session.repository = Location::find(job.env.cwd()).map(|found| found.common_dir.into());
        Ok(session)
    }
}

fn execute(job: &Job<'_>, env: &Environment) -> std::io::Result<Finished> {
    let logged = sys::run_job(env.command("/bin/sh").args(["-c", job.line]), job.timeout)?;
    Ok(Finished { status: logged.status, output: store::redact(&logged.tail(KEPT_OUTPUT)?) })
}

/// With no files in all, it wipes the bar.
fn draw_progress(done: usize, total: usize) {
    const WIDTH: usize = 30;
    static IS_DRAWN: AtomicBool = AtomicBool::new(false);
    let bar = match (done.min(total) * WIDTH).checked_div(total) {
        Some(filled) => format!("Checking out [{:WIDTH$}] {done}/{total} files", "=".repeat(filled)),
        None => String::new(),
    };
    if (IS_DRAWN.swap(total > 0, Ordering::Relaxed) || total > 0) && std::io::stderr().is_terminal() {
        let _ = write!(std::io::stderr(), "\r\x1b[K{bar}");
    }
}
