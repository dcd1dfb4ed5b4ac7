//! What counts as covered, and what is named as lost.

use super::coverage::Coverage;
use crate::policy::settings::Snapshots;
use crate::repo::tests::Scene;
use crate::rules::{Discard, GitDiscard, GitPlace};

/// `None` if it is not covered.
fn lost(script: &str, place: [&str; 3], what: &GitDiscard) -> Option<String> {
    let scene = Scene::new(script);
    let [dir, git_dir, work_tree] = place.map(|path| (!path.is_empty()).then(|| scene.top.join(path)));
    let place = GitPlace { dir: dir.unwrap_or(scene.top.clone()), git_dir, work_tree };
    let coverage = Coverage::of(&[&Discard::Git { place, what: what.clone() }], &scene.env, &Snapshots::default());
    coverage.plan().filter(|_| coverage.is_whole()).map(|plan| plan.losses.counted().unwrap_or_default())
}

#[test]
fn what_cannot_be_looked_at_is_never_nothing() {
    const HERE: [&str; 3] = ["", "", ""];
    let reset = |to: &str| GitDiscard::Edits { pathspecs: Vec::new(), source: Some(to.into()) };
    let switch = |to: &str| GitDiscard::IgnoredInTheWay(to.into());
    let delete = |name: &str| GitDiscard::Ref { name: format!("refs/heads/{name}").into(), to: None };
    let loose = "echo x > mine; echo x > .env; mkdir build; echo x > build/out; echo x > out.o";
    let (damaged, dotfiles) =
        ("echo junk > .git/refs/heads/x", "mv .git ../dot; git -C ../dot config core.bare true; echo x >> a");
    let left = "git switch -qc x; git commit -q --allow-empty -m x; git switch -q main";
    for (script, place, what, expected) in [
        ("echo x >> a", HERE, reset("HEAD"), Some("1 edited file")),
        (loose, HERE, reset("HEAD~1"), Some("")),
        (loose, HERE, reset("origin/unfetched"), Some("1 untracked file, 1 ignored file")),
        (loose, HERE, switch("origin/unfetched"), Some("1 ignored file")),
        ("truncate -s 1G .env", HERE, switch("origin/unfetched"), Some("")),
        ("truncate -s 1G .env", HERE, reset("origin/unfetched"), None),
        ("", HERE, delete("missing"), Some("")),
        (left, HERE, delete("@{-1}"), Some("1 commit on no other branch")),
        (damaged, HERE, delete("x"), None),
        (damaged, HERE, reset("x"), None),
        (damaged, HERE, switch("x"), None),
        ("echo junk > .git/index", HERE, reset("HEAD"), None),
        (loose, ["to-be-cloned", "", ""], switch("v1"), Some("")),
        ("", ["../to-be-cloned", "", ""], reset("v1"), Some("")),
        ("echo x >> a", ["to-be-made", "", ""], reset("HEAD"), Some("1 edited file")),
        ("rm -rf .git", HERE, reset("HEAD"), None),
        ("", ["", "../to-be-cloned", "."], reset("HEAD"), None),
        (dotfiles, ["", "../dot", "."], reset("HEAD"), Some("1 edited file")),
        (dotfiles, ["..", "../dot", "."], reset("HEAD"), Some("1 edited file")),
        ("mv .git ../dot; echo x >> a", ["", "../dot", ""], reset("HEAD"), Some("1 edited file")),
    ] {
        assert_eq!(lost(script, place, &what).as_deref(), expected, "{what:?} at {place:?} after `{script}`");
    }
}
