//! Brace expansion: `{a,b}` and `{1..3}`.

use bstr::ByteSlice;

use super::{Limit, MAX_DEPTH, MAX_LENGTH, MAX_WORDS, Part, Word};

/// Unquoted text byte by byte, and every other part whole.
#[derive(Clone, Copy)]
enum Atom<'a> {
    Byte(u8),
    Part(&'a Part),
}

type Atoms<'a> = Vec<Atom<'a>>;

impl Word {
    /// The words that braces make of this one, or `None` if it has none to expand.
    pub fn expand_braces(&self) -> Result<Option<Vec<Word>>, Limit> {
        let has = |sign: &str| self.0.iter().any(|part| matches!(part, Part::Bare(text) if text.contains_str(sign)));
        if !(has("{") && (has(",") || has(".."))) {
            return Ok(None);
        }
        let mut atoms = Vec::new();
        for part in &self.0 {
            match part {
                Part::Bare(text) => atoms.extend(text.iter().copied().map(Atom::Byte)),
                other => atoms.push(Atom::Part(other)),
            }
        }
        Ok(Some(expand(&atoms, 0)?.iter().map(|atoms| gather(atoms)).collect()))
    }
}

fn gather(atoms: &[Atom]) -> Word {
    let mut word = Word::default();
    for atom in atoms {
        match *atom {
            Atom::Byte(byte) => word.push_text(&[byte], false),
            Atom::Part(part) => word.0.push(part.clone()),
        }
    }
    word
}

fn size(words: &[Atoms]) -> usize {
    let weight = |atom: &Atom| if let Atom::Part(Part::Quoted(text)) = atom { text.len() + 1 } else { 1 };
    words.iter().flatten().map(weight).sum()
}

fn check(words: usize, size: usize) -> Result<(), Limit> {
    if words > MAX_WORDS || size > MAX_LENGTH { Err(Limit::Expansion) } else { Ok(()) }
}

fn expand<'a>(atoms: &[Atom<'a>], depth: usize) -> Result<Vec<Atoms<'a>>, Limit> {
    if depth > MAX_DEPTH {
        return Err(Limit::Depth);
    }
    let mut words = vec![Vec::new()];
    let (mut done, mut total) = (0, 0_usize);
    let mut append = |endings: &[Atoms<'a>]| {
        total = total.saturating_mul(endings.len()).saturating_add(size(endings).saturating_mul(words.len()));
        check(words.len().saturating_mul(endings.len()), total)?;
        match endings {
            [only] => words.iter_mut().for_each(|word| word.extend_from_slice(only)),
            _ => words = words.iter().flat_map(|word| endings.iter().map(|end| [&word[..], end].concat())).collect(),
        }
        Ok(())
    };
    for (marks, close) in groups(atoms) {
        let open = marks[0];
        if open < done {
            continue;
        }
        let mut choices = Vec::new();
        if marks.len() > 1 {
            let mut bytes = 0;
            for (start, end) in marks.iter().zip(marks[1..].iter().chain([&close])) {
                let more = expand(&atoms[start + 1..*end], depth + 1)?;
                bytes += size(&more);
                choices.extend(more);
                check(choices.len(), bytes)?;
            }
        } else {
            let Some(items) = sequence(&atoms[open + 1..close]) else { continue };
            choices.extend(items?.into_iter().map(|item| item.bytes().map(Atom::Byte).collect()));
        }
        append(&[atoms[done..open].to_vec()])?;
        append(&choices)?;
        done = close + 1;
    }
    append(&[atoms[done..].to_vec()])?;
    Ok(words)
}

/// Each pair of braces, leftmost first: the places of its `{` and its commas, and that of its `}`.
fn groups(atoms: &[Atom]) -> Vec<(Vec<usize>, usize)> {
    let (mut open, mut groups) = (Vec::<Vec<usize>>::new(), Vec::new());
    for (index, atom) in atoms.iter().enumerate() {
        match atom {
            Atom::Byte(b'{') => open.push(vec![index]),
            Atom::Byte(b',') => open.last_mut().into_iter().for_each(|marks| marks.push(index)),
            Atom::Byte(b'}') => groups.extend(open.pop().map(|marks| (marks, index))),
            _ => {}
        }
    }
    groups.sort_unstable_by_key(|(marks, _)| marks[0]);
    groups
}

fn sequence(atoms: &[Atom]) -> Option<Result<Vec<String>, Limit>> {
    let bytes =
        atoms.iter().take(64).map(|atom| if let Atom::Byte(byte) = atom { Some(char::from(*byte)) } else { None });
    let text: String = bytes.collect::<Option<_>>()?;
    let (first, last, step) = match text.split("..").collect::<Vec<_>>()[..] {
        [first, last] => (first, last, 1),
        [first, last, step] => (first, last, i64::from(step.parse::<i32>().ok()?).abs().max(1)),
        _ => return None,
    };
    let letter = |text: &str| text.parse().ok().filter(char::is_ascii_alphabetic).map(|letter| letter as i64);
    let letters = letter(first).zip(letter(last));
    let (from, to): (i64, i64) = letters.or_else(|| first.parse().ok().zip(last.parse().ok()))?;
    let Some(count) =
        i64::try_from(from.abs_diff(to)).ok().map(|span| span / step).filter(|count| *count < MAX_WORDS as i64)
    else {
        return Some(Err(Limit::Expansion));
    };
    let padded = [first, last].iter().any(|end| end.len() > 1 && end.trim_start_matches('-').starts_with('0'));
    let width = if padded { first.len().max(last.len()) } else { 0 };
    let spell =
        |value: i64| if letters.is_some() { char::from(value as u8).into() } else { format!("{value:0width$}") };
    Some(Ok((0..=count).map(|index| spell(from + index * step * (to - from).signum())).collect()))
}
