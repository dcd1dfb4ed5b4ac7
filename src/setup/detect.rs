//! Proposing a repository's config from its lockfiles and manifests. Nothing is run.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

use super::Result;
use crate::policy::Allowance;
use crate::repo::{Address, Repo};
use crate::sys::fs::entries;

/// Lists the ignored files that each lane gets a copy of.
pub const INCLUDE_FILE: &str = ".worktreeinclude";

/// Each with its lockfiles, and the line that installs exactly what they say.
const NODE_MANAGERS: [(&str, &str, &str); 4] = [
    ("pnpm", "pnpm-lock.yaml", "pnpm install --frozen-lockfile"),
    ("bun", "bun.lock bun.lockb", "bun install --frozen-lockfile"),
    ("yarn", "yarn.lock", "yarn install --frozen-lockfile"),
    ("npm", "package-lock.json npm-shrinkwrap.json", "npm ci"),
];
const NODE_CHECKS: [&str; 3] = ["lint", "typecheck", "test"];
const CONTAINER_FILES: &str =
    "Dockerfile Containerfile compose.yaml compose.yml docker-compose.yaml docker-compose.yml";

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Proposal {
    pub setup: Vec<String>,
    pub verify: Vec<String>,
    /// For `INCLUDE_FILE`. Empty if there is one already.
    pub include: Vec<String>,
    pub allow: Vec<Allowance>,
    pub sandbox: bool,
}

impl Proposal {
    pub fn for_repository(repo: &Repo, sandbox: bool) -> Result<Self> {
        let project = Project(repo.work_dir()?);
        let mut proposal = Self { sandbox, ..project.commands() };
        if !project.has(INCLUDE_FILE) {
            let names = entries(project.0)
                .filter(|it| it.is_file())
                .filter_map(|it| it.file_name()?.to_str().map(PathBuf::from));
            let is_settings = |name: &PathBuf| {
                name.to_str().is_some_and(|it| it == ".env" || it == ".envrc" || it.starts_with(".env."))
            };
            let is_for_production = |name: &PathBuf| name.to_string_lossy().contains("prod");
            let ignored =
                repo.ignored_among(&names.filter(|it| is_settings(it) && !is_for_production(it)).collect::<Vec<_>>())?;
            proposal.include = ignored.iter().map(|name| format!("/{}", name.display())).collect();
            proposal.include.sort();
        }
        let urls: Vec<_> = repo.remote_names().iter().flat_map(|name| repo.push_urls(name.as_str().into())).collect();
        let wanted = [
            (Allowance::FeatureBranches, !urls.is_empty()),
            (Allowance::PullRequests, urls.iter().any(|url| Address::parse(url.as_ref()).is_some())),
            (Allowance::Containers, project.has(CONTAINER_FILES)),
        ];
        proposal.allow =
            wanted.into_iter().filter(|(_, is_wanted)| *is_wanted).map(|(allowance, _)| allowance).collect();
        Ok(proposal)
    }

    /// As a config file's text.
    pub fn config(&self) -> String {
        let list = |items: Vec<String>| toml::Value::from(items).to_string();
        let mut text = String::new();
        for (head, items) in [
            ("allow", self.allow.iter().map(ToString::to_string).collect()),
            ("\n[lanes]\nsetup", self.setup.clone()),
            ("\n[contract]\nverify", self.verify.clone()),
        ] {
            if !items.is_empty() {
                let _ = writeln!(text, "{head} = {}", list(items));
            }
        }
        (text + if self.sandbox { "\n[sandbox]\nenabled = true\n" } else { "" }).trim_start().to_owned()
    }
}

/// The top of a checkout.
struct Project<'a>(&'a Path);

impl Project<'_> {
    fn has(&self, names: &str) -> bool {
        names.split(' ').any(|name| self.0.join(name).exists())
    }

    /// Empty if there is no such file.
    fn text(&self, name: &str) -> String {
        let bytes = fs::read(self.0.join(name)).unwrap_or_default();
        encoding_rs::UTF_8.decode(&bytes).0.into_owned()
    }

    fn commands(&self) -> Proposal {
        let mut proposal = Proposal::default();
        if self.has("Cargo.toml") {
            let is_workspace = self.text("Cargo.toml").lines().any(|line| line.trim() == "[workspace]");
            proposal.verify.push(if is_workspace { "cargo test --workspace" } else { "cargo test" }.to_owned());
        }
        self.node(&mut proposal);
        self.python(&mut proposal);
        if self.has("go.mod") {
            proposal.setup.push("go mod download".to_owned());
            proposal.verify.extend(["go vet ./...", "go test ./..."].map(str::to_owned));
        }
        let makefile = ["GNUmakefile", "makefile", "Makefile"].map(|name| self.text(name)).join("\n");
        let is_target = |name: &&str| {
            makefile.lines().any(|it| {
                it.split_once(':').is_some_and(|(head, rest)| head.trim_end() == *name && !rest.starts_with('='))
            })
        };
        if proposal.verify.is_empty() {
            proposal.verify.extend(["test", "check"].into_iter().find(is_target).map(|name| format!("make {name}")));
        }
        proposal
    }

    fn node(&self, proposal: &mut Proposal) {
        let Ok(manifest) = serde_json::from_str::<Value>(&self.text("package.json")) else { return };
        let named = manifest["packageManager"].as_str().and_then(|value| value.split('@').next());
        let by_lockfile = || NODE_MANAGERS.into_iter().find(|(_, locks, _)| self.has(locks));
        let [.., npm] = NODE_MANAGERS;
        let (manager, locks, install) =
            NODE_MANAGERS.into_iter().find(|(name, ..)| Some(*name) == named).or_else(by_lockfile).unwrap_or(npm);
        proposal.setup.push(match manager {
            "yarn" if self.has(".yarnrc.yml") && self.has(locks) => "yarn install --immutable".to_owned(),
            _ if self.has(locks) => install.to_owned(),
            // A new lockfile would be uncommitted work in every lane.
            "npm" => "npm install --no-package-lock".to_owned(),
            "bun" => "bun install --no-save".to_owned(),
            _ => format!("{manager} install --no-lockfile"),
        });
        let is_real =
            |name: &&str| manifest["scripts"][*name].as_str().is_some_and(|it| !it.contains("no test specified"));
        proposal.verify.extend(NODE_CHECKS.into_iter().filter(is_real).map(|name| format!("{manager} run {name}")));
    }

    fn python(&self, proposal: &mut Proposal) {
        const REQUIREMENTS: [&str; 3] = ["requirements.txt", "requirements-dev.txt", "requirements-test.txt"];
        let text = self.text("pyproject.toml");
        let manifest = toml::Value::Table(text.parse().unwrap_or_default());
        let at = |keys: &[&str]| keys.iter().try_fold(&manifest, |table, key| table.get(key));
        let requirements: Vec<_> = REQUIREMENTS.into_iter().filter(|name| self.has(name)).collect();
        let extras = ["dev", "test", "tests"]
            .into_iter()
            .filter(|name| at(&["project", "optional-dependencies", name]).is_some());
        let extras: Vec<_> = extras.collect();
        let is_package = self.has("setup.py") || at(&["project"]).is_some();
        let mentions = |package: &str| {
            [&text]
                .into_iter()
                .cloned()
                .chain(requirements.iter().map(|it| self.text(it)))
                .any(|it| it.contains(package))
        };
        let uses_pytest = mentions("pytest") || self.has("pytest.ini conftest.py tests/conftest.py");

        let runner = if self.has("poetry.lock") || (at(&["tool", "poetry"]).is_some() && !self.has("uv.lock")) {
            proposal.setup.push("poetry install".to_owned());
            "poetry run python"
        } else if self.has("uv.lock uv.toml") || at(&["tool", "uv"]).is_some() || text.contains("uv_build") {
            let flags = extras.iter().map(|name| format!(" --extra {name}")).collect::<String>();
            proposal.setup.push(format!("uv sync{}{flags}", if self.has("uv.lock") { " --locked" } else { "" }));
            "uv run python"
        } else if is_package || !requirements.is_empty() {
            let extras = if extras.is_empty() { String::new() } else { format!("[{}]", extras.join(",")) };
            let wanted = requirements
                .iter()
                .map(|name| format!("-r {name}"))
                .chain(is_package.then(|| format!("-e '.{extras}'")));
            let wanted: Vec<_> = wanted.chain(uses_pytest.then(|| "pytest".to_owned())).collect();
            proposal.setup.push("python3 -m venv .venv && echo '*' > .venv/.gitignore".to_owned());
            proposal.setup.push(format!(".venv/bin/pip install {}", wanted.join(" ")));
            ".venv/bin/python"
        } else {
            return;
        };
        let tests =
            if uses_pytest { Some("pytest") } else { self.has("tests").then_some("unittest discover -s tests") };
        proposal.verify.extend(tests.map(|module| format!("{runner} -m {module}")));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_project_gets_its_own_commands() {
        let tested = r#"{"scripts": {"test": "vitest", "lint": "eslint ."}}"#;
        let rows: &[(&[(&str, &str)], &str)] = &[
            (&[("Cargo.toml", "[workspace]\r\n"), ("Makefile", "test:")], " => cargo test --workspace"),
            (
                &[("package.json", tested), ("pnpm-lock.yaml", "")],
                "pnpm install --frozen-lockfile => pnpm run lint; pnpm run test",
            ),
            (&[("package.json", "\u{feff}{}"), ("package-lock.json", "")], "npm ci => "),
            (
                &[("package.json", r#"{"scripts": {"test": "echo no test specified"}}"#)],
                "npm install --no-package-lock => ",
            ),
            (
                &[("package.json", r#"{"packageManager": "pnpm@10.1.0"}"#), ("yarn.lock", "")],
                "pnpm install --no-lockfile => ",
            ),
            (&[("package.json", "{}"), ("yarn.lock", ""), (".yarnrc.yml", "")], "yarn install --immutable => "),
            (&[("package.json", "{}"), ("bun.lock", "")], "bun install --frozen-lockfile => "),
            (&[("package.json", "{ broken")], " => "),
            (
                &[("pyproject.toml", "[project.optional-dependencies]\ntest = ['pytest']"), ("uv.lock", "")],
                "uv sync --locked --extra test => uv run python -m pytest",
            ),
            (
                &[("pyproject.toml", "[tool.poetry]"), ("conftest.py", "")],
                "poetry install => poetry run python -m pytest",
            ),
            (
                &[("requirements.txt", "flask"), ("tests", "")],
                "python3 -m venv .venv && echo '*' > .venv/.gitignore; .venv/bin/pip install -r requirements.txt => \
                .venv/bin/python -m unittest discover -s tests",
            ),
            (&[("pyproject.toml", "[tool.ruff]")], " => "),
            (&[("go.mod", "")], "go mod download => go vet ./...; go test ./..."),
            (&[("Makefile", "test := 1\ncheck: all\n")], " => make check"),
        ];
        for (files, expected) in rows {
            let folder = tempfile::tempdir().unwrap();
            files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
            let Proposal { setup, verify, .. } = Project(folder.path()).commands();
            assert_eq!(format!("{} => {}", setup.join("; "), verify.join("; ")), *expected, "{files:?}");
        }
    }
}
