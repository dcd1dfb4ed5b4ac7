//! What `watch` holds between two keys, what each key does, and when it reads again.

use std::sync::Arc;
use std::time::{Duration, Instant};

use miette::Result;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::board::{Checkouts, Pane, Row};
use crate::authority::request::Request;
use crate::cli::Context;
use crate::cli::answer::{Answer, READING_TIME};
use crate::lane::Lanes;
use crate::lane::remote::Hosts;
use crate::store::journal::Journal;
use crate::sys::explained;

/// After a reading, it rests for this many times as long: with nothing new in the journal, and with something.
const IDLE_REST: u32 = 200;
const BUSY_REST: u32 = 10;
const SHORTEST_IDLE_REST: Duration = Duration::from_secs(2);
/// How often the hosts of remote lanes are asked for news.
const PULSE: Duration = Duration::from_secs(1);
const SCROLL: usize = 8;

#[derive(PartialEq, Eq)]
pub enum Flow {
    Stay,
    Quit,
}

pub struct Watch<'a> {
    context: &'a Context,
    hosts: Arc<Hosts>,
    /// When the hosts were last asked for news, and what they said.
    pulse: (Instant, u64),
    checkouts: Checkouts,
    pub rows: Vec<Row>,
    pub selected: usize,
    pub pane: Pane,
    pub lines: Vec<String>,
    pub scrolled: usize,
    /// The request on the screen. It stays until it needs no answer, or another row's is chosen.
    pub asked: Option<Request>,
    /// Since when no key has come but an answer.
    quiet_since: Instant,
    /// The reason for a denial, while it is being typed.
    pub reason: Option<(Request, String)>,
    pub message: Option<String>,
    /// Whether all of the request fits on the screen.
    pub is_request_whole: bool,
    rows_read: Reading,
    checkouts_read: Reading,
}

struct Reading {
    at: Instant,
    cost: Duration,
    /// The journal's last entry then.
    entry: u64,
}

impl Reading {
    fn since(started: Instant, entry: u64) -> Self {
        Self { at: Instant::now(), cost: started.elapsed(), entry }
    }

    fn is_stale(&self, entry: u64) -> bool {
        self.at.elapsed()
            > if entry == self.entry { (self.cost * IDLE_REST).max(SHORTEST_IDLE_REST) } else { self.cost * BUSY_REST }
    }
}

impl<'a> Watch<'a> {
    pub fn new(context: &'a Context) -> Result<Self> {
        let hosts = Arc::new(Hosts::of(context));
        let lanes = &Lanes::of(context)?.through(&hosts);
        // Connecting is no part of what a reading costs.
        let pulse = hosts.pulse(lanes.mirrors()?);
        let (started, entry) = (Instant::now(), Journal::of(&context.store).last_seq()?.wrapping_add(pulse));
        let mut watch = Self {
            checkouts: Checkouts::read(lanes)?,
            checkouts_read: Reading::since(started, entry),
            rows_read: Reading::since(started, entry),
            context,
            hosts: hosts.clone(),
            pulse: (started, pulse),
            rows: Vec::new(),
            selected: 0,
            pane: Pane::Diff,
            lines: Vec::new(),
            scrolled: 0,
            asked: None,
            quiet_since: started,
            reason: None,
            message: None,
            is_request_whole: false,
        };
        watch.read_rows(lanes, entry)?;
        watch.select_asker();
        Ok(watch)
    }

    /// Says whether it has read anything.
    pub fn refresh_if_due(&mut self) -> bool {
        if self.pulse.0.elapsed() > PULSE {
            self.hosts.revive();
            self.pulse.1 = self.hosts.pulse(self.rows.iter().filter_map(|row| row.mirror.clone()).collect());
            self.pulse.0 = Instant::now();
        }
        let entry = Journal::of(&self.context.store).last_seq().unwrap_or_default().wrapping_add(self.pulse.1);
        let is_due = self.checkouts_read.is_stale(entry) || self.rows_read.is_stale(entry);
        if is_due && let Err(error) = self.refresh(entry) {
            self.message = Some(explained(&*error));
            (self.checkouts_read.at, self.rows_read.at) = (Instant::now(), Instant::now());
        }
        is_due
    }

    fn lanes(&self) -> Result<Lanes<'a>> {
        Ok(Lanes::of(self.context)?.through(&self.hosts))
    }

    fn refresh(&mut self, entry: u64) -> Result<()> {
        let (started, lanes) = (Instant::now(), self.lanes()?);
        let is_whole = self.checkouts_read.is_stale(entry);
        if is_whole {
            self.checkouts = Checkouts::read(&lanes)?;
        }
        self.read_rows(&lanes, entry)?;
        if is_whole {
            self.read_pane();
            self.checkouts_read = Reading::since(started, entry);
        }
        Ok(())
    }

    fn read_rows(&mut self, lanes: &Lanes<'_>, entry: u64) -> Result<()> {
        let (started, key) = (Instant::now(), self.rows.get(self.selected).map(|row| row.key.clone()));
        self.rows = self.checkouts.rows(lanes)?;
        self.rows.sort_by_key(|row| row.state.is_none());
        self.selected = self.rows.iter().position(|row| Some(&row.key) == key.as_ref()).unwrap_or(0);
        let mut pending = self.rows.iter().flat_map(|row| &row.requests);
        if !self.asked.as_ref().is_some_and(|asked| pending.any(|request| request.id == asked.id)) {
            self.asked = self.rows.iter().flat_map(|row| &row.requests).min_by_key(|request| request.created).cloned();
            self.quiet_since = Instant::now();
        }
        self.rows_read = Reading::since(started, entry);
        Ok(())
    }

    fn read_pane(&mut self) {
        let read = |row| self.pane.read(row, &self.lanes()?, self.context);
        let lines = self.rows.get(self.selected).map(read).transpose();
        self.lines =
            lines.map_or_else(|error| vec![crate::cli::ui::text(explained(&*error))], Option::unwrap_or_default);
        self.scrolled = self.scrolled.min(self.lines.len().saturating_sub(1));
    }

    pub fn press(&mut self, key: KeyEvent) -> Flow {
        if key.modifiers.contains(KeyModifiers::CONTROL) {
            return if matches!(key.code, KeyCode::Char('c' | 'd')) { Flow::Quit } else { Flow::Stay };
        }
        let has_read = std::mem::replace(&mut self.quiet_since, Instant::now()).elapsed() >= READING_TIME;
        self.message = None;
        if let Some((request, mut reason)) = self.reason.take() {
            match key.code {
                KeyCode::Enter => self.answer(&request, Answer::Deny(reason)),
                KeyCode::Esc => {}
                code => {
                    if code == KeyCode::Backspace {
                        reason.pop();
                    }
                    reason.extend(code.as_char());
                    self.reason = Some((request, reason));
                }
            }
            return Flow::Stay;
        }
        match key.code {
            KeyCode::Char('q') | KeyCode::Esc => return Flow::Quit,
            KeyCode::Down | KeyCode::Char('j') => self.select(self.selected + 1),
            KeyCode::Up | KeyCode::Char('k') => self.select(self.selected.saturating_sub(1)),
            KeyCode::Home => self.select(0),
            KeyCode::End => self.select(usize::MAX),
            KeyCode::Tab => {
                self.pane = if self.pane == Pane::Diff { Pane::Timeline } else { Pane::Diff };
                self.select(self.selected);
            }
            KeyCode::PageDown | KeyCode::Char(' ') => {
                self.scrolled = (self.scrolled + SCROLL).min(self.lines.len().saturating_sub(1))
            }
            KeyCode::PageUp | KeyCode::Char('b') => self.scrolled = self.scrolled.saturating_sub(SCROLL),
            code => match code.as_char().and_then(Answer::of_key).zip(self.asked.clone()) {
                Some((Answer::Deny(reason), request)) => self.reason = Some((request, reason)),
                Some((_, request)) if !self.is_request_whole => {
                    self.message = Some(format!(
                        "It is too long for this screen. Read it with `lanekeeper approve {}`.",
                        request.id
                    ));
                }
                Some((answer, request)) if has_read => self.answer(&request, answer),
                Some(_) => self.message = Some("That key came too soon to be an answer. Press it again.".to_owned()),
                None => {}
            },
        }
        Flow::Stay
    }

    fn select(&mut self, index: usize) {
        (self.selected, self.scrolled) = (index.min(self.rows.len().saturating_sub(1)), 0);
        let own = self.rows.get(self.selected).and_then(|row| row.requests.first());
        self.asked = own.cloned().or(self.asked.take());
        self.read_pane();
    }

    /// So that the diff on the screen is that of the agent who asks.
    fn select_asker(&mut self) {
        let asks = |row: &Row| row.requests.iter().any(|it| self.asked.as_ref().is_some_and(|asked| asked.id == it.id));
        self.select(self.rows.iter().position(asks).unwrap_or(self.selected));
    }

    fn answer(&mut self, request: &Request, answer: Answer) {
        let given = answer.give(request, &self.hosts, self.context).and_then(|said| {
            self.read_rows(&self.lanes()?, self.rows_read.entry)?;
            self.select_asker();
            Ok(said.to_owned())
        });
        self.message = Some(given.unwrap_or_else(|error| explained(&*error)));
    }
}
