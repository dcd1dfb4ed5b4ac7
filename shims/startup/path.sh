# Moves lanekeeper's shims to the front of PATH.
_lanekeeper_first=@FOLDERS@
_lanekeeper_rest=:${PATH-}:
while case $_lanekeeper_rest in *":$_lanekeeper_first:"*) true ;; *) false ;; esac do
    _lanekeeper_rest=${_lanekeeper_rest%%":$_lanekeeper_first:"*}:${_lanekeeper_rest#*":$_lanekeeper_first:"}
done
_lanekeeper_rest=${_lanekeeper_rest%:}
[ "$_lanekeeper_rest" != : ] || _lanekeeper_rest=
export PATH="$_lanekeeper_first$_lanekeeper_rest"
unset _lanekeeper_first _lanekeeper_rest
