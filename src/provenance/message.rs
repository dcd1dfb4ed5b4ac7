//! Finding and replacing our trailers in a commit message, by the rules that git finds trailers by.

use std::ops::Range;

use bstr::{BString, ByteSlice};

use super::seal::Seal;
use super::{Claims, Field};

const SCISSORS: &[u8] = b" ------------------------ >8 ------------------------";

/// What becomes of the lines that start with a comment prefix.
#[derive(Debug, Clone, Copy)]
pub enum Comments<'a> {
    /// They are part of the message, as they are in any stored commit.
    Kept,
    /// git will drop those with this prefix before it commits.
    Stripped(&'a [u8]),
}

impl<'a> Comments<'a> {
    pub fn stripped_by(prefix: Option<&'a BString>) -> Self {
        prefix.map_or(Self::Kept, |prefix| Self::Stripped(prefix))
    }
}

/// A message as lines, each with its line end.
pub struct Message<'a> {
    lines: Vec<&'a [u8]>,
    comments: Comments<'a>,
}

fn is_blank(line: &[u8]) -> bool {
    trim(line).is_empty()
}

fn trim(text: &[u8]) -> &[u8] {
    text.trim_with(|letter| matches!(letter, ' ' | '\t' | '\r' | '\n'))
}

fn is_indented(line: &[u8]) -> bool {
    matches!(line.first(), Some(b' ' | b'\t'))
}

/// The key and value of a line that has a trailer's shape.
fn trailer(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let length = line.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'-').count();
    let value = line[length..].trim_start_with(|letter| matches!(letter, ' ' | '\t')).strip_prefix(b":")?;
    (length > 0).then(|| (&line[..length], trim(value)))
}

fn indent_of(line: &[u8]) -> usize {
    line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
}

/// A trailer's value with a continuation line added.
fn unfolded(value: &[u8], line: &[u8]) -> BString {
    trim(&[value, b" ", trim(line)].concat()).into()
}

/// Whether git takes it for prose since version 2.56, and took it for a trailer before.
fn is_address(line: &[u8]) -> bool {
    trailer(line).is_some_and(|(key, _)| line[key.len()..].starts_with(b"://"))
}

fn ours(line: &[u8]) -> Option<(Field, &[u8])> {
    trailer(line).and_then(|(key, value)| Some((Field::of_key(key)?, value)))
}

impl<'a> Message<'a> {
    pub fn stored(text: &'a [u8]) -> Self {
        Self::new(text, Comments::Kept)
    }

    pub fn new(text: &'a [u8], comments: Comments<'a>) -> Self {
        Self { lines: text.lines_with_terminator().collect(), comments }
    }

    /// Our trailers in the final block, the seal among them. Only these have authority.
    pub fn claims(&self) -> Claims {
        let mut claims: Vec<(Field, BString)> = Vec::new();
        for (at, field) in self.our_lines() {
            match (ours(self.lines[at]), claims.last_mut()) {
                (Some((_, value)), _) => claims.push((field, value.into())),
                (None, Some((_, value))) => *value = unfolded(value, self.lines[at]),
                (None, None) => {}
            }
        }
        Claims(claims)
    }

    /// Each run of our trailers that ends in a well-formed seal, wherever it is and however it is indented.
    pub fn sealed_blocks(&self) -> Vec<Claims> {
        self.sealed_runs().into_iter().map(|(_, claims)| claims).collect()
    }

    pub fn has_provenance(&self) -> bool {
        !self.claims().is_empty() || !self.sealed_runs().is_empty()
    }

    /// Other people's trailers in the final block, each with the lines that continue it.
    pub fn other_trailers(&self) -> Vec<BString> {
        self.other_runs().into_iter().map(|run| self.lines[run].concat().trim_end().into()).collect()
    }

    #[must_use]
    pub fn without_other_trailers(mut self) -> Self {
        self.remove(self.other_runs().into_iter().flatten().collect());
        self
    }

    /// The message with those of these trailers that it lacks.
    pub fn with_missing(&self, trailers: impl IntoIterator<Item = BString>) -> BString {
        let plain = |trailer: &BString| trailer.to_lowercase().fields().collect::<Vec<_>>().join(&b' ');
        let mut present: Vec<_> = self.other_trailers().iter().map(plain).collect();
        let mut lines = Vec::new();
        for trailer in trailers {
            if !present.contains(&plain(&trailer)) {
                present.push(plain(&trailer));
                lines.extend([trailer.trim_end(), b"\n"].concat());
            }
        }
        if lines.is_empty() { self.text() } else { self.with_trailers(&lines) }
    }

    /// Whether it has no text at all, so that a trailer would become its subject.
    pub fn is_blank(&self) -> bool {
        self.lines[..self.end()].iter().all(|line| is_blank(line) || self.drops(line))
    }

    /// Whether git would abort a commit with this message.
    pub fn is_empty(&self) -> bool {
        let says_nothing = |line: &&[u8]| is_blank(line) || line.starts_with(b"Signed-off-by: ") || self.drops(line);
        self.lines[..self.end()].iter().all(says_nothing)
    }

    /// Takes our trailers out of the final block, and out of any block which that leaves last.
    #[must_use]
    pub fn without_claims(mut self) -> Self {
        loop {
            let found = self.our_lines();
            if found.is_empty() {
                return self;
            }
            self.remove(found.into_iter().map(|(at, _)| at).collect());
        }
    }

    /// Takes out the blocks that a squash left in the body.
    #[must_use]
    pub fn without_sealed_blocks(mut self) -> Self {
        self.remove(self.sealed_runs().into_iter().flat_map(|(run, _)| run).collect());
        self
    }

    /// The message with these trailers at the end of its final block, or in a new one.
    pub fn with_trailers(&self, trailers: &[u8]) -> BString {
        let by_every_git = self.block_by(|line| trailer(line).is_some() && !is_address(line));
        self.with_lines(trailers, by_every_git.is_some())
    }

    pub fn with_paragraph(&self, paragraph: &[u8]) -> BString {
        self.with_lines(paragraph, false)
    }

    pub fn text(&self) -> BString {
        self.lines.concat().into()
    }

    fn with_lines(&self, added: &[u8], joins: bool) -> BString {
        let (title, end) = (self.title_end(), self.end());
        let is_text = |at: &usize| {
            let line = self.lines[*at];
            !is_blank(line) && !self.drops(line) && (*at < title || !self.is_comment(line))
        };
        let at = (0..end).rfind(is_text).map_or(0, |last| last + 1);
        let mut text = self.lines[..at].concat();
        if text.last().is_some_and(|last| *last != b'\n') {
            text.push(b'\n');
        }
        text.extend((!joins).then_some(b'\n'));
        text.extend(added);
        if !self.lines[at..].iter().all(|line| is_blank(line)) {
            text.extend(self.lines[at..].concat());
        }
        text.into()
    }

    /// Removes lines, given in order, and the blank line of a paragraph that is gone with them.
    fn remove(&mut self, gone: Vec<usize>) {
        let (mut kept, mut gone) = (Vec::<&[u8]>::new(), gone.into_iter().peekable());
        for (at, line) in self.lines.iter().enumerate() {
            let ends_paragraph = self.lines.get(at + 1).is_none_or(|next| is_blank(next));
            if gone.next_if_eq(&at).is_none() {
                kept.push(line);
            } else if ends_paragraph {
                kept.pop_if(|last| is_blank(last));
            }
        }
        self.lines = kept;
    }

    fn prefix(&self) -> &[u8] {
        match self.comments {
            Comments::Kept => b"#",
            Comments::Stripped(prefix) => prefix,
        }
    }

    fn is_comment(&self, line: &[u8]) -> bool {
        line.starts_with(self.prefix())
    }

    fn drops(&self, line: &[u8]) -> bool {
        matches!(self.comments, Comments::Stripped(_)) && self.is_comment(line)
    }

    /// The line of the scissors, below which nothing counts.
    fn end(&self) -> usize {
        let is_scissors =
            |line: &&[u8]| line.strip_prefix(self.prefix()).is_some_and(|rest| trim(rest) == trim(SCISSORS));
        self.lines.iter().position(is_scissors).unwrap_or(self.lines.len())
    }

    /// The first paragraph is never a trailer block.
    fn title_end(&self) -> usize {
        let start = match self.comments {
            Comments::Kept => 0,
            Comments::Stripped(_) => self.lines.iter().take_while(|line| is_blank(line) || self.drops(line)).count(),
        };
        start + self.lines[start..].iter().take_while(|line| !is_blank(line)).count()
    }

    /// The lines of the last paragraph, without comments, if it is a trailer block.
    fn block(&self) -> Option<Vec<usize>> {
        self.block_by(|line| trailer(line).is_some())
    }

    fn block_by(&self, is_trailer: fn(&[u8]) -> bool) -> Option<Vec<usize>> {
        let upward = (self.title_end()..self.end()).rev().filter(|at| !self.is_comment(self.lines[*at]));
        let blank = |at: &usize| is_blank(self.lines[*at]);
        let mut block: Vec<usize> = upward.skip_while(blank).take_while(|at| !blank(at)).collect();
        block.reverse();

        let (mut trailers, mut others, mut by_git, mut in_trailer) = (0, 0, false, false);
        for line in block.iter().map(|at| self.lines[*at]) {
            if is_indented(line) && in_trailer {
                continue;
            }
            let is_gits = line.starts_with(b"Signed-off-by: ") || line.starts_with(b"(cherry picked from commit ");
            by_git |= is_gits;
            in_trailer = is_gits || is_trailer(line);
            *(if in_trailer { &mut trailers } else { &mut others }) += 1;
        }
        (trailers > 0 && (others == 0 || (by_git && trailers * 3 >= others))).then_some(block)
    }

    /// The lines of the final block that hold or continue one of our trailers.
    fn our_lines(&self) -> Vec<(usize, Field)> {
        let mut field = None;
        let mut field_at = |at: usize| {
            if !is_indented(self.lines[at]) {
                field = ours(self.lines[at]).map(|(field, _)| field);
            }
            Some((at, field?))
        };
        self.block().into_iter().flatten().filter_map(&mut field_at).collect()
    }

    /// The line at `start`, and those after it that are indented further.
    fn continued(&self, start: usize) -> Range<usize> {
        let continues = |line: &&&[u8]| !is_blank(line) && indent_of(line) > indent_of(self.lines[start]);
        start..start + 1 + self.lines[start + 1..].iter().take_while(continues).count()
    }

    fn other_runs(&self) -> Vec<Range<usize>> {
        let is_theirs = |line: &[u8]| trailer(line).is_some() && ours(line).is_none() && !is_address(line);
        self.block()
            .into_iter()
            .flatten()
            .filter(|at| is_theirs(self.lines[*at]))
            .map(|at| self.continued(at))
            .collect()
    }

    fn sealed_runs(&self) -> Vec<(Range<usize>, Claims)> {
        let (mut runs, mut claims, mut start, end) = (Vec::new(), Claims::default(), 0, self.end());
        let mut at = 0;
        while at < end {
            let Some((field, first)) = ours(trim(self.lines[at])) else {
                (claims, start, at) = (Claims::default(), at + 1, at + 1);
                continue;
            };
            // A seal that is whole on one line ends there, whatever is indented below it.
            let is_whole = field == Field::Seal && Seal::parse(first).is_some();
            let more =
                self.lines[self.continued(at)][1..].iter().take_while(|it| !is_whole && ours(trim(it)).is_none());
            let value = more.inspect(|_| at += 1).fold(first.into(), |value: BString, line| unfolded(&value, line));
            let is_sealed = field == Field::Seal && Seal::parse(&value).is_some();
            claims.0.push((field, value));
            at += 1;
            if field == Field::Seal {
                let run = (std::mem::replace(&mut start, at)..at, std::mem::take(&mut claims));
                runs.extend(is_sealed.then_some(run));
            }
        }
        runs
    }
}

/// A note under a title, so that its lines are read as trailers.
pub fn of_note(note: &[u8]) -> BString {
    [b"Note\n\n", note].concat().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stamped(text: &str, comments: Comments<'_>) -> BString {
        Message::new(text.as_bytes(), comments).without_claims().with_trailers(b"Agent-Name: a\n")
    }

    #[test]
    fn trailers_join_the_final_block_or_start_one() {
        for (before, after) in [
            ("Fix", "Fix\n\nAgent-Name: a\n"),
            ("fix: a title\n", "fix: a title\n\nAgent-Name: a\n"),
            ("#12 fix\n", "#12 fix\n\nAgent-Name: a\n"),
            ("Fix\n\nFixes: #1\n\n", "Fix\n\nFixes: #1\nAgent-Name: a\n"),
            ("Fix\n\nNote: this\nis prose\n", "Fix\n\nNote: this\nis prose\n\nAgent-Name: a\n"),
            ("Fix\n\nagent-task : t\n  more\nAgent-Id: 1\n", "Fix\n\nAgent-Id: 1\nAgent-Name: a\n"),
            ("Fix\n\nAgent-Task: t\n\nAgent-Role: r\n", "Fix\n\nAgent-Name: a\n"),
            ("Fix\n\nhttps://example.com/1\n", "Fix\n\nhttps://example.com/1\n\nAgent-Name: a\n"),
            ("Fix\n\nSee: https://example.com/1\n", "Fix\n\nSee: https://example.com/1\nAgent-Name: a\n"),
            ("Fix\n\n# Conflicts:\n#\tf\n", "Fix\n\nAgent-Name: a\n\n# Conflicts:\n#\tf\n"),
        ] {
            assert_eq!(stamped(before, Comments::Kept), after);
            assert_eq!(Message::stored(after.as_bytes()).claims().lines(), b"Agent-Name: a\n");
        }
    }

    #[test]
    fn trailers_go_above_comments_and_the_scissors() {
        let tail = "; help\n; ------------------------ >8 ------------------------\ndiff\n";
        let comments = Comments::Stripped(b";");
        assert_eq!(stamped(&format!("Fix\n{tail}"), comments), format!("Fix\n\nAgent-Name: a\n{tail}"));
        assert!(Message::new(format!("\nSigned-off-by: Dev\n{tail}").as_bytes(), comments).is_empty());
    }

    #[test]
    fn any_message_reads_back_exactly_the_trailers_it_was_given() {
        let pieces = ["\n", "\n", "\r\n", "Agent-Task: t\n", "Signed-off-by: d\n", " x", "#", "a: b", "text", "\0"];
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..20_000 {
            let text: String = (0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let after = stamped(&text, Comments::Kept);
            assert_eq!(Message::stored(&after).claims().lines().as_bstr(), "Agent-Name: a\n", "{text:?}");
        }
    }
}
