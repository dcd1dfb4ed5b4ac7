//! An OpenSSH allowed-signers file, read as `ssh-keygen -Y verify` reads it.

use std::ops::RangeInclusive;

use ssh_key::PublicKey;

use super::signer_options::Options;
use super::ssh;
use crate::policy::wildcard_match;
use crate::provenance::seal::Seal;

const SPACE: [char; 3] = [' ', '\t', '\r'];

/// What the known keys make of a signature.
pub enum Authenticity<'a> {
    /// With the allowed signer's principals, if it has any.
    Genuine(Option<&'a str>),
    Wrong,
    Barred(Barred),
    UnknownKey,
}

/// Why a key that the file lists is not allowed. Of several lines, the one that comes nearest explains it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Barred {
    Expired,
    NotYetValid,
    OtherNamespace,
    Authority,
    Nobody,
    BadLine,
}

/// A line that could not be read, and so allows nothing.
#[derive(Debug, Clone)]
pub struct BadLine {
    pub number: usize,
    pub why: &'static str,
}

struct Listed {
    principals: Option<String>,
    name: String,
    key: PublicKey,
    /// The seal times for which the key is good, or why it is good for none.
    valid: Result<RangeInclusive<u64>, Barred>,
}

#[derive(Default)]
pub struct Signers {
    listed: Vec<Listed>,
    pub bad_lines: Vec<BadLine>,
}

impl Signers {
    pub fn parse(bytes: &[u8]) -> Self {
        let mut signers = Self::default();
        for (line, number) in Self::lines_of(bytes).iter().map(|line| line.trim_matches(SPACE)).zip(1..) {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            match Listed::parse(line) {
                Ok(listed) => signers.listed.extend(listed),
                Err(why) => {
                    signers.bad_lines.push(BadLine { number, why });
                    let key = line.split(SPACE).find_map(|word| public_key("ssh-ed25519", word));
                    signers.listed.extend(key.map(|key| Listed::new(None, key, Err(Barred::BadLine))));
                }
            }
        }
        signers
    }

    pub fn lines_of(bytes: &[u8]) -> Vec<String> {
        let text = encoding_rs::UTF_8.decode(bytes).0.replace('\u{a0}', " ");
        // Among other line ends, a CR must not bring to life what a reviewer sees as the rest of a comment.
        let line_end = if text.contains('\n') { '\n' } else { '\r' };
        text.split_terminator(line_end).map(|line| line.trim_end_matches('\r').to_owned()).collect()
    }

    /// Allows the user's own key, unless the file has its own word on its times.
    pub(super) fn add_own(&mut self, key: PublicKey) {
        let own = Listed::new(None, key, Ok(0..=u64::MAX));
        if self.named(&own.name).all(|listed| listed.valid.is_err()) {
            self.listed.push(own);
        }
    }

    /// Adds the keys of which these have no word.
    pub(super) fn add_unlisted(&mut self, others: Self) {
        let unlisted: Vec<_> = others.listed.into_iter().filter(|other| !self.lists(&other.name)).collect();
        self.listed.extend(unlisted);
    }

    pub(super) fn lists(&self, key: &str) -> bool {
        self.named(key).next().is_some()
    }

    /// Each key with its principals.
    pub(super) fn keys(&self) -> impl Iterator<Item = (&str, &PublicKey)> {
        self.listed.iter().map(|listed| (listed.principals.as_deref().unwrap_or_default(), &listed.key))
    }

    /// Each key with the times for which it is good.
    pub fn terms(&self) -> impl Iterator<Item = String> {
        self.listed.iter().map(|listed| format!("{} {:?}", listed.name, listed.valid))
    }

    pub fn allows(&self, key: &str, time: u64) -> bool {
        self.named(key).any(|listed| listed.barred_at(time).is_none())
    }

    pub(super) fn authenticate(&self, seal: &Seal, payload: &[u8]) -> Authenticity<'_> {
        let mut allowed = self.named(&seal.key).filter(|listed| listed.barred_at(seal.time).is_none()).peekable();
        if allowed.peek().is_none() {
            let barred = self.named(&seal.key).filter_map(|listed| listed.barred_at(seal.time)).min();
            return barred.map_or(Authenticity::UnknownKey, Authenticity::Barred);
        }
        let signer = allowed.find(|listed| ssh::verifies(&listed.key, payload, &seal.signature));
        signer.map_or(Authenticity::Wrong, |listed| Authenticity::Genuine(listed.principals.as_deref()))
    }

    fn named(&self, key: &str) -> impl Iterator<Item = &Listed> {
        self.listed.iter().filter(move |listed| listed.name == key)
    }
}

impl Listed {
    fn new(principals: Option<String>, key: PublicKey, valid: Result<RangeInclusive<u64>, Barred>) -> Self {
        Self { principals, name: ssh::name(&key), key, valid }
    }

    /// `None` for a good line with a kind of key that makes no seals.
    fn parse(line: &str) -> Result<Option<Self>, &'static str> {
        const NO_KEY: &str = "it needs a name, then any options, then a public key";
        let is_key_type = |text: &str| ["ssh-", "ecdsa-", "sk-", "rsa-"].iter().any(|start| text.starts_with(start));
        let (principals, rest) = split_principals(line).ok_or(NO_KEY)?;
        let rest = rest.trim_start_matches(SPACE);
        let (options, rest) = if is_key_type(rest) { (Options::default(), rest) } else { Options::parse(rest)? };
        let mut words = rest.split(SPACE).filter(|word| !word.is_empty());
        let (kind, key) = words.next().filter(|kind| is_key_type(kind)).zip(words.next()).ok_or(NO_KEY)?;
        if kind != "ssh-ed25519" {
            return Ok(None);
        }
        let key = public_key(kind, key).ok_or("its key is cut short or damaged")?;
        let is_somebody = |one: &str| !one.is_empty() && !one.starts_with('!') && is_matched(one, &principals);
        let valid = match options {
            _ if !principals.split(',').any(is_somebody) => Err(Barred::Nobody),
            Options { is_authority: true, .. } => Err(Barred::Authority),
            Options { namespaces: Some(list), .. } if !is_matched(ssh::NAMESPACE, &list) => Err(Barred::OtherNamespace),
            Options { after, before, .. } => Ok(after.unwrap_or(0)..=before.unwrap_or(u64::MAX)),
        };
        Ok(Some(Self::new(Some(principals), key, valid)))
    }

    fn barred_at(&self, time: u64) -> Option<Barred> {
        match &self.valid {
            Ok(valid) if time < *valid.start() => Some(Barred::NotYetValid),
            Ok(valid) => (time > *valid.end()).then_some(Barred::Expired),
            Err(why) => Some(*why),
        }
    }
}

fn public_key(kind: &str, base64: &str) -> Option<PublicKey> {
    PublicKey::from_openssh(&format!("{kind} {base64}")).ok()
}

/// The first word ends at a space, or with the first pair of quotes in it.
fn split_principals(line: &str) -> Option<(String, &str)> {
    let (word, rest) = line.split_at(line.find(|letter| letter == '"' || SPACE.contains(&letter))?);
    let (quoted, rest) = rest.strip_prefix('"').map_or(Some(("", rest)), |rest| rest.split_once('"'))?;
    Some(([word, quoted].concat(), rest))
}

/// Whether a pattern in the list matches the name, and none with a `!` before it does.
fn is_matched(name: &str, list: &str) -> bool {
    let matches = |pattern: &str| wildcard_match(pattern.as_bytes(), name.as_bytes());
    list.split(',').any(matches) && !list.split(',').filter_map(|one| one.strip_prefix('!')).any(matches)
}
