# An image build has the first two too, so every build here shares one cache. Nothing here keeps its debug information.
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath -gcflags=all=-dwarf=false
# Trades memory for a faster compiler.
export GOGC := 800

CONTROL_PLANE := environments/embedded/controlplane.sh
TOOLS := ./.ci/cross ./.ci/dist
CROSS_TARGETS := darwin/arm64 windows/amd64
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
LDFLAGS = -s -w -X github.com/operatorhost/operatorhost/internal/declare.Version=$(VERSION)
EXE := $(shell go env GOEXE)
INSTALL_DIR = $(or $(shell go env GOBIN),$(shell go env GOPATH | cut -d: -f1)/bin)

.PHONY: build run install dist test test-install vet lint cross bench docs

build:
	go build -ldflags='$(LDFLAGS)' -o bin/ ./cmd/apphost

# One go command compiles the operator along with its AppHost, so that no package is compiled twice.
# The control plane's source is fetched meanwhile.
run:
	@echo "Compiling. The first time takes minutes; later runs start in seconds."
	@test -d bin/quickstart || $(CONTROL_PLANE) go list -deps . >/dev/null 2>&1 &
	cd samples && go build -ldflags='-s -w' -o ../bin/quickstart/ ./quickstart/apphost ./quickstart
	cd samples/quickstart && unset GOGC && exec ../../bin/quickstart/apphost run $(ARGS)

install:
	@echo "Compiling apphost and its control plane. The first time takes minutes."
	go install -ldflags='$(LDFLAGS)' ./cmd/apphost
	$(CONTROL_PLANE) go build -o "$(INSTALL_DIR)/apphost-control-plane$(EXE)"
	@echo "Installed in $(INSTALL_DIR)"

dist:
	go run ./.ci/dist -version '$(VERSION)' -ldflags '$(LDFLAGS)' $(PLATFORMS)

test:
	go test -timeout 40m ./... $(TOOLS)
	cd samples && go test -timeout 30m ./...
	$(CONTROL_PLANE) go test .

# Installs the last commit in each way, and tries it on another project.
test-install:
	go test -timeout 30m -count 1 ./.ci/dist -run TestInstalled -install

vet:
	go vet ./... $(TOOLS)
	cd samples && go vet ./...
	$(CONTROL_PLANE) go vet .

lint:
	golangci-lint run ./... $(TOOLS)
	cd samples && golangci-lint run --config ../.golangci.yml
	$(CONTROL_PLANE) golangci-lint run
	actionlint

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
