//! `watch`: one live screen of a repository's lanes, agents and requests.

mod board;
mod screen;
mod state;

use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use miette::{IntoDiagnostic, Result, ensure};
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, Event, KeyEventKind};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use self::state::{Flow, Watch};
use super::{Context, Exit};
use crate::session::Progress;

/// How long a key is waited for, before the journal is looked at.
const TICK: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
#[command(after_help = "Keys: up and down choose a row, Tab shows its diff or its timeline, and Space and b scroll.
y approves a request once, r its rule for 10m, ! always, and n denies it. q quits.")]
pub struct Args {}

/// Narration would tear the screen.
struct Silence;

impl Progress for Silence {
    fn note(&self, _: &str) {}
    fn warn(&self, _: &str) {}
    fn files(&self, _: usize, _: usize) {}
}

pub fn run(Args {}: Args, context: &Context) -> Result<Exit> {
    let help = "a program can poll `lanekeeper report --json`";
    ensure!(io::stdin().is_terminal() && io::stdout().is_terminal(), help = help, "`watch` needs a terminal");
    let context = Context { peer: context.peer.clone(), store: context.store.clone(), progress: &Silence };
    let mut watch = Watch::new(&context)?;
    let is_ended = Arc::new(AtomicBool::new(false));
    for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM] {
        signal_hook::flag::register(signal, is_ended.clone()).into_diagnostic()?;
    }
    // crossterm would go on reading a closed terminal for ever.
    crate::sys::exit_on_hangup().into_diagnostic()?;
    // This also has a panic put the terminal back.
    let followed = ratatui::try_init().and_then(|terminal| follow(terminal, &mut watch, &is_ended));
    // Nothing more can be done for a terminal that has gone.
    let _ = ratatui::try_restore();
    followed.map(|()| Exit::Yes).into_diagnostic()
}

fn follow(mut terminal: DefaultTerminal, watch: &mut Watch<'_>, is_ended: &AtomicBool) -> io::Result<()> {
    let mut has_changed = true;
    while !is_ended.load(Ordering::Relaxed) {
        if has_changed {
            terminal.draw(|frame| screen::draw(frame, watch))?;
        }
        has_changed = event::poll(TICK)?;
        match has_changed.then(event::read).transpose()? {
            Some(Event::Key(key)) if key.kind == KeyEventKind::Press && watch.press(key) == Flow::Quit => break,
            Some(_) => {}
            None => has_changed = watch.refresh_if_due(),
        }
    }
    Ok(())
}
