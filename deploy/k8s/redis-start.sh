#!/bin/sh
# Cuts a torn write off the end of Redis's append-only file, and then runs its arguments. Compose
# and Kubernetes both start Redis through it, in Redis's data folder.
#
# Redis can cut a torn write itself, but may then apply half of a transaction at the next start.
# redis-check-aof --fix does it right, but drops all that follows the first fault, wherever that
# is. So it runs only if the fault is in the last write. Any other is left for Redis to refuse,
# which needs `--aof-load-truncated no`.
set -eu

folder=appendonlydir
manifest=$folder/appendonly.aof.manifest

# one_unfinished_write succeeds if its input has no more than the start of one transaction or of
# one command.
one_unfinished_write() {
	# These are the numbered lines that start a command or name MULTI or EXEC. The added x keeps
	# a last line that has lost its line feed from counting.
	marks=$({ cat; echo x; } | LC_ALL=C grep -ainxE "([*][0-9]+|multi|exec)$(printf '\r')" || true)
	if echo "$marks" | grep -qi '^3:multi'; then
		[ "$(echo "$marks" | grep -ciE 'multi|exec')" = 1 ]
	else
		! echo "$marks" | grep -qvE '^(1:|$)'
	fi
}

if [ -f "$manifest" ] && ! report=$(redis-check-aof "$manifest" 2>&1); then
	echo "$report" >&2
	fault=$(echo "$report" | sed -n 's/^AOF analyzed: filename=\([^,]*\),.* ok_up_to=\([0-9]*\),.* diff=[1-9].*/\1 \2/p')
	if [ -n "$fault" ] && tail -c "+$((${fault#* } + 1))" "$folder/${fault% *}" | one_unfinished_write; then
		echo "Cutting an unfinished write off the end of ${fault% *}." >&2
		echo y | redis-check-aof --fix "$manifest" >&2
	else
		echo "This is no torn write, so nothing was cut. See docs/deployment.md before you repair it." >&2
	fi
fi
exec "$@"
