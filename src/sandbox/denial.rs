//! Explaining what the kernel refuses, since all that a program hears of it is "Permission denied".

use std::path::Path;

use super::error::Error;
use crate::sys::Rights;
use crate::sys::fs::resolve;

const SIGNS: [&str; 4] = ["Permission denied", "permission denied", "EACCES", "Invalid cross-device link"];

/// Why the kernel refuses this path, if it does.
pub fn of_path(rights: &Rights, path: &Path) -> Option<Error> {
    let (shown, real) = (path.display(), resolve(path));
    let why = match (rights.may_read(&real), rights.may_write(&real)) {
        (_, true) => return None,
        (false, _) => format!("the sandbox hides {shown}, which holds secrets"),
        (true, _) => format!("the sandbox cannot write {shown}, which is outside the workspace, temp and the caches"),
    };
    Some(Error::Withheld(why))
}

/// The same for the first path that a program's output complains of.
pub fn in_output(rights: &Rights, output: &str, cwd: &Path) -> Option<Error> {
    let mut complaints = output.lines().filter(|line| SIGNS.iter().any(|sign| line.contains(sign)));
    complaints.find_map(|line| {
        // A line may begin with the path of the program that complains.
        let words = line.rsplit(|letter: char| letter.is_whitespace() || "'\"`‘’():,".contains(letter));
        let path = words.into_iter().find(|word| word.starts_with('/') || word.starts_with("../"))?;
        of_path(rights, &cwd.join(path))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_path_is_found_in_each_language_s_complaint() {
        let rights =
            Rights { write: vec!["/absent/work".into()], hidden: vec!["/absent/.ssh".into()], ..Rights::default() };
        let explained = |output| in_output(&rights, output, "/absent/work".as_ref()).map(|it| it.to_string());
        for output in [
            "Traceback\nPermissionError: [Errno 13] Permission denied: '/absent/notes'",
            "Error: EACCES: permission denied, open '/absent/notes'",
            "/bin/sh: 1: cannot create /absent/notes: Permission denied",
            "touch: cannot touch ‘/absent/notes’: Permission denied",
        ] {
            assert!(explained(output).unwrap().contains("cannot write /absent/notes,"), "{output}");
        }
        assert!(explained("open /absent/.ssh/id: permission denied").unwrap().contains("hides /absent/.ssh/id"));
        assert_eq!(explained("/bin/sh: /absent/work/x.sh: Permission denied\nsee /absent/notes"), None);
    }
}
