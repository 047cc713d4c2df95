#!/bin/sh
# Runs a command in a copy of _controlplane that is a module, for example
#   controlplane.sh go build -o "$PWD/apphost-control-plane"
#   controlplane.sh go vet .
#   controlplane.sh go test .
#   controlplane.sh golangci-lint run
#   controlplane.sh go mod tidy
# Changes to go.mod and go.sum are copied back.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
source=$here/_controlplane
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT

cp "$source"/*.go "$here/../../.golangci.yml" "$copy"
for file in go.mod go.sum; do tee "$copy/$file.before" <"$source/$file.txt" >"$copy/$file"; done

# The flags of build.go, so that Kubernetes is not compiled a second time.
GOFLAGS=$(go env GOFLAGS)
while read -r pattern; do GOFLAGS="$GOFLAGS '-gcflags=$pattern=-l -dwarf=false'"; done <"$source/lean.txt"
version=$(awk '$1 == "k8s.io/kubernetes" { print $2 }' "$source/go.mod.txt")
minor=${version#v1.}
stamp="-X k8s.io/component-base/version"
GOFLAGS="$GOFLAGS '-ldflags=-s -w $stamp.gitVersion=$version $stamp.gitMajor=1 $stamp.gitMinor=${minor%%.*}'"
# By this hash, which program.go computes too, an AppHost knows a prebuilt program to be its own release's.
hash=$(cd "$source" && printf '%s\n' *.go go.*.txt | grep -v '_test\.go$' | LC_ALL=C sort | xargs cat |
	if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -c1-16)
GOFLAGS="$GOFLAGS -tags=source_$hash"
export GOFLAGS GOWORK=off
(cd "$copy" && "$@")

for file in go.mod go.sum; do
	cmp -s "$copy/$file" "$copy/$file.before" || cp "$copy/$file" "$source/$file.txt"
done
