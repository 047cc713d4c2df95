#!/bin/sh
# Runs a command in a copy of _controlplane that is a module, for example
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
for file in go.mod go.sum; do cp "$source/$file.txt" "$copy/$file"; done

# The flags of build.go, so that Kubernetes is not compiled a second time.
GOFLAGS="$(go env GOFLAGS) '-gcflags=k8s.io/kubernetes/...=-l -dwarf=false' '-gcflags=go.etcd.io/...=-l -dwarf=false'"
export GOFLAGS GOWORK=off
(cd "$copy" && "$@")

for file in go.mod go.sum; do
	cmp -s "$copy/$file" "$source/$file.txt" || cp "$copy/$file" "$source/$file.txt"
done
