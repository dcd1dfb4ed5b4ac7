//! Judging the calls of past sessions, as the agent hook would judge them now. Nothing runs, and nothing is stored.

mod project;
mod replayer;
mod scene;
mod tally;

pub use replayer::Replayer;
pub use tally::Tally;
