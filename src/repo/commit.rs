//! A commit's parts. Old histories hold commits that strict parsers refuse, so this reads what git would.

use bstr::{BString, ByteSlice};

use super::id::ObjectId;

/// A commit that is stored, or one that is about to be made.
#[derive(Debug, Clone)]
pub struct Commit {
    pub tree: ObjectId,
    pub parents: Vec<ObjectId>,
    pub author: Author,
    pub message: BString,
    /// When it was committed, in seconds since 1970. No seal covers it.
    pub time: i64,
    /// When it was first made. A rewrite keeps that.
    pub author_time: i64,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Author {
    pub name: BString,
    pub email: BString,
}

impl Commit {
    /// One that is not made yet.
    pub fn draft(tree: ObjectId, parents: Vec<ObjectId>, author: Author, message: impl Into<BString>) -> Self {
        Self { tree, parents, author, message: message.into(), time: 0, author_time: 0 }
    }

    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        let (headers, message) = split(bytes);
        let parents = headers.lines().skip(1).map_while(|line| first_id(line, "parent ")).collect();
        let time = |role| date(header(headers, role)?).fields().next()?.to_str().ok()?.parse().ok();
        Some(Self {
            tree: first_id(headers, "tree ")?,
            parents,
            author: header(headers, "author ").map(Author::parse).unwrap_or_default(),
            message: message.into(),
            time: time("committer ").unwrap_or(0),
            author_time: time("author ").unwrap_or(0),
        })
    }

    pub fn subject(&self) -> String {
        self.message.lines().next().unwrap_or_default().to_str_lossy().into_owned()
    }
}

impl Author {
    /// Reads `Name <email>`, and ignores what follows.
    pub(super) fn parse(line: &[u8]) -> Self {
        let (name, rest) = line.split_once_str("<").unwrap_or((line, b""));
        let email = rest.split_once_str(">").map_or(rest, |(email, _)| email);
        Self { name: name.trim_with(|letter| letter == ' ').into(), email: email.into() }
    }
}

impl std::fmt::Display for Author {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} <{}>", self.name, self.email)
    }
}

/// A commit object's headers and its message.
pub(super) fn split(bytes: &[u8]) -> (&[u8], &[u8]) {
    bytes.split_once_str("\n\n").unwrap_or((bytes, b""))
}

/// Of a repeated header, `git log` shows the last.
pub(super) fn header<'a>(headers: &'a [u8], name: &str) -> Option<&'a [u8]> {
    headers.rsplit_str("\n").find_map(|line| line.strip_prefix(name.as_bytes()))
}

/// What follows the address in an author or committer header.
pub(super) fn date(line: &[u8]) -> &[u8] {
    line.rsplit_once_str(">").map_or(b"", |(_, date)| date.trim_ascii())
}

/// The id that follows `prefix` on the first line.
pub(super) fn first_id(text: &[u8], prefix: &str) -> Option<ObjectId> {
    ObjectId::from_hex(text.lines().next()?.strip_prefix(prefix.as_bytes())?).ok()
}
