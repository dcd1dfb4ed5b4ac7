//! An OpenSSH allowed-signers file, as ssh-keygen(1) describes it.

use std::ops::RangeInclusive;

use ssh_key::PublicKey;

use super::ssh;
use crate::policy::wildcard_match;
use crate::provenance::seal::Seal;

/// What the known keys make of a signature.
pub enum Authenticity<'a> {
    /// With the allowed signer's principals, if it has any.
    Genuine(Option<&'a str>),
    Wrong,
    UnknownKey,
}

struct Allowed {
    principals: Option<String>,
    name: String,
    key: PublicKey,
    /// The seal times for which the key is good.
    valid: RangeInclusive<u64>,
}

#[derive(Default)]
pub struct Signers {
    allowed: Vec<Allowed>,
    /// The numbers of the lines that could not be read. They allow nothing.
    pub bad_lines: Vec<usize>,
}

impl Signers {
    pub fn parse(text: &str) -> Self {
        let mut signers = Self::default();
        for (index, line) in text.lines().enumerate() {
            let line = line.trim();
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            match Allowed::parse(line) {
                Some(allowed) => signers.allowed.extend(allowed),
                None => signers.bad_lines.push(index + 1),
            }
        }
        signers
    }

    /// Allows the user's own key, unless the file has its own word on it.
    pub(super) fn add_own(&mut self, key: PublicKey) {
        let name = ssh::name(&key);
        if self.allowed.iter().all(|allowed| allowed.name != name) {
            self.allowed.push(Allowed { principals: None, name, key, valid: 0..=u64::MAX });
        }
    }

    /// Each key with the times for which it is good.
    pub(super) fn terms(&self) -> impl Iterator<Item = String> {
        self.allowed.iter().map(|allowed| format!("{} {:?}", allowed.name, allowed.valid))
    }

    pub(super) fn authenticate(&self, seal: &Seal, payload: &[u8]) -> Authenticity<'_> {
        let mut found = Authenticity::UnknownKey;
        for allowed in self.allowed.iter().filter(|one| one.name == seal.key && one.valid.contains(&seal.time)) {
            if ssh::verifies(&allowed.key, payload, &seal.signature) {
                return Authenticity::Genuine(allowed.principals.as_deref());
            }
            found = Authenticity::Wrong;
        }
        found
    }
}

impl Allowed {
    /// The inner `None` is a good line that is not for seals, such as an RSA key's.
    fn parse(line: &str) -> Option<Option<Self>> {
        let is_key_type = |word: &str| ["ssh-", "ecdsa-", "sk-"].iter().any(|start| word.starts_with(start));
        let mut words = split_unquoted(line, &[' ', '\t']).peekable();
        let principals = words.next()?.trim_matches('"').to_owned();
        let options = words.next_if(|word| !is_key_type(word)).unwrap_or_default();
        let (kind, key) = (words.next().filter(|word| is_key_type(word))?, words.next()?);

        let (mut for_seals, mut after, mut before) = (kind == "ssh-ed25519", 0, u64::MAX);
        for option in split_unquoted(options, &[',']) {
            let (name, value) = option.split_once('=').unwrap_or((option, ""));
            let value = value.trim_matches('"');
            match name.to_ascii_lowercase().as_str() {
                "cert-authority" => for_seals = false,
                "namespaces" => for_seals &= lists_our_namespace(value),
                "valid-after" => after = seconds(value)?,
                "valid-before" => before = seconds(value)?,
                _ => return None,
            }
        }
        if !for_seals {
            return Some(None);
        }
        let key = PublicKey::from_openssh(&format!("{kind} {key}")).ok()?;
        Some(Some(Self { principals: Some(principals), name: ssh::name(&key), key, valid: after..=before }))
    }
}

fn split_unquoted<'a>(text: &'a str, separators: &'a [char]) -> impl Iterator<Item = &'a str> {
    let mut quoted = false;
    let separates = move |letter| {
        quoted ^= letter == '"';
        !quoted && separators.contains(&letter)
    };
    text.split(separates).filter(|part| !part.is_empty())
}

fn lists_our_namespace(patterns: &str) -> bool {
    let matches = |pattern: &str| wildcard_match(pattern.as_bytes(), ssh::NAMESPACE.as_bytes());
    patterns.split(',').any(matches) && !patterns.split(',').filter_map(|one| one.strip_prefix('!')).any(matches)
}

/// Reads `YYYYMMDD[HHMM[SS]][Z]`. It is always UTC, so that every machine gives the same verdict.
fn seconds(text: &str) -> Option<u64> {
    let digits = text.strip_suffix(['Z', 'z']).unwrap_or(text);
    if !matches!(digits.len(), 8 | 12 | 14) || !digits.is_ascii() {
        return None;
    }
    let all = format!("{digits:0<14}");
    let [year, month, day, hour, minute, second] = [0..4, 4..6, 6..8, 8..10, 10..12, 12..14].map(|part| &all[part]);
    let time = humantime::parse_rfc3339(&format!("{year}-{month}-{day}T{hour}:{minute}:{second}Z")).ok()?;
    Some(time.duration_since(std::time::UNIX_EPOCH).ok()?.as_secs())
}
