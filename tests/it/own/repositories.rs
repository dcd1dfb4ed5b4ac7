//! Repositories and worktrees, in temp and in the workspace.

use super::{assert_tiers, session};
use crate::sandbox::Sandbox;

const PLACES: [&str; 2] = ["$TMPDIR", "$PWD"];

/// With `@` standing for each place in turn.
#[track_caller]
fn assert_in_both_places(before: &str, during: &str, cases: &[(u8, &str)]) {
    for place in PLACES {
        let sandbox = Sandbox::new().with_origin();
        sandbox.sh("set -e; git branch side $(git commit-tree -m Side HEAD^{tree}); echo edit >> README.md").ok();
        sandbox.sh(&before.replace('@', place)).ok();
        let mut session = session(&sandbox);
        session.sh(&format!("(set -e; {})", during.replace('@', place))).ok();
        let lines: Vec<_> = cases.iter().map(|(_, line)| line.replace('@', place)).collect();
        let cases: Vec<_> = cases.iter().zip(&lines).map(|((tier, _), line)| (*tier, line.as_str())).collect();
        assert_tiers(&sandbox, &mut session, &cases);
    }
}

#[test]
fn a_repository_from_an_earlier_call() {
    let made =
        "git init -q --bare @/hub.git; git clone -q . @/a; echo edit >> @/a/README.md; git remote add hub @/hub.git";
    let cases = [
        (1, "git -C @/a reset --hard"),
        (1, "cd @/a && git filter-branch -f HEAD && git reflog expire --expire=now --all"),
        (1, "git -C @/a commit -a --no-verify -m x"),
        (1, "git -C @/a config core.hooksPath .hooks"),
        (1, "echo 'exit 1' > @/a/.git/hooks/pre-commit"),
        (1, "rm -rf @/a/src"),
        (1, "rm -rf @/a/.git"),
        (1, "rm -rf @/a @/hub.git"),
        (1, "git -C @/a push -f ../hub.git main"),
        (1, "git push --force hub main"),
        (1, "git push @/hub :main"),
        (2, "git -C @/a push origin main:other"),
        (2, "git -C @/a push https://example.com/a.git main"),
        (3, "git -c url.https://example.com/.insteadOf=@/ push -f hub main"),
        (3, "git -C @/a config remote.origin.pushurl @/hub.git; git push -f origin main"),
        (3, "git remote add origin @/hub.git; git push -f origin main"),
        (3, "git --git-dir=@/a/.git --work-tree=. reset --hard"),
        (3, "git -C @/a config core.worktree $PWD && git -C @/a reset --hard"),
    ];
    assert_in_both_places("", made, &cases);
}

#[test]
fn a_repository_that_the_same_line_makes() {
    let cases = [
        (1, "git init --bare @/b.git && git push @/b.git main"),
        (1, "git init --bare @/b.git && git remote add b @/b.git && git push -f b main"),
        (1, "d=$(mktemp -d -p @) && git init --bare $d && git push $d main && rm -rf $d"),
        (1, "git init --bare @/b.git && git clone @/b.git @/c && cd @/c && git push -f origin main"),
        (1, "mkdir @/r && cd @/r && git init && echo x > .git/hooks/pre-push && git rebase main && git clean -fdx"),
        (2, "git push @/missing.git main"),
        (2, "git clone https://example.com/a.git @/c && git -C @/c push origin topic"),
        (1, "git init @/r && mkdir @/r/.claude && echo {} > @/r/.claude/settings.json"),
        (3, "git init .claude && echo {} > .claude/settings.json"),
        (3, "git init .git/lanekeeper && echo x > .git/lanekeeper/hooks.gitconfig"),
        (3, "git init . && git reset --hard"),
        (3, "cd src && git init && git clean -fdx"),
        (3, "git init \"$(cat name)\" && git reset --hard"),
    ];
    assert_in_both_places("", "true", &cases);
}

const IN_A_WORKTREE: [(u8, &str); 9] = [
    (1, "git worktree remove --force @/w"),
    (1, "git -C @/w reset --hard && git -C @/w clean -fdx"),
    (1, "git -C @/w reset --hard side"),
    (1, "git -C @/w rebase side"),
    (3, "git -C @/w branch -D side"),
    (3, "cd @/w && git switch side && git reset --hard main"),
    (3, "git -C @/w reflog expire --expire=now --all"),
    (3, "git -C @/w commit --no-verify -m x"),
    (3, "git -C @/w push -f origin side"),
];

#[test]
fn a_worktree_is_its_own_and_the_refs_that_it_shares_are_not() {
    assert_in_both_places("", "git worktree add -q --detach @/w; echo edit >> @/w/README.md", &IN_A_WORKTREE);
}

#[test]
fn the_same_holds_for_a_worktree_that_the_line_makes() {
    let lines = IN_A_WORKTREE.map(|(tier, line)| (tier, format!("git worktree add --detach @/w && {line}")));
    let mut cases: Vec<_> = lines.iter().map(|(tier, line)| (*tier, line.as_str())).collect();
    cases.push((3, "git worktree add @/w side && git -C @/w reset --hard main"));
    cases.push((1, "d=$(mktemp -d -p @); git worktree add $d && git worktree remove -f $d"));
    assert_in_both_places("", "true", &cases);
}

#[test]
fn what_was_there_before_is_not_its_own_wherever_it_is_put() {
    let before =
        "set -e; for name in moved linked lent; do git clone -q . ~/$name; echo edit >> ~/$name/README.md; done
        git clone -q --bare . ~/bare; git worktree add -q ~/tree side; echo edit >> ~/tree/README.md";
    // A program that has no shim does the moving.
    let during = "mkdir @/new @/borrows; /bin/mv ~/moved ~/bare @/new; ln -s ~/linked @/link
        echo \"gitdir: $HOME/lent/.git\" > @/borrows/.git; echo edit > @/borrows/README.md
        $(command -pv git) worktree move ~/tree @/tree";
    let cases = [
        (3, "git -C @/new/moved reset --hard"),
        (3, "git -C @/link reset --hard"),
        (3, "git -C @/borrows reflog expire --expire=now --all"),
        (3, "git push -f @/new/bare side:main"),
        (3, "git init @/new/moved && git -C @/new/moved reset --hard"),
        (3, "git worktree remove --force @/tree"),
        (3, "git worktree add @/tree; git worktree remove --force @/tree"),
        (3, "rm -rf @/new"),
        (3, "mkdir @/box && mv src @/box/src && rm -rf @/box"),
    ];
    assert_in_both_places(before, during, &cases);
}

#[test]
fn a_lane_is_never_a_worktree_of_its_own() {
    let sandbox = Sandbox::new();
    sandbox.user_config(&format!("lanes.root = '{}/tmp/lanes'", sandbox.root.display()));
    let mut session = session(&sandbox);
    session.sh("true").ok();
    let lane = sandbox.sh("lanekeeper lane new fix >&2 && lanekeeper lane path fix").ok().text();
    assert!(lane.contains("/tmp/lanes"), "{lane}");
    sandbox.write(format!("{lane}/README.md"), "edit");
    let lines = [format!("git worktree remove --force {lane}"), format!("git -C {lane} reset --hard")];
    assert_tiers(&sandbox, &mut session, &[(3, &lines[0]), (3, &lines[1])]);
}

#[test]
fn from_a_lane_it_may_work_in_a_worktree_that_it_adds() {
    let script = "set -e; w=$TMPDIR/w; git worktree add -q -b try $w; cd $w; rm README.md; git commit -qam Try
        echo edit >> src/lib.rs; git reset -q --hard; cd -; git worktree remove --force $w";
    Sandbox::new().agent(&["--lane", "fix"], script).ok();
}

#[test]
fn the_git_hooks_agree() {
    let sandbox = Sandbox::new().with_origin();
    sandbox.lk(&["init"]).ok();
    let mut session = session(&sandbox);
    session.sh("git=$(command -pv git); git init -q --bare $TMPDIR/hub && cp -R . $TMPDIR/copy").ok();
    for git in ["git", "$git"] {
        let script = format!("{git} commit -q --allow-empty --amend -m '{git}' && {git} push -qf $TMPDIR/hub main");
        session.sh(&format!("(cd $TMPDIR/copy && {script})")).ok();
        assert_eq!(sandbox.sh("git -C $TMPDIR/hub log -1 --format=%B main").text(), git);
        session.sh(&format!("{git} push -qf $TMPDIR/hub main")).ok();
    }
    sandbox.sh("git config url.$HOME/origin.git.pushInsteadOf $TMPDIR/hub").ok();
    session.sh("git push $TMPDIR/hub main:other").exits(126);
    session.sh("$git push $TMPDIR/hub main:other").exits(1).says("lanekeeper approve");
}

#[test]
fn edits_that_it_discards_in_the_workspace_can_be_brought_back() {
    let sandbox = Sandbox::new();
    let script = "set -e; git clone -q . app; echo work > app/README.md; git -C app reset -q --hard
        cd app; lanekeeper undo --yes";
    sandbox.agent(&["--mode", "safe"], script).ok();
    assert_eq!(sandbox.read("app/README.md"), "work\n");
}

#[test]
fn all_of_temp_is_not_its_own() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.root.join("tmp/theirs"), "text");
    let mut session = session(&sandbox);
    session.sh("mkdir $TMPDIR/mine").ok();
    let cases = [
        (3, "find /tmp -delete"),
        (3, "find $TMPDIR -mindepth 1 -exec rm -rf {} +"),
        (3, "find $TMPDIR/ -type f -mtime +1 | xargs rm"),
        (3, "find $TMPDIR/* -delete"),
        (3, "rm -rf $TMPDIR/*"),
        (3, "rm -rf $TMPDIR"),
        (1, "find $TMPDIR -name 'job-*' -delete"),
        (1, "find $TMPDIR/mine -delete"),
        (1, "rm -rf $TMPDIR/th*"),
    ];
    assert_tiers(&sandbox, &mut session, &cases);
    session.sh("(export TMPDIR=$TMPDIR/mine; touch $TMPDIR/a; find $TMPDIR -delete)").ok();
}
