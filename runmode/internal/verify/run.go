// Package verify tries faults on the operators of a run. Each case begins with the clusters as they were before the seeds, and with new
// processes. The scenarios are a table, in scenarios.go. docs/verify.md has the rules.
package verify

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/internal/verdict"
	"github.com/operatorhost/operatorhost/runmode/internal/edits"
	"github.com/operatorhost/operatorhost/runmode/internal/findings"
	"github.com/operatorhost/operatorhost/runmode/internal/verify/fault"
)

// Options are the user's choices.
type Options struct {
	// Cases has the IDs and scenarios to try. With none, all are tried.
	Cases []string
	// Budget is the time after which no case is begun. Settle is how long nothing must happen for an operator to be at rest.
	Budget, Settle time.Duration
	// Ignore has paths of fields that are not compared.
	Ignore []string
	// From is the git ref to upgrade from, or empty.
	From string
	// Stay tries the one case once, and leaves its run up.
	Stay bool
	// Replay returns the command line that tries one case.
	Replay func(id string) string
}

// Input is what the engine hands to Verify.
type Input struct {
	Options
	Progress *progress.Reporter
	// Host starts a run in new clusters, calls use, and tears down. With earlier set, the operators are those of Options.From.
	// A Doubt says that the run could not start.
	Host func(ctx context.Context, earlier bool, use func(context.Context, *Run) error) error
	// Notes say what the engine has left out.
	Notes []string
	// Show is called once, with the result.
	Show func(*verdict.Report) error
}

// Run is a run that is up, and has no seeds.
type Run struct {
	Operators []*Operator
	// Clusters is by environment.
	Clusters map[string]*kube.Clients
	// Stop ends the operators and services, and Start starts them again.
	Stop, Start func(context.Context) error
	// Restart replaces one operator's process, and returns once the new one is ready.
	Restart func(ctx context.Context, operator string, kill bool) error
	// Upgrade replaces the earlier operators by the present ones.
	Upgrade  func(context.Context) error
	Timeline func(context.Context, control.Query) (control.Timeline, error)
	// Paused reports whether a debugger may be holding an operator.
	Paused func() bool
	// Attach gives the user time to attach a debugger or to open the dashboard.
	Attach func(context.Context) error
}

// Operator is one that runs.
type Operator struct {
	Name, Environment, Namespace string
	// CRDs are all that were installed for it, and Kinds are the project's own among them.
	CRDs  []*kube.CRD
	Kinds []schema.GroupKind
	Seeds []*manifest.Object
	// Samples is nil unless its project's samples are to stand in for seeds.
	Samples []edits.Sample
	// NoRoles says that its project defines none, so that no right can be called missing.
	NoRoles bool
	Faults  *fault.Injector
	Monitor *findings.Monitor
	// Forget drops its findings and its activity.
	Forget func()
}

func (o *Operator) owns(kind schema.GroupKind) bool { return slices.Contains(o.Kinds, kind) }

// Doubt is an error that makes a case, or all of them, inconclusive.
type Doubt struct{ Err error }

func (d Doubt) Error() string { return d.Err.Error() }
func (d Doubt) Unwrap() error { return d.Err }
