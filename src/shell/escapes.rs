//! Backslash escapes, as in `$'…'`, `printf` and most languages' strings.

use bstr::BString;

pub fn unescape(mut text: &[u8]) -> BString {
    let mut plain = BString::default();
    while let Some((&byte, rest)) = text.split_first() {
        text = rest;
        let (b'\\', Some((&letter, after))) = (byte, rest.split_first()) else {
            plain.push(byte);
            continue;
        };
        text = after;
        match letter {
            b'0'..=b'7' => {
                text = rest;
                plain.extend(number(&mut text, 8, 3).map(|code| code as u8));
            }
            b'x' => plain.extend(number(&mut text, 16, 2).map(|code| code as u8)),
            b'u' | b'U' => {
                let found = number(&mut text, 16, if letter == b'u' { 4 } else { 8 }).and_then(char::from_u32);
                plain.extend(found.map(String::from).unwrap_or_default().bytes());
            }
            b'\\' | b'\'' | b'"' | b'?' => plain.push(letter),
            _ => match b"abefnrtv".iter().position(|known| *known == letter) {
                Some(index) => plain.push(b"\x07\x08\x1b\x0c\n\r\t\x0b"[index]),
                None => plain.extend([b'\\', letter]),
            },
        }
    }
    plain
}

fn number(text: &mut &[u8], radix: u32, most: usize) -> Option<u32> {
    let length = text.iter().take(most).take_while(|byte| char::from(**byte).is_digit(radix)).count();
    let digits = text.split_off(..length)?;
    u32::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()
}
