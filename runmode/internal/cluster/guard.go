package cluster

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/operatorhost/operatorhost/internal/backup"
	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/progress"
)

// answerTimeout keeps a question that nobody sees, as after "apphost stop" in another terminal, from holding teardown up for ever.
const answerTimeout = time.Minute

// Guard saves what deleting a run's CRDs would take along, and asks first where that may be other people's.
type Guard struct {
	deletion *backup.Deletion
	progress *progress.Reporter
	// user is nil where nobody is asked.
	user *console.Console
	// namespaces are the run's own.
	namespaces []string

	mu       sync.Mutex
	declined []string
	// draining shows the CRDs' instances going.
	draining *progress.Step
}

// NewGuard returns a guard that does not ask.
func NewGuard(store backup.Store, reason backup.Reason) *Guard {
	return &Guard{deletion: store.NewDeletion(reason), progress: store.Progress}
}

// Approve implements ownership.Guard.
func (g *Guard) Approve(ctx context.Context, crds []*kube.CRD) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if slices.ContainsFunc(crds, func(crd *kube.CRD) bool { return slices.Contains(g.declined, crd.Name) }) {
		return ownership.ErrDeclined
	}
	saved, err := g.deletion.Save(ctx, crds)
	if err != nil || g.user == nil || !saved.Outside(g.namespaces) || !g.user.CanAsk() {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	question := fmt.Sprintf("Some are outside this run's namespace. Delete %s with them?", backup.Count(len(crds), "CRD"))
	if g.user.Confirm(ctx, question) == nil {
		return nil
	}
	for _, crd := range crds {
		g.declined = append(g.declined, crd.Name)
	}
	return ownership.ErrDeclined
}

// Draining implements ownership.Guard.
func (g *Guard) Draining(crd string, left int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.draining == nil {
		g.draining = g.progress.LongStep("Deleting instances")
	}
	g.draining.Detail("%d left of %s", left, crd)
}

// Close is given the result of the deletion.
func (g *Guard) Close(result error) error {
	if g.draining != nil {
		_ = g.draining.Done(result)
	}
	return g.deletion.Close()
}
