//! The ways of making one commit.

use super::*;

#[test]
fn a_commit_names_only_what_is_known() {
    with_each_git(|sandbox| {
        let flags = ["--agent", "ada", "--role", "coder", "--model", "m1", "--mission", "pay", "--task", "T-1"];
        sandbox.agent(&flags, "edit a.txt 5 five && git commit -qam One").ok();
        let keys = || person(sandbox, "git log -1 --format='%(trailers:keyonly,separator=%x20)'");
        assert_eq!(keys(), "Agent-Name Agent-Role Agent-Model Agent-Session Agent-Mission Agent-Task Agent-Seal");
        assert_eq!(head(sandbox)["claims"]["mission"], "pay");

        sandbox.agent(&["--agent", "ada"], "edit a.txt 6 six && git commit -qam Two").ok();
        assert_eq!(keys(), "Agent-Name Agent-Session Agent-Seal");
        assert_eq!(statuses(sandbox, "HEAD"), ["verified", "verified", "unsealed"]);
    });
}

#[test]
fn every_form_of_commit_is_sealed_before_git_makes_it() {
    for format in ["sha1", "sha256"] {
        with_each_git_and(&format!("--object-format={format}"), |sandbox| {
            sandbox.stub("write-title", r#"{ echo Edited; cat "$1"; } >~/edited && cat ~/edited >"$1""#);
            let commits = [
                "git add a.txt; git commit -m Staged",
                "git commit -am All",
                "edit b.txt 1 other; git add b.txt; git commit -m Path -- a.txt",
                "git commit -m Include -i a.txt",
                "echo 'From a file' >../m; git commit -aF ../m",
                "git commit -asm Signed-off",
                "GIT_EDITOR=write-title git commit -av",
                "GIT_EDITOR=write-title git -c core.commentChar=';' commit -av",
                "GIT_EDITOR=write-title git commit -av --cleanup=scissors",
                "git commit -am '#12 starts like a comment'",
                "git commit -am --amend",
                "git commit -am Author --author 'Other One <other@example.com>'",
                "git commit -a --fixup HEAD",
                "git commit -aC HEAD",
                "echo new >n.txt; git add -N n.txt; git add a.txt; git commit -m Intent",
                "git checkout a.txt; git commit --allow-empty -m Empty",
                "mkdir -p d; cd d; git commit -am Below; cd ..",
                "git checkout --orphan other; git commit -am Root",
            ];
            let each = commits.iter().enumerate().map(|(n, commit)| format!("edit a.txt 5 v{n}; {commit}\n"));
            agent(sandbox, &each.collect::<String>());
            assert_eq!(statuses(sandbox, "main")[..commits.len() - 1], vec!["verified"; commits.len() - 1]);
            assert_sealed_by(sandbox, "ada");
            assert_sealed_in_advance(sandbox);
        });
    }
}

#[test]
fn a_commit_that_skips_the_message_check_is_still_sealed() {
    with_each_git(|sandbox| {
        // Past the shim, which would stop it.
        let git = sandbox.root.join("bin/git");
        agent(sandbox, &format!("edit a.txt 5 five; {} commit -anm Quick", git.display()));
        assert_sealed_by(sandbox, "ada");
        assert_sealed_in_advance(sandbox);
    });
}

#[test]
fn others_trailers_stay_in_the_one_block_and_typed_claims_do_not() {
    with_each_git(|sandbox| {
        let trailers = "--trailer 'Fixes: #7' --trailer 'Agent-Name: someone' --trailer 'Agent-Logs-Url: x'";
        agent(sandbox, &format!("edit a.txt 5 five; git commit -asm One {trailers}"));
        assert_sealed_by(sandbox, "ada");
        let keys = person(sandbox, "git log -1 --format='%(trailers:keyonly,separator=%x20)'");
        assert!(keys.starts_with("Signed-off-by Fixes Agent-Logs-Url Agent-Name"), "{keys}");
    });
}

#[test]
fn an_empty_message_still_aborts() {
    with_each_git(|sandbox| {
        sandbox.write("../template", "Title here\n");
        sandbox.stub("drop-title", r#"sed 1d "$1" >~/edited && cat ~/edited >"$1""#);
        agent(sandbox, "edit a.txt 4 four; git commit -qam One; edit a.txt 5 five; git add a.txt");
        let before = person(sandbox, "git rev-parse HEAD");
        for commit in [
            "git commit",
            "git commit -v",
            "git commit -s",
            "git commit -m ''",
            "GIT_EDITOR=: git commit -v",
            "git -c core.commentChar=auto commit -v",
            "git -c core.commentChar=';' commit -v",
            "git commit --cleanup=strip -m '# only this'",
            "git commit -t ../template",
            "GIT_EDITOR=drop-title git commit --amend",
        ] {
            agent_named(sandbox, "ada", commit).exits(1).says("Aborting commit");
        }
        assert_eq!(person(sandbox, "git rev-parse HEAD"), before);
    });
}

#[test]
fn a_message_that_could_not_be_sealed_in_advance_is_sealed_afterwards() {
    with_each_git(|sandbox| {
        sandbox.write("../template", "Title\n").stub("add-body", r#"printf '\nBody\n' >>"$1""#);
        let script = "edit a.txt 5 five; GIT_EDITOR=add-body git commit -qat ../template";
        let said = agent_named(sandbox, "ada", script);
        assert_sealed_by(sandbox, "ada");
        said.ok().says(&person(sandbox, "git rev-parse --short=10 HEAD"));

        agent(sandbox, "edit a.txt 6 six; git commit -qa --allow-empty-message -m ''");
        assert_eq!(head(sandbox)["status"], "verified");
        assert_eq!(person(sandbox, "git status --porcelain; git fsck --no-dangling 2>&1"), "");
    });
}

#[test]
fn the_repositorys_hooks_may_change_the_commit_and_never_see_a_seal() {
    with_each_git(|sandbox| {
        sandbox.script(".git/hooks/pre-commit", "edit b.txt 1 formatted; git add b.txt");
        let lint =
            r#"! grep -q '.\{100\}' "$1" && edit b.txt 2 late && git add b.txt && printf '\nChange-Id: I1\n' >>"$1""#;
        sandbox.script(".git/hooks/commit-msg", lint);
        agent(sandbox, "edit a.txt 5 five; git add a.txt; git commit -m One; git commit --amend --no-edit");
        assert_sealed_by(sandbox, "ada");
        assert_eq!(person(sandbox, "git log -1 --format='%(trailers:key=Change-Id,valueonly)' | sort -u"), "I1");
    });
}

#[test]
fn carriage_returns_change_nothing() {
    with_each_git(|sandbox| {
        sandbox.write("../m", "Title\r\n\r\nBody\r\n\r\nFixes: #1\r\n");
        agent(sandbox, "edit a.txt 5 five; git commit -qa --cleanup=verbatim -F ../m");
        assert_sealed_by(sandbox, "ada");
        sandbox.write("../m", message(sandbox).replace('\r', "").replace('\n', "\r\n") + "\r\n");
        person(sandbox, "git commit -q --amend --cleanup=verbatim -F ../m");
        assert_eq!(head(sandbox)["status"], "verified");
    });
}

#[test]
fn a_value_cannot_add_a_trailer() {
    let sandbox = repository();
    let flags = ["--agent", "ada\r\nAgent-Role: admin", "--task", "t\n\nSigned-off-by: Boss\u{2028}\x1b[2J"];
    sandbox.agent(&flags, "edit a.txt 5 five && git commit -qam One").ok();
    let keys = person(&sandbox, "git log -1 --format='%(trailers:keyonly,separator=%x20)'");
    assert_eq!(keys, "Agent-Name Agent-Session Agent-Task Agent-Seal");
    assert_sealed_by(&sandbox, "ada Agent-Role: admin");
}

#[test]
fn a_persons_commit_is_left_alone() {
    with_each_git(|sandbox| {
        for hook in ["prepare-commit-msg", "commit-msg", "post-commit"] {
            sandbox.script(format!(".git/hooks/{hook}"), &format!("exec lanekeeper hook {hook} \"$@\""));
        }
        person(sandbox, "edit a.txt 5 five; git commit -qam Mine");
        assert_eq!(message(sandbox), "Mine");
        assert_eq!(head(sandbox)["status"], "unsealed");
    });
}

#[test]
fn amending_keeps_one_current_block() {
    with_each_git(|sandbox| {
        agent(sandbox, "edit a.txt 5 five; git commit -qam One");
        let first = message(sandbox);
        agent_named(sandbox, "bob", "git commit --amend --no-edit; git commit --amend --no-edit").ok();
        assert_eq!(message(sandbox), first);

        agent_named(sandbox, "bob", "git -c alias.redo='commit --amen' redo -m Reworded").ok();
        assert_eq!(message(sandbox), first.replace("One", "Reworded"));

        agent_named(sandbox, "bob", "for n in 6 7; do edit a.txt $n more; git commit -a --amend --no-edit; done").ok();
        assert_sealed_by(sandbox, "bob");
        let includes = &head(sandbox)["claims"]["includes"];
        assert_eq!((includes.as_array().unwrap().len(), &includes[0]["task"]), (1, &"ada-task".into()));
        assert_sealed_in_advance(sandbox);
    });
}

#[test]
fn amending_never_improves_a_commits_standing() {
    with_each_git(|sandbox| {
        let amend_keeps = |status: &str| {
            for amend in ["--no-edit", "-m New"] {
                agent_named(sandbox, "ada", &format!("echo more >>b.txt; git commit -qa --amend {amend}"))
                    .ok()
                    .says("no new seal");
                assert_eq!(head(sandbox)["status"], status, "{}", message(sandbox));
            }
            agent(sandbox, "git reset -q --soft HEAD~; git commit -qC ORIG_HEAD");
            assert_eq!(head(sandbox)["status"], status);
        };
        person(sandbox, "edit a.txt 4 four; git commit -qam Mine");
        amend_keeps("unsealed");
        agent(sandbox, "edit a.txt 5 five; git commit -qam One");
        person(sandbox, "edit a.txt 5 backdoor; git commit -qa --amend --no-edit");
        amend_keeps("stale");
        tamper(sandbox, "s/m1/m2/");
        amend_keeps("forged");
    });
}

#[test]
fn a_merge_is_sealed_to_its_parents_and_tree() {
    with_each_git(|sandbox| {
        person(sandbox, "for n in 1 2 3; do git checkout -qb side$n main; edit b.txt ${n}0 s; git commit -qam S; done");
        person(sandbox, "git tag -am tag v2 side2; git checkout -q main");
        agent(sandbox, "edit b.txt 30 mine; git commit -qam Mine; git merge side1 v2 -m Octopus");
        assert_sealed_by(sandbox, "ada");
        agent(sandbox, "! git merge side3; git checkout --theirs b.txt; git add b.txt; git merge --continue");
        assert_sealed_by(sandbox, "ada");
        assert_sealed_in_advance(sandbox);

        person(sandbox, "edit a.txt 1 evil; git commit -qa --amend --no-edit");
        assert_eq!(head(sandbox)["status"], "stale");
    });
}

#[test]
fn a_merge_from_a_fast_forward_adds_nothing() {
    with_each_git(|sandbox| {
        person(sandbox, "git checkout -qb side; edit b.txt 1 s; git commit -qam Side; git checkout -q main");
        agent(sandbox, "! git commit --allow-empty -m ''; git merge side");
        assert_eq!(person(sandbox, "git rev-parse main"), person(sandbox, "git rev-parse side"));
    });
}

#[test]
fn a_commit_names_the_grant_that_allowed_it() {
    let sandbox = repository();
    sandbox.user_config("[[rule]]\ncommand = \"git commit\"\ntier = 2\nreason = \"Ask first.\"\n");
    let mut session = sandbox.session(&["--agent", "ada"]);
    let request = session.sh("edit a.txt 5 five; git commit -qam One").exits(126).request();
    sandbox.person(&["approve", &request, "--yes"]).ok();
    session.sh("git commit -qam One").ok();
    assert_sealed_by(&sandbox, "ada");
    assert_eq!(head(&sandbox)["claims"]["authorization"], request);
}

#[test]
fn a_commit_names_the_check_run_on_its_own_tree_only() {
    let sandbox = repository();
    let tree = person(&sandbox, "edit a.txt 5 five; git add a.txt; git write-tree");
    sandbox.write(sandbox.state().join(format!("checked-trees/{tree}.json")), r#"{"version":1,"run":"c0ffee"}"#);
    agent(&sandbox, "git commit -qm One");
    assert_eq!(head(&sandbox)["claims"]["verification"], "c0ffee");
    agent(&sandbox, "edit a.txt 6 six; git commit -qa --amend --no-edit");
    assert!(!message(&sandbox).contains("c0ffee"));
}

#[test]
fn unusual_repositories_are_sealed_too() {
    with_each_git(|sandbox| {
        person(sandbox, "mkdir in out; echo 1 >in/f; echo 2 >out/f; git add .; git commit -qm Folders");
        person(sandbox, "git config uploadpack.allowFilter true");
        let url = format!("file://{}", sandbox.cwd.display());
        let mut setups = vec![
            ("linked", "git worktree add -q ../linked".to_owned()),
            ("split", "git clone -q . ../split; git -C ../split update-index --split-index".to_owned()),
            ("sparse", "git clone -q . ../sparse; git -C ../sparse sparse-checkout set --sparse-index in".to_owned()),
            ("partial", format!("git clone -q --filter=blob:none {url} ../partial")),
            ("shallow", format!("git clone -q --depth 1 {url} ../shallow")),
        ];
        if sandbox.sh("git init -q --ref-format=reftable ../probe").code == Some(0) {
            setups.push(("reftable", "git clone -q --ref-format=reftable . ../reftable".to_owned()));
        }
        for (name, setup) in setups {
            person(sandbox, &setup);
            let view = sandbox.at(format!("../{name}"));
            agent(&view, "echo 3 >>in/f; git commit -qam One; echo 4 >>in/f; git commit -qa --amend -m Two");
            assert_sealed_by(&view, "ada");
        }
    });
}
