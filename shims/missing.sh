#!/bin/sh
# A shell passes over a link to nothing, so this stands behind each of a session's shims in case the binary goes.
lanekeeper=@BINARY@
name=${0##*/}

if [ ! -x "$lanekeeper" ]; then
    case "$name ${1-}" in
    "sh "* | "bash "* | "zsh "* | "dash "*) ;;
    "git status" | "git log" | "git diff" | "git show" | "git rev-parse" | "git ls-files" | "git blame" | "git --version") ;;
    *)
        printf 'lanekeeper: %s was not run, because %s is gone.\n' "$name" "$lanekeeper" >&2
        echo "Install lanekeeper there again, or start a new session with \`lanekeeper run\`." >&2
        # A caller that is still writing to git would meet a closed pipe, and OpenCode crashes on that.
        case "$name $* " in
        "git "*" --stdin"* | "git "*" --batch"* | "git "*" --index-info "* | "git "*"file=- "*)
            # One that waits for an answer first learns that none will come.
            exec >&- 2>&-
            [ -t 0 ] || while read -r _; do :; done
            ;;
        esac
        exit 126
        ;;
    esac
fi

rest=$PATH:
while [ -n "$rest" ]; do
    folder=${rest%%:*} rest=${rest#*:}
    program=${folder:-.}/$name
    if [ ! -e "$folder/.missing.sh" ] && [ -f "$program" ] && [ -x "$program" ]; then
        exec "$program" "$@"
    fi
done
echo "lanekeeper: $name: command not found" >&2
exit 127
