# shellcheck shell=sh
# Reaches every command that prints JSON. It starts at a terminal, on a branch `topic` that a forge knows.
set -eu

# json 'COMMAND' ARGUMENT...: adds what the command prints to ~/json/COMMAND. Exit status 1 is an answer too.
json() {
    command=$1
    shift
    # shellcheck disable=SC2086
    lanekeeper $command --json "$@" >>"$HOME/json/$command" || [ $? = 1 ]
}
agent() { lanekeeper run --agent fixer --model m1 --role coder --mission M-1 --task T-1 "$@"; }
first_id() { grep -o '"id":"[0-9a-f]*"' "$HOME/json/$1" | sed -n '1s/.*:"\(.*\)"/\1/p'; }
mkdir "$HOME/json"

json 'pr create'
json 'pr status' --comments
json 'pr checks'
json 'pr comment' --body Hello
git switch -q main

json init --agent claude
cat >.lanekeeper.toml <<'END'
[contract]
objective = "Fix the login"
approve = [{ action = "deployment", reason = "It is live." }]
verify = ["true", { diff = { max_files = 20 } }, { policy = "valid-seals" }, { manual = "It looks right.", name = "look" }]
closeout.criteria = ["Documented"]
END
git add -A
git commit -qm Configure
json trust --yes
json status
json doctor
json rules
json 'contract show'
json 'supervisor init'
json 'supervisor rotate'
json 'supervisor show'

echo edited >README.md
echo mine >notes
json check -- 'git reset --hard && git push -f origin main'
echo 'git push -f origin main' | lanekeeper check --batch >"$HOME/json/check --batch"
agent --mode local-auto -- git clean -f
agent --mode local-auto -- git reset --hard
json snapshots
snapshot=$(first_id snapshots)
json 'snapshots list'
json 'snapshots show' "$snapshot"
json 'snapshots diff' "$snapshot"
json undo --dry-run
json undo --yes
git commit -qam 'Edit by hand'

# A request is listed for as long as its session lives.
agent -- /bin/sh -c "git push -f origin main; lanekeeper requests --json >'$HOME/json/requests'"
request=$(first_id requests)
json deny "$request" --reason No
json wait "$request"
json requests --all
json approve "$request" --yes
json wait "$request"
json revoke "$request"

agent -- /bin/sh -c 'echo 1 >one && git add one && git commit -qm One'
json verify HEAD~2..HEAD
json attribution --task T-1
json attribution --commit HEAD
json attribution --summary
echo 2 >one
git commit -qa --amend --no-edit --no-verify
json reseal HEAD
json 'key show'
json 'key rotate'
json 'key export'

json 'lane providers'
json 'lane new' fix --task T-2
lane=$(lanekeeper lane path fix)
# shellcheck disable=SC2016
agent --lane fix -- /bin/sh -c 'echo 1 >two && git add two && git commit -qm Two
    lanekeeper session note --json "Half done" >"$HOME/json/session note"
    lanekeeper session checkpoint --json >"$HOME/json/session checkpoint"
    lanekeeper session show --json >"$HOME/json/session show"
    lanekeeper status --json >>"$HOME/json/status"'
session=$(first_id 'session show')
json 'session list'
json 'session show' "$session"
json 'session fork' "$session" --lane other
echo 2 >"$lane/two"
json 'lane drift' fix
json 'lane diff' fix
(
    cd "$lane"
    json 'lane stash save'
    json 'lane stash list'
    json 'lane stash apply'
    json 'lane stash drop'
    echo 3 >two
    json 'lane stash save'
    json 'lane stash pop'
    git checkout -q two
)
json 'lane path' fix
json 'lane assign' fix ana
json 'lane resume' fix
json 'lane integrate' fix --dry-run
json 'lane sign-off' fix look
json 'lane check' fix
json 'lane integrate' fix
json 'lane close' fix --summary Fixed --tick Documented
json 'lane evidence' fix
json 'lane show' fix
json 'lane list' --all
json 'lane remove' fix --confirm "$lane"
rm -r "$(lanekeeper lane path other)"
json 'lane prune'

json log
json 'log verify'
json 'snapshots prune'
json uninstall
