//! Telling a piece of a file from the pieces like it, without line numbers.

use std::ops::Range;

use memchr::memmem;

/// At how many earlier offsets the bytes at `place` also start. Matches may overlap.
pub fn of(text: &[u8], place: Range<usize>) -> usize {
    if place.start == 0 {
        return 0;
    }
    let (piece, earlier) = (&text[place.clone()], &text[..place.end - 1]);
    let Some(first) = memmem::find(earlier, piece) else { return 0 };

    // Knuth-Morris-Pratt, since searching again after each match is quadratic in a file of equal lines.
    let mut borders = vec![0_u32; piece.len()];
    let advance = |borders: &[u32], mut matched: usize, byte: u8| {
        while matched > 0 && piece.get(matched) != Some(&byte) {
            matched = borders[matched - 1] as usize;
        }
        matched + usize::from(piece[matched] == byte)
    };
    for at in 1..piece.len() {
        borders[at] = advance(&borders, borders[at - 1] as usize, piece[at]) as u32;
    }
    let (mut matched, mut count) = (0, 0);
    for byte in &earlier[first..] {
        matched = advance(&borders, matched, *byte);
        count += usize::from(matched == piece.len());
    }
    count
}

#[cfg(test)]
mod tests {
    #[test]
    fn counts_as_trying_every_offset_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let text: Vec<u8> = (0..random.usize(1..40)).map(|_| random.u8(b'a'..=b'b')).collect();
            let start = random.usize(..text.len());
            let place = start..random.usize(start + 1..=text.len().min(start + 6));
            let expected = (0..start).filter(|at| text[*at..].starts_with(&text[place.clone()])).count();
            assert_eq!(super::of(&text, place), expected);
        }
    }
}
