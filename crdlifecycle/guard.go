package crdlifecycle

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/operatorhost/operatorhost/internal/backup"
)

// Guard is for the AppHost. It stands before each update of CRDs, and refuses one that would harm stored objects.
type Guard struct {
	Saved backup.Store
	// Allow has it save those objects and go on.
	Allow bool
	// Disposable has it only warn, for a cluster that is thrown away.
	Disposable bool
}

// HarmError is a Guard's refusal.
type HarmError struct{ Changes SchemaChanges }

func (e *HarmError) Error() string {
	return fmt.Sprintf("a breaking change of %s would harm stored objects:\n%s\n"+
		"Keep the schema compatible, or migrate those objects first. To save them to a file and go on, pass --allow-breaking",
		subjects(e.Changes), e.Changes)
}

// Check is Approve without the saving and the warning.
func (g Guard) Check(ctx context.Context, crds []*apiextensionsv1.CustomResourceDefinition) (SchemaChanges, error) {
	return g.check(ctx, crds, nil)
}

func (g Guard) check(ctx context.Context, crds []*definition, file *backup.File) (SchemaChanges, error) {
	changes, err := checkSchemas(ctx, g.Saved.Clients, g.Saved.Progress, crds, file)
	for _, change := range changes {
		for i, impact := range change.Impacts {
			change.Impacts[i].Example = g.Saved.Progress.Redact(impact.Example)
		}
	}
	if err == nil && changes.Harmful() && !g.Allow && !g.Disposable {
		err = &HarmError{Changes: changes}
	}
	return changes, err
}

// Approve returns nil once the CRDs may be replaced: what that harms is on the disk, and the user has been told of each breaking change.
func (g Guard) Approve(ctx context.Context, crds []*apiextensionsv1.CustomResourceDefinition) (SchemaChanges, error) {
	if !g.Allow || g.Disposable {
		changes, err := g.check(ctx, crds, nil)
		if err == nil {
			g.Warn(changes)
		}
		return changes, err
	}
	file := g.Saved.NewFile(backup.Schema)
	changes, err := g.check(ctx, crds, file)
	if err != nil {
		file.Discard()
		return changes, err
	}
	if err := file.Close(); err != nil {
		return changes, fmt.Errorf("a change of schema would harm stored objects, and %w", err)
	}
	if file.Path() == "" {
		g.Warn(changes)
	} else {
		g.Saved.Progress.Warnf("%s\n%s", describe(changes), file.Advice())
	}
	return changes, nil
}

// Warn tells the user of the changes that Check has returned, if there are any.
func (g Guard) Warn(changes SchemaChanges) {
	if len(changes) > 0 {
		g.Saved.Progress.Warnf("%s", describe(changes))
	}
}

// subjects names the first fields for a message's first line, which may be all that a status or a filtered log shows.
func subjects(changes SchemaChanges) string {
	const shown = 3
	var names []string
	for _, change := range changes {
		if name := cmp.Or(change.Field, change.Version, change.CRD); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) > shown {
		names = append(names[:shown], fmt.Sprintf("%d more", len(names)-shown))
	}
	return strings.Join(names, ", ")
}

func describe(changes SchemaChanges) string {
	verdict := "affects no stored object"
	if changes.Harmful() {
		verdict = "harms stored objects"
	} else if slices.ContainsFunc(changes, func(c SchemaChange) bool { return len(c.Impacts) > 0 }) {
		verdict = "leaves stored objects with values that are no longer valid"
	}
	return fmt.Sprintf("a breaking change of %s %s:\n%s", subjects(changes), verdict, changes)
}

// CheckSession is [Session.Check], and then Check for the CRDs that the persistent policy would update.
func (g Guard) CheckSession(ctx context.Context, s *Session, policy Policy, crds []*apiextensionsv1.CustomResourceDefinition) error {
	seen, err := s.observe(ctx, policy, crds)
	if err != nil || policy != Persistent || g.Allow || g.Disposable {
		return err
	}
	_, err = g.Check(ctx, updates(policy, crds, seen, nil))
	return err
}

// Apply is [Session.Apply], with Approve before any CRD is written.
func (g Guard) Apply(ctx context.Context, s *Session, policy Policy, crds []*apiextensionsv1.CustomResourceDefinition) ([]Change, error) {
	return s.apply(ctx, policy, crds, &g)
}
