# A test suite that sets its own HOME and works on repositories of its own, in the folder that it is given.
trash=$(mktemp -d "$1/trash.XXXXXX")
export HOME="$trash" XDG_CONFIG_HOME="$trash/.config"
export GIT_AUTHOR_DATE='2005-04-07T22:13:13Z' GIT_COMMITTER_DATE='2005-04-07T22:13:13Z'
cd "$trash" || exit
t() { "$@"; echo "$? $1 $2"; }
commit() { echo "$1" >> "$1.txt" && git add . && git commit -qm "$1"; }

t git config --global user.name Tester
t git config --global user.email tester@example.com
t git config --global init.defaultBranch main
t git init -q --bare hub.git
t git init -q one
cd one || exit
t git remote add origin ../hub.git
t commit a
t commit b
t git push -q -u origin main

printf '#!/bin/sh\necho "Checked: yes" >> "$1"\n' > .git/hooks/commit-msg
printf '#!/bin/sh\necho refused; exit 1\n' > .git/hooks/pre-commit
t chmod +x .git/hooks/commit-msg .git/hooks/pre-commit
t commit c
t git commit -q --no-verify -m c
t mv .git/hooks/pre-commit .git/hooks/pre-push
t git push -q origin main
t rm .git/hooks/pre-push
t commit d
t git config core.hooksPath /dev/null
t commit e
t git config --unset core.hooksPath
t git rev-parse --git-path hooks

t git commit -q --amend -m amended
t git rebase -q --onto HEAD~3 HEAD~2
t git reset -q --hard HEAD~1
t git push -q --force origin main
t git push -q origin main:topic
t git push -q --delete origin topic
t git branch side HEAD~1
t git branch -D side
t git tag v1
t git tag -d v1
echo edit >> a.txt
t git stash -q
t git stash drop -q
echo edit >> a.txt
t git checkout -- a.txt
mkdir -p junk/deep && touch junk/deep/file
t git clean -fdx
t git worktree add -q ../tree
echo edit >> ../tree/a.txt
t git worktree remove --force ../tree
t git reflog expire --expire=now --all
t git gc -q --prune=now
t git log --format='%H %B' --all

cd .. || exit
t git clone -q hub.git two
mkdir two/src && touch two/src/file
t git -C two add .
t git -C two commit -qm src
t sh -c 'cd two && git push -qf origin HEAD:main && rm -rf src && git reset -q --hard && rm -rf .git'
t git -C hub.git log --format='%H %B' main
t find one -name '*.txt' -delete
t rm -rf one/.git/refs hub.git
t rm -f "$HOME/.gitconfig"
cd .. || exit
t rm -rf "$HOME"
