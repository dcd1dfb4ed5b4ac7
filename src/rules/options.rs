//! One option parser for every program.
//!
//! A syntax is a string that lists the options which need explaining: `-o=` takes a value, `-i?` takes one only when
//! it is attached, and a bare `--force` says that this is a whole name and not short for `--force-with-lease`.

use bstr::{BStr, BString, ByteSlice};

use super::text::{Text, listed};

#[derive(Clone, Copy)]
pub struct Syntax {
    options: &'static str,
    abbreviates: bool,
    bundles: bool,
    permutes: bool,
}

impl Syntax {
    /// As `exact`, where no option needs explaining.
    pub const PLAIN: Self = Self::exact("");

    /// Bundled letters, abbreviated names, and options after operands.
    pub const fn gnu(options: &'static str) -> Self {
        Self { options, abbreviates: true, bundles: true, permutes: true }
    }

    /// As `gnu`, but names must be whole.
    pub const fn exact(options: &'static str) -> Self {
        Self { abbreviates: false, ..Self::gnu(options) }
    }

    /// Each argument is one option, with one dash or two, as in Go and Java programs.
    pub const fn words(options: &'static str) -> Self {
        Self { bundles: false, ..Self::exact(options) }
    }

    /// Options end at the first operand, as they do before a wrapped command.
    pub const fn leading(self) -> Self {
        Self { permutes: false, ..self }
    }

    pub fn parse(self, args: &[BString]) -> Options<'_> {
        let mut options =
            Options { syntax: self, given: Vec::new(), operands: Vec::new(), places: Vec::new(), dashes: None, args };
        let mut rest = args.iter().map(|arg| arg.as_bstr()).enumerate();
        let mut ended = false;
        while let Some((place, arg)) = rest.next() {
            if !ended && arg == "--" {
                ended = true;
                options.dashes = Some(options.operands.len());
            } else if ended || arg.len() < 2 || arg[0] != b'-' {
                ended |= !self.permutes;
                options.operands.push(arg);
                options.places.push(place);
            } else if arg[1] == b'-' || !self.bundles {
                let (name, value) = arg.split_once_str("=").map_or((&**arg, None), |(name, value)| (name, Some(value)));
                let name = OptionName::Word(name.trim_start_with(|c| c == '-'));
                let value = value
                    .or_else(|| (self.takes(name) == Takes::Value).then(|| rest.next().map(|(_, next)| &**next))?);
                options.given.push((name, value.map(BStr::new)));
            } else {
                for (index, letter) in arg.iter().enumerate().skip(1) {
                    let (name, attached) = (OptionName::Letter(*letter), &arg[index + 1..]);
                    let value = match self.takes(name) {
                        Takes::Value if attached.is_empty() => rest.next().map(|(_, next)| next),
                        Takes::Value | Takes::Attached if !attached.is_empty() => Some(attached),
                        _ => None,
                    };
                    options.given.push((name, value));
                    if value.is_some() {
                        break;
                    }
                }
            }
        }
        options
    }

    /// Whether any argument could be read as this option.
    pub fn can_have(self, option: &str) -> bool {
        let name = option.trim_start_matches('-');
        let dashes = option.len() - name.len();
        let is_letter_or_word = dashes == 2 || (dashes == 1 && (name.len() == 1 || !self.bundles));
        is_letter_or_word && !name.is_empty() && !name.contains('=')
    }

    fn takes(self, name: OptionName) -> Takes {
        let found = self.options.split(' ').find(|option| self.means(name, option.trim_end_matches(['=', '?'])));
        match found.and_then(|option| option.chars().last()) {
            Some('=') => Takes::Value,
            Some('?') => Takes::Attached,
            _ => Takes::Nothing,
        }
    }

    fn means(self, name: OptionName, option: &str) -> bool {
        let bare = option.trim_start_matches('-').as_bytes();
        match name {
            OptionName::Letter(letter) => option.as_bytes() == [b'-', letter],
            OptionName::Word(_) if self.bundles && !option.starts_with("--") => false,
            OptionName::Word(word) if word == bare => true,
            OptionName::Word(word) => {
                let is_whole =
                    |known: &str| known.trim_end_matches(['=', '?']).as_bytes().strip_prefix(b"--") == Some(word);
                self.abbreviates && !word.is_empty() && bare.starts_with(word) && !self.options.split(' ').any(is_whole)
            }
        }
    }
}

#[derive(Clone, Copy)]
enum OptionName<'a> {
    Letter(u8),
    Word(&'a [u8]),
}

#[derive(PartialEq)]
enum Takes {
    Nothing,
    Value,
    Attached,
}

/// Parsed arguments. Each query takes a list of spellings, such as `"-f --force"`.
pub struct Options<'a> {
    pub syntax: Syntax,
    given: Vec<(OptionName<'a>, Option<&'a BStr>)>,
    pub operands: Vec<&'a BStr>,
    /// Where each operand is in `args`.
    places: Vec<usize>,
    /// How many operands came before `--`.
    pub dashes: Option<usize>,
    args: &'a [BString],
}

impl<'a> Options<'a> {
    fn uses(&self, spellings: &str) -> impl Iterator<Item = (usize, Option<&'a BStr>)> {
        let given = self.given.iter().enumerate();
        let uses =
            given.filter(|(_, (name, _))| spellings.split([' ', '|']).any(|option| self.syntax.means(*name, option)));
        uses.map(|(index, (_, value))| (index, *value))
    }

    pub fn count(&self, spellings: &str) -> usize {
        self.uses(spellings).count()
    }

    pub fn has(&self, spellings: &str) -> bool {
        self.uses(spellings).next().is_some()
    }

    /// Whether a switch is on, which it is not as `--switch=false`.
    pub fn is_on(&self, spellings: &str) -> bool {
        self.uses(spellings)
            .last()
            .is_some_and(|(_, value)| !value.is_some_and(|value| listed("false False none off 0", value)))
    }

    /// Whether the option is given, and not cancelled by a later `negation`.
    pub fn has_last(&self, spellings: &str, negation: &str) -> bool {
        let last = |spellings| self.uses(spellings).last().map(|(index, _)| index);
        last(spellings) > last(negation)
    }

    /// Whether no other option is given.
    pub fn has_only(&self, spellings: &str) -> bool {
        self.count(spellings) == self.given.len()
    }

    pub fn is_bare(&self) -> bool {
        self.given.is_empty()
    }

    pub fn values(&self, spellings: &str) -> Vec<&'a BStr> {
        self.uses(spellings).filter_map(|(_, value)| value).collect()
    }

    pub fn value(&self, spellings: &str) -> Option<&'a BStr> {
        self.uses(spellings).filter_map(|(_, value)| value).last()
    }

    pub fn number(&self, spellings: &str) -> Option<usize> {
        self.value(spellings)?.text().parse().ok()
    }

    pub fn operand(&self, index: usize) -> Option<&'a BStr> {
        self.operands.get(index).copied()
    }

    /// An operand as text to match on. Empty if there is none.
    pub fn word(&self, index: usize) -> &'a str {
        self.operand(index).map_or("", |operand| operand.text())
    }

    /// Empty if there is none.
    pub fn first_operand(&self) -> &[&'a BStr] {
        self.operands.get(..1).unwrap_or_default()
    }

    pub fn operands_from(&self, index: usize) -> &[&'a BStr] {
        self.operands.get(index..).unwrap_or_default()
    }

    /// The arguments as they were given, from an operand on.
    pub fn tail(&self, index: usize) -> &'a [BString] {
        self.places.get(index).map_or(&[], |place| &self.args[*place..])
    }

    /// The arguments after an operand.
    pub fn after(&self, index: usize) -> &'a [BString] {
        self.tail(index).get(1..).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn args(line: &str) -> Vec<BString> {
        line.split(' ').map(BString::from).collect()
    }

    #[test]
    fn a_value_ends_a_bundle_and_is_no_option() {
        let args = args("-am -n x -mnote");
        let options = Syntax::gnu("-m=").parse(&args);
        assert!(options.has("-a") && !options.has("-n"));
        assert_eq!(options.values("-m"), ["-n", "note"]);
        assert_eq!(options.operands, ["x"]);
    }

    #[test]
    fn a_whole_name_is_no_abbreviation() {
        let args = args("--force --har --mess text -- --soft");
        let options = Syntax::gnu("--force --message=").parse(&args);
        assert!(options.has("--hard") && !options.has("--force-with-lease") && !options.has("--soft"));
        assert_eq!(options.value("--message").unwrap(), "text");
        assert!(!Syntax::exact("").parse(&args).has("--hard"));
    }

    #[test]
    fn a_wrapped_command_keeps_its_options() {
        let args = args("-u root rm -rf x");
        let options = Syntax::gnu("-u=").leading().parse(&args);
        assert!(!options.has("-r"));
        assert_eq!(options.tail(0), &args[2..]);
    }
}
