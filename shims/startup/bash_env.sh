# shellcheck shell=bash disable=SC1090,SC1091,SC2154
# A session's BASH_ENV. A script's bash reads it after any profile, which may have rebuilt PATH.
# The redirections keep these lines out of the trace of `bash -x`.
if { [ -n "${LANEKEEPER_BASH_ENV-}" ]; } 2>/dev/null; then
    # bash would have expanded the user's own value, too.
    { eval "_lanekeeper_theirs=\"$LANEKEEPER_BASH_ENV\""; } 2>/dev/null
    if { [ -r "$_lanekeeper_theirs" ]; } 2>/dev/null; then . "$_lanekeeper_theirs"; fi
fi
{
    unset _lanekeeper_theirs
    # A version manager may have put its folder ahead. A PATH with no shims was chosen so, unless a profile made it.
    if shopt -q login_shell || [[ ${PATH-} == *:@FOLDERS@* ]]; then . @STARTUP@/path.sh; fi
} 2>/dev/null
