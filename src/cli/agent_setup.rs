//! The agent clients' part of `init` and `uninstall`.

use std::path::Path;

use miette::Result;

use super::{Context, ui};
use crate::clients::Client;
use crate::lane::Lanes;
use crate::setup::clients::{self, Installed, OffSwitch, Scope};

/// Installs each client's hook, and says what is left for the person to do.
pub fn install(context: &Context, wanted: &[Client], scope: Scope<'_>) -> Result<Vec<Installed>> {
    wanted.iter().try_for_each(|client| scope.file(*client, context.env()).map(drop))?;
    let install = |client: &Client| {
        let installed = clients::install(&context.store, context.env(), *client, scope)?;
        let file = ui::text(installed.file.display());
        ui::note(format_args!("Added the {client} hook to {file}."));
        if !Path::new(&installed.binary).is_absolute() {
            ui::warn(format_args!(
                "git tracks {file}, so the hook finds lanekeeper on PATH. Commit it only if everyone has lanekeeper; \
                 `--user` leaves the file alone."
            ));
        }
        if let Some(switch) = OffSwitch::find(*client, &[], context.env()) {
            ui::warn(format_args!("{client} will not call it, since {}; remove that.", ui::text(switch)));
        }
        let project_note = client.project_note.filter(|_| matches!(scope, Scope::Project(_)));
        for note in client.note.into_iter().chain(project_note) {
            ui::note(format_args!("  {note}"));
        }
        Ok(installed)
    };
    let installed = wanted.iter().map(install).collect::<Result<_>>()?;
    if matches!(scope, Scope::Project(_)) {
        Lanes::of(context)?.share_agent_hooks()?;
    }
    Ok(installed)
}

/// Takes every client's hook out of a scope, and says whether there was one.
pub fn uninstall(context: &Context, scope: Scope<'_>) -> Result<bool> {
    let files = clients::uninstall(&context.store, context.env(), scope)?;
    for file in &files {
        ui::note(format_args!("Took the hook out of {}.", ui::text(file.display())));
    }
    Ok(!files.is_empty())
}
