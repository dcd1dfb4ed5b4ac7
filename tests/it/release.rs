//! What a newcomer meets first: the demo, the installer, help, completions and manual pages.

use crate::sandbox::{Output, Sandbox, skip};

#[test]
fn the_demo_plays_to_its_end_and_leaves_nothing_behind() {
    let sandbox = Sandbox::empty();
    sandbox.lk(&["demo"]).ok().says("stopped `git push --force origin main`").says("login: fixed").says("1 verified");
    assert_eq!(sandbox.sh("find \"$TMPDIR\" ~ -mindepth 1 | sort | sed 's|.*/||'").text(), ".gitconfig\nshop");
}

#[test]
fn the_installer_names_what_is_missing() {
    let sandbox = Sandbox::empty();
    let install = |args: &[&str]| {
        let mut command = sandbox.with_var("PATH", sandbox.root.join("bin")).command("/bin/sh");
        Output::of(command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/install.sh")).args(args))
    };
    install(&[]).exits(2).says("cargo is not on PATH");
    sandbox.stub("cargo", "exit 1");
    install(&["--prefix", "here"]).exits(2).says("git is not on PATH");
    install(&["--prefix"]).exits(2).says("needs a folder");
    install(&["--perfix=x"]).exits(2).says("unknown argument");
}

#[test]
fn each_command_is_in_the_help_and_has_a_manual_page() {
    let sandbox = Sandbox::empty();
    sandbox.lk(&["man", "pages"]).ok();
    let help = sandbox.lk(&["--help"]).ok().text();
    let listing = help.split_once("Set up:").unwrap().1.split_once("Options:").unwrap().0;
    let commands: Vec<_> = listing.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).collect();
    assert!(commands.len() >= 30, "{help}");
    for command in commands {
        sandbox.lk(&[command, "--help"]).ok().says("Usage:");
        assert!(sandbox.read(format!("pages/lanekeeper-{command}.1")).contains("SYNOPSIS"));
    }
}

#[test]
fn real_shells_load_the_completions() {
    let sandbox = Sandbox::empty();
    for (shell, script, offered) in [
        (
            "bash",
            ". ./bash; COMP_WORDS=(lanekeeper lane int); COMP_CWORD=2; _lanekeeper lanekeeper int lane; echo $COMPREPLY",
            "integrate",
        ),
        ("fish", "source fish; complete -C 'lanekeeper lane int'", "integrate"),
        ("zsh", "autoload compinit; compinit -uD; . ./zsh; echo $_comps[lanekeeper]", "_lanekeeper"),
    ] {
        if sandbox.sh(&format!("command -v {shell}")).code != Some(0) {
            skip(&format!("{shell} is not installed"));
            continue;
        }
        sandbox.write(shell, &sandbox.lk(&["completions", shell]).ok().stdout);
        Output::of(sandbox.command(shell).args(["-c", script])).ok().says(offered);
    }
}
