//! `timeline`: a checkout's points, and what happened after each.

use miette::{Result, miette};

use super::{Context, Exit, ui};
use crate::lane::{self, Lanes};
use crate::repo::ChangeKind;
use crate::snapshot::timeline::{Change, Period, Timeline};
use crate::store::lanes::LaneName;

/// More files than this are only counted.
const MOST_NAMED: usize = 3;

#[derive(clap::Args)]
#[command(after_help = "`lanekeeper undo --to ID` goes back to a point, and `lanekeeper snapshots diff ID` shows how.

Examples:
  lanekeeper timeline
  lanekeeper timeline --lane fix-auth -n 10")]
pub struct Args {
    /// That lane's timeline [default: this checkout's]
    #[arg(long, value_name = "NAME")]
    pub lane: Option<LaneName>,
    /// Only the newest N
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<std::num::NonZeroUsize>,
    #[command(flatten)]
    format: ui::Format,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let timeline = match &args.lane {
        None => here(context)?,
        Some(name) => {
            let lane = Lanes::of(context)?.get(name)?;
            let timeline = Timeline::at(&context.store, &lane.path, context.env()).filter(|it| it.top() == &*lane.path);
            timeline.ok_or_else(|| lane::Error::NotActive(name.clone(), lane.status()))?
        }
    };
    let periods = timeline.periods(args.limit.map_or(usize::MAX, Into::into), &context.snapshot_settings())?;
    args.format.show(&periods, || {
        let Some(latest) = periods.first() else { return ui::note("No points. An agent's session takes them.") };
        ui::table(["id", "age", "then ran", "which changed"], periods.iter().map(row));
        if latest.left_out.count > 0 {
            ui::note(format_args!("Left out: {}.", ui::text(&latest.left_out)));
        }
    })?;
    Ok(Exit::Yes)
}

/// That of the checkout which the caller stands in.
pub fn here(context: &Context) -> Result<Timeline<'_>> {
    let help = "go to a git checkout; a bare repository, or one whose top is your home, has none";
    context
        .timeline()
        .ok_or_else(|| miette!(help = help, "{} has no timeline", ui::text(context.env().cwd().display())))
}

pub fn row(period: &Period) -> [String; 4] {
    let name = |Change { path, change }: &Change| {
        let sign = match change {
            ChangeKind::Added => "+",
            ChangeKind::Modified => "",
            ChangeKind::Deleted => "-",
        };
        format!("{sign}{}", path.display())
    };
    let mut changed: Vec<_> = period.changes.iter().take(MOST_NAMED).map(name).collect();
    changed.extend(period.changes.len().checked_sub(MOST_NAMED + 1).map(|more| format!("{} more", more + 1)));
    changed.extend(period.head_moved_to.as_ref().map(|head| format!("HEAD to {}", head.described())));
    changed.extend((changed.is_empty() && period.index_changed).then(|| "the index".to_owned()));
    let age = ui::age(period.time.age()) + if period.starts.is_empty() { "" } else { " (start)" };
    let command = ui::or_dash(period.command.as_deref().map(ui::shortened));
    [period.id.to_string(), age, command, ui::or_dash(Some(changed.join(", ")).filter(|text| !text.is_empty()))]
}
