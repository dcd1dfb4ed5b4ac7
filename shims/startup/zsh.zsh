# A session's @FILE@: reads the user's own, then moves the shims to the front of PATH.
if [[ -n ${LANEKEEPER_ZDOTDIR-} ]]; then ZDOTDIR=$LANEKEEPER_ZDOTDIR; else unset ZDOTDIR; fi
# A system zshrc may have put the history beside these files.
[[ ${HISTFILE-} != @STARTUP@/* ]] || HISTFILE=${ZDOTDIR:-$HOME}/${HISTFILE##*/}
[[ ! -r ${ZDOTDIR:-$HOME}/@FILE@ ]] || source "${ZDOTDIR:-$HOME}/@FILE@"
source @STARTUP@/path.sh

# After its last file, an interactive shell keeps the user's ZDOTDIR, which their functions may use.
if [[ ! -o interactive || ( @FILE@ != .zlogin && ( @FILE@ != .zshrc || -o login ) ) ]]; then
    export LANEKEEPER_ZDOTDIR=${ZDOTDIR-} ZDOTDIR=@STARTUP@
fi
