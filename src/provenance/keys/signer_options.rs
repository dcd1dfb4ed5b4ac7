//! The options on a line of an allowed-signers file.

use jiff::civil::Date;

#[derive(Default)]
pub struct Options {
    pub is_authority: bool,
    pub namespaces: Option<String>,
    /// In seconds since 1970.
    pub after: Option<u64>,
    pub before: Option<u64>,
}

type Parsed<'a, T> = Result<(T, &'a str), &'static str>;

impl Options {
    /// Reads them from the start of `rest`, and returns what follows.
    pub fn parse(mut rest: &str) -> Parsed<'_, Self> {
        let (mut options, is_end) = (Self::default(), |rest: &str| rest.is_empty() || rest.starts_with([' ', '\t']));
        loop {
            let (name, after) = rest.split_at(rest.find([',', '=', ' ', '\t']).unwrap_or(rest.len()));
            rest = match &*name.to_ascii_lowercase() {
                "" => after,
                "cert-authority" => {
                    options.is_authority = true;
                    after
                }
                "namespaces" => set_once(&mut options.namespaces, quoted(after))?,
                "valid-after" => set_once(&mut options.after, time(after))?,
                "valid-before" => set_once(&mut options.before, time(after))?,
                _ => return Err("its second word is neither a key's type nor a known option"),
            };
            if is_end(rest) {
                break;
            }
            rest =
                rest.strip_prefix(',').filter(|rest| !is_end(rest)).ok_or("its options need one comma between each")?;
        }
        match options.after.zip(options.before) {
            Some((after, before)) if before <= after => Err("its `valid-before` is not after its `valid-after`"),
            _ => Ok((options, rest)),
        }
    }
}

fn set_once<'a, T>(option: &mut Option<T>, parsed: Parsed<'a, T>) -> Result<&'a str, &'static str> {
    let (value, rest) = parsed?;
    option.replace(value).map_or(Ok(rest), |_| Err("it gives an option twice"))
}

/// Reads `="VALUE"`, in which `\"` is a quote.
fn quoted(text: &str) -> Parsed<'_, String> {
    const UNQUOTED: &str = "an option's value needs double quotes around it";
    let inside = text.strip_prefix("=\"").ok_or(UNQUOTED)?;
    let (end, _) = inside.match_indices('"').find(|(at, _)| !inside[..*at].ends_with('\\')).ok_or(UNQUOTED)?;
    Ok((inside[..end].replace("\\\"", "\""), &inside[end + 1..]))
}

fn time(text: &str) -> Parsed<'_, u64> {
    let (value, rest) = quoted(text)?;
    Ok((
        seconds(&value.to_ascii_uppercase()).ok_or("a time is written YYYYMMDD, YYYYMMDDHHMM or YYYYMMDDHHMMSS")?,
        rest,
    ))
}

/// A time is UTC even without `Z` or `UTC`, so that every machine gives the same verdict.
fn seconds(text: &str) -> Option<u64> {
    let digits = text.strip_suffix('Z').or(text.strip_suffix("UTC")).unwrap_or(text);
    if !matches!(digits.len(), 8 | 12 | 14) || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let all = format!("{digits:0<14}");
    let part = |at: usize, most: u8| all[at..at + 2].parse().ok().filter(|part: &u8| *part <= most).map(i64::from);
    // As in C, a day past the end of its month counts into the next.
    let month = Date::new(all[..4].parse().ok()?, all[4..6].parse().ok()?, 1).ok()?;
    let start = month.duration_since(Date::constant(1970, 1, 1)).as_secs();
    let (day, hour, minute, second) = (part(6, 31).filter(|day| *day > 0)?, part(8, 23)?, part(10, 59)?, part(12, 61)?);
    u64::try_from(start + (((day - 1) * 24 + hour) * 60 + minute) * 60 + second).ok().filter(|time| *time > 0)
}
