#!/bin/sh
# lanekeeper git hook, version 1. `lanekeeper init` writes it, and `lanekeeper uninstall` takes it out.
lanekeeper=@BINARY@
hook=@HOOK@
[ -x "$lanekeeper" ] && exec "$lanekeeper" hook --from "$0" "$hook" "$@"
moved=$(command -v lanekeeper) && exec "$moved" hook --from "$0" "$hook" "$@"

case $hook in pre-commit | pre-merge-commit | pre-push)
    printf 'lanekeeper: %s is gone, so this is not guarded or sealed.\n' "$lanekeeper" >&2
    echo "Install lanekeeper again, then run \`lanekeeper init\`, or \`lanekeeper uninstall\` to remove its hooks." >&2
    # An agent is stopped. A person never is.
    [ -z "${LANEKEEPER_SESSION-}" ] || exit 1
    ;;
pre-receive)
    # A server that cannot check seals must not let them in unchecked.
    if [ "$(git rev-parse --is-bare-repository)" = true ]; then
        printf 'lanekeeper: %s is gone from the server, so no seal can be checked. Install it there again.\n' "$lanekeeper" >&2
        exit 1
    fi
esac
theirs=@THEIRS@/$hook
[ ! -x "$theirs" ] || exec "$theirs" "$@"
