package managed

import (
	"context"
	"os"
	"testing"

	"github.com/operatorhost/operatorhost/environments"
)

// listed is a driver with nothing but a list of nodes.
type listed struct {
	Driver
	nodes []Node
}

func (l *listed) Inspect(context.Context) ([]Node, error) { return l.nodes, nil }

func (l *listed) Remove(*Claim) error {
	l.nodes = nil
	return nil
}

func TestOnlyAClusterThatWeKeptCanBeDeleted(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	ours, theirs := Node{Marks: []string{"/var", markPrefix + "A"}}, Node{Marks: []string{"/var"}}
	driver := &listed{}
	find := func(nodes ...Node) *environments.KeptCluster {
		driver.nodes = nodes
		kept, err := (&Settings{Tool: "test"}).Kept(t.Context(), environments.Request{Name: "dev"}, func(string) (Driver, error) { return driver, nil })
		if err != nil {
			t.Fatal(err)
		}
		return kept
	}
	if find() != nil || find(theirs) != nil || find(ours, theirs) != nil {
		t.Error("a cluster that we did not make is offered")
	}

	kept := find(ours)
	if !kept.Broken {
		t.Error("a stopped cluster is not reported as one")
	}
	driver.nodes = []Node{theirs}
	if err := kept.Delete(t.Context()); err == nil || len(driver.nodes) == 0 {
		t.Errorf("the cluster that took its name was deleted: %v", err)
	}
	if err := find(ours).Delete(t.Context()); err != nil || len(driver.nodes) > 0 {
		t.Errorf("our cluster was not deleted: %v", err)
	}

	claim, err := openClaim("test", "dev")
	if err == nil {
		err = os.WriteFile(claim.file(), []byte(markPrefix+"A"), 0o600)
	}
	if err != nil || find(ours) != nil {
		t.Errorf("a cluster that a run is to remove counts as kept: %v", err)
	}
}
