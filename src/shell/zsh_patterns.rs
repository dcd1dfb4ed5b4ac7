//! The brackets in zsh's patterns: alternatives, as in `*.(c|h)`, and qualifiers, as in `*.txt(N)`.

use bstr::ByteSlice;

use super::error::Result;
use super::{Error, Part, Word};

impl Word {
    /// Adds what stood between the brackets. The word may come to match more than zsh would have it match.
    pub(super) fn push_zsh_group(&mut self, group: Self, ends_word: bool) -> Result<()> {
        let text = group.as_bare().ok_or(Error::Syntax)?;
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"|._-*?".contains(byte);
        match () {
            () if text.contains(&b'|') && text.iter().all(is_plain) => {
                self.push_text(&[b"{", &text.replace("|", ",")[..], b"}"].concat(), false);
            }
            () if ends_word && only_narrows(text) => {}
            // Modifiers such as `:h` make another path of each match, and `D` takes in hidden files.
            () if ends_word && text.split_str(":").next().is_some_and(|it| only_narrows(&it.replace("D", ""))) => {
                self.0.insert(0, Part::Opaque(Default::default()));
            }
            () => return Err(Error::Syntax),
        }
        Ok(())
    }

    /// Whether these are modifiers, as in `*(:h)`, which make another path of each match.
    pub(super) fn changes_each_match(&self) -> bool {
        self.as_bare().is_some_and(|text| text.split_once_str(":").is_some_and(|(before, _)| only_narrows(before)))
    }

    /// Whether these qualifiers hold code, as in `*(e:'code':)`. bash would take them for a pattern.
    pub(super) fn runs_for_each_match(&self) -> bool {
        let [Part::Bare(start), Part::Quoted(_), ..] = &self.0[..] else { return false };
        matches!(start[..], [.., b'e'] | [.., b'e', b':' | b'{' | b'[' | b'<' | b'#' | b'/']) && !start.contains(&b'|')
    }
}

/// Whether qualifiers do no more than drop and sort matches. `e` and `+name` run code, and `P` adds words.
fn only_narrows(qualifiers: &[u8]) -> bool {
    let is_known = |(at, byte): (usize, &u8)| match byte {
        b'+' => qualifiers.get(at + 1).is_some_and(u8::is_ascii_digit),
        _ => byte.is_ascii_digit() || b"/F.@=p*%bcrwxAIERWXsStdlUGugamMhLkKTNnoOYq#^-,[]".contains(byte),
    };
    qualifiers.iter().enumerate().all(is_known)
}
