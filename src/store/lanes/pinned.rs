//! The contracts that a lane takes with it, so that no later change of files or flags sheds a check.

use serde::{Deserialize, Serialize};

use crate::policy::Contract;

/// Who wrote a contract, which decides whether its commands run, and with what rights.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Author {
    /// A repository's file that nobody has trusted.
    Untrusted,
    Agent,
    Person,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct PinnedContracts {
    /// Who gave it a contract file, of which the registry has a copy.
    pub file: Option<Author>,
    /// The contract as it stood, if the repository had a config. It holds until a person trusts another.
    pub configured: Option<Contract>,
    /// Those of the sessions that made it or worked in it, where they asked for something else.
    pub further: Vec<(Author, Contract)>,
}

impl PinnedContracts {
    pub fn take_over(&mut self, source: &Self) {
        self.configured = source.configured.clone().or(self.configured.take());
        source.further.iter().for_each(|entry| self.add(entry.clone()));
    }

    pub fn add(&mut self, entry: (Author, Contract)) {
        if entry.1 != Contract::default() && !self.further.contains(&entry) {
            self.further.push(entry);
        }
    }
}
