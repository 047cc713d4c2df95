# An image build has the first two too, so every build here shares one cache. Nothing here keeps its debug information.
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath -gcflags=all=-dwarf=false
# Trades memory for a faster compiler.
export GOGC := 800

CONTROL_PLANE := environments/embedded/controlplane.sh
TOOLS := ./.ci/cross ./.ci/dist
COMPAT := ./.ci/compat
APIDIFF_VERSION := v0.0.0-20260410095643-746e56fc9e2f
# The concurrent packages that import nothing of Kubernetes, and so are cheap to compile for the race detector.
CORE := ./internal/event ./internal/progress ./internal/control ./internal/process ./runmode/internal/supervisor ./runmode/internal/watch
# The vet that go test runs would analyse every dependency once more. "make vet" does that once for all.
TEST := go test -vet=off
CROSS_TARGETS := darwin/arm64 windows/amd64
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
LDFLAGS = -s -w -X github.com/operatorhost/operatorhost/internal/declare.Version=$(VERSION)
EXE := $(shell go env GOEXE)
INSTALL_DIR = $(or $(shell go env GOBIN),$(shell go env GOPATH | cut -d: -f1)/bin)

.PHONY: build run install dist compile test test-short test-race test-race-all test-install compat vet lint cross bench docs

build:
	go build -ldflags='$(LDFLAGS)' -o bin/ ./cmd/apphost

# One go command compiles the operator along with its AppHost, so that no package is compiled twice.
# The control plane's source is fetched meanwhile.
run:
	@echo "Compiling. The first time takes minutes; later runs start in seconds."
	@test -d bin/quickstart || $(CONTROL_PLANE) go list -deps . >/dev/null 2>&1 &
	cd samples && go build -ldflags='-s -w' -o ../bin/quickstart/ ./quickstart/apphost ./quickstart
	cd samples/quickstart && unset GOGC && exec ../../bin/quickstart/apphost run $(ARGS)

# The go command caches the library anew as a dependency, which it is of every AppHost. The last step does that in advance.
install:
	@echo "Compiling apphost and its control plane. The first time takes minutes."
	go install -ldflags='$(LDFLAGS)' ./cmd/apphost
	$(CONTROL_PLANE) go build -o "$(INSTALL_DIR)/apphost-control-plane$(EXE)"
	cd samples && go list -export -deps ./quickstart/apphost >/dev/null
	@echo "Installed in $(INSTALL_DIR)"

dist:
	go run ./.ci/dist -version '$(VERSION)' -ldflags '$(LDFLAGS)' $(PLATFORMS)

# Compiles what the tests need, links nothing and runs nothing. CI does this while it waits for downloads.
compile:
	go list -export -test -deps ./... $(TOOLS) $(COMPAT) >/dev/null
	$(CONTROL_PLANE) go list -export -test -deps . >/dev/null
	cd samples && go list -export -test -deps ./... >/dev/null

test:
	$(TEST) -timeout 40m ./... $(TOOLS)
	cd samples && $(TEST) -timeout 30m ./...
	$(CONTROL_PLANE) $(TEST) .

# The tests that need no cluster, Docker, browser or slow build.
test-short:
	$(TEST) -short ./...

test-race:
	CGO_ENABLED=1 $(TEST) -race $(CORE)

# Only the test programs need cgo. What they build is built without, and so comes from the usual cache.
test-race-all:
	CGO_ENABLED=1 $(TEST) -race -timeout 90m -exec 'env CGO_ENABLED=0' $(or $(ARGS),./...)

# Installs the last commit in each way, and tries it on another project.
test-install:
	$(TEST) -timeout 30m -count 1 ./.ci/dist -run TestInstalled -install

# Holds the code to the released API, commands, chart values and stored formats.
compat: build bin/apidiff
	$(TEST) -count 1 $(COMPAT)

# It is installed by version, which keeps it out of go.mod and so out of users' module graphs.
bin/apidiff: Makefile
	GOBIN='$(CURDIR)/bin' go install golang.org/x/exp/cmd/apidiff@$(APIDIFF_VERSION)

vet:
	go vet ./... $(TOOLS) $(COMPAT)
	cd samples && go vet ./...
	$(CONTROL_PLANE) go vet .

# The linter caches findings with their absolute paths, and reads those files to apply exclusions. So no two checkouts may share a cache.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache
lint:
	golangci-lint run ./... $(TOOLS) $(COMPAT)
	cd samples && golangci-lint run --config ../.golangci.yml
	$(CONTROL_PLANE) golangci-lint run
	actionlint
	for page in docs/ci.md docs/release.md; do sed -n '/^```yaml/,/^```$$/{/^```/!p;}' $$page | actionlint -stdin-filename $$page - || exit; done

# Type-checks for other systems, without compiling the dependencies for each.
cross:
	go build -o bin/ ./.ci/cross
	bin/cross $(CROSS_TARGETS)
	cd samples && ../bin/cross $(CROSS_TARGETS)
	$(CONTROL_PLANE) "$(CURDIR)/bin/cross" $(CROSS_TARGETS)

bench: build
	.ci/bench $(ARGS)

# Rewrites docs/commands.md.
docs:
	go test ./cmd/apphost -run TestCommandsPage -update
