//! `pr`, through the real `gh` and `glab`, against forges on loopback.

pub mod github;
mod gitlab;

use crate::sandbox::Sandbox;

const SECRET: &str = "ghp_0123456789abcdefghijklmnopqrstuvwxyzAB";

/// A repository on branch `topic`, whose `origin` claims to be at `host` and is pushed to a folder.
fn on_topic(host: &str) -> Sandbox {
    let sandbox = Sandbox::new().with_origin();
    let remote =
        format!("git remote set-url origin git@{host}:acme/shop.git && git remote set-url --push origin ~/origin.git");
    sandbox.sh(&format!("{remote} && git switch -qc topic && echo 1 > a && git add a && git commit -qm 'Add a'")).ok();
    sandbox
}

/// An `ssh` for which `work`, `github-work` and `code.work` are `host`, and whose every push goes to `origin`'s folder.
fn with_ssh_aliases(sandbox: &Sandbox, host: &str) {
    sandbox.write("../.ssh/config", format!("Host work github-work code.work\n  HostName {host}\n"));
    // The real one takes its home from the system, and not from `HOME`.
    let settings = "[ \"$1\" = -G ] && exec /usr/bin/ssh -F ~/.ssh/config \"$@\"";
    sandbox.stub("ssh", &format!("{settings}\nexec git receive-pack ~/origin.git"));
}

fn is_pushed(sandbox: &Sandbox) -> bool {
    sandbox.sh("git -C ../origin.git rev-parse -q --verify topic").code == Some(0)
}

#[test]
fn a_missing_tool_is_an_error_and_nothing_is_pushed() {
    for (host, tool) in [("github.localhost", "gh"), ("gitlab.localhost", "glab")] {
        let sandbox = on_topic(host);
        sandbox.sh("ln -s \"$(command -v git)\" ../../bin/git").ok();
        let bare = sandbox.with_var("PATH", sandbox.root.join("bin"));
        for command in ["create", "status", "checks"] {
            assert_eq!(bare.lk(&["pr", command, "--json"]).exits(2).says(&format!("{tool} is not on PATH")).stdout, "");
        }
        assert!(!is_pushed(&sandbox));
    }
}

#[test]
fn a_remote_that_is_no_known_forge_is_an_error_with_the_fix() {
    Sandbox::new().lk(&["pr", "status"]).exits(2).says("no remote `origin`");
    Sandbox::new().with_origin().lk(&["pr", "status"]).exits(2).says("--repo HOST/OWNER/NAME");
    let sandbox = on_topic("code.localhost");
    sandbox.lk(&["pr", "status"]).exits(2).says("git config lanekeeper.forge");
    sandbox.stub("glab", "echo 'not json'").sh("git config lanekeeper.forge gitlab").ok();
    sandbox.lk(&["pr", "status"]).exits(2).says("glab's answer is not what was expected");
}

#[test]
fn a_host_that_a_tool_is_logged_in_to_is_that_tools() {
    for (tool, file, text) in [
        ("gh", "gh/hosts.yml", "code.localhost:\n  user: me\n"),
        ("glab", "glab-cli/config.yml", "\u{feff}hosts:\r\n  code.localhost:\r\n    subfolder:\r\n    user: me\r\n"),
    ] {
        let sandbox = on_topic("code.localhost");
        sandbox.stub(tool, "echo \"$*\" >&2; exit 1").write(format!("../.config/{file}"), text);
        sandbox.lk(&["pr", "status"]).exits(2).says(&format!("{tool} failed")).says("code.localhost");
    }
}

#[test]
fn what_cannot_be_proposed_is_refused_before_the_forge_is_asked() {
    let sandbox = on_topic("github.localhost");
    sandbox.stub("gh", "touch ~/asked");
    sandbox.lk(&["pr", "create", "--base", "topic"]).exits(2).says("into itself");
    sandbox.lk(&["pr", "create", "--title", " "]).exits(2).says("title is empty");
    sandbox.lk(&["pr", "comment", "7"]).exits(2).says("comment is empty");
    sandbox.sh("git switch -qc idle main && lanekeeper pr create").exits(2).says("no commit that main lacks");
    sandbox.sh("git switch -q --detach && lanekeeper pr create").exits(2).says("detached");
    assert!(!sandbox.path("../asked").exists());
}
