//! Any discard in any messy repository can be undone. `LANEKEEPER_TEST_SEEDS=100..900` tries other seeds.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use fastrand::Rng;

use super::*;

const FOLDERS: [&str; 5] = ["", "a/", "a/deep/er/", "b/", "c d/"];
const NAMES: [&[u8]; 10] = [
    b"one",
    b"two.txt",
    b"-dash",
    b"new\nline",
    b"st*r",
    b"q\"uo'te",
    b"caf\xc3\xa9",
    b"bad\xff",
    b":colon",
    b"back\\slash",
];

const DISCARDS: &[&str] = &[
    "git reset --hard",
    "git reset --hard HEAD~1",
    "git reset --hard side",
    "git reset HEAD~1",
    "git rm -rf a",
    "git checkout -f side",
    "git checkout -f --detach HEAD~1",
    "git switch --discard-changes side",
    "git checkout -- a",
    "git checkout side -- a",
    "git restore --staged --worktree .",
    "git restore --source=HEAD~1 a",
    "cd a && git restore .",
    "git checkout HEAD -- a",
    "git clean -fd",
    "git clean -fdx",
    "git clean -fX",
    "cd a && git clean -fdx -e one . '../c d'",
    "git stash drop",
    "git stash clear",
    "git branch -D side",
    "rm -rf a",
    "find a -type f -delete",
];

struct Mess {
    sandbox: Sandbox,
    rng: Rng,
}

impl Mess {
    fn new(seed: u64) -> Self {
        let mut mess = Self { sandbox: Sandbox::new(), rng: Rng::with_seed(seed) };
        mess.sandbox.write(".gitignore", "target/\n*.secret\n").write("a/kept", "kept\n").write("b/kept", "kept\n");
        let commit = "git add -A && git commit -qm Change --allow-empty";
        mess.stir(12, commit);
        mess.stir(6, &format!("git checkout -qb side && {commit} && git checkout -q main"));
        mess.stir(6, commit);
        for _ in 0..2 {
            mess.sandbox.write("a/kept", mess.rng.u64(..).to_string());
            mess.stir(0, "echo loose > loose && git stash -qu");
        }
        let kind = mess.rng.u8(..6);
        match kind {
            0 => mess.stir(0, "git sparse-checkout set a"),
            1 => mess.stir(0, "git sparse-checkout set --sparse-index a"),
            2 => mess.stir(0, "git merge -q --no-commit --no-ff side || true"),
            _ => {}
        }
        mess.stir(6, "git add --sparse -A a; git add --sparse -u .");
        // git 2.47 damages a sparse index that has an intent to add.
        mess.stir(8, if kind == 1 { "" } else { "echo new > a/intended && git add -N a/intended" });
        let secret = mess.rng.u64(..).to_string();
        mess.sandbox.write("a/key.secret", secret).write("target/out", "built");
        mess.stir(0, "mkdir -p a/empty && chmod 750 a/empty");
        mess
    }

    /// Makes some random changes to files, and then runs a script.
    fn stir(&mut self, changes: usize, then: &str) {
        for _ in 0..changes {
            let folder = self.sandbox.path(self.rng.choice(FOLDERS).unwrap());
            // Not every file system takes a name that is not UTF-8.
            let name = self.rng.choice(NAMES).filter(|name| cfg!(target_os = "linux") || str::from_utf8(name).is_ok());
            let path = folder.join(OsStr::from_bytes(name.unwrap_or(b"plain")));
            fs::create_dir_all(folder).unwrap();
            let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
            match self.rng.u8(..10) {
                0 | 1 => {}
                2 => std::os::unix::fs::symlink(self.rng.choice(["kept", "../b", "/nowhere"]).unwrap(), path).unwrap(),
                3 => _ = self.sandbox.write(path.join("inner"), self.rng.u64(..).to_string()),
                _ => {
                    let bytes: Vec<u8> = (0..self.rng.usize(..40)).map(|_| self.rng.u8(..)).collect();
                    fs::write(&path, bytes).unwrap();
                    let mode = self.rng.choice([0o644, 0o644, 0o755, 0o600, 0o444]).unwrap();
                    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode)).unwrap();
                }
            }
        }
        self.sandbox.sh(then).ok();
    }
}

#[test]
fn a_random_discard_in_a_random_mess_is_undone() {
    let seeds = super::seeds(0..2 * DISCARDS.len() as u64);
    let mut undone = 0;
    for seed in seeds.clone() {
        let (sandbox, discard) = (Mess::new(seed).sandbox, DISCARDS[seed as usize % DISCARDS.len()]);
        let before = state(&sandbox);
        let ran = sandbox.agent(LOCAL_AUTO, discard);
        assert_ne!(ran.code, Some(126), "seed {seed}: {ran}");
        // git refuses some discards in some states.
        if state(&sandbox) != before {
            let undo = undo(&sandbox);
            assert_eq!(undo.code, Some(0), "seed {seed}: {undo}");
            assert_state(&sandbox, &before, &format!("seed {seed}: {ran}\n{undo}"));
            undone += 1;
        }
    }
    assert!(undone * 4 >= seeds.count() * 3, "only {undone} discards changed anything");
}
