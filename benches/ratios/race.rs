//! Timing commands against each other.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// One side of a comparison. It makes the command for each round, and whatever it does first is not timed.
pub struct Runner<'a> {
    name: String,
    next: Box<dyn FnMut(usize) -> Command + 'a>,
}

pub fn runner<'a>(name: impl Into<String>, next: impl FnMut(usize) -> Command + 'a) -> Runner<'a> {
    Runner { name: name.into(), next: Box::new(next) }
}

/// Runs the sides in a fresh order each round, after one round to warm up, and prints each median over the first's.
pub fn race<'a>(title: &str, rounds: usize, runners: impl IntoIterator<Item = Runner<'a>>) {
    let mut sides: Vec<_> = runners.into_iter().map(|runner| (runner, Vec::new())).collect();
    let mut order: Vec<_> = (0..sides.len()).collect();
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..=rounds {
        random.shuffle(&mut order);
        for index in &order {
            let (runner, times) = &mut sides[*index];
            let time = time(&mut (runner.next)(round));
            times.extend((round > 0).then_some(time));
        }
    }
    println!("{title} (median of {rounds})");
    let mut base = None;
    for (runner, mut times) in sides {
        times.sort();
        let median = times[times.len() / 2].as_secs_f64();
        println!("  {:<44} {:>10.2} ms {:>7.2}x", runner.name, median * 1e3, median / *base.get_or_insert(median));
    }
}

pub fn time(command: &mut Command) -> Duration {
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let started = Instant::now();
    let status = command.status().unwrap();
    let time = started.elapsed();
    assert!(status.success(), "{:?} {:?} ended with {status}", command.get_program(), command.get_args());
    time
}

/// The command's peak resident memory in MB, by GNU time.
pub fn peak_memory(command: &Command) -> Option<f64> {
    let mut timed = Command::new("/usr/bin/time");
    timed.args(["-f", "%M"]).arg(command.get_program()).args(command.get_args()).stdout(Stdio::null());
    timed.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let output = timed.current_dir(command.get_current_dir()?).output().ok()?;
    let kibibytes: f64 = String::from_utf8_lossy(&output.stderr).lines().last()?.parse().ok()?;
    Some(kibibytes * 1024.0 / 1e6)
}

pub fn report_memory(title: &str, command: &Command) {
    match peak_memory(command) {
        Some(megabytes) => println!("{title}: {megabytes:.1} MB at its peak"),
        None => println!("{title}: not measured, since GNU time is not installed"),
    }
}
