package embedded

import (
	"regexp"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/internal/gobuild"
)

// A package that an AppHost imports too would be compiled twice, and so would all that imports it.
func TestOnlyTheControlPlaneHasLeanPackages(t *testing.T) {
	imported, err := gobuild.Go(t.Context(), ".", nil, "list", "-deps", "../../cmd/apphost")
	if err != nil {
		t.Fatal(err)
	}
	wildcards := strings.NewReplacer(`/\.\.\.`, `(/.*)?`)
	for pattern := range strings.FieldsSeq(leanPackages) {
		matches := regexp.MustCompile("(?m)^" + wildcards.Replace(regexp.QuoteMeta(pattern)) + "$")
		if found := matches.Find(imported); found != nil {
			t.Errorf("lean.txt has %s, and an AppHost imports %s", pattern, found)
		}
	}
}
