# The same flags as an image build, so that every build shares one cache.
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath
# Trades memory for a faster compiler.
export GOGC := 400

CONTROL_PLANE := environments/embedded/controlplane.sh
CROSS_TARGETS := darwin/arm64 windows/amd64

.PHONY: build run test vet lint cross

build:
	go build -ldflags='-s -w' -o bin/ ./cmd/apphost

run:
	@echo "Compiling. The first time takes minutes; later runs start in seconds."
	cd samples && go build -ldflags='-s -w' -o ../bin/quickstart-apphost ./quickstart/apphost
	cd samples/quickstart && exec ../../bin/quickstart-apphost run $(ARGS)

test:
	go test -timeout 40m ./... ./.ci/cross
	cd samples && go test -timeout 30m ./...
	$(CONTROL_PLANE) go test .

vet:
	go vet ./... ./.ci/cross
	cd samples && go vet ./...
	$(CONTROL_PLANE) go vet .

lint:
	golangci-lint run ./... ./.ci/cross
	cd samples && golangci-lint run --config ../.golangci.yml
	$(CONTROL_PLANE) golangci-lint run

# Type-checks for other systems, without compiling the dependencies for each.
cross:
	go build -o bin/ ./.ci/cross
	bin/cross $(CROSS_TARGETS)
	cd samples && ../bin/cross $(CROSS_TARGETS)
	$(CONTROL_PLANE) "$(CURDIR)/bin/cross" $(CROSS_TARGETS)
