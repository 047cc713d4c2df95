package crdlifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/crdlifecycle/internal/trial"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/ownership"
)

// survey goes through the objects of one CRD, once for each version that changes.
type survey struct {
	*checker
	crd    *definition
	trials []*pairTrial
	// closed is set if no version will be served, which affects every object.
	closed *suspect
}

// pairTrial is the trial of one pair of schemas, and what it has found.
type pairTrial struct {
	schemaPair
	*findings
	trial *trial.Trial
	// unreadable is why the objects cannot be had in the pair's version, or empty.
	unreadable string
}

func (s *survey) add(pair schemaPair) {
	if found := newFindings(pair); found != nil {
		s.trials = append(s.trials, &pairTrial{schemaPair: pair, findings: found})
	}
}

// run reads the stored version last and saves from that alone, since another version may not show all of an object.
func (s *survey) run(ctx context.Context) (SchemaChanges, error) {
	stored := kube.InstanceResource(s.crd).Version
	if stored == "" && len(s.trials) > 0 && s.crd.Generation > 1 {
		return nil, errors.New("it serves no version in which its objects could be checked: serve one first")
	}
	var last []*pairTrial
	saveAll := false
	for _, t := range s.trials {
		var err error
		if t.trial, err = trial.New(t.before, t.after); err != nil {
			return nil, fmt.Errorf("version %s: %w", t.to, err)
		}
		if t.from != stored {
			if err := s.tryConverted(ctx, t); err != nil {
				return nil, err
			}
		}
		if t.unreadable != "" || t.from == stored || !apihelpers.HasServedCRDVersion(s.crd, t.from) {
			last = append(last, t)
		}
		saveAll = saveAll || t.breaking().Harmful()
	}
	if stored != "" && (len(last) > 0 || s.closed != nil || (saveAll && s.file != nil)) {
		if err := s.tryStored(ctx, stored, last, saveAll); err != nil {
			return nil, err
		}
	}
	var changes SchemaChanges
	if s.closed != nil && s.closed.Breaking {
		changes = append(changes, s.closed.SchemaChange)
	}
	for _, t := range s.trials {
		changes = append(changes, t.breaking()...)
	}
	return changes, nil
}

// tryConverted is for a version other than the stored one.
func (s *survey) tryConverted(ctx context.Context, t *pairTrial) error {
	if !apihelpers.HasServedCRDVersion(s.crd, t.from) {
		if converts(s.crd) {
			t.unreadable = "it is not served"
		}
		return nil
	}
	err := s.each(ctx, t.from, func(o *unstructured.Unstructured) error {
		_, err := s.try(ctx, t, o)
		return err
	})
	if failure, ok := errors.AsType[conversionError](err); ok {
		t.unreadable = failure.Error()
		return nil
	}
	return err
}

func (s *survey) tryStored(ctx context.Context, version string, trials []*pairTrial, saveAll bool) error {
	plain := ownership.Plain(s.crd)
	return s.each(ctx, version, func(o *unstructured.Unstructured) error {
		save := saveAll || s.closed != nil
		if s.closed != nil {
			s.closed.count(o, NotUpdatable, "")
		}
		for _, t := range trials {
			harmed, err := s.try(ctx, t, o)
			if err != nil {
				return err
			}
			save = save || harmed
		}
		if !save || s.file == nil {
			return nil
		}
		if err := s.file.Add(ctx, plain, o); err != nil {
			return fmt.Errorf("its change would harm objects, and %w", err)
		}
		return nil
	})
}

var effects = map[trial.Outcome]Effect{
	trial.Lost: LosesField, trial.Undecodable: Undecodable, trial.Blocking: NotUpdatable, trial.Ratcheted: Ratcheted,
}

func (s *survey) try(ctx context.Context, t *pairTrial, o *unstructured.Unstructured) (harmed bool, err error) {
	if t.unreadable != "" {
		t.cause("").count(o, Unchecked, t.unreadable)
		return true, nil
	}
	problems := t.trial.Try(ctx, o.Object)
	// Sorted, so that the example is the same each time.
	slices.SortStableFunc(problems, func(a, b trial.Problem) int { return strings.Compare(a.Field, b.Field) })
	for _, problem := range problems {
		effect := effects[problem.Outcome]
		if effect == Ratcheted {
			ratchets, err := s.ratchets()
			if err != nil {
				return false, err
			}
			if !ratchets {
				effect = NotUpdatable
			}
		}
		t.cause(problem.Field).count(o, effect, strings.Trim(problem.Field+": "+problem.Detail, ": "))
		harmed = harmed || effect != Ratcheted
	}
	return harmed, context.Cause(ctx)
}

// conversionError hides the status of the server's error, which would be taken for a passing one and tried again.
type conversionError struct{ error }

// each says why if the objects cannot be read. It returns the errors of visit as they are.
func (s *survey) each(ctx context.Context, version string, visit func(*unstructured.Unstructured) error) error {
	resource := kube.InstanceResource(s.crd)
	resource.Version = version
	page := func(ctx context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
		list, err := s.clients.Dynamic.Resource(resource).List(ctx, options)
		if err != nil && strings.Contains(err.Error(), "conversion webhook") {
			return nil, conversionError{err}
		}
		return list, err
	}
	var stopped error
	_, err := kube.Each(ctx, page, "", func(o *unstructured.Unstructured) error {
		s.step.Detail("%d read", s.read.Add(1))
		stopped = visit(o)
		return stopped
	})
	// A CRD that was never established has no objects, and no address at which to ask for them.
	if err == nil || stopped != nil || ctx.Err() != nil || (!established(s.crd) && kube.IgnoreNotFound(err) == nil) {
		return cmp.Or(stopped, context.Cause(ctx))
	}
	return fmt.Errorf("its schema changes, and its objects cannot be read in version %s to see what that does to them: %w: "+
		"mend that, or leave the change to somebody who may list %s in all namespaces", version, err, s.crd.Spec.Names.Plural)
}

func established(crd *definition) bool {
	return apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established)
}
