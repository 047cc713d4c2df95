package crdlifecycle

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/rest"

	"github.com/operatorhost/operatorhost/internal/backup"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/progress"
)

// CheckSchemas returns the breaking changes that replacing a cluster's CRDs by these would make, each with the stored objects
// that it affects. It changes nothing, and lists objects only for a CRD with a change that could affect them.
// It fails if it cannot read those, or if the server would refuse a breaking change, such as one of scope.
func CheckSchemas(ctx context.Context, config *rest.Config, crds []*apiextensionsv1.CustomResourceDefinition) (SchemaChanges, error) {
	clients, err := kube.NewClients(config)
	if err != nil {
		return nil, err
	}
	return checkSchemas(ctx, clients, nil, crds, nil)
}

// checker is one check of any number of CRDs.
type checker struct {
	clients *kube.Clients
	// file takes the objects that would be harmed. It may be nil.
	file     *backup.File
	step     *progress.Step
	read     atomic.Int64
	ratchets func() (bool, error)
}

func checkSchemas(
	ctx context.Context, clients *kube.Clients, reporter *progress.Reporter, crds []*definition, file *backup.File,
) (SchemaChanges, error) {
	c := &checker{clients: clients, file: file, step: reporter.LongStep("Trying the stored objects against the new schemas")}
	c.ratchets = sync.OnceValues(func() (bool, error) { return serverRatchets(ctx, clients) })
	found := make([]SchemaChanges, len(crds))
	err := inParallel(crds, func(i int, crd *definition) (err error) {
		if found[i], err = c.check(ctx, crd); err != nil {
			return fmt.Errorf("the CRD %s: %w", crd.Name, err)
		}
		return nil
	})
	return slices.Concat(found...), c.step.Done(err)
}

func (c *checker) check(ctx context.Context, wanted *definition) (SchemaChanges, error) {
	current, err := c.clients.CRD(ctx, wanted.Name)
	if current == nil || current.DeletionTimestamp != nil {
		return nil, err
	}
	changes := slices.DeleteFunc(compareOutline(current, wanted), func(change SchemaChange) bool { return !change.Breaking })
	s := &survey{checker: c, crd: current}
	for _, pair := range schemaPairs(current, wanted) {
		s.add(pair)
	}
	if len(changes) == 0 && len(s.trials) == 0 {
		return nil, nil
	}
	if err := c.dryRun(ctx, wanted, current); err != nil {
		return nil, err
	}
	if servesNothing(wanted) && !servesNothing(current) {
		s.closed = newSuspect(SchemaChange{CRD: wanted.Name, Description: "no version is served"})
	}
	affecting, err := s.run(ctx)
	return append(changes, affecting...), err
}

// dryRun tells a change that the server would refuse from one that only needs consent.
func (c *checker) dryRun(ctx context.Context, wanted, current *definition) error {
	next := current.DeepCopy()
	next.Spec = fresh(wanted).Spec
	// The address of a webhook is the installer's to fill in.
	next.Spec.Conversion = current.Spec.Conversion
	_, err := c.clients.CRDs.Update(ctx, next, metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}})
	switch {
	case !apierrors.IsInvalid(err):
		return nil
	case wanted.Spec.Scope != current.Spec.Scope || wanted.Spec.Names.Kind != current.Spec.Names.Kind:
		return fmt.Errorf("its scope and kind cannot change: "+
			"give the new CRD another name, or delete the old one with its objects first (%w)", err)
	}
	return explain(err, wanted, current)
}

// serverRatchets reports whether the server lets an update keep a value that is no longer valid.
func serverRatchets(ctx context.Context, clients *kube.Clients) (bool, error) {
	info, err := clients.Typed.Discovery().ServerVersionWithContext(ctx)
	if err != nil {
		return false, fmt.Errorf("reading the server's version: %w", err)
	}
	release, err := version.ParseGeneric(info.GitVersion)
	return err == nil && release.AtLeast(version.MajorMinor(1, 30)), nil
}
