//! Looking at what discards would touch. A few plain files cost an `lstat` each; only more than that opens git.

mod checkout;
mod files;
mod git;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub use checkout::{Checkout, Standing};
pub use files::{look, mode_of};
pub use git::{Draft, branch_config, head_of};

use super::Result;
use super::losses::{self, Losses};
use super::model::{Role, State, Weight};
use crate::policy::settings::Snapshots;
use crate::repo::{self, Location, Repo};
use crate::rules::Discard;
use crate::sys::Environment;

pub struct Item {
    pub role: Role,
    pub found: Found,
}

pub enum Found {
    Known(State),
    /// A file whose bytes saving will copy.
    Unread {
        mode: u32,
        size: u64,
    },
}

pub struct LossScanner<'a> {
    pub env: &'a Environment,
    pub settings: &'a Snapshots,
    files: BTreeMap<PathBuf, Item>,
    /// By the top of the checkout, as is `checkouts`.
    drafts: BTreeMap<PathBuf, Draft>,
    checkouts: BTreeMap<PathBuf, Rc<Checkout>>,
    losses: Losses,
    weight: Weight,
    /// The paths that go, each with all that it holds.
    doomed: BTreeSet<PathBuf>,
    walked: BTreeSet<PathBuf>,
    /// How many paths have been met that git has no copy of.
    uncommitted: usize,
}

impl<'a> LossScanner<'a> {
    pub fn new(env: &'a Environment, settings: &'a Snapshots) -> Self {
        Self {
            env,
            settings,
            files: BTreeMap::new(),
            drafts: BTreeMap::new(),
            checkouts: BTreeMap::new(),
            losses: Losses::default(),
            weight: Weight::Scratch,
            doomed: BTreeSet::new(),
            walked: BTreeSet::new(),
            uncommitted: 0,
        }
    }

    pub fn discards(&mut self, discards: &[&Discard]) {
        let paths = discards.iter().filter_map(|discard| match discard {
            Discard::Path(path) => Some(path.clone()),
            Discard::Git { .. } => None,
        });
        self.doomed.extend(paths);
        for discard in discards {
            let (path, examined) = match discard {
                Discard::Path(path) => (path, self.removed(path)),
                Discard::Git { place, what } => (&place.dir, self.git(&place.dir, what)),
            };
            if let Err(error) = examined {
                self.leave_out(path, error);
            }
        }
    }

    pub fn finish(mut self) -> (BTreeMap<PathBuf, Item>, Vec<Draft>, Losses, Weight) {
        let mut drafts = Vec::new();
        for (top, mut draft) in std::mem::take(&mut self.drafts) {
            if let Err(error) = draft.finish(&mut self.losses) {
                self.leave_out(&top, error);
            }
            drafts.extend(Some(draft).filter(|draft| !draft.state.is_empty()));
        }
        (self.files, drafts, self.losses, self.weight)
    }

    pub fn weigh(&mut self, weight: Weight) {
        self.weight = self.weight.max(weight);
    }

    /// The checkout that holds `path`, if one does.
    pub fn checkout(&mut self, path: &Path) -> Result<Option<Rc<Checkout>>, repo::Error> {
        Location::find(path).map(|location| self.open(location)).transpose()
    }

    fn open(&mut self, location: Location) -> Result<Rc<Checkout>, repo::Error> {
        let top = location.top().to_owned();
        if let Some(known) = self.checkouts.get(&top) {
            return Ok(known.clone());
        }
        let checkout = Rc::new(Checkout::new(Repo::open(location, self.env)?));
        self.checkouts.insert(top, checkout.clone());
        Ok(checkout)
    }

    pub fn draft(&mut self, checkout: &Rc<Checkout>) -> &mut Draft {
        self.drafts.entry(checkout.top().to_owned()).or_insert_with(|| Draft::new(checkout.clone()))
    }

    fn leave_out(&mut self, path: &Path, why: impl std::fmt::Display) {
        self.losses.leave_out(losses::shown(path, self.env.cwd()), why);
    }
}
