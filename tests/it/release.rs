//! What a newcomer meets first: the demo, the installer, help, completions and manual pages.

use crate::sandbox::{BINARY, Output, Sandbox, skip};

const SOURCE: &str = env!("CARGO_MANIFEST_DIR");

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
        Output::of(command.arg(format!("{SOURCE}/install.sh")).args(args))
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

const TARGET: &str = "aarch64-unknown-linux-gnu";

/// Has the real script pack this binary, as if cargo had just built it. Returns the archive's path.
fn archive(sandbox: &Sandbox) -> String {
    let built = format!("$CARGO_TARGET_DIR/{TARGET}/release");
    sandbox.stub("cargo", &format!("mkdir -p \"{built}\" && cp {BINARY} \"{built}\""));
    sandbox.stub("rustc", "echo none");
    let packer = sandbox.with_var("CARGO_TARGET_DIR", sandbox.home.join("my build"));
    let path = packer.sh(&format!("{SOURCE}/release/archives {TARGET}")).ok().text();
    sandbox.stub("cargo", "exit 1").stub("cc", "exit 1");
    path
}

#[test]
fn an_archive_installs_with_no_compiler_and_only_if_it_is_whole() {
    let sandbox = Sandbox::empty();
    let sandbox = sandbox.with_var("ARCHIVE", archive(&sandbox));
    // The installer that comes in the archive needs nothing beside it.
    sandbox.sh("tar -xzf \"$ARCHIVE\" --strip-components 1 && ./install.sh --from \"$ARCHIVE\"").ok();
    sandbox.sh("~/.local/bin/lanekeeper demo && test -s ~/.local/share/man/man1/lanekeeper.1").ok();

    let install = |before: &str| sandbox.sh(&format!("{before} && ./install.sh --from=bad.tgz"));
    install(":").exits(2).says("no file bad.tgz");
    install("head -c 100000 \"$ARCHIVE\" >bad.tgz").exits(2).says("not checked").says("bad.tgz");
    install("cp \"$ARCHIVE.sha256\" bad.tgz.sha256").exits(2).says("does not match");
    install("rm bad.tgz.sha256; tar -czf bad.tgz README.md").exits(2).says("no whole release archive");
    install("echo 'exit 1' >lanekeeper; tar -czf bad.tgz lanekeeper").exits(2).says("does not run on");
    assert_eq!(sandbox.sh("~/.local/bin/lanekeeper --version >&2 && ls -A ~/.local/bin").ok().text(), "lanekeeper");
}

#[test]
fn binstall_names_the_archive_and_the_binary_in_it() {
    let sandbox = Sandbox::empty();
    let path = archive(&sandbox);
    let listing = sandbox.with_var("ARCHIVE", &path).sh("tar -tzf \"$ARCHIVE\"").ok().text();
    let manifest: toml::Value = toml::from_str(include_str!("../../Cargo.toml")).unwrap();
    let usual = &manifest["package"]["metadata"]["binstall"];
    let blanks =
        [("name", "lanekeeper"), ("bin", "lanekeeper"), ("version", env!("CARGO_PKG_VERSION")), ("target", TARGET)];
    for table in [usual, &usual["overrides"]["aarch64-unknown-linux-musl"]] {
        let fill = |text: String, (name, value): &(&str, &str)| text.replace(&format!("{{ {name} }}"), value);
        let [url, binary] =
            ["pkg-url", "bin-dir"].map(|key| blanks.iter().fold(table[key].as_str().unwrap().into(), fill));
        assert_eq!(url.rsplit('/').next(), path.rsplit('/').next());
        assert!(listing.lines().any(|line| line == binary), "{binary} is not in {listing}");
    }
}
