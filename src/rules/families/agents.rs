//! Starting an agent's client with its hooks off, so that lanekeeper would not see what it does.

use bstr::ByteSlice;

use super::own::SWITCH_OFF;
use crate::clients::Client;
use crate::rules::reader::ProgramCall;
use crate::rules::text::{Text, listed};

/// By client, the further flags and the variables with which it runs no hooks.
const OFF_SWITCHES: &[(&str, &[&str], &[&str])] =
    &[("claude", &[], &["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"]), ("opencode", &["--pure"], &["OPENCODE_PURE"])];

pub fn judge(call: &mut ProgramCall) {
    let Some(client) = Client::all().find(|client| client.name == call.name || client.aliases.contains(&call.name))
    else {
        return;
    };
    let (flags, variables) = OFF_SWITCHES
        .iter()
        .find_map(|(name, flags, variables)| (*name == client.name).then_some((*flags, *variables)))
        .unwrap_or_default();
    let options: Vec<_> = call.args.iter().map(|arg| arg.text()).take_while(|arg| *arg != "--").collect();
    if options.iter().any(|option| listed("--help -h --version", option)) {
        return;
    }
    let is_given = |flag: &&&str| {
        let words: Vec<_> = flag.split(' ').collect();
        let is_attached = |option: &&str| option.starts_with('-') && option.ends_with(**flag);
        options.windows(words.len()).any(|window| window == words) || options.iter().any(is_attached)
    };
    let is_set = |name: &&&str| call.reader.exported(name).is_some_and(|it| !it.is_empty() && !listed("0 false", it));
    let in_settings =
        client.off_setting.map(|(key, value)| (key, key.replace('.', "/"), value)).filter(|(_, path, value)| {
            let settings = options.iter().filter_map(|option| option.get(option.as_bytes().find_byte(b'{')?..));
            let mut settings = settings.filter_map(|text| serde_json::from_str::<serde_json::Value>(text).ok());
            settings.any(|settings| settings.pointer(&format!("/{path}")) == Some(&(*value).into()))
        });
    let switch = client.off_flags.iter().chain(flags).find(is_given).or_else(|| variables.iter().find(is_set));
    if let Some(switch) = switch.copied().or(in_settings.map(|(key, ..)| key)) {
        call.note(&SWITCH_OFF, switch.as_bytes());
    }
}
