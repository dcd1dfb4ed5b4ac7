//! `lane sign-off`, `lane close` and `lane evidence`.

use miette::Result;
use serde_json::json;

use super::{Report, Which};
use crate::cli::{Context, Exit, ui};
use crate::lane::{Lanes, ReviewItem};
use crate::store::RawPath;
use crate::store::lanes::{Lane, LaneName};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub which: Which,
    /// What was done
    #[arg(long, value_name = "TEXT")]
    summary: Option<String>,
    /// Tick one of the contract's criteria, by its text or number
    #[arg(long, value_name = "CRITERION")]
    tick: Vec<String>,
    /// Sign off these manual checks, or all of them
    #[arg(long, value_name = "CHECK", num_args = 0..)]
    sign_off: Option<Vec<String>>,
}

#[derive(clap::Args)]
pub struct SignOffArgs {
    name: LaneName,
    /// A manual check's name, `risk`, `low-trust` or `config` [default: all]
    #[arg(value_name = "ITEM")]
    review_items: Vec<String>,
}

pub fn sign_off(args: &SignOffArgs, format: ui::Format, lanes: &Lanes<'_>, context: &Context) -> Result<Exit> {
    let signed = lanes.sign_off(&args.name, &args.review_items, &context.supervisor()?)?;
    let names: Vec<_> = signed.iter().map(ReviewItem::name).collect();
    format.show(&json!({ "name": args.name, "signed_off": names }), || match names.is_empty() {
        true => ui::note(format_args!("Lane {} has nothing to sign off.", args.name)),
        false => ui::line(ui::text(format_args!("Signed off until the lane's files change: {}", names.join(", ")))),
    })?;
    Ok(Exit::Yes)
}

pub fn run(name: &LaneName, args: &Args, format: ui::Format, lanes: &Lanes<'_>, context: &Context) -> Result<Exit> {
    if let Some(review_items) = &args.sign_off {
        lanes.sign_off(name, review_items, &context.supervisor()?)?;
    }
    let lane = lanes.close(name, args.summary.as_deref(), &args.tick)?;
    let [json, markdown] = lanes.file_evidence(&lane)?.map(RawPath::from);
    let report = Report::of(&lane).with(json!({ "evidence": { "json": json, "markdown": markdown } }));
    format.show(&report, || {
        ui::note(format_args!("Closed lane {name}. Its evidence packet:"));
        ui::raw(&[markdown.as_bytes(), b"\n", json.as_bytes(), b"\n"].concat());
    })?;
    Ok(Exit::Yes)
}

pub fn evidence(lane: &Lane, format: ui::Format, lanes: &Lanes<'_>) -> Result<Exit> {
    let evidence = lanes.evidence(lane)?;
    format.show(&evidence, || ui::line(evidence.markdown().trim_end()))?;
    Ok(Exit::Yes)
}
