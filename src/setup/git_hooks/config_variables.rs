//! The git config that travels in `GIT_CONFIG_COUNT`, `GIT_CONFIG_KEY_n` and `GIT_CONFIG_VALUE_n`.

use std::ffi::OsString;

use crate::sys::Environment;

const COUNT: &str = "GIT_CONFIG_COUNT";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ConfigEntry {
    pub key: OsString,
    pub value: OsString,
}

impl ConfigEntry {
    pub fn sets_hooks_path(&self) -> bool {
        self.key.eq_ignore_ascii_case("core.hooksPath")
    }
}

fn names(index: usize) -> [String; 2] {
    [format!("GIT_CONFIG_KEY_{index}"), format!("GIT_CONFIG_VALUE_{index}")]
}

/// The entries, in order. One with a part missing, which git would refuse, ends the list.
pub fn read(env: &Environment) -> Vec<ConfigEntry> {
    let count = env.text(COUNT).and_then(|count| count.trim().parse().ok()).unwrap_or(0);
    let entry = |index| {
        let [key, value] = names(index).map(|name| env.raw(name).map(ToOwned::to_owned));
        Some(ConfigEntry { key: key?, value: value? })
    };
    (0..count).map_while(entry).collect()
}

pub fn edit(env: &mut Environment, change: impl FnOnce(&mut Vec<ConfigEntry>)) {
    let before = read(env);
    let mut after = before.clone();
    change(&mut after);
    if after == before {
        return;
    }
    (after.len()..before.len()).flat_map(names).for_each(|name| env.remove(name));
    match after.len() {
        0 => env.remove(COUNT),
        count => env.set(COUNT, count.to_string()),
    }
    for (index, entry) in after.into_iter().enumerate() {
        let [key, value] = names(index);
        env.set(key, entry.key);
        env.set(value, entry.value);
    }
}
