//! The gate, end to end: shims, sessions, config, approvals and the journal.

mod approvals;
mod config;
mod faults;
mod journal;
mod old_records;
mod own_commands;
mod sessions;
mod shim;
mod state_folder;
mod supervisor;
mod user_rules;

use crate::sandbox::Sandbox;

/// On branch `topic`, which only a force push can send to `origin`.
fn diverged() -> Sandbox {
    let sandbox = Sandbox::new().with_origin();
    let script = "git switch -qc topic && git commit -q --allow-empty -m One && git push -qu origin topic";
    sandbox.sh(&format!("{script} && git commit -q --amend --allow-empty -m Two")).ok();
    sandbox
}

/// With a `dropdb` that only notes each run in `~/runs`. Running it is tier 3.
fn with_dropdb() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.stub("dropdb", &format!("echo \"$*\" >> '{}/runs'", sandbox.home.display())).write("../runs", "");
    sandbox
}

/// With the shims on `PATH`, and no session.
fn shimmed(sandbox: &Sandbox) -> Sandbox {
    sandbox.agent(&[], "true").ok();
    sandbox.with_path(sandbox.state().join("shims"))
}
