//! The branch, project and pull request that a `pr` command is about.

use miette::{Result, miette};

use crate::cli::Context;
use crate::forge::{self, Forge, ForgeKind, Project, Projects, PullRequest};
use crate::lane::Lanes;
use crate::repo::{BranchName, Repo};
use crate::store::lanes::{Lane, LaneName};

#[derive(clap::Args)]
pub struct Place {
    /// The lane whose branch is meant [default: the branch that is checked out]
    #[arg(long, global = true, value_name = "NAME")]
    lane: Option<LaneName>,
    /// The remote that has the branch [default: the one that git would push it to]
    #[arg(long, global = true, value_name = "NAME")]
    remote: Option<String>,
    /// The project that has the pull request, if the remote is a fork of it
    #[arg(long, global = true, value_name = "[HOST/]OWNER/NAME")]
    repo: Option<String>,
    /// github or gitlab [default: by the tools' logins, or the host's name]
    #[arg(long, global = true)]
    forge: Option<ForgeKind>,
}

#[derive(clap::Args)]
pub struct Which {
    /// The pull request's number [default: the branch's]
    pub number: Option<u64>,
}

/// A branch, and the forge that has its pull requests.
pub struct Site<'a> {
    pub context: &'a Context,
    pub repo: Repo,
    /// The lane whose branch it is.
    pub lane: Option<Lane>,
    /// `None` when HEAD is detached.
    pub branch: Option<BranchName>,
    pub remote: String,
    pub project: Project,
    pub forge: Box<dyn Forge>,
}

impl<'a> Site<'a> {
    pub fn find(place: Place, context: &'a Context) -> Result<Self> {
        let (repo, env) = (context.repo()?, context.env());
        let (branch, lane) = branch_and_lane(place.lane.as_ref(), &repo, context)?;
        let remote = place.remote.unwrap_or_else(|| repo.push_remote(branch.as_ref()));
        let projects = Projects::new(&repo, place.forge, env);
        let fetched = projects.of_remote(&remote);
        let named = place.repo.map(|name| projects.named(&name, fetched.as_ref().ok()));
        let project = named.unwrap_or(fetched)?;
        let source = projects.fork_at(&remote, &project).unwrap_or_else(|| project.clone());
        Ok(Self { forge: forge::open(&project, &source, env)?, context, repo, lane, branch, remote, project })
    }

    pub fn branch(&self) -> Result<&BranchName> {
        self.branch
            .as_ref()
            .ok_or_else(|| miette!(help = "switch to a branch, or name a lane with --lane", "HEAD is detached"))
    }

    pub fn pull(&self, which: &Which) -> Result<PullRequest> {
        if let Some(number) = which.number {
            return Ok(self.forge.get(number)?);
        }
        let (branch, project) = (self.branch()?, &self.project);
        let found = self.forge.find(&branch.to_string())?;
        found.ok_or_else(|| {
            miette!(help = "`lanekeeper pr create` opens one", "{project} has no pull request for {branch}")
        })
    }
}

fn branch_and_lane(
    named: Option<&LaneName>,
    repo: &Repo,
    context: &Context,
) -> Result<(Option<BranchName>, Option<Lane>)> {
    let lanes = Lanes::of(context)?;
    if let Some(name) = named {
        let lane = lanes.get(name)?;
        return Ok((Some(lane.branch.clone()), Some(lane)));
    }
    let branch = repo.current_branch()?;
    miette::ensure!(
        branch.iter().all(|name| name.as_str().is_some()),
        help = "rename it",
        "a forge cannot take this branch's name"
    );
    let here = lanes.in_folder(repo.location().top())?;
    let lane = here.filter(|lane| Some(&lane.branch) == branch.as_ref());
    Ok((branch, lane))
}
