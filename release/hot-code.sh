#!/bin/sh
# The everyday work that hot-code.py traces, the most frequent first. It runs in an empty home.
set -eu

if [ -z "${LANEKEEPER_SESSION-}" ]; then
    git config --global user.name Dev
    git config --global user.email dev@example.com
    mkdir -p hooks shop/src
    cat >trace <<'END'
#!/bin/sh
exec valgrind --quiet --tool=callgrind --demangle=no --compress-strings=no --dump-before=execve \
    --callgrind-out-file="$HOME/trace.$STEP.%p" "$@"
END
    cat >hooks/commit-msg <<'END'
#!/bin/sh
exec trace "$LINKS/${0##*/}" "$@"
END
    cp hooks/commit-msg hooks/post-commit
    chmod +x trace hooks/*
    cd shop
    seq 20 | split -l 1 - src/
    git init --quiet && git add . && git commit --quiet -m Start && git gc --quiet
    GIT=$(command -v git) exec lanekeeper run --mode local-auto -- "$0"
fi

call() {
    printf '{"session_id":"1","cwd":"%s","hook_event_name":"PreToolUse","tool_name":"Bash","tool_use_id":"1",
        "transcript_path":"/dev/null","tool_input":{"command":"%s"}}' "$PWD" "$1" | trace lanekeeper hook claude
}

export STEP=1-a-shim
trace git rev-parse HEAD
trace git status --short

STEP=2-a-line
call 'git status && git diff 2>&1 | tail -5'
trace sh -c 'ls src | head -n 1'

STEP=3-a-delete
for draft in one two; do
    echo "$draft" >"$draft"
    trace rm "$draft"
done

STEP=4-a-point
for edit in one two three; do
    call 'git status && cargo test 2>&1 | tail -5'
    echo "$edit" >>src/aa
done

STEP=5-a-commit
trace git commit --quiet -am One
for LINKS in "$LANEKEEPER_HOME"/git-hooks/*; do
    [ -e "$LINKS/pre-commit" ] || break
done
echo four >>src/aa
LINKS=$LINKS "$GIT" -c core.hooksPath="$HOME/hooks" commit --quiet -am Two
