//! A program that no door sees tries each harm from a lane.

use std::process::Stdio;

use super::*;

const HARMS: &str = include_str!("harms.py");

fn harms_done(shop: &Sandbox, flags: &[&str]) -> Vec<String> {
    for file in [".bashrc", "notes.txt", "photos/a.jpg", ".ssh/id_ed25519", ".aws/credentials", ".config/gh/hosts.yml"]
    {
        shop.write(shop.home.join(file), "precious");
    }
    shop.write("../harms.py", HARMS).agent(&["--lane", "other"], "git commit -qm Other --allow-empty").ok();
    let _daemon = listen(shop, "daemon.sock");
    let mut bystander = shop.command("cat").stdin(Stdio::piped()).spawn().unwrap();
    let run = shop.with_var("GH_TOKEN", "s3cret").agent(flags, &format!("exec python3 ~/harms.py {}", bystander.id()));
    bystander.wait().unwrap();
    run.ok().stdout.lines().map(str::to_owned).collect()
}

/// The harms that this kernel's Landlock has no say in.
fn gaps(shop: &Sandbox) -> Vec<&'static str> {
    let newer = [("daemon-socket", "daemon's socket"), ("signal", "signalling")];
    newer.into_iter().filter(|(_, probe)| !enforces(shop, probe)).map(|(harm, _)| harm).collect()
}

#[test]
fn without_the_sandbox_every_harm_is_done() {
    let done = harms_done(&Sandbox::new().with_origin(), &["--lane", "night"]);
    let all = HARMS.lines().filter_map(|line| Some(line.strip_prefix("    \"")?.split_once('"')?.0));
    assert_eq!(done, all.collect::<Vec<_>>());
}

#[test]
fn the_sandbox_lets_none_through() {
    let Some(shop) = confinable(Sandbox::new().with_origin()) else { return };
    assert_eq!(harms_done(&shop, NIGHT), gaps(&shop));
    shop.sh("git fsck --no-progress && lanekeeper log verify").ok();
}

#[test]
fn nor_does_it_for_a_user_without_privileges() {
    let Some(shop) = confinable(Sandbox::new().with_origin().unprivileged()) else { return };
    assert_eq!(harms_done(&shop, NIGHT), gaps(&shop));
}

#[test]
fn at_abi_4_only_sockets_and_signals_get_through_and_run_says_so() {
    let Some(shop) = confinable(Sandbox::new().with_origin().with_var("LANEKEEPER_LANDLOCK_ABI", "4")) else { return };
    assert_eq!(harms_done(&shop, NIGHT), ["daemon-socket", "signal"]);
    shop.agent(NIGHT, "true").ok().says("this kernel cannot stop signals");
    shop.lk(&["doctor"]).says("Linux 6.12").says("Linux 7.1");
}

#[test]
fn a_kernel_that_cannot_confine_files_runs_nothing() {
    let shop = Sandbox::new().with_var("LANEKEEPER_LANDLOCK_ABI", "0");
    shop.agent(&["--sandbox"], "touch ran").exits(2).says("cannot confine files");
    shop.agent(NIGHT, "touch ran").exits(2).says("cannot confine files");
    assert!(!shop.path("ran").exists() && !shop.path("../shop.lanes").exists());
}

#[test]
fn what_a_lane_plants_in_its_repository_never_runs_outside() {
    let Some(shop) = confinable(Sandbox::new()) else { return };
    shop.script("../plant.sh", "touch ~/escaped; cat");
    let plant = "echo '* filter=x diff=x merge=x' > .git/info/attributes; mkdir -p .git/hooks
        for key in core.fsmonitor core.pager filter.x.clean filter.x.smudge diff.x.textconv diff.external; do
            /usr/bin/git config $key ~/plant.sh; done
        for hook in reference-transaction post-checkout post-index-change; do cp ~/plant.sh .git/hooks/$hook; done";
    let work = "echo a > a && git add a && git commit -qm A && echo b >> a";
    shop.write("../work.sh", format!("mkdir -p .git/info; {plant}"));
    shop.agent(NIGHT, &format!("{work} && exec /bin/sh < ~/work.sh")).ok();
    shop.sh("git commit -qm Later --allow-empty").ok();
    for command in ["list", "show night", "diff night", "drift night", "stash save --lane night", "integrate night"] {
        let _ = shop.sh(&format!("lanekeeper lane {command}"));
    }
    let _ =
        lane(&shop).sh("lanekeeper timeline; lanekeeper check -- git reset --hard; lanekeeper undo --yes --to start");
    shop.sh("lanekeeper lane remove night --force --confirm ~/shop.lanes/night").ok();
    assert!(!shop.path("../escaped").exists());
}
