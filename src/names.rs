//! Names as people type them: case, outer spaces and `_` for `-` do not matter.

#[derive(Debug, Clone, thiserror::Error)]
#[error("unknown {kind} `{name}`; {}", advice(name, known))]
pub struct UnknownName {
    pub kind: &'static str,
    pub name: String,
    pub known: Vec<String>,
}

fn advice(name: &str, known: &[String]) -> String {
    let likeness = |candidate: &&String| (strsim::jaro_winkler(&normal(name), &normal(candidate)) * 100.0) as u32;
    let all = known.join(", ");
    match known.iter().max_by_key(likeness).filter(|best| likeness(best) >= 80) {
        Some(best) => format!("did you mean `{best}`? Known: {all}"),
        None => format!("use one of: {all}"),
    }
}

pub fn normal(name: &str) -> String {
    name.trim().to_lowercase().replace(['_', ' '], "-")
}

/// Whether `word` is in a list of words with spaces between them.
pub fn listed(list: &str, word: impl AsRef<[u8]>) -> bool {
    let (list, word) = (list.as_bytes(), word.as_ref());
    let stands_alone =
        |at: usize| (at == 0 || list[at - 1] == b' ') && list.get(at + word.len()).is_none_or(|next| *next == b' ');
    let Some(first) = word.first().filter(|_| word.len() <= list.len() && !word.contains(&b' ')) else { return false };
    memchr::memchr_iter(*first, list).any(|at| list[at..].starts_with(word) && stands_alone(at))
}

/// Defines an enum that is read and written by name, with optional aliases.
macro_rules! named_enum {
    (
        $(#[$meta:meta])* $kind:literal enum $type:ident {
            $($(#[$variant_meta:meta])* $variant:ident = $name:literal $(| $alias:literal)*,)+
        }
    ) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        #[serde(into = "&'static str", try_from = "String")]
        pub enum $type {
            $($(#[$variant_meta])* $variant,)+
        }

        impl From<$type> for &'static str {
            fn from(value: $type) -> Self {
                match value {
                    $($type::$variant => $name,)+
                }
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad((*self).into())
            }
        }

        impl std::str::FromStr for $type {
            type Err = $crate::names::UnknownName;

            fn from_str(name: &str) -> std::result::Result<Self, Self::Err> {
                match &*$crate::names::normal(name) {
                    $($name $(| $alias)* => Ok(Self::$variant),)+
                    _ => Err(Self::Err { kind: $kind, name: name.to_owned(), known: vec![$($name.to_owned()),+] }),
                }
            }
        }

        impl TryFrom<String> for $type {
            type Error = $crate::names::UnknownName;

            fn try_from(name: String) -> std::result::Result<Self, $crate::names::UnknownName> {
                name.parse()
            }
        }
    };
}
pub(crate) use named_enum;
