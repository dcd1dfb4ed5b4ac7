//! The environment in a lane: its own ports and names, and nothing of another checkout's.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::repo::{Location, name_of};
use crate::store::lanes::Lane;
use crate::sys::Environment;
use crate::sys::fs::{entries, resolve};

/// Lists of folders that code is found in. An entry in another checkout gives way to the same place in the lane.
const SEARCH_PATHS: &str = "PATH PYTHONPATH MYPYPATH NODE_PATH RUBYLIB GEM_PATH GEM_HOME BUNDLE_GEMFILE BUNDLE_PATH \
    BUNDLE_BIN PERL5LIB CLASSPATH GOPATH GOBIN GOWORK LD_LIBRARY_PATH DYLD_LIBRARY_PATH LIBRARY_PATH CPATH \
    PKG_CONFIG_PATH CMAKE_PREFIX_PATH COMPOSE_FILE PIPENV_PIPFILE UV_PROJECT UV_PYTHON";
/// Folders of build output. Two checkouts that share one are given each other's results, wherever it is.
const OUTPUTS: &str =
    "CARGO_TARGET_DIR CARGO_BUILD_TARGET_DIR CARGO_BUILD_BUILD_DIR UV_PROJECT_ENVIRONMENT MIX_BUILD_PATH";
/// The variable that names an active Python environment, and those that go with it.
const PYTHONS: [(&str, &str); 2] = [
    ("VIRTUAL_ENV", "VIRTUAL_ENV_PROMPT POETRY_ACTIVE PIPENV_ACTIVE"),
    ("CONDA_PREFIX", "CONDA_DEFAULT_ENV CONDA_SHLVL"),
];

/// `env` for work in the checkout at `top`, which is the lane's or the one that its checks run in.
pub fn for_lane(lane: &Lane, top: &Path, env: &Environment) -> Environment {
    let checkouts = Checkouts { top, repository: &lane.repository };
    let mut fitted = checkouts.with_own_python(env);
    for name in SEARCH_PATHS.split_whitespace() {
        let Some(list) = fitted.get(name) else { continue };
        fitted.set(name, joined(std::env::split_paths(list).map(|it| checkouts.counterpart(&it).unwrap_or(it))));
    }
    for name in OUTPUTS.split_whitespace() {
        let Some(folder) = env.path(name).filter(|folder| !resolve(folder).starts_with(top)) else { continue };
        match checkouts.counterpart(folder) {
            Some(own) => fitted.set(name, own),
            None => fitted.remove(name),
        }
    }
    fitted.set("LANEKEEPER_LANE", lane.name.as_str());
    lane.port.inspect(|port| fitted.set("LANEKEEPER_PORT", port.to_string()));
    fitted.set("COMPOSE_PROJECT_NAME", format!("{}-{}", lane.name, lane.id).to_lowercase().replace('.', "-"));
    fitted
}

/// `env` with no active Python environment that serves any of the repository's checkouts. A folder on `PATH` that lies
/// in one stays, for `for_lane` to move.
pub fn without_pythons_of(repository: &Location, env: &Environment) -> Environment {
    Checkouts { top: Path::new("/dev/null"), repository: repository.repository() }.with_own_python(env)
}

/// Its scripts and its list of packages name the checkout that it was made in.
pub fn is_python_environment(folder: &Path) -> bool {
    ["pyvenv.cfg", "conda-meta"].iter().any(|name| folder.join(name).exists())
}

struct Checkouts<'a> {
    top: &'a Path,
    repository: &'a Path,
}

impl Checkouts<'_> {
    fn with_own_python(&self, env: &Environment) -> Environment {
        let mut fitted = env.clone();
        for (name, companions) in PYTHONS {
            let Some(python) = env.path(name).filter(|python| self.serves_another(python)) else { continue };
            companions.split(' ').chain([name]).for_each(|name| fitted.remove(name));
            match self.counterpart(python) {
                Some(own) if is_python_environment(&own) => fitted.set(name, own),
                Some(_) => {}
                None => fitted.set("PATH", joined(fitted.search_path().filter(|folder| !folder.starts_with(python)))),
            }
        }
        fitted
    }

    /// Where a path in another checkout of the repository would be in this one.
    fn counterpart(&self, path: &Path) -> Option<PathBuf> {
        let real = path.is_absolute().then(|| resolve(path)).filter(|real| !real.starts_with(self.top))?;
        let mut around = real.ancestors().filter_map(Location::at);
        let other = around.find(|found| found.repository() == self.repository)?.work_dir?;
        Some(self.top.join(real.strip_prefix(other).ok()?).components().collect())
    }

    /// Whether a Python environment lies in another checkout, or has one installed for editing.
    fn serves_another(&self, python: &Path) -> bool {
        let packages = entries(&python.join("lib")).flat_map(|version| entries(&version.join("site-packages")));
        let is_link = |file: &PathBuf| {
            let name = name_of(file.file_name().unwrap_or_default().as_ref());
            name.ends_with(b".pth") || name.ends_with(b".egg-link") || name.starts_with(b"__editable__")
        };
        let names_another = |text: Vec<u8>| {
            let mut words = text.split(|byte| b"\r\n'\"".contains(byte));
            words.any(|word| word.to_path().is_ok_and(|path| self.counterpart(path).is_some()))
        };
        self.counterpart(python).is_some() || packages.filter(is_link).flat_map(fs::read).any(names_another)
    }
}

/// An entry with a colon in it cannot be listed, and is left out.
fn joined(folders: impl Iterator<Item = PathBuf>) -> OsString {
    std::env::join_paths(folders.filter(|folder| !name_of(folder).contains(&b':'))).unwrap_or_default()
}
