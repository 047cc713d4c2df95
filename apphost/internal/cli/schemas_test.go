package cli

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/crdlifecycle"
)

func TestARefusedDeployPrintsItsChangesAsJSON(t *testing.T) {
	harm := &crdlifecycle.HarmError{Changes: crdlifecycle.SchemaChanges{{CRD: "widgets.example.com", Field: "spec.size", Breaking: true}}}
	for _, asJSON := range []bool{true, false} {
		var out strings.Builder
		err := printRefusal(&out, asJSON, fmt.Errorf("deploying: %w", harm))
		if !errors.Is(err, harm) || strings.Contains(out.String(), `"field": "spec.size"`) != asJSON {
			t.Errorf("with JSON %t, it printed %q and returned %v", asJSON, &out, err)
		}
	}
}
