package crdlifecycle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/ownership"
)

type definition = apiextensionsv1.CustomResourceDefinition

// Session is one run's use of CRDs in one cluster. It is safe for concurrent use.
type Session struct {
	run     *ownership.Run
	clients *kube.Clients

	mu       sync.Mutex
	tookOver bool
}

// NewSession does no I/O. The owner is a DNS label that is the same each time one program runs.
func NewSession(config *rest.Config, owner string) (*Session, error) {
	run, err := ownership.New(config, owner)
	if err != nil {
		return nil, err
	}
	return &Session{run: run, clients: run.Clients()}, nil
}

// Join is for the AppHost, whose run owns other objects too, and takes over and closes by itself.
func Join(run *ownership.Run) *Session {
	return &Session{run: run, clients: run.Clients(), tookOver: true}
}

// Check returns the error that Apply would find by looking, and changes nothing.
func (s *Session) Check(ctx context.Context, policy Policy, crds []*apiextensionsv1.CustomResourceDefinition) error {
	_, err := s.observe(ctx, policy, crds)
	return err
}

// Apply follows the policy and waits until the CRDs are served. Calling it again
// updates the CRDs that the session manages. The changes made are returned even
// on failure; Close undoes those of the ephemeral policy. It does not look at what
// an update does to stored objects: [CheckSchemas] does.
func (s *Session) Apply(ctx context.Context, policy Policy, crds []*apiextensionsv1.CustomResourceDefinition) ([]Change, error) {
	return s.apply(ctx, policy, crds, nil)
}

// apply asks the guard, if it is given one, before it updates any CRD.
func (s *Session) apply(ctx context.Context, policy Policy, crds []*definition, guard *Guard) ([]Change, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen, err := s.observe(ctx, policy, crds)
	if err != nil {
		return nil, err
	}
	if policy == Skip {
		return nil, s.run.Spare(ctx, refs(crds)...)
	}
	if policy != Require && !s.tookOver {
		remains, err := s.run.FindRemains(ctx, false)
		if err == nil {
			_, err = s.run.TakeOver(ctx, remains)
		}
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, err
		}
		s.tookOver = true
	}

	if policy == Require && slices.ContainsFunc(seen, func(crd *definition) bool { return crd.UID == "" }) {
		// The user may not read them, so any might be a run's. Discovery has shown that they are served.
		_, err := s.run.Claim(ctx, ownership.Use, refs(crds)...)
		return nil, err
	}

	// Only CRDs that some run may remove need a claim.
	var contested []*definition
	for i, crd := range crds {
		if (seen[i] == nil && policy == Ephemeral) || isEphemeral(seen[i]) {
			contested = append(contested, crd)
		}
	}
	mode := ownership.Use
	if policy == Ephemeral {
		mode = ownership.Own
	}
	shared, err := s.run.Claim(ctx, mode, refs(contested)...)
	if err != nil {
		return nil, err
	}
	if guard != nil {
		if _, err := guard.Approve(ctx, updates(policy, crds, seen, shared)); err != nil {
			return nil, err
		}
	}

	changes := make([]Change, len(crds))
	err = inParallel(crds, func(i int, crd *definition) error {
		var err error
		if changes[i], err = s.applyOne(ctx, policy, crd, shared[ownership.CRD(crd.Name)]); err != nil {
			return fmt.Errorf("the CRD %s: %w", crd.Name, err)
		}
		return nil
	})
	// The last CRD comes first, so that one reading of discovery usually serves for all.
	for _, crd := range slices.Backward(crds) {
		if err == nil {
			err = s.awaitServed(ctx, crd.Name)
		}
	}
	return slices.DeleteFunc(changes, func(c Change) bool { return c.Action == "" }), err
}

// Close removes the CRDs that the session created or took over, with their
// instances, unless another session still uses them or somebody has applied
// them since. It clears the instances' finalizers without running them.
func (s *Session) Close(ctx context.Context) (Summary, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	report, err := s.run.Close(ctx)
	var summary Summary
	for _, ref := range report.Removed {
		if ref.IsCRD() {
			summary.Changes = append(summary.Changes, Change{Name: ref.Name, Action: Removed, Managed: true})
		}
	}
	for _, kept := range report.Kept {
		if kept.Ref.IsCRD() {
			summary.Changes = append(summary.Changes, Change{Name: kept.Ref.Name, Action: Kept, Warning: kept.Reason})
		}
	}
	for _, skipped := range report.Skipped {
		summary.SkippedFinalizers = append(summary.SkippedFinalizers, skipped.String())
	}
	return summary, err
}

func refs(crds []*definition) []ownership.Ref {
	names := make([]ownership.Ref, len(crds))
	for i, crd := range crds {
		names[i] = ownership.CRD(crd.Name)
	}
	return names
}

func isEphemeral(crd *definition) bool {
	return crd != nil && ownership.Ephemeral(ownership.CRD(crd.Name), crd)
}

// inParallel visits every CRD, whatever happens to the others, and returns all errors in order.
func inParallel(crds []*definition, visit func(int, *definition) error) error {
	errs := make([]error, len(crds))
	var group errgroup.Group
	group.SetLimit(8)
	for i, crd := range crds {
		group.Go(func() error {
			errs[i] = visit(i, crd)
			return nil
		})
	}
	_ = group.Wait()
	return errors.Join(errs...)
}
