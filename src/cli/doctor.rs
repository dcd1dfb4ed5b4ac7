//! `doctor`: probe each door, and print the fix for each fault.

use miette::Result;
use serde_json::json;

use super::{Context, Exit, ui};
use crate::sandbox::probes::{self, Probe};
use crate::setup::doctor::{self, Check, Status};
use crate::sys::Environment;

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 if all is well or there are only warnings, 1 if there is a fault.")]
pub struct Args {
    #[command(flatten)]
    format: ui::Format,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let mut checks = doctor::examine(&context.store, context.general_env());
    checks.extend(sandbox(context.general_env()));
    let healthy = checks.iter().all(|check| check.status != Status::Fault);
    args.format.show(&json!({ "ok": healthy, "checks": checks }), || {
        let width = checks.iter().map(|check| check.name.len()).max().unwrap_or(0);
        checks.iter().for_each(|check| ui::line(describe(check, width)));
    })?;
    Ok(healthy.into())
}

/// A kernel's gaps are warnings, since the sandbox is a choice.
fn sandbox(env: &Environment) -> Vec<Check> {
    let warning = |detail: &str, fix: &str| Check::warning("sandbox", detail, fix);
    let finding = |Probe { harm, is_refused, since }| match is_refused {
        true => Check::ok("sandbox", format!("the kernel refuses {harm}")),
        false => warning(&format!("this kernel allows {harm}"), &format!("use Linux {since} or later")),
    };
    match probes::run(env) {
        Ok(Some(probes)) => probes.into_iter().map(finding).collect(),
        Ok(None) => {
            vec![warning("this system cannot confine files", "use Linux 6.2 or later, with Landlock switched on")]
        }
        Err(error) => {
            vec![warning(&format!("it could not be probed: {error}"), "check that the temp folder can be written")]
        }
    }
}

fn describe(check: &Check, width: usize) -> String {
    let used = match (check.door, check.last_used) {
        (None, _) => String::new(),
        (Some(_), None) => " (never used)".to_owned(),
        (Some(_), Some(time)) => format!(" (last used {} ago)", ui::age(time.age())),
    };
    let status: &str = check.status.into();
    let fix = check.fix.as_ref().map(|fix| format!("\n{:8} {:width$}  Fix: {}", "", "", ui::text(fix)));
    format!("{status:8} {:width$}  {}{used}{}", check.name, ui::text(&check.detail), fix.unwrap_or_default())
}
