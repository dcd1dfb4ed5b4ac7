//! `pr`: pull requests, through `gh` or `glab`.

mod report;
mod write;

use std::ffi::OsString;

use anyhow::{Context as _, Result};

use super::{Context, Exit, ui};
use crate::forge::{self, Forge, Kind, Project, PullRequest};
use crate::gate::Gate;
use crate::lane::{Lane, Name, Registry};
use crate::repo::Repo;
use crate::rules::{self, Analysis};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  lanekeeper pr create --lane fix-auth --draft
  lanekeeper pr checks
  lanekeeper pr comment 12 --path src/auth.rs --line 40 --body 'This can be null.'")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    place: Place,
    #[command(flatten)]
    format: ui::Format,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Push a branch and open its pull request, with the lane's evidence in the body
    Create(write::Create),
    /// Show a pull request, with its review and its checks
    Status {
        #[command(flatten)]
        which: Which,
        /// Also show its comments
        #[arg(long)]
        comments: bool,
    },
    /// Comment on a pull request, or on one line of it
    Comment(write::Comment),
    /// List a pull request's checks; exit 0 only if they have passed
    Checks(Which),
}

#[derive(clap::Args)]
struct Place {
    /// The lane whose branch is meant [default: the branch that is checked out]
    #[arg(long, global = true, value_name = "NAME")]
    lane: Option<Name>,
    /// The remote that has the branch [default: the one that git would push it to]
    #[arg(long, global = true, value_name = "NAME")]
    remote: Option<String>,
    /// The project that has the pull request, if the remote is a fork of it
    #[arg(long, global = true, value_name = "[HOST/]OWNER/NAME")]
    repo: Option<String>,
    /// github or gitlab [default: by the host's name]
    #[arg(long, global = true)]
    forge: Option<Kind>,
}

#[derive(clap::Args)]
struct Which {
    /// The pull request's number [default: the branch's]
    number: Option<u64>,
}

/// A branch, and the forge that has its pull requests.
struct Site<'a> {
    context: &'a Context,
    repo: Repo,
    /// The lane whose branch it is.
    lane: Option<Lane>,
    /// `None` when HEAD is detached.
    branch: Option<String>,
    remote: String,
    project: Project,
    forge: Box<dyn Forge>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let site = Site::find(args.place, context)?;
    match args.command {
        Command::Create(create) => create.run(&site, args.format),
        Command::Comment(comment) => comment.run(&site, args.format),
        Command::Status { .. } | Command::Checks(_) if !site.may_read()? => Ok(Exit::No),
        Command::Status { which, comments } => report::status(&site, site.pull(&which)?, comments, args.format),
        Command::Checks(which) => report::checks(&site, &site.pull(&which)?, args.format),
    }
}

impl<'a> Site<'a> {
    fn find(place: Place, context: &'a Context) -> Result<Self> {
        let (repo, env) = (context.repo()?, context.env());
        let (branch, lane) = branch_and_lane(place.lane.as_ref(), &repo, context)?;
        let remote = place.remote.unwrap_or_else(|| repo.push_remote(branch.as_deref()));
        let source = Project::of_remote(&repo, &remote, place.forge, env);
        let named = place.repo.map(|name| Project::named(&name, source.as_ref().ok(), &repo, place.forge, env));
        let (project, source) = match (named.transpose()?, source) {
            (Some(project), Ok(source)) if source.host == project.host => (project, source),
            // The remote is a mirror, or its host an alias.
            (Some(project), _) => (project.clone(), project),
            (None, source) => source.map(|source| (source.clone(), source))?,
        };
        Ok(Self { forge: forge::open(&project, &source, env)?, context, repo, lane, branch, remote, project })
    }

    fn branch(&self) -> Result<&str> {
        self.branch.as_deref().context("HEAD is detached; switch to a branch, or name a lane with --lane")
    }

    fn pull(&self, which: &Which) -> Result<PullRequest> {
        if let Some(number) = which.number {
            return Ok(self.forge.get(number)?);
        }
        let (branch, project) = (self.branch()?, &self.project);
        let found = self.forge.find(branch)?;
        found.with_context(|| format!("{project} has no pull request for {branch}; `lanekeeper pr create` opens one"))
    }

    /// Reading a forge is reading the network, which a contract may forbid.
    fn may_read(&self) -> Result<bool> {
        let words = if self.project.kind == Kind::GitHub { ["gh", "pr", "view"] } else { ["glab", "mr", "view"] };
        self.context.admits(&self.analysis_of(&words)?)
    }

    /// What the rules make of a command here. Empty for a person, who is not judged.
    fn analysis_of(&self, words: &[&str]) -> Result<Analysis> {
        let Some(session) = self.context.session()? else { return Ok(Analysis { parsed: true, steps: Vec::new() }) };
        let gate = Gate::for_session(self.context.store.clone(), &self.context.peer, session);
        Ok(rules::read_argv(&words.iter().map(OsString::from).collect::<Vec<_>>(), &gate.world()))
    }
}

fn branch_and_lane(named: Option<&Name>, repo: &Repo, context: &Context) -> Result<(Option<String>, Option<Lane>)> {
    let lanes = context.lanes()?;
    if let Some(name) = named {
        let lane = lanes.get(name)?;
        return Ok((Some(lane.branch.clone()), Some(lane)));
    }
    let branch = repo.current_branch()?.map(|name| String::from_utf8(name.into()));
    let branch = branch.transpose().context("a forge cannot take this branch's name; rename it")?;
    let here = Registry::of(&context.store, repo.location())
        .at(repo.location())?
        .map(|lane| lanes.get(&lane.name))
        .transpose()?;
    let lane = here.filter(|lane| Some(&lane.branch) == branch.as_ref());
    Ok((branch, lane))
}
