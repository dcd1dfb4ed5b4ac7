//! A throwaway home with repositories in it.

use std::ffi::{OsStr, OsString};
use std::fmt::Write as _;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub struct World {
    pub home: PathBuf,
    pub binary: PathBuf,
    /// `PATH` without our shims.
    path: OsString,
    _folder: Option<tempfile::TempDir>,
}

impl World {
    /// With a small repository, `~/small`.
    pub fn new() -> Self {
        // Not in the system's temp folder, where deletes need no snapshot.
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let binary = std::env::var_os("LANEKEEPER_BENCH_BINARY").expect("start the benchmark with benches/run");
        let (home, path) = (folder.path().canonicalize().unwrap(), std::env::var_os("PATH").unwrap());
        let config = "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n";
        fs::write(home.join(".gitconfig"), config).unwrap();
        // The home lies in this project's checkout, which no search for a repository may reach.
        fs::write(home.join(".git"), "").unwrap();
        // A short PATH, so that the look-up costs the same on every machine.
        let wanted =
            ["git", "sh", "make", "cc", "autoconf", "termaxa", "openmoat", "agentic-git", "prek", "lefthook", "wt"];
        let useful = |folder: &PathBuf| wanted.iter().any(|name| folder.join(name).exists());
        let path = std::env::join_paths(std::env::split_paths(&path).filter(useful)).unwrap();
        let world = Self { home, binary: binary.into(), path, _folder: Some(folder) };
        world.repository("small", 100);
        world
    }

    pub fn of_this_session() -> Self {
        let var = |name| std::env::var_os(name).unwrap();
        Self { home: var("HOME").into(), binary: var("BENCH_BINARY").into(), path: var("BENCH_PATH"), _folder: None }
    }

    /// The real program, if it is installed.
    pub fn find(&self, name: &str) -> Option<PathBuf> {
        std::env::split_paths(&self.path).map(|folder| folder.join(name)).find(|program| program.is_file())
    }

    /// A command in `~/small`, as it would run with no lanekeeper on the machine.
    pub fn plain(&self, program: impl AsRef<OsStr>, args: &[&str]) -> Command {
        let real = program.as_ref().to_str().and_then(|name| self.find(name));
        let mut command = Command::new(real.as_deref().map_or(program.as_ref(), Path::as_os_str));
        command.env_clear().env("HOME", &self.home).env("PATH", &self.path).env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("BENCH_BINARY", &self.binary).env("BENCH_PATH", &self.path);
        command.args(args).current_dir(self.home.join("small")).stdin(Stdio::null());
        command
    }

    pub fn lanekeeper(&self, args: &[&str]) -> Command {
        self.plain(&self.binary, args)
    }

    /// A command in the session that this process is in: a shim, or lanekeeper itself.
    pub fn guarded(&self, name: &str, args: &[&str]) -> Command {
        let shim = self.home.join(".local/state/lanekeeper/shims").join(name);
        let mut command = self.plain(if name == "lanekeeper" { &self.binary } else { &shim }, args);
        command.envs(std::env::vars_os());
        command
    }

    pub fn within(&self, folder: &str, mut command: Command) -> Command {
        command.current_dir(self.home.join(folder));
        command
    }

    pub fn sh(&self, folder: &str, script: &str) -> String {
        let output = self.within(folder, self.plain("sh", &["-ec", script])).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    /// A packed repository of 2 KB files, a hundred to a folder, named `dN/fN.txt`.
    pub fn repository(&self, name: &str, files: usize) {
        self.import(name, files, 64);
    }

    /// The path of such a repository with one line to a file, and no changes. It is kept for the next row and run.
    pub fn kept_repository(&self, files: usize) -> String {
        let path = format!("{}/bench-{files}-files", env!("CARGO_TARGET_TMPDIR"));
        if !Path::new(&path).exists() {
            self.import("kept", files, 1);
            fs::rename(self.home.join("kept"), &path).unwrap();
        }
        self.sh(&path, "git clean -qfdx && git reset -q --hard && sleep 1 && git status");
        path
    }

    fn import(&self, name: &str, files: usize, lines: usize) {
        let mut stream =
            "commit refs/heads/main\ncommitter Dev <dev@example.com> 1700000000 +0000\ndata 6\nStart\n".to_owned();
        let mut random = fastrand::Rng::with_seed(1);
        for file in 0..files {
            let text: String = (0..lines).map(|_| format!("line {:026}\n", random.u32(..))).collect();
            writeln!(stream, "M 100644 inline d{}/f{file}.txt\ndata {}\n{text}", file / 100, text.len()).unwrap();
        }
        fs::write(self.home.join("stream"), stream).unwrap();
        self.sh(".", &format!("git init -q {name} && git -C {name} fast-import --quiet < stream && rm stream"));
        // Files as new as their index would all be read again by each status.
        self.sh(name, "git reset -q --hard && sleep 1 && git status && sync");
    }

    /// The agent hook, asked about a line by a client that works in this repository.
    pub fn tool_call(&self, repository: &str, line: &str) -> Command {
        let payload = serde_json::json!({
            "session_id": repository, "cwd": self.home.join(repository), "hook_event_name": "PreToolUse",
            "tool_name": "Bash", "tool_input": { "command": line },
        });
        self.feeding(self.within(repository, self.lanekeeper(&["hook", "claude"])), &payload.to_string())
    }

    /// Gives the command this text on stdin.
    pub fn feeding(&self, mut command: Command, text: &str) -> Command {
        let file = self.home.join("input");
        fs::write(&file, text).unwrap();
        command.stdin(File::open(file).unwrap());
        command
    }
}
