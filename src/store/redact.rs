//! Taking secrets out of text before it is stored or sent.
//!
//! A secret is known by its name (`TOKEN=…`, `--password …`), its place (`user:…@host`) or its own prefix (`ghp_…`).

use std::ops::Range;

const MASK: &str = "[redacted]";

const SECRET_NAMES: [&str; 14] = [
    "password",
    "passwd",
    "passphrase",
    "pass",
    "pwd",
    "secret",
    "token",
    "apikey",
    "key",
    "credential",
    "credentials",
    "auth",
    "authorization",
    "cookie",
];

const TOKEN_PREFIXES: [&str; 24] = [
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "gldt-",
    "sk-",
    "sk_live_",
    "sk_test_",
    "rk_live_",
    "xoxb-",
    "xoxp-",
    "xoxa-",
    "AKIA",
    "ASIA",
    "AIza",
    "npm_",
    "pypi-",
    "hf_",
    "eyJ",
    "lkkey_",
    "lktoken_",
];

/// Short options that take a password, with the programs in which they do.
const PASSWORD_OPTIONS: [(&str, &[&str]); 2] =
    [("-p", &["sshpass", "login", "mongo", "mongosh"]), ("-a", &["redis-cli", "valkey-cli"])];

pub fn redact(text: &str) -> String {
    let mut secrets = private_key_blocks(text);
    let words = words(text);
    let mut seen = Vec::new();
    for word in &words {
        // Looking again inside a secret would make a long one cost the square of its length.
        if secrets.last().is_some_and(|secret| secret.contains(&word.start)) {
            continue;
        }
        let spelling = &text[word.clone()];
        secrets
            .extend(token(text, word).or_else(|| named_value(text, word)).or_else(|| option_value(text, word, &seen)));
        if !spelling.starts_with('-') && is_password_program(spelling) && !seen.contains(&spelling) {
            seen.push(spelling);
        }
    }
    secrets.extend(url_passwords(text));
    secrets.sort_by_key(|secret| secret.start);

    let (mut kept, mut from) = (String::with_capacity(text.len()), 0);
    for secret in secrets.into_iter().filter(|secret| !secret.is_empty()) {
        if secret.start >= from {
            kept.push_str(&text[from..secret.start]);
            kept.push_str(MASK);
        }
        from = from.max(secret.end);
    }
    kept + &text[from..]
}

/// The runs of letters, digits, `_` and `-`.
fn words(text: &str) -> Vec<Range<usize>> {
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    let mut start = 0;
    let runs = text.as_bytes().chunk_by(|a, b| in_word(a) == in_word(b)).filter_map(|run| {
        start += run.len();
        in_word(&run[0]).then_some(start - run.len()..start)
    });
    runs.collect()
}

fn token(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    let spelling = &text[word.clone()];
    let is_token = spelling.len() >= 16 && TOKEN_PREFIXES.iter().any(|prefix| spelling.starts_with(prefix));
    // A JSON web token goes on past its dots.
    is_token.then(|| if spelling.starts_with("eyJ") { value_at(text, word.start) } else { word.clone() })
}

/// The value in `NAME=value`, `Name: value`, `"name": "value"`, `--name value` and `Bearer value`.
fn named_value(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    let (name, rest) = (text[word.clone()].to_ascii_lowercase(), &text[word.end..]);
    let last_part = name.rsplit(['_', '-']).next()?;
    let plain_word = matches!(&*name, "key" | "pass" | "pwd" | "auth");
    let is_secret = !plain_word
        && (SECRET_NAMES.contains(&last_part) || ["password", "token", "secret"].iter().any(|end| name.ends_with(end)));
    let after_name = rest.strip_prefix(['"', '\'']).unwrap_or(rest).trim_start_matches(' ');
    let value = match after_name.strip_prefix(['=', ':']) {
        Some(value) if is_secret && after_name.len() == rest.len() && rest.starts_with('=') => value,
        Some(value) if is_secret && !value.starts_with(':') => value.trim_start_matches(' '),
        _ if !rest.starts_with(' ') || after_name.starts_with('-') => return None,
        _ if name == "bearer" || (is_secret && (name.starts_with("--") || name.contains('_'))) => after_name,
        _ if name == "password" && after_name.starts_with('\'') => after_name,
        _ => return None,
    };
    let schemes = ["Bearer ", "Basic ", "token ", "Token "];
    let value = schemes.iter().find_map(|scheme| value.strip_prefix(scheme)).unwrap_or(value);
    Some(value_at(text, text.len() - value.len()))
}

fn is_password_program(word: &str) -> bool {
    word.starts_with("mysql")
        || matches!(word, "mariadb" | "curl")
        || PASSWORD_OPTIONS.iter().any(|(_, programs)| programs.contains(&word))
}

/// The password in `mysql -pX`, `redis-cli -a X` and `curl -u me:X`, given the programs seen before it.
fn option_value(text: &str, word: &Range<usize>, seen: &[&str]) -> Option<Range<usize>> {
    let option = &text[word.clone()];
    let next = || text[word.end..].starts_with([' ', '=']).then(|| value_at(text, word.end + 1));
    let is_mysql = |program: &&str| program.starts_with("mysql") || *program == "mariadb";
    if option.starts_with("-p") && seen.iter().any(is_mysql) {
        return Some(value_at(text, word.start + 2));
    }
    if matches!(option, "-u" | "--user") && seen.contains(&"curl") {
        let value = next()?;
        return Some(value.start + text[value.clone()].find(':')? + 1..value.end);
    }
    let (_, programs) = PASSWORD_OPTIONS.iter().find(|(name, _)| *name == option)?;
    seen.iter().any(|program| programs.contains(program)).then(next)?
}

/// The inside of a quoted value, or a bare one up to where a shell or a URL would end it.
fn value_at(text: &str, start: usize) -> Range<usize> {
    let rest = &text[start..];
    if let Some(quote) = rest.chars().next().filter(|first| matches!(first, '"' | '\'')) {
        return start + 1..rest[1..].find(quote).map_or(text.len(), |length| start + 1 + length);
    }
    let ends = |letter: char| letter.is_whitespace() || matches!(letter, '"' | '\'' | '&' | ';');
    start..rest.find(ends).map_or(text.len(), |length| start + length)
}

fn url_passwords(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices("://").filter_map(|(at, separator)| {
        let start = at + separator.len();
        let authority = text[start..].split(|letter: char| letter == '/' || letter.is_whitespace()).next()?;
        let user = &authority[..authority.rfind('@')?];
        Some(start + user.find(':')? + 1..start + user.len())
    })
}

fn private_key_blocks(text: &str) -> Vec<Range<usize>> {
    let mut marks = text.match_indices("PRIVATE KEY-----").map(|(at, mark)| at + mark.len());
    let blocks = std::iter::from_fn(|| {
        let start = marks.next()?;
        Some(start..marks.next().and_then(|end| text[start..end].rfind("-----END")).map_or(text.len(), |at| start + at))
    });
    blocks.collect()
}

#[cfg(test)]
mod tests {
    use super::redact;

    #[test]
    fn secrets_go() {
        for (text, expected) in [
            ("API_TOKEN=hunter2 make", "API_TOKEN=# make"),
            ("PGPASSWORD='two words' psql", "PGPASSWORD='#' psql"),
            ("tool --password hunter2 --api-key=hunter2 x", "tool --password # --api-key=# x"),
            ("curl -H 'Authorization: Bearer hunter2' u", "curl -H 'Authorization: Bearer #' u"),
            ("curl -u me:hunter2 https://h/?access_token=hunter2&a=1", "curl -u me:# https://h/?access_token=#&a=1"),
            ("git push https://me:hun@ter2@host/r.git", "git push https://me:#@host/r.git"),
            (r#"{"client_secret": "hunter2"}"#, r##"{"client_secret": "#"}"##),
            ("mysql -uroot -phunter2 shop", "mysql -uroot -p# shop"),
            ("docker login -u me -p hunter2", "docker login -u me -p #"),
            ("aws configure set aws_secret_access_key hunter2", "aws configure set aws_secret_access_key #"),
            ("echo ghp_0123456789abcdefghij é", "echo # é"),
            (
                "-----BEGIN RSA PRIVATE KEY-----\nAA\n-----END RSA PRIVATE KEY-----",
                "-----BEGIN RSA PRIVATE KEY-----#-----END RSA PRIVATE KEY-----",
            ),
        ] {
            assert_eq!(redact(text), expected.replace('#', "[redacted]"));
        }
    }

    #[test]
    fn ordinary_text_stays() {
        for text in ["mkdir -p src/token", "git commit -m 'fix the token parser'", "ssh://git@host/r", "token::parse"] {
            assert_eq!(redact(text), text);
        }
    }

    #[test]
    fn any_text_is_accepted() {
        let parts = [
            "token",
            "=",
            ":",
            " ",
            "'",
            "\"",
            "é",
            "-p",
            "mysql",
            "://",
            "@",
            "PRIVATE KEY-----",
            "-----END",
            "curl",
            "-u",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let text: String = (0..random.usize(..10)).map(|_| parts[random.usize(..parts.len())]).collect();
            assert!(!redact(&format!("A_TOKEN=hunter2 {text}")).contains("hunter2"));
        }
    }
}
