package emulation

import (
	"os"
	"strings"
	"testing"
)

func TestNewestIsTheControlPlanesVersion(t *testing.T) {
	goMod, err := os.ReadFile("../../environments/embedded/_controlplane/go.mod.txt")
	if err != nil || !strings.Contains(string(goMod), "k8s.io/kubernetes v"+Newest+".") {
		t.Errorf("the control plane does not require Kubernetes %s (%v)", Newest, err)
	}
}
