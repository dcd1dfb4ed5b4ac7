//! `grants`: the approvals that stand until they are revoked.

use miette::Result;
use serde_json::{Value, json};

use super::{Context, Exit, ui};
use crate::authority::grant::StandingGrant;
use crate::lane::remote::Hosts;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  lanekeeper grants\n  lanekeeper revoke 7f3a91c2")]
pub struct Args {
    #[command(flatten)]
    format: ui::Format,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let mut grants = StandingGrant::all(&context.store)?;
    for (mirror, theirs) in Hosts::of(context).grants() {
        let on_host = |mut grant: StandingGrant| {
            grant.repository = format!("{}:{}", mirror.host, grant.repository.display()).into();
            grant
        };
        grants.extend(theirs.into_iter().map(on_host));
    }
    args.format.show(&grants.iter().map(report).collect::<Vec<_>>(), || {
        if grants.is_empty() {
            return ui::note("There is no standing grant. `lanekeeper approve ID --always` makes one.");
        }
        let row = |grant: &StandingGrant| {
            let folder = grant.repository.parent().filter(|_| grant.repository.ends_with(".git"));
            let until = grant.expires.map_or("it is revoked".to_owned(), |time| time.to_string());
            [grant.id.to_string(), until, folder.unwrap_or(&grant.repository).display().to_string(), covered(grant)]
        };
        ui::table(["id", "until", "repository", "covers"], grants.iter().map(row));
    })?;
    Ok(Exit::Yes)
}

pub fn report(grant: &StandingGrant) -> Value {
    json!({
        "id": grant.id,
        "repository": grant.repository,
        "allowances": grant.allowances,
        "commands": grant.commands(),
        "created": grant.created,
        "expires": grant.expires,
        "approver": grant.approver,
    })
}

/// What a grant covers, in words that are safe to print.
pub fn covered(grant: &StandingGrant) -> String {
    let allowances = grant.allowances.iter().map(|it| format!("{} ({it})", it.covers()));
    let commands = grant.commands().into_iter().map(|command| format!("exactly `{}`", ui::text(command)));
    allowances.chain(commands).collect::<Vec<_>>().join(" and ")
}
