//! Starting an agent's client with its hooks off, so that lanekeeper would not see what it does.

use serde_json::Value;

use super::own::SWITCH_OFF;
use crate::clients::{Client, OffSetting};
use crate::rules::reader::ProgramCall;
use crate::rules::text::{Text, listed};

pub fn judge(call: &mut ProgramCall) {
    let Some(client) = Client::all().find(|client| client.name == call.name || client.aliases.contains(&call.name))
    else {
        return;
    };
    let args: Vec<_> = call.args.iter().map(|arg| arg.text()).take_while(|arg| *arg != "--").collect();
    if args.iter().any(|arg| listed("--help -h --version", arg)) {
        return;
    }
    let switch = client.off_switch(&args, |name| Some(call.reader.exported(name)?.to_vec()));
    let setting = client.off_settings.iter().find(|setting| has_setting(&args, **setting)).map(|it| it.key());
    if let Some(switch) = switch.or(setting) {
        call.note(&SWITCH_OFF, switch.as_bytes());
    }
}

/// Whether an argument holds JSON with this setting.
fn has_setting(args: &[&str], setting: OffSetting) -> bool {
    let mut documents = args.iter().filter_map(|arg| serde_json::from_str::<Value>(&arg[arg.find('{')?..]).ok());
    documents.any(|document| setting.holds_in(&document))
}
