//! Opening a repository, and deciding what reads it.

use std::borrow::Cow;
use std::path::Path;

use bstr::{BString, ByteSlice};

use super::error::{Doing, Error, Result};
use super::location::Location;
use super::names::{name_of, path_of};
use super::subprocess::Git;
use crate::sys::Environment;

/// The settings by which the commands that lanekeeper gives git could start a program: sections, and their keys.
const PROGRAM_SETTINGS: [(&str, &str); 4] =
    [("filter", "clean smudge process required"), ("diff", "command textconv"), ("merge", "driver"), ("hook", "event")];

/// An open repository, seen from one of its checkouts.
pub struct Repo {
    pub(super) gix: gix::Repository,
    pub(super) backend: Backend,
    pub(super) location: Location,
    pub(super) env: Environment,
}

/// How much of a repository gix can serve.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Backend {
    Gix,
    /// A sparse index, which gix does not write, or a partial clone, whose objects it cannot fetch. It reads the refs.
    GixRefs,
    /// A reftable, which gix misreads without saying so.
    Git,
}

impl Backend {
    fn of(gix: &gix::Repository) -> Self {
        let config = gix.config_snapshot();
        let is_on = |key: &str| config.boolean(key) == Some(true);
        let has_promisor = || gix.remote_names().iter().any(|remote| is_on(&format!("remote.{remote}.promisor")));
        if config.string("extensions.refStorage").is_some_and(|format| format.as_bytes() != b"files") {
            Self::Git
        } else if is_on("index.sparse") || config.string("extensions.partialClone").is_some() || has_promisor() {
            Self::GixRefs
        } else {
            Self::Gix
        }
    }
}

impl Repo {
    /// Opens the repository that holds `dir`. git's location variables, such as `GIT_DIR`, play no part.
    pub fn discover(dir: &Path, env: &Environment) -> Result<Self> {
        let ceilings = env.get("GIT_CEILING_DIRECTORIES").into_iter().flat_map(std::env::split_paths);
        let mut ceilings =
            ceilings.filter(|ceiling| ceiling.is_absolute() && dir != ceiling && dir.starts_with(ceiling));
        let location = Location::find(dir).filter(|found| !ceilings.any(|ceiling| ceiling.starts_with(found.top())));
        let stranded = || {
            dir.ancestors().find(|top| std::fs::read(top.join(".git")).is_ok_and(|text| text.starts_with(b"gitdir:")))
        };
        let missing =
            || stranded().map_or_else(|| Error::NoRepository(dir.to_owned()), |top| Error::Stranded(top.to_owned()));
        Self::open(location.ok_or_else(missing)?, env)
    }

    pub fn open(location: Location, env: &Environment) -> Result<Self> {
        // The clone is how gix drops `GIT_INDEX_FILE` and its kin: a hook's must not follow us into another checkout.
        let options = gix::open::Options::default().clone_without_trust().open_path_as_is(true);
        let doing = || format!("open the repository at {}", location.git_dir.display());
        let mut gix = gix::open_opts(&location.git_dir, options).doing(doing())?;
        if location.work_dir.is_some() && gix.workdir() != location.work_dir.as_deref() {
            gix.set_workdir(location.work_dir.clone()).doing(doing())?;
        }
        anchor_paths(&mut gix, location.top()).doing(doing())?;
        Ok(Self { backend: Backend::of(&gix), gix, location, env: env.clone() })
    }

    pub fn location(&self) -> &Location {
        &self.location
    }

    pub fn env(&self) -> &Environment {
        &self.env
    }

    /// The top of this checkout.
    pub fn work_dir(&self) -> Result<&Path> {
        let work_dir = self.location.work_dir.as_deref();
        work_dir.ok_or_else(|| Error::Bare(self.location.git_dir.clone()))
    }

    pub fn config(&self, key: &str) -> Option<BString> {
        self.gix.config_snapshot().string(key).map(|value| BString::from(value.as_bytes()))
    }

    pub(super) fn config_flag(&self, key: &str) -> bool {
        self.gix.config_snapshot().boolean(key).unwrap_or(false)
    }

    /// Real git, run at the top of this checkout.
    pub(super) fn git(&self) -> Result<Git> {
        Git::at(&self.location, &*self.git_environment()?)
    }

    /// The environment for a git that lanekeeper starts here. In a lane's clone, it overrules each setting that names
    /// a program with the lender's.
    pub fn git_environment(&self) -> Result<Cow<'_, Environment>> {
        let Some((_, loan)) = Location::clone_around(&self.location.git_dir) else {
            return Ok(Cow::Borrowed(&self.env));
        };
        let (lender, config) = (Self::discover(loan.lender(), &self.env)?, self.gix.config_snapshot());
        let mut settings =
            vec![("core.hooksPath".into(), "/dev/null".into()), ("core.fsmonitor".into(), "false".into())];
        for (section, keys) in PROGRAM_SETTINGS {
            let names = config.plumbing().sections_by_name(section).into_iter().flatten();
            for name in names.filter_map(|it| it.header().subsection_name().map(BString::from)) {
                for key in keys.split(' ').map(|key| [section.as_bytes(), &name, key.as_bytes()].join(&b'.')) {
                    let trusted = lender.gix.config_snapshot().string(key.as_bstr());
                    if trusted != config.string(key.as_bstr()) {
                        settings.push((
                            BString::from(key),
                            trusted.map_or_else(BString::default, |it| it.as_bytes().into()),
                        ));
                    }
                }
            }
        }
        let mut env = self.env.clone();
        let given = env.text("GIT_CONFIG_COUNT").and_then(|count| count.parse().ok()).unwrap_or(0usize);
        env.set("GIT_CONFIG_COUNT", given.saturating_add(settings.len()).to_string());
        for (index, (key, value)) in settings.iter().enumerate() {
            env.set(format!("GIT_CONFIG_KEY_{}", given.saturating_add(index)), path_of(key));
            env.set(format!("GIT_CONFIG_VALUE_{}", given.saturating_add(index)), path_of(value));
        }
        // The clone could name any command as the way to a remote that has promised objects.
        if lender.backend == Backend::Gix {
            env.set("GIT_ALLOW_PROTOCOL", "file");
            env.set("GIT_NO_LAZY_FETCH", "1");
        }
        Ok(Cow::Owned(env))
    }
}

/// git reads these files from the top of the checkout, and gix would from the working directory.
fn anchor_paths(gix: &mut gix::Repository, top: &Path) -> gix::Result<()> {
    for key in ["core.excludesFile", "core.attributesFile"] {
        // gix looks for an `:(optional)` one there too, and drops it.
        let written =
            || Some(path_of(&gix.config_snapshot().plumbing().path(key).filter(|it| it.is_optional)?.value).into());
        let named = gix.config_snapshot().trusted_path(key).ok().flatten().or_else(written);
        if let Some(relative) = named.filter(|path| path.is_relative()) {
            let mut config = gix.config_snapshot_mut();
            config.set_raw_value(key, name_of(&top.join(relative)))?;
            config.commit()?;
        }
    }
    Ok(())
}
