//! Putting an error into words. Its message says what went wrong, and its hint says what to do.

use std::error::Error;
use std::iter::successors;

use miette::Diagnostic;

/// The error, and each error below it.
pub fn causes(error: &dyn Error) -> String {
    let chain: Vec<_> = successors(Some(error), |error| (*error).source()).map(ToString::to_string).collect();
    chain.join(": ")
}

/// The causes and the hint, for use inside another message.
pub fn explained(error: &dyn Diagnostic) -> String {
    match error.help() {
        Some(hint) => format!("{}; {hint}", causes(error)),
        None => causes(error),
    }
}
