#!/usr/bin/env bash
# The GitHub Action's step: verifies $BASE..$HEAD in a checkout, and writes the job's summary.
set -euo pipefail

: "${BASE:?this event has no pull request; set the inputs base and head}" "${HEAD:?set the input head}"
if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
    git fetch --quiet --unshallow origin
fi
# The pattern lets a project have no notes.
git fetch --quiet --no-tags -- origin "$BASE" "$HEAD" '+refs/notes/lanekeeper*:refs/lanekeeper/notes/origin*'
# A fork's commits have their notes in the fork.
if [ -n "${FORK-}" ]; then
    git fetch --quiet --no-tags -- "$FORK" '+refs/notes/lanekeeper*:refs/lanekeeper/notes/fork*' ||
        echo "::warning::The fork's notes could not be fetched, so seals that are kept there are missing."
fi

flags=() status=0
[ "${REQUIRE_SEAL-}" != true ] || flags=(--require-seal)
verdict=$(lanekeeper verify "${flags[@]}" -- "$BASE..$HEAD") || status=$?
makers=$(lanekeeper attribution --summary --range="$BASE..$HEAD" 2>&1)

# Commits' own words must be read neither as the runner's commands nor as Markdown.
pause=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
printf '::stop-commands::%s\n%s\n\n%s\n::%s::\n' "$pause" "$verdict" "$makers" "$pause"
as_code() { printf '### %s\n\n    %s\n\n' "$1" "${2//$'\n'/$'\n    '}"; }
{
    as_code "Who wrote it" "$makers"
    as_code "Seals" "$verdict"
} >>"$GITHUB_STEP_SUMMARY"
exit "$status"
