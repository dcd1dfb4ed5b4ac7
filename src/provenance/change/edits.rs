//! The seal's line diff: Myers's greedy algorithm, with no heuristics.
//!
//! It is written out here because a library may move a hunk in any release, which would make old seals stale.

use std::ops::Range;

use bstr::ByteSlice;

/// Past this many added and removed lines, all that lies between the first and last difference is one edit.
const MAX_DISTANCE: usize = 2048;

/// Whole lines of the old text, as a range of bytes, and the lines of the new text that replace them.
#[derive(Debug, PartialEq, Eq)]
pub struct Edit {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

pub fn between(old: &[u8], new: &[u8]) -> Vec<Edit> {
    fn shared<'a>(pairs: impl Iterator<Item = (&'a [u8], &'a [u8])>) -> usize {
        pairs.take_while(|(old, new)| old == new).map(|(line, _)| line.len()).sum()
    }
    let start = shared(old.lines_with_terminator().zip(new.lines_with_terminator()));
    let (old, new) = (&old[start..], &new[start..]);
    let end = shared(old.lines_with_terminator().rev().zip(new.lines_with_terminator().rev()));
    let [old, new] = [old, new].map(|text| text[..text.len() - end].lines_with_terminator().collect::<Vec<_>>());

    let edits = shortest(&old, &new).unwrap_or_else(|| vec![Edit { old: 0..old.len(), new: 0..new.len() }]);
    let [old, new] = [old, new].map(|lines| {
        let ends = lines.iter().scan(start, |end, line| {
            *end += line.len();
            Some(*end)
        });
        [start].into_iter().chain(ends).collect::<Vec<_>>()
    });
    let in_bytes =
        |edit: Edit| Edit { old: old[edit.old.start]..old[edit.old.end], new: new[edit.new.start]..new[edit.new.end] };
    edits.into_iter().map(in_bytes).collect()
}

/// The edits as ranges of lines. `None` if there are too many.
///
/// `rows[d][i]` is how far into `old` one can get with `d` steps, of which `i` remove a line and the rest add one.
fn shortest(old: &[&[u8]], new: &[&[u8]]) -> Option<Vec<Edit>> {
    if old.len().abs_diff(new.len()) > MAX_DISTANCE || old.is_empty() != new.is_empty() {
        return None;
    }
    let mut rows: Vec<Vec<u32>> = Vec::new();
    for distance in 0..=MAX_DISTANCE {
        let mut row = Vec::with_capacity(distance + 1);
        for removed in 0..=distance {
            let mut x = rows.last().map_or(0, |above| step(above, removed).1);
            let mut y = x + distance - 2 * removed;
            while x < old.len() && y < new.len() && old[x] == new[y] {
                (x, y) = (x + 1, y + 1);
            }
            if (x, y) == (old.len(), new.len()) {
                return Some(trace(&rows, removed));
            }
            row.push(x as u32);
        }
        rows.push(row);
    }
    None
}

/// The best step into a cell from the row above: the cell that it comes from, and where in `old` it lands.
fn step(above: &[u32], removed: usize) -> (usize, usize) {
    let adds = removed == 0 || (removed < above.len() && above[removed - 1] < above[removed]);
    if adds { (removed, above[removed] as usize) } else { (removed - 1, above[removed - 1] as usize + 1) }
}

/// Follows the steps back from the end, and joins those with no shared line between them.
fn trace(rows: &[Vec<u32>], mut removed: usize) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    for (distance, above) in rows.iter().enumerate().rev() {
        let (from, x_after) = step(above, removed);
        let x = above[from] as usize;
        let (y, y_after) = (x + distance - 2 * from, x_after + distance + 1 - 2 * removed);
        match edits.last_mut() {
            Some(next) if next.old.start == x_after => (next.old.start, next.new.start) = (x, y),
            _ => edits.push(Edit { old: x..x_after, new: y..y_after }),
        }
        removed = from;
    }
    edits.reverse();
    edits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_edits_turn_the_old_text_into_the_new() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut text = || (0..random.usize(..30)).map(|_| b"ab\n\n"[random.usize(..4)]).collect::<Vec<_>>();
        for _ in 0..5000 {
            let (old, new) = (text(), text());
            let mut patched = old.clone();
            for edit in between(&old, &new).into_iter().rev() {
                patched.splice(edit.old, new[edit.new].iter().copied());
            }
            assert_eq!(patched.as_bstr(), new.as_bstr());
        }
    }

    #[test]
    fn one_step_past_the_limit_gives_one_edit() {
        let old: String = (0..1024).map(|line| format!("old {line}\nsame {line}\n")).collect();
        let new = old.replace("old", "new");
        assert_eq!(between(old.as_bytes(), new.as_bytes()).len(), 1024);
        assert_eq!(between(old.as_bytes(), (new + "more\n").as_bytes()).len(), 1);
    }
}
