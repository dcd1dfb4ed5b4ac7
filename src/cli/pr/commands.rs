//! The `pr` commands, and what each does.

use miette::Result;

use super::site::{Place, Site, Which};
use super::{report, write};
use crate::cli::{Context, Planned, ui};
use crate::gate::OwnCommand;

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

pub fn plan(args: Args, context: &Context) -> Result<Planned<'_>> {
    let (site, format) = (Site::find(args.place, context)?, args.format);
    let reads = OwnCommand::ReadsForge(site.project.kind);
    match args.command {
        Command::Create(create) => create.plan(site, format),
        Command::Comment(comment) => comment.plan(site, format),
        Command::Status { which, comments } => {
            Ok(Planned::new(reads, move || report::status(&site, site.pull(&which)?, comments, format)))
        }
        Command::Checks(which) => Ok(Planned::new(reads, move || report::checks(&site, &site.pull(&which)?, format))),
    }
}
