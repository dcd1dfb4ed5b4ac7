//! Other programs' YAML files, as a flat list of values.

use saphyr_parser::{Event, Parser};

/// One value of a file, with the keys that lead to it.
pub struct Setting {
    pub keys: Vec<String>,
    /// `None` for an alias, which stands for a value that is written under other keys.
    pub value: Option<String>,
}

/// Aliases are not followed, so no file can blow up in the reading. `None` if it is not YAML.
pub fn settings(text: &str) -> Option<Vec<Setting>> {
    const DEEPEST: usize = 32;
    enum Open {
        List,
        /// With the key whose value comes next.
        Map(Option<String>),
    }
    let (mut open, mut settings) = (Vec::new(), Vec::new());
    for event in Parser::new_from_str(text.trim_start_matches('\u{feff}')) {
        let value = match (event.ok()?.0, open.last_mut()) {
            (Event::Scalar(key, ..), Some(Open::Map(next @ None))) => {
                *next = Some(key.into_owned());
                continue;
            }
            (Event::Alias(_) | Event::MappingStart(..) | Event::SequenceStart(..), Some(Open::Map(None))) => {
                return None;
            }
            (start @ (Event::MappingStart(..) | Event::SequenceStart(..)), _) => {
                open.push(if matches!(start, Event::MappingStart(..)) { Open::Map(None) } else { Open::List });
                (open.len() <= DEEPEST).then_some(())?;
                continue;
            }
            (Event::MappingEnd | Event::SequenceEnd, _) => open.pop().and(None),
            (Event::Scalar(value, ..), _) => Some(Some(value.into_owned())),
            (Event::Alias(_), _) => Some(None),
            _ => continue,
        };
        let keys = || open.iter().filter_map(|it| if let Open::Map(key) = it { key.clone() } else { None }).collect();
        settings.extend(value.map(|value| Setting { keys: keys(), value }));
        if let Some(Open::Map(next)) = open.last_mut() {
            *next = None;
        }
    }
    Some(settings)
}
