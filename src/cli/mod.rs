//! Arguments and output, a file per command. The only code that prints.

use std::ffi::OsString;
use std::io::BufRead;
use std::os::unix::ffi::OsStrExt;

use crate::gate::world::{Bounds, Disk};
use crate::{repo, rules, sys};

/// Runs the program with these arguments, its own name first, and returns the exit status.
pub fn main(argv: Vec<OsString>) -> u8 {
    let env = sys::Environment::current();
    let top = repo::Location::find(env.cwd()).map(|found| found.top().to_owned());
    let own = env.home().map(|home| home.join(".local/state/lanekeeper"));
    let bounds = Bounds {
        workspace: top.unwrap_or_else(|| env.cwd().to_owned()),
        own: own.into_iter().collect(),
        session_start: None,
    };
    let world = Disk::new(&env, &bounds);
    let check = |line: &[u8]| {
        let reading = rules::read_line(line, rules::Origin::Typed, &world);
        let finding = |effect: &rules::Effect| serde_json::json!({"rule": effect.rule.id, "tier": effect.tier, "detail": effect.detail, "rail": effect.rail});
        let findings: Vec<_> = reading.effects().map(finding).collect();
        println!("{}", serde_json::json!({"tier": reading.tier(), "parsed": reading.parsed, "findings": findings}));
    };
    match argv.last() {
        Some(last) if last == "--batch" => {
            std::io::stdin().lock().split(b'\n').map_while(Result::ok).for_each(|line| check(&line))
        }
        Some(line) => check(line.as_bytes()),
        None => return 2,
    }
    0
}
