//! A line becomes commands, with their words and redirections, as bash reads it, or else zsh. No I/O.

mod braces;
mod error;
mod escapes;
mod grammar;
mod names;
mod pattern;
mod redirects;
mod scanner;
mod syntax;
#[cfg(test)]
mod tests;
mod words;
mod zsh_commands;
mod zsh_patterns;

pub use error::{Error, Limit, MAX_DEPTH, MAX_LENGTH, MAX_WORDS};
pub use escapes::unescape;
pub use grammar::parse;
pub use names::{is_name, is_shell};
pub use pattern::Pattern;
pub use syntax::*;
