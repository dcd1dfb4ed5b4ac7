//! Patterns for names.

/// Whether `text` matches a pattern in which `*` stands for any run of bytes and `?` for one.
pub fn wildcard_match(pattern: &[u8], text: &[u8]) -> bool {
    let (mut at, mut read, mut star) = (0, 0, None);
    while read < text.len() {
        match (pattern.get(at), star) {
            (Some(b'*'), _) => (at, star) = (at + 1, Some((at + 1, read))),
            (Some(byte), _) if *byte == b'?' || *byte == text[read] => (at, read) = (at + 1, read + 1),
            (_, Some((after, from))) => (at, read, star) = (after, from + 1, Some((after, from + 1))),
            (_, None) => return false,
        }
    }
    pattern[at..].iter().all(|byte| *byte == b'*')
}
