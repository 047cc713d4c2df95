# Reads process IDs until its input closes, then kills the first (Delve), the
# last (the operator), all that they started, and its own group.
trap '' HUP INT TERM

children() {
	cat /proc/"$1"/task/*/children || pgrep -P "$1"
}

end() {
	for child in $(children "$1"); do
		end "$child"
	done
	kill -s KILL -- "-$1" "$1"
}

read -r debugger
while read -r pid; do
	operator=$pid
done
for pid in $debugger $operator; do
	end "$pid"
done
kill -s KILL 0
