# Reads a process ID, waits for the end of its input, and kills that process with its descendants.
trap '' HUP INT TERM

# A process is stopped first, so that it starts no other meanwhile, and killed last.
kill_tree() {
	kill -s STOP "$1"
	for child in $(cat /proc/"$1"/task/*/children || pgrep -P "$1"); do
		kill_tree "$child"
	done
	kill -s KILL "$1"
}

read -r pid || exit
read -r _
kill_tree "$pid"
