//! `lane new`, `lane resume` and `lane assign`.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use bstr::ByteSlice;
use miette::Result;

use super::{Report, list};
use crate::cli::{Exit, ui};
use crate::lane::{CreateOptions, Lanes};
use crate::policy::Layer;
use crate::policy::settings::HostName;
use crate::policy::settings::lanes::{Lfs, Provider, Retention};
use crate::repo::BranchName;
use crate::store::lanes::{LaneName, Reason};

#[derive(clap::Args)]
pub struct Args {
    pub name: LaneName,
    #[command(flatten)]
    flags: Flags,
    /// A contract, in TOML or JSON, that the lane keeps
    #[arg(long, value_name = "FILE")]
    contract: Option<PathBuf>,
    /// The mission that the work belongs to
    #[arg(long, value_name = "ID")]
    mission: Option<String>,
    /// The task that the work belongs to
    #[arg(long, value_name = "ID")]
    task: Option<String>,
}

/// How a lane is made, for `lane new` and `run --lane`.
#[derive(Default, PartialEq, clap::Args)]
pub struct Flags {
    /// Start the lane at this commit, and leave uncommitted changes behind
    #[arg(long, value_name = "REV")]
    from: Option<OsString>,
    /// Carry uncommitted changes into the lane
    #[arg(long)]
    allow_dirty: bool,
    /// git-worktree, copy-on-write, clone or remote
    #[arg(long)]
    provider: Option<Provider>,
    /// The machine for a remote lane: an ssh destination, or a name under [hosts] in your config
    #[arg(long)]
    host: Option<HostName>,
    /// The lane's branch [default: lane/NAME]
    #[arg(long)]
    branch: Option<BranchName>,
    /// The branch that the lane will land on [default: the one that it starts from]
    #[arg(long, value_name = "BRANCH")]
    into: Option<BranchName>,
    /// conversation-fork, subagent-lane, task-lane, experiment or other
    #[arg(long)]
    reason: Option<Reason>,
    /// When a session in it ends: explicit, keep-on-failure, always-remove or always-keep
    #[arg(long)]
    retention: Option<Retention>,
    /// What it holds of Git LFS files: content or pointers
    #[arg(long, value_name = "WHAT")]
    lfs: Option<Lfs>,
}

impl Flags {
    pub fn options(&self) -> CreateOptions<'_> {
        CreateOptions {
            from: self.from.as_ref().map(|from| from.as_bytes().as_bstr()),
            allow_dirty: self.allow_dirty,
            branch: self.branch.as_ref(),
            target: self.into.as_ref(),
            provider: self.provider,
            host: self.host.as_ref(),
            lfs: self.lfs,
            reason: self.reason,
            retention: self.retention,
            ..CreateOptions::default()
        }
    }
}

#[derive(clap::Args)]
pub struct ResumeArgs {
    pub name: LaneName,
}

#[derive(clap::Args)]
pub struct AssignArgs {
    pub name: LaneName,
    /// A session's id, or anyone's name
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    owner: String,
}

pub(super) fn run(args: &Args, format: ui::Format, lanes: &Lanes<'_>) -> Result<Exit> {
    let contract = args.contract.as_deref().map(Layer::contract).transpose()?;
    let (mission, task) = (args.mission.as_deref(), args.task.as_deref());
    let lane = lanes
        .create(&args.name, &CreateOptions { contract: contract.as_ref(), mission, task, ..args.flags.options() })?;
    ui::note(format_args!(
        "Made lane {0} on {1}. Work in it with `lanekeeper run --lane {0} -- CMD`.",
        lane.name, lane.branch
    ));
    list::path(&lane, format)
}

pub(super) fn resume(args: &ResumeArgs, format: ui::Format, lanes: &Lanes<'_>) -> Result<Exit> {
    let lane = lanes.resume(&args.name)?;
    ui::note(format_args!("Lane {} is on {}, and belongs to {}.", lane.name, lane.branch, ui::text(&lane.owner)));
    list::path(&lane, format)
}

pub(super) fn assign(args: &AssignArgs, format: ui::Format, lanes: &Lanes<'_>) -> Result<Exit> {
    let lane = lanes.assign(&args.name, &args.owner)?;
    format.show(&Report::of(&lane), || {
        ui::note(format_args!("Lane {} belongs to {}.", lane.name, ui::text(&lane.owner)))
    })?;
    Ok(Exit::Yes)
}
