//! A sealed world: a throwaway home with a repository in it, an empty environment, and no outside git config.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_lanekeeper");

/// Cloning gives another view of the same world.
#[derive(Clone)]
pub struct Sandbox {
    pub root: PathBuf,
    pub home: PathBuf,
    /// Where commands run, and where relative paths start: at first the repository, `~/shop`.
    pub cwd: PathBuf,
    vars: BTreeMap<OsString, OsString>,
    /// What each command is started through.
    launcher: &'static [&'static str],
    _folder: Arc<TempDir>,
}

impl Sandbox {
    /// A repository on `main`, with one commit of `README.md`, `src/lib.rs` and a `.gitignore`.
    pub fn new() -> Self {
        let sandbox = Self::empty();
        sandbox.write("README.md", "# shop\n").write("src/lib.rs", "// lib\n").write(".gitignore", "target/\n.env\n");
        sandbox.sh("git init -q && git add -A && git commit -qm Start").ok();
        sandbox
    }

    /// `~/shop` is an empty folder.
    pub fn empty() -> Self {
        // Not in the system's temp folder, where deletes count as harmless.
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let root = folder.path().canonicalize().unwrap();
        let home = root.join("home");
        for made in ["home/shop", "bin", "tmp"] {
            fs::create_dir_all(root.join(made)).unwrap();
        }
        // The sandbox lies in this project's checkout, which no search for a repository may reach.
        fs::write(root.join(".git"), "").unwrap();
        std::os::unix::fs::symlink(BINARY, root.join("bin/lanekeeper")).unwrap();
        let identity = "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n";
        fs::write(home.join(".gitconfig"), identity).unwrap();
        let vars = [
            ("HOME", home.clone().into()),
            ("PATH", format!("{}/bin:/usr/local/bin:/usr/bin:/bin:/opt/homebrew/bin", root.display()).into()),
            ("TMPDIR", root.join("tmp").into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("GIT_CEILING_DIRECTORIES", root.clone().into()),
        ];
        let vars = vars.into_iter().map(|(name, value)| (name.into(), value)).collect();
        Self { cwd: home.join("shop"), root, home, vars, launcher: &[], _folder: Arc::new(folder) }
    }

    /// Adds a bare `origin` at `~/origin.git` that has `main`.
    pub fn with_origin(self) -> Self {
        self.sh("git init -q --bare ../origin.git && git remote add origin ~/origin.git && git push -qu origin main")
            .ok();
        self
    }

    pub fn at(&self, dir: impl AsRef<Path>) -> Self {
        Self { cwd: self.path(dir), ..self.clone() }
    }

    pub fn with_var(&self, name: &str, value: impl AsRef<OsStr>) -> Self {
        let mut view = self.clone();
        view.vars.insert(name.into(), value.as_ref().into());
        view
    }

    /// A view whose commands obey file permissions, even when the tests run as root.
    ///
    /// Root gives up its capabilities and keeps its id, since another user may be unable to reach the build folder.
    pub fn unprivileged(&self) -> Self {
        let is_root = rustix::process::geteuid().is_root();
        let launcher: &[_] = if is_root { &["setpriv", "--bounding-set=-all", "--inh-caps=-all", "--"] } else { &[] };
        Self { launcher, ..self.clone() }
    }

    /// With this folder first on `PATH`.
    pub fn with_path(&self, folder: impl AsRef<Path>) -> Self {
        let rest = std::env::split_paths(&self.vars[OsStr::new("PATH")]);
        self.with_var("PATH", std::env::join_paths([self.path(folder)].into_iter().chain(rest)).unwrap())
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.cwd.join(path)
    }

    pub fn state(&self) -> PathBuf {
        self.home.join(".local/state/lanekeeper")
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.path(path);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    pub fn script(&self, path: impl AsRef<Path>, body: &str) -> &Self {
        // Written under another name and copied by a child, since a file that this process holds open for writing
        // while another test forks cannot be run.
        let (path, draft) = (self.path(path), tempfile::NamedTempFile::new_in(&self.root).unwrap());
        fs::write(&draft, format!("#!/bin/sh\n{body}\n")).unwrap();
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        assert!(Command::new("/bin/cp").arg(draft.path()).arg(&path).status().unwrap().success());
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    /// A stand-in for a program, ahead of the real one on `PATH`.
    pub fn stub(&self, name: &str, body: &str) -> &Self {
        self.script(self.root.join("bin").join(name), body)
    }

    pub fn user_config(&self, toml: &str) -> &Self {
        self.write(self.home.join(".config/lanekeeper/config.toml"), toml)
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let words: Vec<_> = self.launcher.iter().map(OsStr::new).chain([program.as_ref()]).collect();
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).env_clear().envs(&self.vars).current_dir(&self.cwd).stdin(Stdio::null());
        command
    }

    /// Runs lanekeeper, with no terminal.
    pub fn lk(&self, args: &[&str]) -> Output {
        Output::of(self.command(BINARY).args(args))
    }

    /// Runs a script as a person, outside any session.
    pub fn sh(&self, script: &str) -> Output {
        Output::of(self.command("/bin/sh").args(["-c", script]))
    }

    /// Runs a script under `lanekeeper run FLAGS`. Its shell is not shimmed, so each command meets its own shim.
    pub fn agent(&self, flags: &[&str], script: &str) -> Output {
        Output::of(self.command(BINARY).arg("run").args(flags).args(["--", "/bin/sh", "-c", script]))
    }

    /// Runs lanekeeper as a person at a terminal. Its stdout is not the terminal.
    pub fn person(&self, args: &[&str]) -> Output {
        let (_keyboard, terminal) = pseudo_terminal();
        Output::of(self.command(BINARY).args(args).stdin(terminal))
    }

    /// Starts a session that stays open, to run one line after another.
    pub fn session(&self, flags: &[&str]) -> Session {
        // A sandboxed session can write there too.
        let folder = tempfile::tempdir_in(self.root.join("tmp")).unwrap().keep();
        let mut command = self.command(BINARY);
        command.arg("run").args(flags).args(["--", "/bin/sh"]).stdin(Stdio::piped());
        let mut session = Session { child: command.spawn().unwrap(), folder, lines: 0 };
        session.sh(": it has started").ok();
        session
    }

    /// Starts a script whose streams are all one terminal.
    pub fn terminal(&self, script: &str) -> Terminal {
        let (keyboard, terminal) = pseudo_terminal();
        let stream = || terminal.try_clone().unwrap();
        let child = self
            .command("/bin/sh")
            .args(["-c", script])
            .stdin(stream())
            .stdout(stream())
            .stderr(stream())
            .spawn()
            .unwrap();
        Terminal { child, keyboard, screen: String::new() }
    }
}

fn pseudo_terminal() -> (File, File) {
    let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    rustix::io::fcntl_setfd(&master, rustix::io::FdFlags::CLOEXEC).unwrap();
    grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
    let name = ptsname(&master, Vec::new()).unwrap();
    let flags = rustix::fs::OFlags::RDWR | rustix::fs::OFlags::NOCTTY | rustix::fs::OFlags::CLOEXEC;
    let slave = rustix::fs::open(OsStr::from_bytes(name.as_bytes()), flags, rustix::fs::Mode::empty()).unwrap();
    (master.into(), slave.into())
}

/// Waits for something that another process will do.
#[track_caller]
pub fn eventually(what: &str, mut happened: impl FnMut() -> bool) {
    let started = Instant::now();
    while !happened() {
        assert!(started.elapsed() < Duration::from_secs(120), "never happened: {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// The skips that no package can prevent, so that even a strict run allows them: the test, and the reason that it gives.
const EXCUSED: [(&str, &str); 8] = [
    // Linux's usual file systems do.
    ("tiers::places::another_case_of_the_workspace_is_the_workspace", "this disk tells upper case from lower"),
    // It is about the refusal on a file system that has none.
    ("lanes::populating::", "this file system has reflinks"),
    // A container may not mount, or make the namespaces that the sandbox needs.
    ("lanes::populating::", "cannot mount an XFS image"),
    ("lanes::upstream::", "cannot mount a small disk"),
    ("remote::faults::", "cannot mount a small disk"),
    ("lanes::repositories::", "cannot mount a device"),
    ("confinement::way_out::", "cannot make a pid namespace"),
    ("clients::real::", "Codex's sandbox does not start on this machine"),
];

/// Says that a test did not run, past the harness's capture of output. Under `LANEKEEPER_TEST_STRICT` that fails it.
#[track_caller]
pub fn skip(why: &str) {
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    let is_strict = std::env::var_os("LANEKEEPER_TEST_STRICT").is_some_and(|value| !value.is_empty());
    let is_excused = EXCUSED.iter().any(|(start, reason)| test.starts_with(start) && why == *reason);
    assert!(is_excused || !is_strict, "a strict run may not skip this test: {why}");
    std::io::stderr().write_all(format!("SKIPPED {test}: {why}\n").as_bytes()).unwrap();
}

/// Whether strace works here. If not, the test counts as skipped.
#[track_caller]
pub fn can_trace(sandbox: &Sandbox) -> bool {
    let works = sandbox.sh("strace -o /dev/null true").code == Some(0);
    if !works {
        skip("strace cannot run here");
    }
    works
}

pub struct Session {
    child: Child,
    folder: PathBuf,
    lines: u32,
}

impl Session {
    pub fn sh(&mut self, script: &str) -> Output {
        self.lines += 1;
        let file = |kind: &str| self.folder.join(format!("{}.{kind}", self.lines));
        let [out, err, code] =
            ["out", "err", "code"].map(|kind| shell_words::quote(file(kind).to_str().unwrap()).into_owned());
        let line = format!("{{ {script}\n}} </dev/null >{out} 2>{err}; echo $? >{code}");
        writeln!(self.child.stdin.as_ref().unwrap(), "{line}").unwrap();
        let read = |kind| String::from_utf8_lossy(&fs::read(file(kind)).unwrap_or_default()).into_owned();
        eventually(script, || {
            let ended = self.child.try_wait().unwrap();
            let is_done = read("code").ends_with('\n');
            assert!(is_done || ended.is_none(), "the session has ended, with {ended:?}");
            is_done
        });
        Output {
            command: script.to_owned(),
            code: read("code").trim().parse().ok(),
            stdout: read("out"),
            stderr: read("err"),
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // `wait` closes the shell's input first.
        let _ = self.child.wait();
    }
}

pub struct Terminal {
    child: Child,
    keyboard: File,
    screen: String,
}

impl Terminal {
    /// Reads until `text` shows, and returns all that showed since the last call.
    #[track_caller]
    pub fn expect(&mut self, text: &str) -> String {
        while !self.screen.contains(text) {
            let mut ready = [rustix::event::PollFd::new(&self.keyboard, rustix::event::PollFlags::IN)];
            let ready = rustix::event::poll(&mut ready, Some(&Duration::from_secs(120).try_into().unwrap())).unwrap();
            let mut bytes = [0; 4096];
            let length = if ready > 0 { self.keyboard.read(&mut bytes).unwrap_or(0) } else { 0 };
            assert!(length > 0, "{text:?} never showed in:\n{}", self.screen);
            self.screen += &String::from_utf8_lossy(&bytes[..length]);
        }
        std::mem::take(&mut self.screen)
    }

    pub fn press(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    pub fn code(mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }
}

#[derive(Debug)]
#[must_use = "check how the command ended"]
pub struct Output {
    command: String,
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let words = command.get_args().map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ");
        Self { command: words, code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    pub fn with_input(command: &mut Command, input: impl AsRef<[u8]>) -> Self {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input.as_ref()).and_then(|()| std::io::Seek::rewind(&mut file)).unwrap();
        Self::of(command.stdin(file))
    }

    #[track_caller]
    pub fn ok(&self) -> &Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    /// Asserts that stdout or stderr holds `text`.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.stdout.contains(text) || self.stderr.contains(text), "{text:?} is not in {self}");
        self
    }

    /// stdout, trimmed.
    pub fn text(&self) -> String {
        self.stdout.trim().to_owned()
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self}"))
    }

    /// The id of the request that a stop names.
    #[track_caller]
    pub fn request(&self) -> String {
        let all = format!("{}{}", self.stdout, self.stderr);
        let (_, rest) = all.split_once("lanekeeper approve ").unwrap_or_else(|| panic!("no request in {self}"));
        rest.chars().take_while(char::is_ascii_hexdigit).collect()
    }
}

impl std::fmt::Display for Output {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "`{}`, exit {:?}\n--- stdout\n{}--- stderr\n{}", self.command, self.code, self.stdout, self.stderr)
    }
}
