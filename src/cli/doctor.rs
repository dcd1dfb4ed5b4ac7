//! `doctor`: probe each door, and print the fix for each fault.

use miette::Result;
use serde_json::json;

use super::{Context, Exit, ui};
use crate::setup::doctor::{self, Check, Status};

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 if all is well or there are only warnings, 1 if there is a fault.")]
pub struct Args {
    #[command(flatten)]
    format: ui::Format,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let checks = doctor::examine(&context.store, context.env());
    let healthy = checks.iter().all(|check| check.status != Status::Fault);
    args.format.show(&json!({ "ok": healthy, "checks": checks }), || {
        let width = checks.iter().map(|check| check.name.len()).max().unwrap_or(0);
        checks.iter().for_each(|check| ui::line(describe(check, width)));
    })?;
    Ok(healthy.into())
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
