//! Keeping the shims first on `PATH` in shells whose start-up files rebuild it, without editing those files.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::Result;
use super::search_path::{join, session_folders};
use super::template::{fill, quoted, write_private};
use crate::store::Store;
use crate::sys::Environment;

const FOLDER: &str = "startup";
const PATH_SH: &str = include_str!("../../shims/startup/path.sh");

/// Writes the files that a session's shells read.
pub fn install(store: &Store) -> Result<()> {
    let folder = store.path(FOLDER);
    let here = quoted(&folder);
    let folders = quoted(join(session_folders(store))?);
    write_private(&folder.join("path.sh"), &fill(PATH_SH, &[("@FOLDERS@", &folders)]))?;
    let bash = fill(include_str!("../../shims/startup/bash_env.sh"), &[("@STARTUP@", &here), ("@FOLDERS@", &folders)]);
    write_private(&folder.join("lanekeeper.bash"), &bash)?;
    for file in [".zshenv", ".zprofile", ".zshrc", ".zlogin", ".zlogout"] {
        let blanks = [("@STARTUP@", &*here), ("@FILE@", file.as_bytes())];
        write_private(&folder.join(file), &fill(include_str!("../../shims/startup/zsh.zsh"), &blanks))?;
    }
    Ok(())
}

/// Makes bash and zsh read our files, which read the user's own.
pub fn point_shells(store: &Store, env: &mut Environment) {
    let folder = store.path(FOLDER);
    // bash expands this value as if it stood in double quotes.
    let script = folder.join("lanekeeper.bash").into_os_string().into_vec();
    let script =
        ["\\", "$", "`", "\""].iter().fold(script, |path, special| path.replace(special, format!("\\{special}")));
    let is_ours = |value: &Path| value.ends_with("lanekeeper.bash") || value.join("lanekeeper.bash").exists();
    for (name, ours) in [("BASH_ENV", OsString::from_vec(script)), ("ZDOTDIR", folder.into())] {
        let saved = format!("LANEKEEPER_{name}");
        match env.get(name).map(PathBuf::from) {
            Some(present) if is_ours(&present) => {}
            Some(theirs) => env.set(saved, theirs),
            None => env.remove(saved),
        }
        env.set(name, ours);
    }
}

/// Which word is the `-c` string, if these start a shell that reads start-up files and neither of those variables.
pub fn unreached_login_command(words: &[OsString]) -> Option<usize> {
    let shell = words.first().filter(|shell| matches!(shell.as_bytes(), b"sh" | b"dash" | b"bash"))?;
    let mut letters = Vec::new();
    let mut index = 1;
    loop {
        let takes_value = match words.get(index)?.as_bytes() {
            b"--login" => {
                letters.push(b'l');
                false
            }
            [b'-', b'-', name @ ..] => matches!(name, b"rcfile" | b"init-file"),
            [b'-' | b'+', given @ ..] => {
                letters.extend(given);
                given.find_byteset("oO").is_some()
            }
            _ => break,
        };
        index += 1 + usize::from(takes_value);
    }
    let has = |letter| letters.contains(&letter);
    (has(b'c') && (has(b'i') || (has(b'l') && shell != "bash"))).then_some(index)
}

pub fn with_shims_first(store: &Store, command: &OsStr) -> OsString {
    OsString::from_vec([b". ", &*quoted(store.path(FOLDER).join("path.sh")), b"; ", command.as_bytes()].concat())
}

/// Lines for a person's own sh, bash or zsh.
pub fn for_posix_shell(store: &Store) -> Result<Vec<u8>> {
    Ok(fill(PATH_SH, &[("@FOLDERS@", &quoted(join([store.shims()])?))]))
}

/// Lines for a person's own fish.
pub fn for_fish(store: &Store) -> Result<Vec<u8>> {
    let folder = join([store.shims()])?;
    let escaped = OsStr::as_bytes(&folder).replace("\\", r"\\").replace("'", r"\'");
    Ok(fill(include_str!("../../shims/startup/path.fish"), &[("@FOLDERS@", &[b"'", &*escaped, b"'"].concat())]))
}
