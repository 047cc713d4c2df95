# The AppHost makes the same calls in memory. These keep the committed files current.
CONTROLLER_GEN ?= go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.23.0

.PHONY: all manifests generate
all: manifests generate

manifests:
	$(CONTROLLER_GEN) rbac:roleName=manager-role crd webhook paths="./api/..." paths="./internal/..." output:crd:artifacts:config=config/crd/bases

generate:
	$(CONTROLLER_GEN) object paths="./api/..."
