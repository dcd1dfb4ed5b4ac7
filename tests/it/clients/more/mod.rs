//! Pi, Droid, Cline, Kimi, Crush and Goose, and the clients that a person describes.

mod rows;

use super::real::play;
use super::real::row::Start;

/// The real program, through every scenario of the main clients.
macro_rules! client {
    ($name:ident, $row:ident: $($test:ident = $start:ident),*) => {
        mod $name {
            $(#[test]
            fn $test() {
                super::play(&super::rows::$row, super::Start::$start);
            })*
        }
    };
}

client!(pi, PI: under_run_in_a_lane = RunInLane, after_init = Installed, in_our_sandbox = Sandboxed);
client!(droid, DROID: under_run_in_a_lane = RunInLane, after_init = Installed, in_our_sandbox = Sandboxed);
client!(cline, CLINE: under_run_in_a_lane = RunInLane, after_init = Installed, in_our_sandbox = Sandboxed);
client!(kimi, KIMI: under_run_in_a_lane = RunInLane, after_init = Installed, in_our_sandbox = Sandboxed);
