package managed

import (
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/environments"
)

func TestDecide(t *testing.T) {
	for found, want := range map[state]struct{ run, keep, existing action }{
		missing:   {create, create, reportMissing},
		kept:      {reuse, reuse, reuse},
		inUse:     {reportBusy, reuseAndKeep, reuse},
		abandoned: {replace, replace, offerRemoval},
	} {
		got := want
		got.run = decide(found, environments.ForRun, false)
		got.keep = decide(found, environments.ForDeploy, true)
		got.existing = decide(found, environments.ForExisting, false)
		if got != want {
			t.Errorf("state %d: got %+v, want %+v", found, got, want)
		}
	}
}

func TestClaimCoversOnlyMarkedNodes(t *testing.T) {
	c := &Claim{dir: t.TempDir()}
	if err := c.take(); err != nil {
		t.Fatal(err)
	}
	defer c.release()
	ours := Node{Marks: []string{"/var", c.Mark()}}
	theirs := Node{Marks: []string{"/var", "/apphost/claim-OTHER"}}
	if !c.covers([]Node{ours}) || c.covers([]Node{theirs}) || c.covers([]Node{ours, theirs}) {
		t.Error("the claim must cover marked nodes and no others")
	}
	if err := c.keep(); err != nil || c.covers([]Node{ours}) {
		t.Errorf("a kept cluster is still claimed (%v)", err)
	}
}

func TestLongNamesStayDistinct(t *testing.T) {
	name := func(suffix string) string {
		return (&Settings{}).clusterName(environments.Request{AppID: "app-1234", Name: strings.Repeat("x", 60) + suffix})
	}
	if a, b := name("a"), name("b"); a == b || len(a) > maxName {
		t.Errorf("got %s and %s", a, b)
	}
}
