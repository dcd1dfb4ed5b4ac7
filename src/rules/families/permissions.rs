//! Files' modes, owners and attributes.

use bstr::BString;

use crate::rules::FileKind;
use crate::rules::Reach::*;
use crate::rules::define::rules;
use crate::rules::options::Syntax;
use crate::rules::paths::table::FOUNDATION;
use crate::rules::paths::{Last, WriteKind, Zone, known_part};
use crate::rules::reader::ProgramCall;
use crate::rules::table::{Program, code};
use crate::rules::text::{Text, listed};

rules! {
    OPEN_UP = dangerous("file.open-up", Machine, "Lets every user write to a file, or lets it run with its owner's privileges.")
        .safer("Grant only what is needed.", "chmod u+rwx,go+rx FILE")
        .examples(&["chmod 777 scripts/hello.sh", "chmod u+s scripts/hello.sh", "chmod -R o+w src"]);
    OWNERSHIP = dangerous("file.ownership", Machine, "Hands files to root, locks their owner out, or changes the permissions of a whole tree outside the workspace.")
        .examples(&["chown root:root scripts/hello.sh", "chmod -R 000 src", "chown -R dev ~/Documents"]);
    ATTRIBUTES = system("file.attributes", Machine, "Changes a file's owner or its special attributes.")
        .examples(&["chown dev notes.txt", "chattr +i notes.txt"]);
}

pub static PROGRAMS: &[Program] =
    &[code("chmod", chmod), code("chown chgrp", chown), code("chattr chflags setfacl setcap chcon", attributes)];

/// Whether a mode gives write access to everyone, or sets the user or group id of a program.
/// On a folder, the group id and sticky bits are the usual ways to share it.
pub fn opens_up(mode: &str, kind: FileKind) -> bool {
    let is_file = kind != FileKind::Folder;
    if let Ok(bits) = u32::from_str_radix(mode, 8) {
        return bits & 0o4000 != 0
            || (bits & 0o2000 != 0 && is_file)
            || (bits & 0o2 != 0 && (bits & 0o1000 == 0 || is_file));
    }
    mode.split(',').filter_map(|clause| clause.split_once(['+', '='])).any(|(who, what)| {
        let what = what.split('-').next().unwrap_or_default();
        (what.contains(['w', 'u']) && who.contains(['o', 'a'])) || (what.contains('s') && (who != "g" || is_file))
    })
}

fn chmod(call: &mut ProgramCall) {
    // `-x` and `-w` are modes, not options.
    let is_option = |arg: &&BString| {
        arg.starts_with(b"--")
            || (arg.len() > 1 && arg[0] == b'-' && arg[1..].iter().all(|it| b"RcfvhHLP".contains(it)))
    };
    let (options, mut operands): (Vec<_>, Vec<_>) = call.args.iter().partition(is_option);
    let is_recursive = options
        .iter()
        .any(|option| option.starts_with(b"--rec") || (!option.starts_with(b"--") && option.contains(&b'R')));
    let has_mode = !operands.is_empty() && !options.iter().any(|option| option.starts_with(b"--ref"));
    let mode = if has_mode { operands.remove(0).text() } else { "" };
    let locks_out = is_recursive
        && (mode.bytes().all(|digit| digit == b'0') && has_mode && !mode.is_empty()
            || listed("a-rwx -rwx ugo-rwx a=", mode));
    for word in operands {
        if set_permissions(call, word, is_recursive) {
            if opens_up(mode, call.reader.kind_at(word, Last::Follow).unwrap_or(FileKind::Folder)) {
                call.note(&OPEN_UP, word);
            } else if locks_out {
                call.note(&OWNERSHIP, word);
            }
        }
    }
}

/// Judges the target, and says whether it is one whose permissions matter.
fn set_permissions(call: &mut ProgramCall, word: &[u8], is_recursive: bool) -> bool {
    // Making a hook runnable switches nothing off.
    let only_enables = call.name == "chmod" && call.args.iter().any(|arg| listed("+x u+x a+x 755 600 644 700", arg));
    let Some(path) = call.write(word, if only_enables { WriteKind::Touch } else { WriteKind::Edit }) else {
        return !word.starts_with(b"/dev/null");
    };
    let zone = call.reader.zone(&path);
    let is_tree = is_recursive && call.reader.is_folder(word);
    if call.is_foundation(&path) && (is_recursive || call.reader.world.landmarks().home.as_ref() != Some(&path)) {
        call.note(&FOUNDATION, word);
    } else if zone == Zone::Outside && is_tree {
        call.note(&OWNERSHIP, word);
    }
    let in_script = call.scope().origin == crate::rules::Origin::Script;
    // Builds and test suites open up the scratch folders that they make.
    let is_own = || {
        zone == Zone::Temp
            || call.reader.is_build_output(&path)
            || call.reader.world.entry(known_part(&path)).is_some_and(|it| it.is_new)
    };
    !(in_script && is_own())
}

fn chown(call: &mut ProgramCall) {
    let options = call.options(Syntax::gnu("--from= --reference="));
    let has_owner = !options.has("--reference");
    let is_root = has_owner && options.word(0).split([':', '.']).any(|name| listed("root 0 wheel", name));
    for word in options.operands_from(usize::from(has_owner)) {
        if set_permissions(call, word, options.has("-R --recursive")) {
            call.note(if is_root { &OWNERSHIP } else { &ATTRIBUTES }, word);
        }
    }
}

fn attributes(call: &mut ProgramCall) {
    let lets_all_write = |arg: &BString| {
        arg.text().split(',').any(|entry| {
            entry.split_once(':').is_some_and(|(who, what)| listed("o other", who) && what.contains(['w', '6', '7']))
        })
    };
    let is_open = call.name == "setcap" || (call.name == "setfacl" && call.args.iter().any(lets_all_write));
    call.hit(if is_open { &OPEN_UP } else { &ATTRIBUTES });
    if let Some(word) = call.args.last() {
        set_permissions(call, word, call.options(Syntax::PLAIN).has("-R --recursive"));
    }
}
