//! What a lane owes. Several contracts bind it at once, so that no change of files or flags sheds a check.

use super::{Lanes, Result};
use crate::authority::trust::{self, RepositoryConfig};
use crate::policy::contract::{Check, CheckKind};
use crate::policy::{self, Contract, Layer, Policy, Trust};
use crate::store;
use crate::store::Session;
use crate::store::lanes::Lane;
use crate::store::lanes::{Author, PinnedContracts};

pub struct LaneContracts {
    /// The lane's own comes first.
    contracts: Vec<(Author, Contract)>,
}

/// A check, with the most trusted of those who ask for it.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub struct RequiredCheck {
    pub check: Check,
    pub author: Author,
}

impl RequiredCheck {
    pub fn what(&self) -> String {
        self.check.kind.to_string()
    }

    pub fn name(&self) -> String {
        self.check.name.clone().unwrap_or_else(|| self.what())
    }

    pub fn is_untrusted_command(&self) -> bool {
        self.author == Author::Untrusted && matches!(self.check.kind, CheckKind::Command(_))
    }
}

impl LaneContracts {
    pub fn all(&self) -> impl Iterator<Item = &Contract> {
        self.contracts.iter().map(|(_, contract)| contract)
    }

    /// The contract that says what the lane is for.
    pub fn main(&self) -> &Contract {
        self.all().find(|contract| contract.title().is_some()).unwrap_or(&self.contracts[0].1)
    }

    /// Each check once. It is required if any contract requires it.
    pub fn required_checks(&self) -> Vec<RequiredCheck> {
        let mut required_checks: Vec<RequiredCheck> = Vec::new();
        for (author, contract) in &self.contracts {
            for check in &contract.verify {
                match required_checks.iter_mut().find(|known| known.check.kind == check.kind) {
                    Some(known) => {
                        known.check.required |= check.required;
                        known.author = known.author.max(*author);
                    }
                    None => required_checks.push(RequiredCheck { check: check.clone(), author: *author }),
                }
            }
        }
        required_checks
    }
}

impl Lanes<'_> {
    pub fn contracts(&self, lane: &Lane) -> Result<LaneContracts> {
        let file = RepositoryConfig::read(self.repo.location().main_checkout())?;
        let trust = file.as_ref().map(|file| file.trust(Some(self.store))).transpose()?;
        let present = match self.caller() {
            None => trust::load_policy(Some(self.store), self.env, Some(self.repo.location().main_checkout()))?,
            // An agent can point at any user config that it likes. Its sessions have pinned the real one.
            Some(_) => Policy::new(None, file.as_ref().map(|file| &file.layer).zip(trust))?,
        };
        let present = self.registry.layers(lane, None)?.iter().try_fold(present, Policy::with)?;

        let mut contracts = vec![(Author::Person, present.config.contract)];
        contracts.extend(present.untrusted.map(|config| (Author::Untrusted, config.contract)));
        let is_trusted = trust == Some(Trust::Trusted);
        if !is_trusted || self.caller.is_some() {
            contracts.extend(lane.pinned.configured.clone().map(|contract| (Author::Person, contract)));
        }
        contracts.extend(lane.pinned.further.iter().cloned());
        let of_caller = self.contracts_of(self.caller())?.into_iter();
        contracts.extend(of_caller.filter(|(author, _)| !is_trusted || *author != Author::Untrusted));
        Ok(LaneContracts { contracts })
    }

    /// The terms of a new lane: the config's, the given file's, and those of the session that makes it.
    pub(super) fn pin_contracts(&self, id: &str, file: Option<&Layer>) -> Result<PinnedContracts> {
        let mut pinned = PinnedContracts { file: file.map(|_| self.author()), ..PinnedContracts::default() };
        if let Some(file) = file {
            store::write_atomically(&self.registry.contract_path(id), file.text().as_bytes())?;
        }
        match self.caller() {
            Some(caller) => {
                if let Some(theirs) = self.lane_of(caller)? {
                    pinned.take_over(&theirs.pinned);
                }
                self.bind_to(&mut pinned, caller)?;
                self.bind_to_file(&mut pinned, file)?;
            }
            None if self.repo.location().main_checkout().join(policy::REPOSITORY_FILE).exists() => {
                pinned.configured = Some(file.into_iter().try_fold(self.policy.clone(), Policy::with)?.config.contract);
            }
            None => {}
        }
        Ok(pinned)
    }

    /// A lane that is resumed keeps its terms, and gains those that come with the caller.
    pub(super) fn add_contracts(&self, lane: &mut Lane, file: Option<&Layer>) -> Result<()> {
        let main_checkout = self.repo.location().main_checkout();
        let trust = RepositoryConfig::read(main_checkout)?.map(|file| file.trust(Some(self.store))).transpose()?;
        if self.caller.is_none() && trust == Some(Trust::Trusted) {
            let present = self.registry.layers(lane, None)?.iter().try_fold(self.policy.clone(), Policy::with)?;
            lane.pinned.configured = Some(present.config.contract);
        }
        self.bind_to_file(&mut lane.pinned, file)
    }

    /// Gives a fork the terms of the lane that it came from.
    pub(super) fn pass_contracts(&self, source: &Lane, fork: &mut Lane) -> Result<()> {
        fork.pinned.take_over(&source.pinned);
        fork.pinned.file = source.pinned.file;
        if source.pinned.file.is_some() {
            let file = Layer::contract(&self.registry.contract_path(&source.id))?;
            store::write_atomically(&self.registry.contract_path(&fork.id), file.text().as_bytes())?;
        }
        Ok(())
    }

    /// Binds a lane by the contracts of a session and of those above it.
    pub(super) fn bind_to(&self, pinned: &mut PinnedContracts, session: &Session) -> Result<()> {
        let trusted = self.contracts_of(Some(session))?.into_iter().filter(|(author, _)| *author != Author::Untrusted);
        trusted.for_each(|entry| pinned.add(entry));
        Ok(())
    }

    fn bind_to_file(&self, pinned: &mut PinnedContracts, file: Option<&Layer>) -> Result<()> {
        if let Some(file) = file {
            pinned.add((self.author(), Policy::default().with(file)?.config.contract));
        }
        Ok(())
    }

    /// Only the first session of a line was started by a person.
    fn contracts_of(&self, session: Option<&Session>) -> Result<Vec<(Author, Contract)>> {
        let mut contracts = Vec::new();
        for session in session.map(|session| session.lineage(self.store)).transpose()?.into_iter().flatten() {
            let author = if session.parent.is_none() { Author::Person } else { Author::Agent };
            contracts.push((author, session.policy.config.contract));
            contracts.extend(session.policy.untrusted.map(|config| (Author::Untrusted, config.contract)));
        }
        Ok(contracts)
    }

    fn author(&self) -> Author {
        if self.caller.is_some() { Author::Agent } else { Author::Person }
    }
}
