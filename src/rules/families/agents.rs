//! Starting an agent's client with its hooks off, so that lanekeeper would not see what it does.

use serde_json::Value;

use super::own::SWITCH_OFF;
use crate::clients::Client;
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
    let is_set = |name: &&str| call.reader.exported(name).is_some_and(|it| !it.is_empty() && !listed("0 false", it));
    let flag = client.off_flags.iter().copied().find(|flag| has_flag(&args, flag));
    let variable = client.off_variables.iter().copied().find(is_set);
    let setting = client.off_setting.filter(|(key, value)| has_setting(&args, key, *value)).map(|(key, _)| key);
    if let Some(switch) = flag.or(variable).or(setting) {
        call.note(&SWITCH_OFF, switch.as_bytes());
    }
}

/// A flag may be two arguments, or an option's attached value, as in `-cfeatures.hooks=false`.
fn has_flag(args: &[&str], flag: &str) -> bool {
    let words: Vec<_> = flag.split(' ').collect();
    args.windows(words.len()).any(|window| window == words)
        || args.iter().any(|arg| arg.starts_with('-') && arg.ends_with(flag))
}

/// Whether an argument holds JSON in which a key, with dots between its parts, has this value.
fn has_setting(args: &[&str], key: &str, value: bool) -> bool {
    let mut documents = args.iter().filter_map(|arg| serde_json::from_str::<Value>(&arg[arg.find('{')?..]).ok());
    documents.any(|document| key.split('.').fold(&document, |inner, part| &inner[part]) == value)
}
