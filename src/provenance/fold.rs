//! Keeping lines within the length that commit linters allow.

use bstr::ByteSlice;

/// commitlint's usual limit.
pub const LONGEST_LINE: usize = 100;

/// In UTF-16 units, which is how commitlint counts, and never fewer than the characters.
pub fn width(text: &[u8]) -> usize {
    text.chars().map(char::len_utf16).sum()
}

/// One line, broken at single spaces into as many as it needs. Each but the first starts with `indent`.
///
/// A reader that joins the parts with one space gets the line back. A word that is too long for a line stays whole.
pub fn folded(line: &[u8], indent: &str) -> Vec<u8> {
    let is_text = |at: usize| line.get(at).is_some_and(|byte| !byte.is_ascii_whitespace());
    let breaks = line.find_iter(" ").filter(|at| *at > 0 && is_text(at - 1) && is_text(at + 1));
    let (mut lines, mut start, mut used) = (Vec::new(), 0, 0);
    for end in breaks.chain([line.len()]) {
        let mut word = &line[start..end];
        if start > 0 && used + width(word) > LONGEST_LINE {
            lines.push(b'\n');
            lines.extend(indent.as_bytes());
            (word, used) = (&word[1..], indent.len());
        }
        lines.extend(word);
        (start, used) = (end, used + width(word));
    }
    lines.push(b'\n');
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_breaks_only_where_it_must_and_only_at_single_spaces() {
        let [a, b] = ["a".repeat(49), "é".repeat(50)];
        for (line, expected) in [
            (format!("{a} {b}"), format!("{a} {b}\n")),
            (format!("{a} {b}x y"), format!("{a}\n {b}x y\n")),
            (format!("{a}  {b} y"), format!("{a}  {b}\n y\n")),
            (format!("x {a}{a}{a}"), format!("x\n {a}{a}{a}\n")),
            (String::new(), "\n".to_owned()),
        ] {
            assert_eq!(folded(line.as_bytes(), " ").as_bstr(), expected);
        }
    }
}
