//! The agent clients' part of `init`, `uninstall` and `run`.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;

use super::{Context, ui};
use crate::clients::Client;
use crate::setup::clients::{self, Attachment, Installed, Scope};
use crate::sys::Environment;

/// Installs each client's hook, and says what is left for the person to do.
pub fn install(context: &Context, wanted: &[Client], scope: Scope<'_>) -> Result<Vec<Installed>> {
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
        if let Some(switch) = installed.off_switch {
            ui::warn(format_args!("`{switch}` in {file} switches all hooks off; remove it."));
        }
        let project_note = client.project_note.filter(|_| matches!(scope, Scope::Project(_)));
        for note in client.note.into_iter().chain(project_note) {
            ui::note(format_args!("  {note}"));
        }
        Ok(installed)
    };
    wanted.iter().map(install).collect()
}

/// Takes every client's hook out of a scope, and says whether there was one.
pub fn uninstall(context: &Context, scope: Scope<'_>) -> Result<bool> {
    let files = clients::uninstall(&context.store, context.env(), scope)?;
    for file in &files {
        ui::note(format_args!("Took the hook out of {}.", ui::text(file.display())));
    }
    Ok(!files.is_empty())
}

/// Runs `work` with the arguments and the environment in which `command`, if it is a known client, calls our hook.
pub fn attached<T>(
    context: &Context,
    command: &[OsString],
    env: &Environment,
    work: impl FnOnce(&[OsString], &Environment) -> T,
) -> T {
    let Some(client) = Client::of_program(&command[0]) else {
        return work(&command[1..], env);
    };
    let (mut arguments, mut env) = (command[1..].to_vec(), env.clone());
    let attachment = clients::attach(&context.store, client, &mut arguments, &mut env).unwrap_or_else(|error| {
        ui::warn(format_args!(
            "{client} runs without lanekeeper's hook: {}.\nIts file tools, and commands that pass no shim or git hook, \
             are unguarded. `lanekeeper init --agent {client} --user` installs the hook for good.",
            ui::text(error)
        ));
        Attachment::default()
    });
    let result = work(&arguments, &env);
    if let Err(error) = attachment.release(&context.store) {
        ui::warn(format_args!("the {client} hook is still in place: {error}; `lanekeeper uninstall` removes it"));
    }
    result
}
