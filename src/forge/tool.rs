//! Running the real `gh` or `glab`, with no prompts, and reading what it prints.

use std::path::PathBuf;
use std::process::Output;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::hosts::Host;
use super::{Error, ForgeKind, Project, Result};
use crate::store::redact;
use crate::sys::{self, Environment};

const QUIET: [(&str, &str); 5] = [
    ("GH_PROMPT_DISABLED", "1"),
    ("GH_NO_UPDATE_NOTIFIER", "1"),
    ("GLAB_CHECK_UPDATE", "false"),
    ("NO_COLOR", "1"),
    ("CLICOLOR_FORCE", "0"),
];
/// These would mix other text into an answer, or print requests with their headers.
const NOISY: [&str; 5] = ["GH_FORCE_TTY", "GH_DEBUG", "DEBUG", "GLAB_DEBUG", "GLAB_DEBUG_HTTP"];
const TOKENS: [&str; 8] = [
    "GH_TOKEN",
    "GITHUB_TOKEN",
    "GH_ENTERPRISE_TOKEN",
    "GITHUB_ENTERPRISE_TOKEN",
    "GITLAB_TOKEN",
    "GITLAB_ACCESS_TOKEN",
    "OAUTH_TOKEN",
    "CI_JOB_TOKEN",
];
const LONGEST_ERROR: usize = 1000;
const TIMEOUT: Duration = Duration::from_secs(5 * 60);

pub struct Tool {
    name: &'static str,
    program: PathBuf,
    host: String,
    host_flag: Option<String>,
    env: Environment,
}

impl Tool {
    pub fn find(project: &Project, env: &Environment) -> Result<Self> {
        let name = match project.kind {
            ForgeKind::GitHub => "gh",
            ForgeKind::GitLab => "glab",
        };
        // For a sandbox it has the person's credentials, and so must not look at the workspace.
        let mut env = if env.cell().is_some() { env.outside().in_dir("/") } else { env.clone() };
        let program = sys::real_program(name.as_ref(), &env).ok_or(Error::MissingTool(name))?;
        QUIET.into_iter().for_each(|(name, value)| env.set(name, value));
        NOISY.into_iter().for_each(|name| env.remove(name));
        // `--hostname` takes no port. The person's own spelling stays, since it may add a scheme or a subfolder.
        let variables = project.kind.host_variables();
        let named = variables.iter().find_map(|name| env.text(name)).map(|place| Host::at(project.kind, place).name);
        let is_named = named.as_ref() == Some(&project.host);
        let has_port = project.host.contains(':');
        if has_port && !is_named {
            env.set(variables[0], &project.host);
        }
        let host_flag = (!has_port).then(|| format!("--hostname={}", project.host));
        Ok(Self { name, program, host_flag, host: project.host.clone(), env })
    }

    /// What the tool prints. People's text goes in `input`, or in an argument of the form `--flag=text`.
    pub fn run(&self, arguments: &[&str], input: &str) -> Result<String> {
        let (mut command, input) = (self.env.command(&self.program), input.to_owned());
        command.args(arguments);
        let output = sys::unconfined(move || sys::output_of(&mut command, input.as_bytes(), TIMEOUT));
        let output = output.map_err(|error| Error::Failed { tool: self.name, said: error.to_string() })?;
        match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            false => Err(self.failure(&output)),
        }
    }

    pub fn json<T: DeserializeOwned>(&self, arguments: &[&str], input: &str) -> Result<T> {
        serde_json::from_slice(self.run(arguments, input)?.as_bytes()).map_err(|error| self.unexpected(error))
    }

    fn api<'a>(&'a self, arguments: &[&'a str]) -> Vec<&'a str> {
        ["api"].into_iter().chain(self.host_flag.as_deref()).chain(arguments.iter().copied()).collect()
    }

    pub fn get<T: DeserializeOwned>(&self, endpoint: &str) -> Result<T> {
        self.json(&self.api(&[endpoint]), "")
    }

    /// `None` if there is no such thing, which GitLab may say with 403.
    pub fn get_if_any<T: DeserializeOwned>(&self, endpoint: &str) -> Result<Option<T>> {
        match self.get(endpoint) {
            Err(Error::Failed { said, .. }) if ["HTTP 403", "HTTP 404"].iter().any(|it| said.contains(it)) => Ok(None),
            answer => answer.map(Some),
        }
    }

    /// Every item of a list. Some versions print each page as an array of its own.
    pub fn pages<T: DeserializeOwned>(&self, endpoint: &str) -> Result<Vec<T>> {
        let pages = self.run(&self.api(&["--paginate", endpoint]), "")?;
        let pages: Result<Vec<Vec<T>>, _> =
            serde_json::Deserializer::from_slice(pages.as_bytes()).into_iter().collect();
        match pages.map_err(|error| self.unexpected(error))? {
            pages if pages.is_empty() => Err(self.unexpected("it is empty")),
            pages => Ok(pages.into_iter().flatten().collect()),
        }
    }

    pub fn post<T: DeserializeOwned>(&self, endpoint: &str, body: &Value) -> Result<T> {
        let json = "Content-Type: application/json";
        self.json(&self.api(&["-X", "POST", "-H", json, "--input", "-", endpoint]), &body.to_string())
    }

    pub fn unexpected(&self, why: impl ToString) -> Error {
        Error::Unexpected { tool: self.name, why: self.without_secrets(&why.to_string()) }
    }

    fn failure(&self, output: &Output) -> Error {
        let mut said = String::from_utf8_lossy(&output.stderr).into_owned();
        let wants_login = self.name == "gh" && output.status.code() == Some(4);
        if wants_login || ["HTTP 401", "401 Unauthorized"].iter().any(|sign| said.contains(sign)) {
            return Error::LoggedOut { tool: self.name, host: self.host.clone() };
        }
        // The reason for a refusal is often only in the reply's body.
        let reply: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        for detail in ["message", "errors", "error"].iter().filter_map(|key| reply.get(key)) {
            let detail = detail.as_str().map_or_else(|| detail.to_string(), str::to_owned);
            if !said.contains(&detail) {
                said = format!("{said} {detail}");
            }
        }
        if said.trim().is_empty() {
            said = output.status.to_string();
        }
        Error::Failed { tool: self.name, said: self.without_secrets(&said) }
    }

    fn without_secrets(&self, text: &str) -> String {
        let tokens = TOKENS.iter().filter_map(|name| self.env.text(name)).filter(|token| token.len() >= 8);
        let text = redact(&tokens.fold(text.to_owned(), |text, token| text.replace(token, "[redacted]")));
        text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(LONGEST_ERROR).collect()
    }
}
