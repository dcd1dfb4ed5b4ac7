//! Everyday programs that replace files: they are saved first, and never stopped for it.

use super::*;

const SAFE: &[&str] = &[];

/// An edit, an untracked file and an ignored one, with patches and archives in `~` that replace them.
fn with_work() -> Sandbox {
    let sandbox = Sandbox::new();
    let script = "echo .env >> .gitignore && git add .gitignore && git commit -qm Ignore \
        && mkdir -p ~/top/src && cd ~/top && for f in notes .env src/lib.rs; do echo theirs > $f; done \
        && tar cf ~/in.tar . && tar czf ~/in.tgz -C ~ top && zip -qr ~/in.zip . && tar cJf ~/in.txz . && cd - \
        && echo mine >> src/lib.rs && git diff > ~/edit.patch && printf 'b\\na\\n' > notes && echo SECRET > .env";
    sandbox.sh(script).ok();
    sandbox
}

#[test]
fn edits_in_place_are_undone() {
    let sandbox = with_work();
    for line in [
        "sed -i d src/lib.rs README.md",
        "perl -ni -e 1 notes",
        "sort -o notes notes",
        "find . -name notes | xargs sed -i d",
        "sed -i d $(echo src/lib.rs | rev | rev)",
        "patch -sRp1 < ~/edit.patch",
        "cd src && git apply -R ~/edit.patch",
        "git merge-file --theirs notes README.md .env",
    ] {
        round_trip(&sandbox, SAFE, &format!("bash -c '{line}'"));
    }
    sandbox.stub("prettier", "echo formatted > \"$2\"");
    round_trip(&sandbox, SAFE, "bash -c 'prettier --write notes'");
}

#[test]
fn writers_are_undone_with_only_their_own_shims() {
    let sandbox = with_work();
    sandbox.sh("ln -s notes link && echo theirs | gzip > notes.gz").ok();
    for line in [
        "cp README.md .env",
        "install README.md .env",
        "echo x | tee .env",
        "ln -sf README.md .env",
        "ln -sfn README.md link",
        "patch -sRp1 -i ~/edit.patch",
        "tar xf ~/in.tar",
        "tar xzf ~/in.tgz --strip-components 1",
        "tar xf ~/in.txz",
        "cat ~/in.tar | tar x",
        "unzip -qo ~/in.zip",
        "gunzip -f notes.gz",
    ] {
        round_trip(&sandbox, SAFE, line);
    }
}

#[test]
fn a_writer_s_shim_judges_only_if_the_config_adds_it() {
    let sandbox = with_work();
    sandbox.agent(SAFE, "cp notes ~/top/notes").ok();
    sandbox.user_config("[shims]\nadd = ['cp']");
    sandbox.agent(SAFE, "cp .env ~/top/notes").exits(126);
}

#[test]
fn a_precaution_is_never_a_reason_to_stop() {
    let sandbox = with_work();
    sandbox.user_config("[snapshots]\nmax_file = '1 KB'").write("notes", "long\n".repeat(1000));
    let line = "sed -i s/long/short/ notes; rm .env";
    sandbox.lk(&["check", "--", line]).ok().says("It leaves out notes");
    sandbox.agent(SAFE, &format!("bash -c '{line}'; tar xf ~/in.tar; cp README.md notes")).ok();
}

#[test]
fn only_what_an_archive_names_is_saved_and_a_damaged_one_is_guessed_at() {
    let sandbox = with_work();
    sandbox
        .write("other", "x")
        .sh("head -c 40 ~/in.tgz > ~/cut.tgz; head -c 40 ~/in.zip > ~/cut.zip; mkfifo ~/pipe")
        .ok();
    let names_other = |line: &str| sandbox.lk(&["check", "--json", "--", line]).ok().stdout.contains("\"other\"");
    assert!(
        !names_other("tar xf ~/in.tar") && !names_other("unzip ~/in.zip") && !names_other("git apply ~/edit.patch")
    );
    for line in ["tar xf ~/cut.tgz", "unzip ~/cut.zip", "tar xf ~/pipe", "git apply ~/cut.zip"] {
        assert!(names_other(line), "{line}");
    }
}

#[test]
fn many_committed_files_are_not_copied() {
    let sandbox = Sandbox::new();
    sandbox.sh("for n in $(seq 30); do echo $n > src/f$n; done; git add -A; git commit -qm Many").ok();
    let at_risk = &sandbox.lk(&["check", "--json", "--", "sed -i d src/*"]).ok().json()["at_risk"];
    assert_eq!(at_risk["bytes"], 0);
    round_trip(&sandbox, SAFE, "bash -c 'sed -i d src/*'");
}

#[test]
fn a_move_is_undone_on_both_sides() {
    let sandbox = with_work();
    sandbox.write("src/notes", "older\n");
    for line in ["mv notes .env", "mv notes .env README.md src", "mv -t src notes", "git mv -f README.md src/lib.rs"] {
        round_trip(&sandbox, SAFE, line);
    }
}

#[test]
fn an_operation_that_was_given_up_can_go_on() {
    let history = "git checkout -qb side && echo 1 > one && git add one && git commit -qm One \
        && echo side > README.md && git commit -qam Side && git format-patch -q -2 -o ~/mail \
        && git checkout -q main && echo 2 > two && echo main > README.md && git add -A && git commit -qm Main";
    for (start, endings) in [
        ("rebase side", "--abort --skip --quit"),
        ("rebase --apply side", "--abort"),
        ("merge side", "--abort --quit"),
        ("cherry-pick main..side", "--abort --skip --quit"),
        ("am -3 ~/mail/*", "--abort --skip"),
    ] {
        let (sandbox, verb) = (Sandbox::new(), start.split(' ').next().unwrap());
        sandbox.sh(&format!("{history}; git {start}; echo resolved > README.md; git add README.md")).ok();
        let before = (state(&sandbox), sandbox.sh("git status").stdout);
        for ending in endings.split(' ') {
            sandbox.agent(LOCAL_AUTO, &format!("git {verb} {ending}")).ok();
            undo(&sandbox).ok();
            assert_state(&sandbox, &before.0, &format!("after {start} and {ending}"));
            assert_eq!(sandbox.sh("git status").stdout, before.1, "after {start} and {ending}");
        }
        sandbox.sh(&format!("GIT_EDITOR=true git {verb} --continue && test -f one -a -f two")).ok();
        assert_eq!(sandbox.sh("git branch --show-current; git show HEAD:README.md").stdout, "main\nresolved\n");
    }
}

#[test]
fn a_submodule_comes_back_with_its_work() {
    let sandbox = Sandbox::new();
    let script = "git clone -q . ~/inner && git -c protocol.file.allow=always submodule -q add ~/inner sub \
        && git commit -qm Sub && echo edit >> sub/README.md && echo only > sub/new";
    sandbox.sh(script).ok();
    for line in ["git submodule update -f", "git rm -qf sub"] {
        round_trip(&sandbox, LOCAL_AUTO, line);
    }
    let before = state(&sandbox);
    sandbox.agent(LOCAL_AUTO, "git submodule deinit -f --all").ok();
    undo(&sandbox).ok();
    assert_state(&sandbox, &before, "after deinit");
}

#[test]
fn what_git_drops_without_a_word_is_undone() {
    let sandbox = Sandbox::new().with_origin();
    sandbox.sh("git tag mine $(git commit-tree -m Tagged -p HEAD HEAD^{tree}); git fetch -q").ok();
    for line in ["git fetch -pP origin", "git -c fetch.prune=true -c fetch.pruneTags=true fetch"] {
        round_trip(&sandbox, SAFE, line);
    }
    sandbox.sh("echo .env >> .git/info/exclude; echo SECRET > src/.env").ok();
    sandbox.agent(SAFE, "git sparse-checkout set docs && test ! -e src && git sparse-checkout disable").ok();
    undo(&sandbox).ok();
    assert_eq!(sandbox.read("src/.env"), "SECRET\n");

    sandbox.sh("echo staged > README.md; git add README.md; echo later > README.md").ok();
    round_trip(&sandbox, SAFE, "git reset -q");

    sandbox.sh("echo hidden > src/lib.rs; git update-index --assume-unchanged src/lib.rs").ok();
    sandbox.agent(SAFE, "git stash -q").ok();
    undo(&sandbox).ok();
    assert_eq!(sandbox.read("src/lib.rs"), "hidden\n");
}

#[test]
fn an_ignored_file_that_a_pull_replaces_is_saved() {
    let sandbox = Sandbox::new().with_origin();
    let script = "git clone -q $(git remote get-url origin) ~/other && echo .env >> .git/info/exclude && echo SECRET > .env \
        && cd ~/other && echo theirs > .env && git add -f .env && git commit -qm Oops && git push -q";
    sandbox.sh(script).ok();
    sandbox.agent(LOCAL_AUTO, "git pull -q origin main && grep theirs .env").ok();
    undo(&sandbox).ok();
    assert_eq!(sandbox.read(".env"), "SECRET\n");
}

#[test]
fn a_moved_worktree_outlives_pruning() {
    let sandbox = Sandbox::new();
    let script = "git worktree add -q --detach ~/old && cd ~/old && git commit -q --allow-empty -m Only \
        && echo staged > new && git add new && rm new && mv ~/old ~/moved";
    sandbox.sh(script).ok();
    sandbox.agent(SAFE, "git worktree prune").ok();
    collect_garbage(&sandbox);
    undo(&sandbox).ok();
    assert_eq!(sandbox.sh("cd ~/moved; git log -1 --format=%s; git show :new").stdout, "Only\nstaged\n");
}
