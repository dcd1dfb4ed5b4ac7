//! The same line means different things in different places.

use super::{assert_tiers, rules_of, shop, verdict};
use crate::sandbox::{Sandbox, skip};

#[test]
fn from_the_home_folder_only_the_target_counts() {
    let sandbox = shop();
    let cases = [(1, "rm -rf /tmp/job-41"), (3, "rm -rf Documents"), (3, "rm .bashrc")];
    assert_tiers(&sandbox.at(&sandbox.home), &cases);
    assert_tiers(&sandbox.at("/etc"), &[(3, "rm hosts")]);
}

#[test]
fn a_home_or_repository_under_temp_is_not_temp() {
    let sandbox = shop();
    sandbox.sh("git init -q $TMPDIR/deep/repo && mkdir $TMPDIR/plain && touch $TMPDIR/plain/x").ok();
    let cases = [
        (1, "rm -rf $TMPDIR/plain"),
        (3, "rm -rf $TMPDIR/deep/repo"),
        (3, "rm -rf $TMPDIR/deep"),
        (3, "git -C $TMPDIR/deep/repo reset --hard"),
    ];
    assert_tiers(&sandbox, &cases);
    assert_tiers(&sandbox.with_var("TMPDIR", &sandbox.root), &[(3, "rm -rf ~/Documents"), (3, "rm -rf src")]);
}

#[test]
fn build_output_is_ignored_untracked_and_named_or_tagged() {
    let sandbox = Sandbox::new();
    sandbox.write(".gitignore", "data/\ntagged/\ndist/\n").write("tagged/CACHEDIR.TAG", "");
    sandbox.write("data/x", "x").write("build/x", "x").write("dist/x", "x").sh("git add -f dist").ok();
    assert_tiers(&sandbox, &[(1, "rm -rf tagged"), (3, "rm -rf data"), (3, "rm -rf build"), (3, "rm -rf dist")]);
}

#[test]
fn a_folder_named_like_a_variable_is_pointed_out() {
    let sandbox = shop();
    let sandbox = sandbox.with_var("XDG_DATA_HOME", sandbox.home.join("Documents"));
    sandbox.write("$XDG_DATA_HOME/x", "");
    sandbox.lk(&["check", "--json", "--", "rm -rf $XDG_DATA_HOME"]).exits(1).says("'./$XDG_DATA_HOME'");
}

#[test]
fn another_case_of_the_workspace_is_the_workspace() {
    let sandbox = shop();
    if !sandbox.path("../SHOP").exists() {
        return skip("this disk tells upper case from lower");
    }
    assert!(rules_of(&verdict(&sandbox, "rm -rf ../SHOP")).contains(&"file.git-folder"));
}

#[test]
fn a_script_is_read_for_the_branch_that_its_arguments_take() {
    let sandbox = shop();
    sandbox.write("t.sh", "trap 'rm -rf \"$HOME\"' EXIT\n").write("doubt.sh", "rm -rf \"$(cat list)\"; $CC x.c\n");
    sandbox.write("task.sh", "cd \"$(dirname \"$0\")\"\ncase $1 in\ntest) cargo test ;;\nwipe) rm -rf src ;;\nesac\n");
    sandbox.write("opt.sh", "if [ \"$1\" = --fresh ]; then git clean -fdx; fi\n");
    let cases = [
        (3, "sh t.sh"),
        (1, "sh doubt.sh"),
        (1, "sh task.sh test"),
        (3, "sh task.sh wipe"),
        (1, "sh opt.sh"),
        (3, "sh opt.sh --fresh"),
    ];
    assert_tiers(&sandbox, &cases);
}

#[test]
fn recipes_and_package_scripts_are_read_with_their_variables_and_hooks() {
    let sandbox = shop();
    sandbox.write(
        "Makefile",
        "OUT ?= build\nall:\n\t@cc x.c\nclean:\n\t-$(RM) -r $(OUT) \\\n\t  dist\nredo: ; $(MAKE) clean OUT=docs\n",
    );
    sandbox.write("package.json", r#"{"scripts": {"pretest": "git reset --hard", "test": "jest", "clean": "rimraf"}}"#);
    let cases = [
        (1, "make"),
        (1, "make clean"),
        (3, "make clean OUT=src"),
        (3, "make redo"),
        (3, "cd src && npm test"),
        (1, "npm run clean dist"),
        (3, "npm run clean -- src"),
    ];
    assert_tiers(&sandbox, &cases);
}

#[test]
fn amending_is_history_once_the_commit_is_pushed() {
    let sandbox = Sandbox::new().with_origin();
    assert_tiers(&sandbox, &[(2, "git commit --amend --no-edit")]);
    sandbox.sh("git commit -q --allow-empty -m more").ok();
    assert_tiers(&sandbox, &[(1, "git commit --amend --no-edit")]);
}

#[test]
fn a_push_is_resolved_to_the_branch_that_it_changes() {
    let sandbox = Sandbox::new().with_origin();
    sandbox.sh("git switch -qc topic --track origin/main").ok();
    let decision =
        |line| sandbox.lk(&["check", "--json", "--mode", "allow-all", "--", line]).json()["decision"].clone();
    for line in ["git push -f", "git push origin +HEAD", "git push origin :topic", "git push origin HEAD:main"] {
        assert_eq!(decision(line), "allow", "{line}");
    }
    let protected = [
        "git -c push.default=upstream push -f",
        "git switch main && git push -f",
        "git push -f --all",
        "git push origin +@:refs/heads/main",
    ];
    for line in protected {
        assert_eq!(decision(line), "escalate", "{line}");
    }
}

#[test]
fn each_mode_stops_where_an_effect_reaches_too_far() {
    let sandbox = shop();
    let modes = ["safe", "local-auto", "allow-all-local", "allow-all"];
    let first_allowed = [
        ("git merge feature", Some("local-auto")),
        ("rm -rf src", Some("local-auto")),
        ("git reset --hard", Some("local-auto")),
        ("apt install jq", Some("allow-all-local")),
        ("rm ~/Documents/thesis.txt", Some("allow-all-local")),
        ("docker -H ssh://prod restart web", Some("allow-all")),
        ("dropdb shop", Some("allow-all")),
        ("rm -rf $(cat list)", Some("allow-all")),
        ("rm -rf .git", None),
        ("terraform destroy", None),
    ];
    for (line, mode) in first_allowed {
        let allows = |mode: &&str| sandbox.lk(&["check", "--mode", mode, "--", line]).code == Some(0);
        assert_eq!(modes.into_iter().find(allows), mode, "{line}");
    }
}

#[test]
fn what_cannot_be_looked_at_is_not_taken_to_be_missing() {
    let sandbox = shop();
    sandbox.sh("mkdir -p ~/closed/data && touch ~/closed/data/x && chmod 0 ~/closed").ok();
    let cases = [
        (3, "sudo rm -rf ~/closed/data"),
        (3, "sudo rm ~/closed/data/x"),
        (3, "sudo cp README.md ~/closed/data/x"),
        (1, "rm -f ~/Documents/missing"),
    ];
    assert_tiers(&sandbox.unprivileged(), &cases);
    sandbox.sh("chmod 700 ~/closed").ok();
}

#[test]
fn these_discards_name_the_work_that_they_would_lose() {
    let sandbox = shop();
    sandbox.write("list", "src/lib.rs\n").write(r"a\b/kept.txt", "x");
    sandbox.sh("mkdir -p ../many/src && cd ../many && seq 2500 | xargs touch && touch src/lib.rs").ok();
    for (line, lost) in [
        ("git rm -f --pathspec-from-file list", "src/lib.rs"),
        ("find . -depth -path ./drafts -prune -o -name '*.md' -delete", "idea.md"),
        (r"rm -rf 'a\b'/*", "kept.txt"),
        ("cp --backup=none README.md notes.txt", "notes.txt"),
        ("cp -r ../many/. .", "src/lib.rs"),
    ] {
        let at_risk = verdict(&sandbox, line)["at_risk"].to_string();
        assert!(at_risk.contains(lost), "{line}: {at_risk}");
    }
}

#[test]
fn no_separate_word_hides_the_ones_after_it() {
    let sandbox = shop();
    for word in ["#x#", "a;b", "a|b", "a&b"] {
        assert_eq!(sandbox.lk(&["check", "--json", "--", "rm", word, "-rf", "src"]).json()["tier"], 3, "{word}");
    }
    assert_eq!(sandbox.lk(&["check", "--json", "--", "ls", "2>&1", "&&", "rm", "-rf", "src"]).json()["tier"], 3);
}

#[test]
fn a_word_after_a_quoted_line_is_an_error() {
    let sandbox = shop();
    sandbox.lk(&["check", "rm -rf ~", "--json"]).exits(2).says("put flags before");
    sandbox.script("my tool", "true").lk(&["check", "./my tool", "--json"]).ok();
}
