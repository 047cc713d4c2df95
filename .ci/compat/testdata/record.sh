#!/usr/bin/env bash
# Records what a release stores. See README.md.
set -euo pipefail
release=$(readlink -f "${1:?name the folder that holds the apphost and apphost-control-plane of the release}")
here=$(dirname "$(readlink -f "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

GOCACHE=$(go env GOCACHE) GOENV=$(go env GOENV)
export GOCACHE GOENV PATH=$release:$PATH XDG_CACHE_HOME=$work/cache XDG_CONFIG_HOME=$work/config
cp -r "$here/project" "$here/manifests" "$work"
cd "$work/project"

# Prints each way to write each flag of a section of the help on standard input. Every value is "1s", which all types accept.
flags() {
	sed -n "/^$1:/,/^\$/p" | sed -nE 's/^ +((-[a-z]), )?(--[a-z-]+)( [^ ]+)?  .*/\3|\2|\4/p' |
		while IFS='|' read -r long short value; do
			for name in $long $short; do
				case $value in
				'') echo "$name" ;;
				*'[='*) printf '%s\n' "$name" "$name=1s" ;;
				*) echo "$name=1s" ;;
				esac
			done
		done
}
{
	apphost run --help | flags 'Global Flags' | grep -v '^--apphost' | sed 's/^/run /'
	for command in $(apphost --help | sed -n '/^Available Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
		apphost help "$command" | flags Flags | sed "s/^/$command /"
	done
} >"$here/released/commands.txt"

apphost init
cp -r apphost custom
cp "$here/apphost.go" custom/main.go
apphost --apphost custom publish -o ../output

# The run is killed, so its marks and its Lease stay in the cluster's data.
apphost --apphost custom run --no-watch --no-dashboard -- sh -ec '
	kubectl create secret generic mine --from-literal key=value
	apphost --apphost custom deploy -e prod
	kill -9 $PPID' || [ $? = 137 ]
# The control plane goes a moment after its run.
while pgrep -f -- "-data=$work" >/dev/null; do sleep 0.1; done

# The launcher makes the programs and the library's source again.
cd "$work"
rm -rf project/*/.apphost/{bin,operatorhost} project/custom/.apphost/{operators,resources}/*/bin project/custom/main.go
tar --owner 0 --group 0 --numeric-owner --sort name -czf "$here/released/stored.tar.gz" \
	project/apphost project/custom output cache/operatorhost/runs config/operatorhost
