//! The shape of `src/`: a module uses only the rows above it, and no files within a module form a circle.
//!
//! A file depends on the file that defines a name, whichever `pub use` it reaches the name through. Test code is left out.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;

const ROWS: &[&[&str]] = &[
    &["names", "sys"],
    &["shell"],
    &["clients"],
    &["rules"],
    &["policy"],
    &["repo"],
    &["store"],
    &["authority"],
    &["snapshot", "provenance", "forge"],
    &["gate"],
    &["setup"],
    &["sandbox"],
    &["session"],
    &["lane"],
    &["cli"],
];

/// A path as Rust writes it, split at each `::`. A file is known by its module's path from the crate's root.
type Name = Vec<String>;

#[derive(Default)]
struct File {
    children: BTreeSet<String>,
    /// What each `use` brings into scope, public or not.
    imports: BTreeMap<String, Name>,
    /// The paths in its code and in its private imports.
    mentions: BTreeSet<Name>,
}

struct Crate(BTreeMap<Name, File>);

/// Words, `::` and single marks. Comments are dropped, and a literal becomes one `"`.
fn tokens(mut text: &str) -> Vec<&str> {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let past =
        |text: &str, from: usize, end: &str| text[from..].find(end).map_or(text.len(), |at| from + at + end.len());
    let mut found = Vec::new();
    while let Some(first) = text.chars().next() {
        let word = text.find(|letter| !is_word(letter)).unwrap_or(text.len());
        let hashes = text[word..].bytes().take_while(|byte| *byte == b'#').count();
        let (length, token) = if text.starts_with("//") {
            (past(text, 0, "\n"), "")
        } else if text.starts_with("/*") {
            (past(text, 0, "*/"), "")
        } else if matches!(&text[..word], "r" | "br") && text[word + hashes..].starts_with('"') {
            (past(text, word + hashes + 1, &format!("\"{}", "#".repeat(hashes))), "\"")
        } else if first == '"' || (first == '\'' && (text[1..].starts_with('\\') || text.chars().nth(2) == Some('\'')))
        {
            let mut letters = text.char_indices().skip(1);
            loop {
                match letters.next().expect("a literal ends") {
                    (_, '\\') => drop(letters.next()),
                    (at, letter) if letter == first => break (at + 1, "\""),
                    _ => {}
                }
            }
        } else {
            let length = if text.starts_with("::") { 2 } else { word.max(first.len_utf8()) };
            (length, text[..length].trim())
        };
        found.extend(Some(token).filter(|token| !token.is_empty()));
        text = &text[length..];
    }
    found
}

/// What follows the item that `tokens` starts with.
fn after_item<'a>(tokens: &'a [&'a str]) -> &'a [&'a str] {
    let mut depth = 0;
    let end = tokens.iter().position(|token| {
        depth += i32::from(matches!(*token, "{" | "(" | "[")) - i32::from(matches!(*token, "}" | ")" | "]"));
        depth <= 0 && matches!(*token, ";" | "}")
    });
    &tokens[end.map_or(tokens.len(), |end| end + 1)..]
}

/// Each path in the tree that follows a `use`, with the name that it gets.
fn use_tree(tokens: &[&str]) -> Vec<(String, Name)> {
    let (mut found, mut path, mut opened) = (Vec::new(), Name::new(), Vec::new());
    let mut alias = None;
    for (before, token) in std::iter::once(&"").chain(tokens).zip(tokens) {
        match *token {
            "::" | "as" => {}
            "{" => opened.push(path.len()),
            "," | "}" | ";" => {
                if !matches!(*before, "," | "}") {
                    found.push((alias.take().unwrap_or_else(|| path[path.len() - 1].clone()), path.clone()));
                }
                if *token == "}" {
                    opened.pop();
                }
                path.truncate(opened.last().copied().unwrap_or(0));
            }
            word if *before == "as" => alias = Some(word.to_owned()),
            "self" if !path.is_empty() => {}
            word => path.push(word.to_owned()),
        }
    }
    found
}

impl File {
    fn parse(text: &str) -> Self {
        let (mut file, tokens) = (Self::default(), tokens(text));
        let (mut rest, mut before) = (&tokens[..], "");
        while let [first, tail @ ..] = rest {
            rest = match rest {
                ["#", "[", "cfg", "(", "test", ..] | ["#", "[", "cfg", "(", "any", "(", "test", ..] => after_item(rest),
                ["(", "in", ..] => &rest[rest.iter().position(|token| *token == ")").unwrap()..],
                ["mod", child, ";", rest @ ..] => {
                    file.children.insert((*child).to_owned());
                    rest
                }
                ["use", next, ..] if *next != "<" => {
                    let (tree, rest) = tail.split_at(tail.iter().position(|token| *token == ";").unwrap() + 1);
                    let imports = use_tree(tree);
                    if !matches!(before, "pub" | ")") {
                        file.mentions.extend(imports.iter().map(|(_, path)| path.clone()));
                    }
                    file.imports.extend(imports);
                    rest
                }
                _ => {
                    let length = 1 + 2 * tail.chunks(2).take_while(|pair| pair[0] == "::").count();
                    let is_type = first.starts_with(char::is_uppercase) && !matches!(before, "{" | "," | "]" | "}");
                    let is_call = first.starts_with(char::is_lowercase) && tail.first() == Some(&"(");
                    if (length > 1 || is_type || is_call) && !matches!(before, "." | "::" | "fn") {
                        file.mentions.insert(rest[..length].iter().step_by(2).map(|word| (*word).to_owned()).collect());
                    }
                    tail
                }
            };
            before = first;
        }
        file
    }
}

impl Crate {
    /// `read` gives a file's text, by its path below `src/`.
    fn read(read: impl Fn(&str) -> Option<String>) -> Self {
        let (mut files, mut waiting) = (BTreeMap::new(), vec![Name::new()]);
        while let Some(name) = waiting.pop() {
            let stem = if name.is_empty() { "lib".to_owned() } else { name.join("/") };
            let text = read(&format!("{stem}.rs")).or_else(|| read(&format!("{stem}/mod.rs")));
            let file = File::parse(&text.unwrap_or_else(|| panic!("there is no file for {stem}")));
            waiting.extend(file.children.iter().map(|child| [&name[..], std::slice::from_ref(child)].concat()));
            files.insert(name, file);
        }
        Self(files)
    }

    fn of_project() -> Self {
        Self::read(|file| std::fs::read_to_string(Path::new("src").join(file)).ok())
    }

    /// The file that defines what `path` names, as seen from the file `from`. `None` if it names only a module.
    fn definition(&self, from: &[String], path: &[String]) -> Option<Name> {
        let (file, (first, rest)) = (&self.0[from], path.split_first()?);
        let is_child = file.children.contains(first);
        match (first.as_str(), file.imports.get(first)) {
            ("crate", _) => self.definition(&[], rest),
            ("self", _) => self.definition(from, rest),
            ("super", _) => self.definition(from.split_last()?.1, rest),
            (_, import) if is_child && (import.is_none() || !rest.is_empty()) => {
                self.definition(&[from, &path[..1]].concat(), rest)
            }
            (_, Some(import)) if first != "*" && (is_child || import[0] != *first) => {
                self.definition(from, &[import, rest].concat())
            }
            _ => Some(from.to_vec()),
        }
    }

    /// For each file, the other files that it uses, each with one name that shows it.
    fn dependencies(&self) -> BTreeMap<&Name, BTreeMap<Name, String>> {
        let of = |name: &Name, file: &File| {
            let used = file.mentions.iter().filter_map(|path| Some((self.definition(name, path)?, path.join("::"))));
            used.filter(|(used, _)| used != name && !used.is_empty()).collect()
        };
        self.0.iter().filter(|(name, _)| !name.is_empty()).map(|(name, file)| (name, of(name, file))).collect()
    }

    fn uses_against_the_rows(&self) -> Vec<String> {
        let row = |name: &Name| {
            let found = ROWS.iter().position(|row| row.contains(&name[0].as_str()));
            found.unwrap_or_else(|| panic!("`{}` is in no row", name[0]))
        };
        let mut faults = Vec::new();
        for (name, used) in self.dependencies() {
            let wrong = used.iter().filter(|(used, _)| used[0] != name[0] && row(used) >= row(name));
            faults.extend(wrong.map(|(used, path)| format!("{} uses {} ({path})", name.join("/"), used.join("/"))));
        }
        faults
    }

    /// The shortest circle through each file that is in one.
    fn circles(&self) -> Vec<String> {
        let dependencies = self.dependencies();
        let circle_from = |start: &Name| {
            let (mut seen, mut routes) = (BTreeSet::new(), VecDeque::from([(vec![start], start.join("/"))]));
            while let Some((route, story)) = routes.pop_front() {
                for (next, path) in dependencies[route[route.len() - 1]].iter().filter(|(next, _)| next[0] == start[0])
                {
                    let story = format!("{story} -> {} ({path})", next.join("/"));
                    if next == start {
                        return Some((route.into_iter().cloned().collect::<BTreeSet<_>>(), story));
                    } else if seen.insert(next) {
                        routes.push_back(([&route[..], &[next]].concat(), story));
                    }
                }
            }
            None
        };
        let by_files: BTreeMap<_, _> = dependencies.keys().filter_map(|name| circle_from(name)).collect();
        by_files.into_values().collect()
    }
}

#[test]
fn a_module_uses_only_the_rows_above_it() {
    let faults = Crate::of_project().uses_against_the_rows();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn no_files_within_a_module_form_a_circle() {
    let circles = Crate::of_project().circles();
    assert!(circles.is_empty(), "\n{}", circles.join("\n"));
}

#[test]
fn faults_are_found_through_re_exports_and_not_in_tests_or_text() {
    let files = BTreeMap::from([
        ("lib.rs", "mod cli; mod sys; #[cfg(test)] mod absent;"),
        ("cli.rs", "pub fn main() { crate::sys::A::new(); }"),
        ("sys/mod.rs", "mod a; mod b; mod c; pub use a::A; pub use self::{b::B as Bee, c::C};"),
        ("sys/a.rs", "use super::{Bee, C}; pub struct A;"),
        ("sys/b.rs", "use crate::sys::{self}; pub struct B(sys::A); fn f() { crate::cli::main() }"),
        (
            "sys/c.rs",
            "pub struct C; // super::A\nconst T: &str = \"\\\" super::A\"; #[cfg(test)] mod t { use super::A; }",
        ),
    ]);
    let sample = Crate::read(|file| files.get(file).map(|text| (*text).to_owned()));
    assert_eq!(sample.uses_against_the_rows(), ["sys/b uses cli (crate::cli::main)"]);
    assert_eq!(sample.circles(), ["sys/b -> sys/a (sys::A) -> sys/b (super::Bee)"]);
}
