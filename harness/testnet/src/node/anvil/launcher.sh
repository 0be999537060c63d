#!/bin/sh
# alloy-node-bindings runs this in Anvil's place. It tells the supervisor which process to kill.
folder=${0%/*}
exec 2>/dev/null 3>"$folder/pid"
"$HALTPROOF_ANVIL" "$@" </dev/null 2>"$folder/stderr" 3>&- &
echo $! >&3
wait
# The id may now be given to another process.
echo ended >&3
# alloy reads until a line like this, and would spin on a closed pipe until its time-out.
echo 'Listening on nothing'
