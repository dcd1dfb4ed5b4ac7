//! What can be read: a shell line, a program's arguments, a file tool's call, and the paths that any other tool names.

use std::ffi::OsString;
use std::path::Path;

use bstr::BString;

use super::families::DISPATCH;
use super::families::editors::access_file;
use super::reader::{Reader, Stream};
use super::text::{Text, bytes_of};
use super::{Analysis, Effect, FileKind, Origin, Ownership, Reach, Step, Tier, World};
use crate::clients::{FileAccess, NamedPath, Whereabouts};

/// Reads a shell line.
pub fn read_line(line: &[u8], origin: Origin, world: &dyn World) -> Analysis {
    let mut reader = Reader::new(world, DISPATCH, origin);
    reader.text(line, &Stream::default());
    reader.finish()
}

/// Reads one program's real arguments, program first, as a shim has them. Doubt does not count.
pub fn read_argv(argv: &[OsString], world: &dyn World) -> Analysis {
    let argv: Vec<BString> = argv.iter().map(|word| bytes_of(word).into()).collect();
    let mut reader = Reader::new(world, DISPATCH, Origin::Script);
    reader.run(&argv, &Stream::unknown());
    let mut analysis = reader.finish();
    if !argv.first().is_some_and(|program| crate::shell::is_shell(program.base_name().as_path().as_os_str())) {
        analysis.steps.iter_mut().for_each(|step| step.variables = None);
    }
    analysis
}

/// How much of the checkout around a canonical path is the session's own.
pub fn ownership(path: &Path, world: &dyn World) -> Ownership {
    Reader::new(world, DISPATCH, Origin::Script).ownership(path)
}

/// Reads a client's file tool call. Relative paths start at the world's working directory.
pub fn read_files(files: &[(FileAccess, &Path)], world: &dyn World) -> Analysis {
    let mut reader = Reader::new(world, DISPATCH, Origin::Typed);
    for (access, path) in files {
        let word = bytes_of(path);
        let verb = format!("{access:?}").to_lowercase();
        reader.without_program(format!("{verb} {}", word.shown()), |call| access_file(call, *access, word));
    }
    reader.finish()
}

/// Reads the call of a tool that is known only by its name and the paths in its arguments. What it does to them is a
/// guess, so only what crosses a rail or leaves the workspace counts.
pub fn read_tool(name: &str, paths: &[NamedPath], world: &dyn World) -> Analysis {
    let matters =
        |effect: &Effect| effect.rail.is_some() || (effect.tier > Tier::Dev && effect.reach != Reach::Workspace);
    let mut steps = Vec::new();
    for named in paths.iter().filter(|named| is_on_this_machine(named, world)) {
        for mut step in read_files(&[(named.access, &named.path)], world).steps {
            step.effects.retain(matters);
            steps.extend((!step.effects.is_empty()).then(|| Step { text: format!("{name}: {}", step.text), ..step }));
        }
    }
    if steps.is_empty() {
        // The contract's tool lists need a step to judge.
        steps.push(Step { argv: Vec::new(), text: name.to_owned(), cwd: None, variables: None, effects: Vec::new() });
    }
    Analysis { parsed: true, steps }
}

/// Tells `/etc/hosts` from `/api/users`, and both from a file in a repository on a forge.
fn is_on_this_machine(NamedPath { access, path, whereabouts }: &NamedPath, world: &dyn World) -> bool {
    let homes = || [world.landmarks().home.as_deref(), world.variable("HOME".as_ref()).map(Path::new)];
    let is_in_home = || homes().into_iter().flatten().any(|home| home.parent().is_some() && path.starts_with(home));
    let is_there = || world.entry(path).is_some_and(|it| it.kind != FileKind::Folder || *access == FileAccess::Delete);
    // A route may start with a real folder, as `/media/7` does, so one level alone is no proof.
    let could_be_made = || {
        let folder = path.parent().filter(|folder| folder.parent().is_some() && world.entry(folder).is_some());
        folder.is_some_and(|folder| path.extension().is_some() || folder.iter().count() > 2 || folder == "/etc")
    };
    match whereabouts {
        Whereabouts::Here => true,
        Whereabouts::Elsewhere => path.is_absolute() && is_in_home(),
        Whereabouts::Unsaid if path.is_relative() || *access == FileAccess::Read => true,
        Whereabouts::Unsaid => {
            is_in_home() || path.starts_with(&world.landmarks().workspace) || is_there() || could_be_made()
        }
    }
}
