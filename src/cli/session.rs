//! `session`: the records of agent sessions.

use miette::{Result, miette};
use serde_json::{Value, json};

use super::{Context, Exit, contract, lane, log, ui};
use crate::authority::events::{self, Kind};
use crate::gate::OwnCommand;
use crate::lane::{ForkOrigin, Lanes};
use crate::snapshot::timeline::When;
use crate::store::lanes::LaneName;
use crate::store::{Session, SessionId};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    format: ui::Format,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the sessions, oldest first
    List,
    /// Show a session, its contract and its notes
    Show {
        /// The session [default: the caller's]
        id: Option<SessionId>,
    },
    /// Add a note to a session's journal
    Note {
        /// The session [default: the caller's]
        #[arg(long, value_name = "ID")]
        session: Option<SessionId>,
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Mark a session's journal and its files, to fork from later
    Checkpoint {
        /// The session [default: the caller's]
        id: Option<SessionId>,
        #[arg(long)]
        label: Option<String>,
    },
    /// Make a new session and a new lane from a session's last checkpoint, or from any point
    Fork {
        /// The session [default: the caller's]
        id: Option<SessionId>,
        #[arg(long)]
        label: Option<String>,
        /// A point of the session's checkout: its id, an age such as 10m, a time, or `start` for the session's own
        #[arg(long, value_name = "WHEN")]
        at: Option<When>,
        /// The new lane's name [default: one made from the label]
        #[arg(long, value_name = "NAME")]
        lane: Option<LaneName>,
    },
}

impl Args {
    pub fn effects(&self) -> Result<OwnCommand> {
        Ok(match &self.command {
            Command::List | Command::Show { .. } | Command::Note { .. } => OwnCommand::Reads,
            Command::Checkpoint { .. } => OwnCommand::Housekeeps(&["session", "checkpoint"]),
            Command::Fork { lane, .. } => {
                OwnCommand::UsesLane { verb: "new", name: lane.clone().unwrap_or("fork".parse()?) }
            }
        })
    }
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    match args.command {
        Command::List => list(args.format, context),
        Command::Show { id } => show(&named_or_own(id, context)?, args.format, context),
        Command::Note { session, text } => {
            let session = named_or_own(session, context)?;
            let seq = context.add_note(&session, &text.join(" "))?;
            args.format.show(&json!({ "session": session.id, "seq": seq }), || {})
        }
        Command::Checkpoint { id, label } => checkpoint(&named_or_own(id, context)?, label, args.format, context),
        Command::Fork { id, label, at, lane } => {
            fork(&named_or_own(id, context)?, at, lane, label, args.format, context)
        }
    }?;
    Ok(Exit::Yes)
}

fn checkpoint(session: &Session, label: Option<String>, format: ui::Format, context: &Context) -> Result<()> {
    let checkpoint = Lanes::of_session(context, session)?.checkpoint(session, label.as_deref())?;
    let files = &checkpoint.files;
    let left_out: Vec<_> = files.left_out.iter().map(|(path, _)| path).collect();
    for path in &left_out {
        ui::warn(format_args!("{} is too large for the checkpoint, or a repository", ui::text(path.display())));
    }
    let report = json!({
        "session": session.id, "checkpoint": checkpoint.seq, "label": checkpoint.label, "head": files.head,
        "tree": files.tree, "left_out": left_out, "point": checkpoint.point,
    });
    format.show(&report, || {
        let point = checkpoint.point.as_ref().map(|id| format!(", at point {id}")).unwrap_or_default();
        ui::line(format_args!(
            "Checkpoint {0}{point}. `lanekeeper session fork {1}` goes on from it.",
            checkpoint.seq, session.id
        ));
    })
}

fn fork(
    source: &Session,
    at: Option<When>,
    name: Option<LaneName>,
    label: Option<String>,
    format: ui::Format,
    context: &Context,
) -> Result<()> {
    let origin = match at {
        Some(when) => ForkOrigin::at(context, source, &when)?,
        None => ForkOrigin::last_checkpoint(context, source)?,
    };
    let forked = Lanes::of_origin(context, source, &origin)?.fork(source, &origin, name, label.as_deref())?;
    let (checkpoint, point) = (origin.checkpoint.map(|it| it.seq), origin.point.map(|it| it.id));
    let report = json!({
        "session": forked.session, "forked_from": source.id, "checkpoint": checkpoint, "entries": forked.entries,
        "point": point, "label": label, "lane": lane::Report::of(&forked.lane),
    });
    format.show(&report, || {
        let (session, name) = (&forked.session, &forked.lane.name);
        let start = checkpoint.map(|seq| format!("checkpoint {seq}")).or(point.map(|id| format!("point {id}")));
        let (start, entries) = (start.unwrap_or_default(), forked.entries);
        ui::line(format_args!(
            "Session {session} begins at {start}, with its source's journal up to then (entries: {entries})."
        ));
        ui::line(format_args!("Its lane is {name}. Start it with `lanekeeper run --lane {name} -- CMD`."));
    })
}

fn named_or_own(id: Option<SessionId>, context: &Context) -> Result<Session> {
    match id {
        Some(id) => Ok(Session::get(&context.store, &id)?),
        None => context
            .session()?
            .ok_or_else(|| miette!(help = "name one from `lanekeeper session list`", "this is no agent's session")),
    }
}

fn state(session: &Session) -> &'static str {
    match (session.is_live(), session.process.is_some() || session.ended.is_some()) {
        (true, _) => "running",
        (false, true) => "ended",
        (false, false) => "unknown",
    }
}

fn report(session: &Session) -> Value {
    json!({
        "id": session.id, "state": state(session), "started": session.started, "ended": session.ended, "exit": session.exit,
        "parent": session.parent, "forked_from": session.forked_from.as_ref().map(|fork| &fork.session),
        "agent": session.agent.name, "role": session.agent.role, "model": session.agent.model,
        "implicit": session.implicit.is_some(), "mode": session.policy.mode(), "workspace": session.workspace,
        "lane": session.lane.as_ref().map(|lane| &lane.name), "mission": session.mission(), "task": session.task(),
    })
}

fn list(format: ui::Format, context: &Context) -> Result<()> {
    let sessions = context.readable(Session::all(&context.store)?);
    let row = |session: &Session| {
        let place = session
            .lane
            .as_ref()
            .map_or_else(|| session.workspace.display().to_string(), |lane| format!("lane {}", lane.name));
        let (agent, age) = (session.agent.name.clone().unwrap_or_default(), ui::age(session.started.age()));
        [session.id.to_string(), state(session).to_owned(), age, agent, session.policy.mode().to_string(), place]
    };
    let agents: Vec<_> = sessions.iter().filter(|session| !session.is_job()).collect();
    format.show(&sessions.iter().map(report).collect::<Vec<_>>(), || match agents.is_empty() {
        true => ui::note("No sessions yet. `lanekeeper run -- CMD` starts one."),
        false => ui::table(["id", "state", "age", "agent", "mode", "in"], agents.into_iter().map(row)),
    })
}

fn show(session: &Session, format: ui::Format, context: &Context) -> Result<()> {
    let mut notes = events::of_session(&context.store, session)?;
    let entries = notes.len();
    notes.retain(|numbered| numbered.entry.event == Kind::Note);
    let summary = report(session);
    let mut whole = summary.clone();
    whole["contract"] = contract::report(&session.policy);
    whole["entries"] = entries.into();
    whole["notes"] = notes.iter().map(|note| json!({ "time": note.time, "text": note.entry.message })).collect();
    format.show(&whole, || {
        let fields = summary
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, value)| (name.as_str(), value.as_str().map(str::to_owned)));
        ui::line(format_args!("Session\n{}\nContract\n{}", ui::fields(fields), contract::describe(&session.policy)));
        if !notes.is_empty() {
            log::print(&notes);
        }
    })
}
