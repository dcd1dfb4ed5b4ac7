//! A bare repository that only lanekeeper writes, from which it pushes and fetches for a sandboxed git.

use std::fs;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

use bstr::{BStr, BString, ByteSlice};
use tempfile::TempDir;

use super::config::config_quoted;
use super::error::{Doing, Error, Result};
use super::id::ObjectId;
use super::names::{RefName, name_of, path_of};
use super::notes::Note;
use super::remote::FETCH;
use super::repository::Repo;
use super::sending_notes::RemoteNotes;
use super::subprocess::Git;
use super::walk::Range;
use crate::sys::Environment;

/// Starts a git that talks to a remote, and waits for it.
pub type Launcher<'a> = &'a dyn Fn(Command) -> io::Result<ExitStatus>;

pub struct Relay<'a> {
    pub repo: Repo,
    url: &'a BStr,
    launch: Launcher<'a>,
    folder: TempDir,
}

/// One ref of a push.
pub struct PushedRef {
    pub name: RefName,
    pub old: Option<ObjectId>,
    pub new: Option<ObjectId>,
    /// Whether it may drop commits, provided that the ref is still at `old`.
    pub is_forced: bool,
}

/// What a remote has.
#[derive(Default)]
pub struct Advertised {
    pub refs: Vec<(RefName, ObjectId)>,
    pub head: Option<RefName>,
}

impl<'a> Relay<'a> {
    /// It borrows the objects of the repository that `checkout` belongs to, and obeys the config of `trusted` alone.
    pub fn new(
        within: &Path,
        checkout: &Repo,
        trusted: Option<&Path>,
        (remote, url): (&str, &'a BStr),
        env: &Environment,
        launch: Launcher<'a>,
    ) -> Result<Self> {
        let folder = tempfile::tempdir_in(within).doing("make a relay")?;
        let (at, repository) = (|name: &str| folder.path().join(name), checkout.location.repository());
        let include = trusted.map(|it| [b"[include]\npath = ", &config_quoted(it.join("config"))[..], b"\n"].concat());
        let own = format!(
            "[core]\nrepositoryformatversion = 1\nbare = true\nalternateRefsCommand = true\ncommitGraph = false\n\
            [extensions]\nobjectformat = {}\n[gc]\nauto = 0\n[maintenance]\nauto = false\n[push]\ngpgSign = false\n[remote ",
            checkout.gix.object_hash()
        );
        let config = [
            include.unwrap_or_default(),
            own.into(),
            config_quoted(remote),
            b"]\npushurl = ".into(),
            config_quoted(path_of(url)),
        ];
        let write = || {
            ["refs", "objects/info"].iter().try_for_each(|name| fs::create_dir_all(at(name)))?;
            fs::write(at("config"), config.concat())?;
            fs::write(at("objects/info/alternates"), name_of(&repository.join("objects")))?;
            if let Ok(shallow) = fs::read(repository.join("shallow")) {
                fs::write(at("shallow"), shallow)?;
            }
            fs::write(at("HEAD"), "ref: refs/heads/relay\n")
        };
        write().doing("make a relay")?;
        Ok(Self { repo: Repo::discover(folder.path(), env)?, url, launch, folder })
    }

    pub fn url(&self) -> &BStr {
        self.url
    }

    pub fn list(&self) -> Result<Advertised> {
        let listed = self.talk(self.git()?.args(["ls-remote", "--symref", "--"]).bytes(self.url))?;
        let mut advertised = Advertised::default();
        for (value, name) in listed.lines().filter_map(|line| line.split_once_str("\t")) {
            match value.strip_prefix(b"ref: ") {
                Some(target) if name == b"HEAD" => advertised.head = Some(RefName::new(target)),
                Some(_) => {}
                None => advertised.refs.push((RefName::new(name), ObjectId::from_hex(value)?)),
            }
        }
        Ok(advertised)
    }

    /// Gets these objects with their history, and gives `checkout` what it lacks of them.
    pub fn fetch(&self, wanted: Vec<ObjectId>, checkout: &Repo) -> Result<()> {
        let known: Vec<_> = checkout.sound_references(&RefName::public_folders())?.into_values().collect();
        // They tell the remote what it need not send.
        let had = known.iter().filter(|id| self.repo.gix.has_object(id.0)).enumerate();
        let had: String = had.map(|(number, id)| format!("{id} refs/had/{number}\n")).collect();
        fs::write(self.folder.path().join("packed-refs"), had).doing("write a relay's refs")?;
        self.fetch_here(&wanted)?;
        checkout.add_pack(self.repo.pack_of(&Range { tips: wanted, hidden: known })?)
    }

    /// Returns each ref that the remote did not take, with git's reason.
    pub fn push(&self, refs: &[PushedRef], options: &[BString]) -> Result<Vec<(RefName, BString)>> {
        let spelled = |id: Option<ObjectId>| id.map(|id| id.to_string()).unwrap_or_default().into_bytes();
        let mut git = self.git()?.args(["push", "--porcelain", "--no-follow-tags", "--recurse-submodules=no"]);
        for forced in refs.iter().filter(|it| it.is_forced) {
            git = git
                .bytes(&[b"--force-with-lease=", forced.name.bytes().as_bytes(), b":", &spelled(forced.old)].concat());
        }
        git = options.iter().fold(git, |git, option| git.bytes(option)).arg("--").bytes(self.url);
        git = refs.iter().fold(git, |git, it| git.bytes(&[&spelled(it.new), &b":"[..], it.name.bytes()].concat()));
        let (_, report) = self.run(git)?;
        let line_of = |name: &RefName| {
            let fields =
                report.lines().filter_map(|line| <[_; 3]>::try_from(line.splitn_str(3, "\t").collect::<Vec<_>>()).ok());
            fields
                .into_iter()
                .find(|[_, refspec, _]| refspec.split_once_str(":").is_some_and(|(_, to)| to == name.bytes()))
        };
        let refusal = |pushed: &PushedRef| match line_of(&pushed.name) {
            Some([b"!", _, why]) => {
                Some(why.split_once_str("(").map_or(why, |(_, why)| why.trim_end_with(|it| it == ')')).into())
            }
            Some(_) => None,
            None => Some("the remote did not answer".into()),
        };
        Ok(refs.iter().filter_map(|pushed| Some((pushed.name.clone(), refusal(pushed)?))).collect())
    }

    pub fn send_notes(&self, notes: &[Note]) -> Result<()> {
        self.repo.add_to_remote(self, notes).map(drop)
    }

    fn fetch_here(&self, wanted: &[ObjectId]) -> Result<()> {
        self.talk(self.git()?.args(FETCH).arg("--").bytes(self.url).args(wanted.iter().map(ToString::to_string)))
            .map(drop)
    }

    fn git(&self) -> Result<Git> {
        Ok(self.repo.git()?.env("GIT_DIR", self.folder.path()).env("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh"))
    }

    fn talk(&self, git: Git) -> Result<Vec<u8>> {
        match self.run(git)? {
            (status, output) if status.success() => Ok(output),
            (status, _) => Err(Error::Unreachable(status)),
        }
    }

    /// What the remote says goes to the caller, on standard error.
    fn run(&self, git: Git) -> Result<(ExitStatus, Vec<u8>)> {
        let run = || {
            let (mut command, mut file, mut output) =
                (git.into_command(), tempfile::tempfile_in(&self.folder)?, Vec::new());
            crate::sys::streams::pass_to(&mut command)?;
            command.stdin(Stdio::null()).stdout(file.try_clone()?);
            let status = (self.launch)(command)?;
            file.rewind().and_then(|()| file.read_to_end(&mut output)).map(|_| (status, output))
        };
        run().doing("run git for the sandbox")
    }
}

impl RemoteNotes for Relay<'_> {
    fn fetch_tip(&self) -> Result<Option<ObjectId>> {
        let tip = self.list()?.refs.into_iter().find(|(name, _)| *name == RefName::notes()).map(|(_, id)| id);
        tip.filter(|tip| self.repo.object_size(*tip).is_none()).map(|tip| self.fetch_here(&[tip])).transpose()?;
        Ok(tip)
    }

    fn push_tip(&self, tip: ObjectId) -> Result<()> {
        let pushed = PushedRef { name: RefName::notes(), old: None, new: Some(tip), is_forced: false };
        match self.push(&[pushed], &[])?.pop() {
            Some((_, why)) => Err(Error::Git { command: "push".into(), stderr: why.to_string() }),
            None => Ok(()),
        }
    }
}
