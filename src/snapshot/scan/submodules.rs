//! Scanning submodules that are removed or reset.

use std::rc::Rc;

use super::checkout::ScannedCheckout;
use super::scanner::LossScanner;
use crate::repo::{Location, Paths, Version};
use crate::snapshot::Result;

impl LossScanner<'_> {
    /// Their git folders stay, so their commits do.
    pub(super) fn submodule_folders(&mut self, checkout: &Rc<ScannedCheckout>, paths: Paths<'_>) -> Result<()> {
        for (name, _) in checkout.repo().entries(checkout.index()?, paths, Version::is_submodule)? {
            self.removed(&checkout.path_of(&name))?;
            self.tracked(checkout, Paths::Exactly(&[name, ".gitmodules".into()]))?;
        }
        Ok(())
    }

    pub(super) fn submodule_edits(&mut self, checkout: &ScannedCheckout, paths: Paths<'_>) -> Result<()> {
        for (name, recorded) in checkout.repo().entries(checkout.index()?, paths, Version::is_submodule)? {
            let path = checkout.path_of(&name);
            let Some(inner) = Location::at(&path).filter(|_| !path.is_symlink()) else { continue };
            let inner = self.open(inner)?;
            self.edits(&inner, Paths::All, Some(recorded.id.to_string().as_str().into()))?;
            self.submodule_edits(&inner, Paths::All)?;
        }
        Ok(())
    }
}
