//! Whatever programs that no door sees do between tool calls, `undo --to` each point gives the state that it had.
//!
//! Each seed is one repository, which goes through `SEQUENCES` sequences. `LANEKEEPER_TEST_SEEDS=0..500` runs 10,000.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use fastrand::Rng;

use super::{files_in, seeds, tool_call};
use crate::sandbox::Sandbox;

const SEQUENCES: usize = 20;

/// Few, so that files, folders and links keep taking each other's places. `.keys` and `logs` are ignored.
const NAMES: [&[u8]; 10] = [b"a", b"b", b"src", b"lib.rs", b"d e", b"-x\n", b"\xff\xfe", b".keys", b"logs", b"x.crlf"];

const FORGET: &str = "reflog expire --expire=now --all && git gc -q --prune=now";
const GIT: [&str; 27] = [
    "add -A",
    "add -A",
    "add -u",
    "add -N .",
    "add -f .keys",
    "commit -qm more",
    "commit -qam more",
    "commit -q --amend -m again",
    "reset -q",
    "reset -q --hard",
    "reset -q --hard HEAD~",
    "reset -q --soft HEAD~",
    "rm -rq --cached src",
    "mv src b",
    "clean -qfdx",
    "stash -qu",
    "stash pop -q",
    "checkout -q -B side",
    "checkout -qf main",
    "checkout -q --detach",
    "checkout -qf other",
    "checkout -q --orphan fresh",
    "merge -q other",
    "rebase -q other",
    "cherry-pick other",
    "branch -qD side",
    FORGET,
];

struct Mess {
    shop: Sandbox,
    rng: Rng,
    story: Vec<String>,
}

impl Mess {
    fn new(seed: u64) -> Self {
        let mut mess = Self { shop: Sandbox::new(), rng: Rng::with_seed(seed), story: Vec::new() };
        mess.shop.write(".git/info/exclude", "logs\n.keys\n").write(".git/info/attributes", "*.crlf text eol=crlf\n");
        for commit in ["git checkout -qb other", "git checkout -q main", ":"] {
            mess.shop.sh(commit).ok();
            (0..8).for_each(|_| mess.change_a_file());
            mess.shop.write("src/lib.rs", commit).sh("git add -A && git commit -qm more").ok();
        }
        (0..6).for_each(|_| mess.act());
        mess
    }

    /// No link is on the way to it, and `src` stays a folder until the history is made.
    fn path(&mut self) -> PathBuf {
        let mut path = self.shop.cwd.clone();
        for _ in 0..self.rng.usize(1..=3) {
            if path.is_symlink() {
                break;
            }
            let names = if cfg!(target_os = "linux") { &NAMES[..] } else { &NAMES[..6] };
            path.push(OsStr::from_bytes(self.rng.choice(names).unwrap()));
        }
        path
    }

    /// Many fail, as writing to a folder does.
    fn change_a_file(&mut self) {
        let (path, other, kind) = (self.path(), self.path(), self.rng.u8(0..12));
        if self.story.is_empty() && [&path, &other].iter().any(|it| it.ends_with("src") || it.ends_with("lib.rs")) {
            return;
        }
        let clear = || fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        let _ = fs::create_dir_all(path.parent().unwrap());
        // git keeps a file of this kind only with these line ends.
        let text = format!("{}\r\n", self.rng.u8(0..4)).repeat(self.rng.usize(0..3));
        let _ = match kind {
            0..=3 if !path.is_symlink() => fs::write(&path, text),
            4 => clear().and_then(|()| fs::write(&path, text)),
            5 => clear(),
            6 => clear().and_then(|()| fs::create_dir(&path)),
            7 => clear().or(Ok(())).and_then(|()| symlink(self.rng.choice(["a", "nowhere", "src"]).unwrap(), &path)),
            8 | 9 => fs::rename(&other, &path),
            _ if path.is_symlink() => Ok(()),
            _ => {
                let modes = if path.is_dir() { [0o700, 0o755, 0o775, 0o750] } else { [0o600, 0o755, 0o444, 0o644] };
                fs::set_permissions(&path, fs::Permissions::from_mode(self.rng.choice(modes).unwrap()))
            }
        };
    }

    fn act(&mut self) {
        self.story.push(if self.rng.u8(0..3) == 0 {
            format!("git {}", self.rng.choice(GIT).unwrap())
        } else {
            "files".into()
        });
        match self.story.last().unwrap().as_str() {
            "files" => (0..2).for_each(|_| self.change_a_file()),
            git => _ = self.shop.sh(git),
        }
    }

    /// Files, the index, HEAD, its branch, and the operation under way.
    fn state(&self) -> Vec<String> {
        let git =
            self.shop.sh("git ls-files -sv; git diff --cached --ita-invisible-in-index --no-renames --name-only; git rev-parse -q --verify HEAD");
        let git_dir = self.shop.path(".git");
        let own = ["HEAD", "MERGE_HEAD", "CHERRY_PICK_HEAD", "rebase-merge/onto"];
        let own = own.map(|name| format!("{name} {:?}", fs::read_to_string(git_dir.join(name)).ok()));
        let files = files_in(&self.shop.cwd).into_iter().map(|(path, what)| format!("{path:?} {what}"));
        // An entry of `git add -N` has the empty blob, and a mode that git never uses.
        let index = git.stdout.lines().map(|line| if line.contains(" e69de29bb2") { &line[9..] } else { line });
        files.chain(index.map(str::to_owned)).chain(own).collect()
    }

    fn sequence(&mut self, name: &str) {
        let mut points = Vec::new();
        for _ in 0..self.rng.usize(1..=3) {
            tool_call(&self.shop, "./unseen");
            let id = self.shop.lk(&["timeline", "-n1", "--json"]).ok().json()[0]["id"].as_str().unwrap().to_owned();
            self.story.push(format!("point {id}"));
            points.push((id, self.state()));
            (0..self.rng.usize(1..=4)).for_each(|_| self.act());
        }
        self.rng.shuffle(&mut points);
        for (id, expected) in points {
            if self.rng.u8(0..16) == 0 {
                _ = self.shop.sh(&format!("git {FORGET}"));
            }
            self.story.push(format!("undo --to {id}"));
            let (undone, found) = (self.shop.lk(&["undo", "--yes", "--to", &id]), self.state());
            let only =
                |these: &[String], not: &[String]| Vec::from_iter(these.iter().filter(|it| !not.contains(it)).cloned());
            let (missing, extra) = (only(&expected, &found), only(&found, &expected));
            let story = &self.story[self.story.len().saturating_sub(25)..];
            assert!(
                undone.code == Some(0) && found == expected,
                "{name}: {story:?}\n{undone}\nmissing: {missing:#?}\nextra: {extra:#?}"
            );
        }
        // Rewinds alone would keep the repository near where it began.
        (0..2).for_each(|_| self.act());
    }
}

#[test]
fn each_point_comes_back_exactly() {
    for seed in seeds(0..3) {
        let mut mess = Mess::new(seed);
        (0..SEQUENCES).for_each(|sequence| mess.sequence(&format!("seed {seed}, sequence {sequence}")));
    }
}
