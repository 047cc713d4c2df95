package kind

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"github.com/operatorhost/operatorhost/environments"
)

func TestDecide(t *testing.T) {
	for found, want := range map[state]struct{ run, keep, existing action }{
		missing:   {create, create, reportMissing},
		kept:      {reuse, reuse, reuse},
		inUse:     {reportBusy, reuseAndKeep, reuse},
		abandoned: {replace, replace, reuse},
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
	c := &claim{dir: t.TempDir(), life: flock.New(filepath.Join(t.TempDir(), "life"))}
	mark, err := c.take()
	if err != nil {
		t.Fatal(err)
	}
	defer c.release()
	ours := node{Mounts: []mount{{"/var"}, {mark.ContainerPath}}}
	theirs := node{Mounts: []mount{{"/var"}, {"/apphost/claim-OTHER"}}}
	if !c.covers([]node{ours}) || c.covers([]node{theirs}) || c.covers([]node{ours, theirs}) {
		t.Error("the claim must cover marked nodes and no others")
	}
	if err := c.keep(); err != nil || c.covers([]node{ours}) {
		t.Errorf("a kept cluster is still claimed (%v)", err)
	}
}

func TestLongNamesStayDistinct(t *testing.T) {
	name := func(suffix string) string {
		return (&provider{}).clusterName(environments.Request{AppID: "app-1234", Name: strings.Repeat("x", 60) + suffix})
	}
	if a, b := name("a"), name("b"); a == b || len(a) > maxName {
		t.Errorf("got %s and %s", a, b)
	}
}
