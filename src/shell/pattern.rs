//! Shell patterns: `*`, `?` and `[…]`, with a backslash to quote.

use bstr::{BString, ByteSlice};

#[derive(Debug, Clone)]
pub struct Pattern(Vec<Element>);

#[derive(Debug, Clone, PartialEq)]
enum Element {
    Any,
    One,
    Literal(char),
    Set { negated: bool, ranges: Vec<(char, char)> },
}

impl Pattern {
    pub fn new(text: &[u8]) -> Self {
        let text: Vec<char> = text.chars().collect();
        let (mut rest, mut elements) = (&text[..], Vec::new());
        while let Some(first) = rest.split_off_first() {
            elements.push(match first {
                '*' => Element::Any,
                '?' => Element::One,
                '\\' => Element::Literal(*rest.split_off_first().unwrap_or(first)),
                '[' => set(&mut rest).unwrap_or(Element::Literal('[')),
                other => Element::Literal(*other),
            });
        }
        elements.dedup_by(|a, b| *a == Element::Any && *b == Element::Any);
        Self(elements)
    }

    /// The pattern that matches only `text`.
    pub fn quote(text: &[u8]) -> BString {
        let quoted = |byte: &u8| b"*?[]\\".contains(byte).then_some(b'\\').into_iter().chain([*byte]);
        text.iter().flat_map(quoted).collect()
    }

    /// The text that a literal pattern matches.
    pub fn unquote(pattern: &[u8]) -> BString {
        let mut bytes = pattern.iter().copied();
        std::iter::from_fn(|| bytes.next().map(|byte| if byte == b'\\' { bytes.next().unwrap_or(byte) } else { byte }))
            .collect()
    }

    pub fn is_literal(&self) -> bool {
        self.0.iter().all(|element| matches!(element, Element::Literal(_)))
    }

    pub fn matches(&self, text: &[u8]) -> bool {
        let (mut at, mut rest) = (0, text);
        // Only the latest `*` ever needs to take more.
        let mut retry = None;
        loop {
            let next = rest.char_indices().next();
            match (self.0.get(at), next) {
                (None, None) => return true,
                (Some(Element::Any), _) => retry = Some((at, rest)),
                (Some(element), Some((_, end, found))) if element.accepts(found) => rest = &rest[end..],
                _ => {
                    let Some((star, from)) = retry else { return false };
                    let Some((_, end, _)) = from.char_indices().next() else { return false };
                    (at, rest) = (star, &from[end..]);
                    retry = Some((star, rest));
                }
            }
            at += 1;
        }
    }
}

impl Element {
    fn accepts(&self, found: char) -> bool {
        match self {
            Self::Any | Self::One => true,
            Self::Literal(wanted) => *wanted == found,
            Self::Set { negated, ranges } => {
                ranges.iter().any(|(low, high)| (*low..=*high).contains(&found)) != *negated
            }
        }
    }
}

/// Reads a set after its `[`, if it is closed.
fn set(text: &mut &[char]) -> Option<Element> {
    let negated = matches!(text.first(), Some('!' | '^'));
    let mut rest = &text[usize::from(negated)..];
    let mut ranges = Vec::new();
    while ranges.len() < 256 {
        match rest {
            [']', after @ ..] if !ranges.is_empty() => {
                *text = after;
                return Some(Element::Set { negated, ranges });
            }
            ['[', ':', after @ ..] => {
                let length = after.iter().take(8).position(|found| *found == ':')?;
                ranges.extend_from_slice(match &*String::from_iter(&after[..length]) {
                    "digit" => &[('0', '9')],
                    "upper" => &[('A', 'Z')],
                    "lower" => &[('a', 'z')],
                    "alpha" => &[('A', 'Z'), ('a', 'z')],
                    "alnum" => &[('0', '9'), ('A', 'Z'), ('a', 'z')],
                    "space" | "blank" => &[(' ', ' '), ('\t', '\r')],
                    _ => &[(' ', char::MAX)],
                });
                rest = after.get(length + 2..)?;
            }
            [low, '-', high, after @ ..] if *high != ']' => {
                ranges.push((*low, *high));
                rest = after;
            }
            ['\\', one, after @ ..] | [one, after @ ..] => {
                ranges.push((*one, *one));
                rest = after;
            }
            [] => break,
        }
    }
    None
}
