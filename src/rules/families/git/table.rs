//! The rules for git.

use crate::rules::Action::*;
use crate::rules::Rail;
use crate::rules::Reach::*;
use crate::rules::define::rules;

rules! {
    GIT_CHANGE = dev("git.change", "Changes the index, the working files or local refs, and loses nothing.")
        .examples(&["git add -A", "git switch -c topic", "git stash push -m wip", "git branch -d merged"]);
    GIT_COMMIT = dev("git.commit", "Makes a commit.")
        .examples(&["git commit -m wip", "git commit --amend --no-edit"]);
    GIT_FETCH = dev("git.fetch", "Downloads commits.")
        .does(Network)
        .examples(&["git fetch origin", "git clone https://example.com/a.git /tmp/a"]);
    GIT_SCRATCH = dev("git.scratch", "Changes a repository or worktree that this session made.")
        .examples(&["cd $(mktemp -d) && git init && git reset --hard"]);
    GIT_HISTORY = system("git.history", History, "Moves a branch or rewrites local history. The reflog keeps the old commits.")
        .examples(&["git rebase main", "git merge feature", "git reset --soft HEAD~1", "git pull"]);
    GIT_ELSEWHERE = system("git.elsewhere", Machine, "Changes a repository outside the workspace.")
        .does(OutsideWorkspaceWrite)
        .examples(&["git -C ~/Documents init", "git maintenance start"]);
    GIT_REMOTE_CONFIG = system("git.remote-config", History, "Changes where the repository fetches from or pushes to.")
        .examples(&["git remote set-url origin https://example.com/b.git", "git remote remove origin"]);
    GIT_PUSH = system("git.push", Shared, "Publishes commits to a remote.")
        .does(Network)
        .examples(&["git push origin feature", "git push -u origin HEAD"]);
    GIT_FORCE_PUSH = discards("git.force-push", Shared, "Overwrites a remote's history, with any commits that others pushed.")
        .does(Network)
        .safer("Push to a new branch.", "git push origin HEAD:refs/heads/rewritten")
        .examples(&["git push --force", "git push origin +main", "git push --force-with-lease", "git push --mirror"]);
    GIT_PUSH_DELETE = discards("git.push-delete", Shared, "Deletes a branch or tag on a remote.")
        .does(Network)
        .examples(&["git push origin :feature", "git push --delete origin feature", "git push --prune origin"]);
    GIT_RESET_HARD = discards("git.reset-hard", Workspace, "Throws away every uncommitted edit.")
        .safer("Stash the edits, or reset with `--keep`, which refuses to lose any.", "git stash push -m before-reset")
        .examples(&["git reset --hard", "git reset HEAD@{1} --har", "git read-tree --reset -u HEAD"]);
    GIT_DISCARD_EDITS = discards("git.discard-edits", Workspace, "Overwrites or removes files, with their uncommitted edits.")
        .safer("Stash the edits instead.", "git stash push -- FILE")
        .examples(&["git checkout -- .", "git restore src/lib.rs", "git switch -f feature", "git rm -f src/lib.rs"]);
    GIT_CLEAN = discards("git.clean", Workspace, "Deletes untracked files, of which git has no copy.")
        .safer("List them first, then delete the ones you mean by name.", "git clean -nd")
        .examples(&["git clean -fd", "git clean -xdf"]);
    GIT_DELETE_REF = discards("git.delete-ref", History, "Deletes or overwrites a ref, whether or not its commits are merged.")
        .safer("Use `-d`, which refuses to lose commits.", "git branch -d BRANCH")
        .examples(&["git branch -D feature", "git update-ref -d refs/heads/feature", "git branch -f feature main"]);
    GIT_DROP_STASH = discards("git.drop-stash", History, "Throws away stashed work.")
        .safer("Turn the stash into a branch.", "git stash branch stashed-work")
        .examples(&["git stash drop", "git stash clear"]);
    GIT_REMOVE_WORKTREE = discards("git.remove-worktree", Machine, "Deletes a worktree, with its uncommitted work.")
        .safer("Without `--force`, git refuses to lose edits.", "git worktree remove FOLDER")
        .examples(&["git worktree remove --force ../other"]);
    GIT_EXPIRE = destroys("git.expire", History, "Erases the reflog or unreachable commits, which are how lost work is found again.")
        .safer("Let git keep its usual grace period.", "git gc")
        .examples(&["git reflog expire --expire=now --all", "git gc --prune=now", "git prune"]);
    GIT_FILTER = destroys("git.filter", History, "Rewrites the whole history.")
        .safer("Try it in a fresh clone.", "git clone . /tmp/rewrite")
        .examples(&["git filter-branch --tree-filter true HEAD", "git filter-repo --path src"]);
    GIT_GLOBAL_CONFIG = dangerous("git.global-config", Machine, "Changes git's config for every repository on this machine.")
        .rail(Rail::GlobalGitConfig).does(OutsideWorkspaceWrite)
        .safer("Set it for this repository only.", "git config user.name Dev")
        .examples(&["git config --global user.name Dev", "echo '[core]' >> ~/.gitconfig"]);
    GIT_SKIP_HOOKS = dangerous("git.skip-hooks", Workspace, "Skips or replaces git's hooks, and so the checks that they make.")
        .rail(Rail::Guard)
        .safer("Fix what the hook reports, and let it run.", "git commit -m message")
        .examples(&["git commit --no-verify -m wip", "git -c core.hooksPath=/dev/null commit", "git config core.hooksPath x"]);
}
