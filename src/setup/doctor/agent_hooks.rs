//! Whether each agent client would call our hook.

use std::path::Path;

use super::doors::answers;
use super::{Check, PROBE_VARIABLE};
use crate::authority::grant::Door;
use crate::clients::Client;
use crate::repo::Location;
use crate::setup::clients::{self, Gap, Installed, OffSwitch};
use crate::store::Store;
use crate::store::lanes::{LaneStatus, Registry};
use crate::sys::{self, Environment};

pub fn examine(store: &Store, location: Option<&Location>, env: &Environment) -> Vec<Check> {
    let installed = clients::installed(env);
    let mut checks: Vec<_> = installed.iter().map(|found| probe(found, location, env)).collect();
    if checks.is_empty() {
        checks.push(Check::ok(
            "agent-hook",
            "none is installed; `lanekeeper run` attaches one to a client that it knows",
        ));
    }
    let hookless = Client::all().filter(|client| installed.iter().all(|found| found.client != *client));
    checks.extend(hookless.filter_map(|client| absent(client, env)));
    checks.extend(location.into_iter().flat_map(|location| lanes(store, location, env)));
    checks.into_iter().map(|check| check.about(Door::AgentHook, store)).collect()
}

fn probe(installed: &Installed, location: Option<&Location>, env: &Environment) -> Check {
    let Installed { client, file, binary, .. } = installed;
    let (name, shown) = (client.name(), file.display());
    let scope = if location.is_some_and(|it| file.starts_with(it.top())) { "" } else { " --user" };
    let fix = format!("run `lanekeeper init --agent {client}{scope}`");
    if let Some(switch) = OffSwitch::find(*client, &[], env) {
        Check::fault(name, switch, "remove it")
    } else if let Some(gap) = installed.gap(env) {
        match gap {
            Gap::Edited => {
                Check::fault(name, format_args!("the hook in {shown} has been edited, and misses calls"), fix)
            }
            Gap::NotAtTop => Check::warning(
                name,
                format_args!("{client} does not read {shown} from here"),
                "start it at the top of the checkout",
            ),
        }
    } else if !answers(env.command(binary).args(["hook", name]).env(PROBE_VARIABLE, "1")) {
        Check::fault(name, format_args!("{shown} starts {binary}, which does not answer"), fix)
    } else if clients::awaits_trust(*client, file, env) {
        let detail = format!("{client} skips the hook in {shown} until you trust it");
        Check::warning(name, detail, format_args!("start {client} and enter /hooks"))
    } else {
        Check::ok(name, shown)
    }
}

/// For a client that has no hook here, if it is on this machine.
fn absent(client: Client, env: &Environment) -> Option<Check> {
    let mut names = [client.name].into_iter().chain(client.aliases.iter().copied());
    names.find_map(|name| sys::real_program(name.as_ref(), env))?;
    Some(match OffSwitch::find(client, &[], env) {
        Some(switch) => {
            Check::warning(client.name(), format_args!("{switch}, under `lanekeeper run` too"), "remove it")
        }
        None => Check::warning(
            client.name(),
            "it has no hook here, unless `lanekeeper run` can lend it one",
            format_args!(
                "run `lanekeeper init --agent {client}{}`",
                if client.reads_projects() { "" } else { " --user" }
            ),
        ),
    })
}

/// The lanes that lack a hook of the project's.
fn lanes(store: &Store, location: &Location, env: &Environment) -> Vec<Check> {
    let main = Location::at(location.main_checkout());
    let lacking = |lane: &Path| main.iter().flat_map(|main| clients::lacking(main, lane, env)).collect::<Vec<_>>();
    // The store's own check reports a record that cannot be read.
    let lanes = Registry::of(store, location).all().unwrap_or_default();
    let mut checks = Vec::new();
    for lane in lanes.iter().filter(|lane| lane.status() == LaneStatus::Active) {
        checks.extend(lacking(&lane.path).into_iter().map(|client| {
            let fix =
                format!("run `lanekeeper init --agent {client}`, with `--user` if git tracks {}", client.project_file);
            Check::warning(client.name(), format_args!("lane {} lacks the project's hook", lane.name), fix)
        }));
    }
    checks
}
