use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use super::commit::CommitFlags;
use super::*;
use crate::rules::GitPlace;
use crate::rules::text::joined;
use crate::sys::Environment;

/// Reads `NAME=value… git …`, as run in `/w`.
fn read(line: &str) -> GitCall {
    let variables: Vec<_> = line.split(' ').map_while(|word| word.split_once('=')).collect();
    let argv: Vec<_> = line.split(' ').skip(variables.len()).map(OsString::from).collect();
    let env = Environment::new(variables.iter().map(|(name, value)| (name.into(), value.into())), "/w".into());
    GitCall::from_argv(&argv, &env).unwrap()
}

fn parts(call: &GitCall) -> String {
    format!("{}|{}|{}", joined(&call.options), call.subcommand, bstr::BString::from(bstr::join(",", &call.args)))
}

#[test]
fn the_subcommand_follows_the_global_options() {
    let cases = [
        ("git", "||"),
        ("git -C", "-C||"),
        ("/usr/bin/git -C . stash pop", "-C .|stash|pop"),
        ("git -C stash -c a=b -p log -C x", "-C stash -c a=b -p|log|-C,x"),
        ("git --namespace n --attr-source=HEAD push", "--namespace n --attr-source=HEAD|push|"),
        ("git --namespace=n --attr-source HEAD push", "--namespace=n --attr-source HEAD|push|"),
        ("git --exec-path=/x gc", "--exec-path=/x|gc|"),
        ("git --exec-path gc", "||gc"),
        ("git --help reset", "|help|reset"),
    ];
    for (line, expected) in cases {
        assert_eq!(parts(&read(line)), expected, "{line}");
    }
}

#[test]
fn only_git_is_read_and_its_words_stay_bytes() {
    let env = Environment::new([], "/w".into());
    assert_eq!(GitCall::from_argv(&["legit".into(), "add".into()], &env), None);
    let argv = ["git".into(), "add".into(), OsString::from_vec(vec![0xff])];
    assert_eq!(GitCall::from_argv(&argv, &env).unwrap().args, [[0xff]]);
}

#[test]
fn options_and_variables_give_the_place() {
    let cases = [
        ("git -C a -C  -C b status", "/w/a/b", None, None),
        ("git -C a -C /b status", "/b", None, None),
        ("git --git-dir g -C a --work-tree=t status", "/w/a", Some("/w/a/g"), Some("/w/a/t")),
        ("GIT_DIR=g GIT_WORK_TREE=/t git status", "/w", Some("/w/g"), Some("/t")),
        ("GIT_DIR=g GIT_WORK_TREE=/t git --git-dir=/h --work-tree u status", "/w", Some("/h"), Some("/w/u")),
        ("git -C a --bare -C b status", "/w/a/b", Some("/w/a"), None),
        ("GIT_DIR=/g git --bare status", "/w", Some("/g"), None),
        ("GIT_DIR= git status --git-dir=g", "/w", None, None),
    ];
    for (line, dir, git_dir, work_tree) in cases {
        let (git_dir, work_tree) = (git_dir.map(Into::into), work_tree.map(Into::into));
        assert_eq!(read(line).place, GitPlace { dir: dir.into(), git_dir, work_tree }, "{line}");
    }
}

#[test]
fn aliases_expand_as_in_git() {
    let config = |key: &str| match key {
        "alias.save" => Some(r#"stash  -m "a 'b" #c\ d ''"#.into()),
        "alias.again" => Some("-c x.y=z save".into()),
        "alias.round" => Some("round".into()),
        "alias.line" => Some("!make all".into()),
        "alias.status" => Some("clean".into()),
        _ => None,
    };
    let cases = [
        ("git save e", "|stash|-m,a 'b,#c d,,e", None),
        ("git -p again", "-p -c x.y=z|stash|-m,a 'b,#c d,", None),
        ("git -c Alias.Save=log save", "-c Alias.Save=log|log|", None),
        ("V=gc git --config-env alias.v=V v", "--config-env alias.v=V|gc|", None),
        ("V=gc git --config-env=alias.v=V v", "--config-env=alias.v=V|gc|", None),
        ("git status", "|status|", None),
        ("git save --help", "|save|--help", None),
        ("git round", "|round|", None),
        ("git line x", "|line|x", Some("make all")),
    ];
    for (line, expected, shell_alias) in cases {
        let call = read(line).with_aliases_expanded(config);
        assert_eq!((parts(&call), call.shell_alias), (expected.into(), shell_alias.map(Into::into)), "{line}");
    }
}

#[test]
fn a_dash_is_the_previous_branch_only_where_git_says_so() {
    let cases =
        [("git checkout -f - -- -", "-f @{-1} -- -"), ("git worktree add a -", "add a @{-1}"), ("git apply -", "-")];
    for (line, expected) in cases {
        assert_eq!(joined(&read(line).args_spelled_out()), expected, "{line}");
    }
}

#[test]
fn commit_flags_are_told_from_values() {
    let flags = |amends, skips_hooks, cleanup: Option<&str>| {
        Some(CommitFlags { amends, skips_hooks, is_dry_run: false, cleanup: cleanup.map(Into::into) })
    };
    let cases = [
        ("git commit -an --am", flags(true, true, None)),
        ("git commit -am --amend -mn -- --amend", flags(false, false, None)),
        ("git commit --amend --no-amend --no-verify --verify", flags(false, false, None)),
        ("git commit --cleanup strip", flags(false, false, Some("strip"))),
        ("git merge -n --no-verify-signatures --cleanup=scissors", flags(false, false, Some("scissors"))),
        ("git merge --no-verify topic", flags(false, true, None)),
        ("git rebase main", None),
    ];
    for (line, expected) in cases {
        assert_eq!(read(line).commit_flags(), expected, "{line}");
    }
}
