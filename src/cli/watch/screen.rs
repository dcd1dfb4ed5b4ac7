//! Drawing `watch`. All that others have written goes through `ui::text`.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Paragraph, Row as TableRow, Table, TableState};

use super::board::{Pane, Row};
use super::state::Watch;
use crate::cli::{explain, ui};
use crate::lane::AgentState;

/// The rows that the table keeps when a request wants the room.
const FEWEST_ROWS: u16 = 4;
const HEADER: [&str; 7] = ["LANE", "AGENT", "TASK", "STATE", "CHANGES", "CHECKS", "LAST COMMAND"];
const MARK: &str = "> ";

pub fn draw(frame: &mut Frame<'_>, watch: &mut Watch<'_>) {
    let area = frame.area();
    let shown = watch.reason.as_ref().map(|(request, _)| request).or(watch.asked.as_ref());
    let request = shown.map(|request| wrapped(&explain::request(request), area.width)).unwrap_or_default();
    let wanted = if request.is_empty() { 0 } else { as_size(request.len() + 1) };
    let asking = wanted.min(area.height.saturating_sub(FEWEST_ROWS + 1));
    watch.is_request_whole = asking == wanted;
    let rest = area.height.saturating_sub(asking + 1);
    let listing = as_size(watch.rows.len().max(1) + 1).min((rest * 3 / 5).max(FEWEST_ROWS));
    let heights = [Constraint::Length(listing), Constraint::Fill(1), Constraint::Length(asking), Constraint::Length(1)];
    let [table, pane, question, footer] = Layout::vertical(heights).areas(area);

    draw_table(frame, table, watch);
    draw_pane(frame, pane, watch);
    let waiting = watch.rows.iter().map(|row| row.requests.len()).sum::<usize>();
    let frame_of_question =
        Block::new().borders(Borders::TOP).title(format!(" {waiting} waiting ")).border_style(Style::new().yellow());
    frame.render_widget(
        Paragraph::new(Vec::from_iter(request.into_iter().map(Line::from))).block(frame_of_question),
        question,
    );
    frame.render_widget(footer_of(watch, footer.width), footer);
}

fn draw_table(frame: &mut Frame<'_>, area: Rect, watch: &Watch<'_>) {
    if watch.rows.is_empty() {
        return frame.render_widget("No lanes or agents yet. `lanekeeper run --lane NAME -- CMD` starts one.", area);
    }
    let cells: Vec<_> = watch.rows.iter().map(cells_of).collect();
    let widths = column_widths(&cells, area.width.into());
    let fitted = |(cell, width): (Span<'_>, usize)| Span::styled(ui::cut(&cell.content, width), cell.style);
    let rows = cells.into_iter().map(|row| TableRow::new(row.into_iter().zip(widths).map(fitted)));
    let table = Table::new(rows, widths.map(as_size))
        .header(TableRow::new(HEADER).bold())
        .highlight_symbol(MARK)
        .row_highlight_style(Style::new().reversed());
    frame.render_stateful_widget(table, area, &mut TableState::new().with_selected(watch.selected));
}

/// Each column is as wide as it needs. While they do not fit, the widest gives way.
fn column_widths(cells: &[[Span<'_>; 7]], screen: usize) -> [usize; 7] {
    let needed = |column: usize| cells.iter().map(|row| row[column].width()).fold(HEADER[column].len(), usize::max);
    let mut widths: [usize; 7] = std::array::from_fn(|column| needed(column).min(screen));
    let room = screen.saturating_sub(MARK.len() + HEADER.len() - 1);
    for _ in room..widths.iter().sum() {
        widths.iter_mut().max().into_iter().for_each(|widest| *widest -= 1);
    }
    widths
}

fn cells_of(row: &Row) -> [Span<'static>; 7] {
    let cell = |text: Option<&str>| Span::from(ui::text(text.filter(|text| !text.is_empty()).unwrap_or("-")));
    let state = cell(row.state.map(|state| state.to_string()).as_deref());
    let state = match row.state {
        Some(AgentState::Working) => state.green(),
        Some(AgentState::Waiting) => state.yellow().bold(),
        Some(AgentState::Exited(1..)) => state.red(),
        _ => state,
    };
    let checks = cell(Some(&row.checks));
    [
        cell(row.lane.as_ref().map(|name| name.as_str())),
        cell(Some(&row.agent)),
        cell(row.task.as_deref()),
        state,
        cell(Some(&row.changes)),
        if matches!(&*row.checks, "failed" | "conflict") { checks.red() } else { checks },
        cell(row.last_command.as_deref()),
    ]
}

fn draw_pane(frame: &mut Frame<'_>, area: Rect, watch: &Watch<'_>) {
    let Some(row) = watch.rows.get(watch.selected) else { return };
    let name = ui::text(row.lane.as_ref().map_or(row.agent.as_str(), |name| name.as_str()));
    let (kind, nothing) = if watch.pane == Pane::Diff { ("diff", "No changes.") } else { ("timeline", "No points.") };
    let styled = |text: &String| match (watch.pane, text.as_bytes().first()) {
        (Pane::Diff, Some(b'+')) => Line::from(text.clone()).green(),
        (Pane::Diff, Some(b'-')) => Line::from(text.clone()).red(),
        (Pane::Diff, Some(b'd')) => Line::from(text.clone()).bold(),
        _ => Line::from(text.clone()),
    };
    let lines = watch.lines.iter().skip(watch.scrolled).take(area.height.into()).map(styled);
    let lines: Vec<_> = lines.chain(watch.lines.is_empty().then(|| nothing.into())).collect();
    let place = Line::from(format!(" {} of {} ", watch.selected + 1, watch.rows.len())).right_aligned();
    let block = Block::new().borders(Borders::TOP).title(format!(" {name}: {kind} ")).title(place);
    frame.render_widget(Paragraph::new(lines).block(block), area);
}

fn footer_of(watch: &Watch<'_>, width: u16) -> Line<'static> {
    const KEYS: &str = "↑↓ choose  tab diff/timeline  space/b scroll  q quit";
    const ANSWERS: &str = "y approve  r this rule for 10m  ! always  n deny  ↑↓ choose  tab  q quit";
    match (&watch.reason, &watch.message) {
        (Some((_, reason)), _) => {
            let line = wrapped(&format!("Deny, and tell the agent why: {}_", ui::text(reason)), width).pop();
            line.unwrap_or_default().into()
        }
        (None, Some(message)) => Line::from(ui::text(message)).bold(),
        (None, None) if watch.asked.is_some() => ANSWERS.into(),
        (None, None) => Line::from(KEYS).dim(),
    }
}

/// Cut after a space where there is one. Unlike a paragraph's own wrapping, it drops nothing and tells how many lines.
fn wrapped(text: &str, width: u16) -> Vec<String> {
    let mut lines = Vec::new();
    for line in text.lines() {
        let (mut piece, mut used) = (String::new(), 0);
        for letter in line.chars() {
            let wide = Span::from(&*letter.encode_utf8(&mut [0; 4])).width();
            if used + wide > width.into() {
                let last_word = piece.rfind(' ').map(|space| space + 1).filter(|start| *start > piece.len() / 2);
                let carried = piece.split_off(last_word.unwrap_or(piece.len()));
                used = Span::from(&*carried).width();
                lines.push(std::mem::replace(&mut piece, carried));
            }
            piece.push(letter);
            used += wide;
        }
        lines.push(piece);
    }
    lines
}

fn as_size(count: usize) -> u16 {
    count.try_into().unwrap_or(u16::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_keeps_words_whole_and_drops_nothing() {
        assert_eq!(wrapped("git push origin  main", 12), ["git push ", "origin  main"]);
        assert_eq!(wrapped("rm 日本語日本語", 8), ["rm 日本", "語日本語"]);
    }

    #[test]
    fn long_columns_share_what_the_short_ones_leave() {
        let long = "x".repeat(500);
        let row = ["fix-auth", "claude-code", &long, "exited 126", "+1", "-", &long].map(Span::from);
        assert_eq!(column_widths(std::slice::from_ref(&row), 80), [8, 11, 15, 10, 7, 6, 15]);
        assert_eq!(column_widths(&[row], 3), [0; 7]);
        assert_eq!([4, 5, 6].map(|columns| ui::cut("日本語", columns)), ["日…", "日本…", "日本語"]);
    }
}
