# Keeps one Anvil from outliving the harness. Standard input is a pipe from the harness, which the system closes
# however the harness ends. $1 is the text of launcher.sh.
#
# The launcher is written here because a file that one thread of the harness writes can be inherited, still open, by a
# child that another thread starts, and then cannot be executed.
trap '' HUP INT PIPE TERM
folder=$(mktemp -d "${TMPDIR:-/tmp}/haltproof.XXXXXX") || exit
printf '%s' "$1" >"$folder/launcher"
chmod +x "$folder/launcher"
echo "$folder"

read -r _
{ read -r pid && ! read -r _ended; } <"$folder/pid" && kill -9 "$pid"
rm -rf "$folder"
