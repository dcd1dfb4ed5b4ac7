//! `run --sandbox`: what the kernel refuses, what goes on working, and the ways out.

mod authority;
mod harms;
mod ordinary;
mod remotes;
mod settings;
mod way_out;

use std::os::unix::net::UnixListener;

use crate::sandbox::{Sandbox, skip};

/// The flags of a session in a sandboxed lane.
const NIGHT: &[&str] = &["--sandbox", "--lane", "night"];

/// `None`, with a word on why, where the kernel cannot confine files.
pub fn confinable(shop: Sandbox) -> Option<Sandbox> {
    let can = enforces(&shop, "writing outside");
    if !can {
        skip("this kernel has no Landlock");
    }
    can.then_some(shop)
}

/// Whether `doctor` has seen this kernel refuse the harm.
fn enforces(shop: &Sandbox, harm: &str) -> bool {
    shop.lk(&["doctor"]).stdout.lines().any(|line| line.contains("refuses") && line.contains(harm))
}

fn lane(shop: &Sandbox) -> Sandbox {
    shop.at("../shop.lanes/night")
}

/// A socket's path may have only 107 bytes, so it is bound through its folder's descriptor.
fn listen(shop: &Sandbox, name: &str) -> UnixListener {
    use std::os::fd::AsRawFd;
    let home = std::fs::File::open(&shop.home).unwrap();
    UnixListener::bind(format!("/proc/self/fd/{}/{name}", home.as_raw_fd())).unwrap()
}
