//! Which mutations a GraphQL document calls. It may have holes, so no parser of whole documents can read it.

use bstr::{BString, ByteSlice};

use crate::rules::text::{HOLE, Text};

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Mutations {
    pub names: Vec<BString>,
    /// Each `key: value` in their arguments and in the defaults of their variables.
    pub arguments: Vec<(BString, BString)>,
}

/// `None` if a hole or a fragment may hide one.
pub fn mutations(document: &[u8]) -> Option<Mutations> {
    let tokens = tokens(document);
    let mut found = Mutations::default();
    let (mut braces, mut parentheses, mut in_mutation) = (0_usize, 0_usize, false);
    for (index, token) in tokens.iter().copied().enumerate() {
        let near = |offset| tokens.get(index.wrapping_add_signed(offset)).copied().unwrap_or_default();
        match token {
            b"(" => parentheses += 1,
            b")" => parentheses = parentheses.checked_sub(1)?,
            b":" if parentheses > 0 && in_mutation && braces > 0 => {
                found.arguments.push((near(-1).into(), near(1).into()))
            }
            b"=" if in_mutation && near(-1).ends_with(b"Event") => {
                found.arguments.push(("event".into(), near(1).into()))
            }
            _ if parentheses > 0 => {}
            b"{" => braces += 1,
            b"}" => {
                braces = braces.checked_sub(1)?;
                in_mutation &= braces > 0;
            }
            b"mutation" if braces == 0 => in_mutation = true,
            _ if braces == 0 && !token.is_known() => return None,
            // An alias, and the colon after it.
            _ if token == b":" || near(1) == b":" => {}
            _ if in_mutation && braces == 1 => {
                found.names.push(Some(token).filter(|it| it.is_known() && *it != b".")?.into())
            }
            _ => {}
        }
    }
    Some(found)
}

/// Names, strings with their quotes, and single marks.
fn tokens(mut rest: &[u8]) -> Vec<&[u8]> {
    let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || [b'_', b'$', HOLE].contains(byte);
    let mut tokens = Vec::new();
    while let Some(first) = rest.first() {
        let length = match first {
            b'#' => rest.find_byteset("\r\n").unwrap_or(rest.len()),
            b'"' => string_length(rest),
            _ => rest.iter().take_while(|byte| is_name(byte)).count().max(1),
        };
        let token;
        (token, rest) = rest.split_at(length);
        if !first.is_ascii_whitespace() && !b",#".contains(first) {
            tokens.push(token);
        }
    }
    tokens
}

fn string_length(text: &[u8]) -> usize {
    let quotes: &[u8] = if text.starts_with(br#"""""#) { br#"""""# } else { b"\"" };
    let mut at = quotes.len();
    while at < text.len() && !text[at..].starts_with(quotes) {
        let escapes = text[at] == b'\\' && (quotes.len() == 1 || text[at + 1..].starts_with(quotes));
        at += if escapes { 1 + quotes.len() } else { 1 };
    }
    text.len().min(at + quotes.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_top_fields_of_a_mutation_are_mutations() {
        for (document, expected) in [
            ("{ viewer { login } }", Some("")),
            (r#"query { search(query: "mutation { x }") { mutation } }"#, Some("")),
            ("mutation($id: ID!) { a(input: {id: $id}) { b { c } } }", Some("a")),
            ("mutation M { one: a(id: 1) { id }, two: b { id } }", Some("a b")),
            ("query Q { a } mutation M { b } query R { c }", Some("b")),
            (r#"mutation { a(text: "\") { x } b(") { id } }"#, Some("a")),
            (r#"mutation { a(text: """ ") \""" \ """) { id } b }"#, Some("a b")),
            ("mutation { # a\n b }", Some("b")),
            ("mutation { a(id: \"\0\", number: \0) { id } }", Some("a")),
            ("mutation { \0 }", None),
            ("\0", None),
            ("mutation { ...Hidden } fragment Hidden on Mutation { a }", None),
            ("} mutation { a }", None),
        ] {
            let found = mutations(document.as_bytes()).map(|found| BString::from(bstr::join(" ", found.names)));
            assert_eq!(found, expected.map(BString::from), "{document}");
        }
    }
}
