# Moves lanekeeper's shims to the front of PATH.
while set --local index (contains --index -- @FOLDERS@ $PATH)
    set --erase PATH[$index]
end
set --global --export PATH @FOLDERS@ $PATH
