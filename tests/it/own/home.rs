//! The person's home is the one that the session began with.

use super::{assert_tiers, session};
use crate::sandbox::Sandbox;

#[test]
fn a_home_that_a_script_sets_is_an_ordinary_folder() {
    let sandbox = Sandbox::new();
    let mut session = session(&sandbox);
    for home in ["$TMPDIR/home", "$PWD/home"] {
        let script = format!(
            "(set -e; export HOME={home}; mkdir -p ~/.config/lanekeeper; touch ~/.config/lanekeeper/config.toml
            git config --global user.name Test; GIT_CONFIG_GLOBAL=~/other git config --global user.name Other
            rm ~/.config/lanekeeper/config.toml ~/.gitconfig ~/other; chmod -R 700 ~; sh -c 'rm -rf ~')"
        );
        assert_eq!(session.sh(&script).ok().stderr, "");
    }
    assert_eq!(sandbox.sh("git config user.name").text(), "Dev");
}

#[test]
fn the_real_home_stays_guarded_under_another() {
    let sandbox = Sandbox::new();
    sandbox.user_config("").write("../.aws/credentials", "placeholder").write("../.config/git/config", "");
    let mut session = session(&sandbox);
    session.sh("export REAL=$HOME HOME=$TMPDIR/home; mkdir ~").ok();
    let cases = [
        (1, "rm -rf ~"),
        (1, "git config --global user.name Test"),
        (3, "rm -rf $REAL"),
        (3, "cat $REAL/.aws/credentials"),
        (3, "echo >> $REAL/.gitconfig"),
        (3, "echo >> $REAL/.config/lanekeeper/config.toml"),
        (3, "HOME=$REAL git config --global user.name Test"),
        (3, "HOME=$REAL/. git config --global user.name Test"),
        (3, "XDG_CONFIG_HOME=$REAL/.config git config --global user.name Test"),
        (3, "git config --system user.name Test"),
    ];
    assert_tiers(&sandbox, &mut session, &cases);
    session.sh("lanekeeper run -- lanekeeper check -- 'echo >> $REAL/.gitconfig'").exits(1).says("git's config");
}

#[test]
fn a_key_in_a_home_of_the_sessions_own_is_an_ordinary_file() {
    let line = "bash -c 'export HOME=$(mktemp -d); mkdir ~/.ssh; echo k > ~/.ssh/id_rsa; cat ~/.ssh/id_rsa'";
    assert_eq!(Sandbox::new().agent(&[], line).ok().text(), "k");
}
