//! A project's hooks in its other checkouts. git brings no untracked file to one, so each needs a copy.

use std::path::Path;

use super::install::{self, Installed, Scope};
use super::receipt::{self, Receipts};
use super::{Error, Result};
use crate::clients::Client;
use crate::repo::{Location, Repo};
use crate::store::Store;
use crate::sys::{Environment, Process};

/// A client that a checkout could not be given the hook for.
pub struct Unshared {
    pub client: Client,
    pub why: Error,
}

/// Gives a checkout each hook that `init` has given its repository, and any that is lent to the run `borrower`.
pub fn share(store: &Store, checkout: &Repo, borrower: Option<Process>, env: &Environment) -> Result<Vec<Unshared>> {
    let receipts = Receipts::open(store)?;
    let mut given = receipts.all()?;
    given.retain(|receipt| receipt.repository.as_deref() == Some(checkout.location().repository()));
    let mut unshared = Vec::new();
    for client in Client::all() {
        let mut given = given.iter().filter(|it| it.client == client && Installed::find(client, &it.file).is_some());
        let is_for_good = given.clone().any(|receipt| receipt.borrowers.is_none());
        let borrower =
            borrower.filter(|run| !is_for_good && given.any(|it| it.borrowers.iter().flatten().any(|it| it == run)));
        if is_for_good || borrower.is_some() {
            unshared.extend(copy(&receipts, client, checkout, borrower, env).err().map(|why| Unshared { client, why }));
        }
    }
    Ok(unshared)
}

fn copy(
    receipts: &Receipts,
    client: Client,
    checkout: &Repo,
    borrower: Option<Process>,
    env: &Environment,
) -> Result<()> {
    let (top, relative) = (checkout.work_dir()?, client.project_file);
    let (file, refuse) = (top.join(relative), |why: &str| Err(Error::Unattached(format!("{relative} {why}"))));
    let is_linked = receipt::is_behind_link(&file, top);
    // A change to a tracked file would become part of the lane's work.
    if is_linked || install::is_tracked(checkout, &file, checkout.env())? {
        return match file.is_file().then(|| Installed::find(client, &file)).flatten() {
            Some(_) => Ok(()),
            None if is_linked => refuse("is behind a symbolic link"),
            None => refuse("is tracked by git, and the commit there lacks the hook"),
        };
    }
    let (mut receipt, text) = install::prepare(receipts, &env.in_dir(top), client, Scope::Project(checkout))?;
    receipt.borrowers = borrower.map(|run| vec![run]);
    receipts.apply(receipt, &text)
}

/// Takes our hooks out of a checkout that is about to go.
pub fn withdraw(store: &Store, top: &Path) -> Result<()> {
    let receipts = Receipts::open(store)?;
    let is_its = |file: &Path, client: Client| file == top.join(client.project_file);
    let all = receipts.all()?;
    // Where git tracks the file, the hook is part of somebody's work.
    let mut its = all.iter().filter(|receipt| is_its(&receipt.file, receipt.client) && receipt.exclusion.is_some());
    its.try_for_each(|receipt| receipts.reverse(receipt).map(drop))
}

/// The clients whose hook one checkout has, and another lacks.
pub fn lacking(has: &Location, other: &Path, env: &Environment) -> Vec<Client> {
    let is_in_project = |client: &Client| Installed::find(*client, &has.top().join(client.project_file)).is_some();
    Client::all().filter(is_in_project).filter(|client| !install::has_hook(*client, &env.in_dir(other))).collect()
}
