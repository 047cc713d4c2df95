package crdlifecycle

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/operatorhost/operatorhost/internal/helm/helmmark"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/ownership"
)

// decide is the policy table. It is given no Terminating CRD.
func decide(policy Policy, wanted, current *definition, shared bool) Change {
	change := Change{Name: wanted.Name, Action: Unchanged}
	switch {
	case policy == Require:
	case current == nil:
		change.Action, change.Managed = Created, true
	case policy == Persistent:
		change.Managed = true
		if isEphemeral(current) || differs(wanted, current) {
			change.Action = Updated
		}
	case isEphemeral(current) && !shared:
		change.Managed = true
		if differs(wanted, current) {
			change.Action = Updated
		}
	case schemaDiffers(wanted, current):
		why := "it was there before this run, and is left alone; the persistent policy would update it"
		if isEphemeral(current) {
			why = "another run uses it, so it is left alone"
		}
		change.Warning = "its schema in the cluster differs from the project's: " + why
		if versions := unserved(wanted, current); len(versions) > 0 {
			change.Warning += " (it does not serve " + strings.Join(versions, ", ") + ")"
		}
	}
	return change
}

// updates returns the CRDs that the policy would update, as they would then be.
func updates(policy Policy, wanted, seen []*definition, shared map[ownership.Ref]bool) []*definition {
	var next []*definition
	for i, crd := range wanted {
		if seen[i] != nil && decide(policy, crd, seen[i], shared[ownership.CRD(crd.Name)]).Action == Updated {
			next = append(next, updated(crd, seen[i]))
		}
	}
	return next
}

// applyOne observes one CRD, decides and acts, and starts again if another writer comes first.
func (s *Session) applyOne(ctx context.Context, policy Policy, wanted *definition, shared bool) (Change, error) {
	var change Change
	err := retry.OnError(retry.DefaultBackoff, kube.IsRace, func() error {
		current, err := s.clients.CRD(ctx, wanted.Name)
		if err != nil {
			return err
		}
		if policy == Require {
			err = unmet([]*definition{wanted}, []*definition{current})
		} else if current != nil && current.DeletionTimestamp != nil {
			current, err = s.awaitRemoval(ctx, current)
		}
		if err != nil {
			return err
		}
		change = decide(policy, wanted, current, shared)
		switch change.Action {
		case Created:
			return s.create(ctx, policy, wanted)
		case Updated:
			next := updated(wanted, current)
			if policy == Persistent && isEphemeral(current) {
				ownership.Unmark(next)
				metav1.SetMetaDataLabel(&next.ObjectMeta, ownership.PersistentLabel, ownership.Format)
			}
			_, err = s.clients.CRDs.Update(ctx, next, metav1.UpdateOptions{})
			return explain(err, wanted, current)
		}
		return nil
	})
	if err != nil {
		return Change{}, err
	}
	return change, nil
}

// create writes ownership in the request itself, so there is no moment at which the CRD is unmarked.
func (s *Session) create(ctx context.Context, policy Policy, wanted *definition) error {
	crd := fresh(wanted)
	if policy == Persistent {
		metav1.SetMetaDataLabel(&crd.ObjectMeta, ownership.PersistentLabel, ownership.Format)
	} else {
		s.run.Mark(crd)
		// Apply has claimed it, unless it went missing since.
		if err := s.run.Record(ctx, ownership.Own, ownership.CRD(crd.Name)); err != nil {
			return err
		}
	}
	_, err := s.clients.CRDs.Create(ownership.Uninterrupted(ctx), crd, metav1.CreateOptions{})
	return err
}

// terminatingWait is how long somebody else's deletion gets to finish.
const terminatingWait = 5 * time.Second

// awaitRemoval returns nil once a Terminating CRD has gone, or its successor.
func (s *Session) awaitRemoval(ctx context.Context, crd *definition) (*definition, error) {
	if isEphemeral(crd) {
		if _, err := s.run.FinishRemoval(ctx, crd.Name); err != nil {
			return nil, err
		}
	}
	var current *definition
	err := kube.Until(ctx, terminatingWait, func(ctx context.Context) (err error) {
		current, err = s.clients.CRD(ctx, crd.Name)
		if current != nil && current.DeletionTimestamp != nil {
			return kube.NotYet("it is Terminating")
		}
		return err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("it is Terminating, and not ours to finish: "+
			"remove the finalizers of its instances (kubectl get %s -A), then run again", crd.Name)
	}
	return current, err
}

// fresh returns the CRD as it is to be created, with the server's defaults.
func fresh(wanted *definition) *definition {
	crd := &definition{
		ObjectMeta: metav1.ObjectMeta{Name: wanted.Name, Labels: maps.Clone(wanted.Labels), Annotations: maps.Clone(wanted.Annotations)},
		Spec:       *wanted.Spec.DeepCopy(),
	}
	// A CRD that was exported from a cluster carries its old owners' marks.
	ownership.Unmark(crd)
	helmmark.Unmark(crd)
	apiextensionsv1.SetDefaults_CustomResourceDefinitionSpec(&crd.Spec)
	if webhook := ownership.ConversionWebhook(crd); webhook != nil {
		// Older scaffolds hold a placeholder, for which the server refuses to serve the CRD.
		if !x509.NewCertPool().AppendCertsFromPEM(webhook.ClientConfig.CABundle) {
			webhook.ClientConfig.CABundle = nil
		}
	}
	return crd
}

// updated lays the wanted CRD over the current one, keeping others' labels and the address of a conversion webhook.
func updated(wanted, current *definition) *definition {
	want, next := fresh(wanted), current.DeepCopy()
	if ownership.ConversionWebhook(current) != nil {
		// Replacing a webhook by None would relabel stored objects instead of converting them.
		want.Spec.Conversion = next.Spec.Conversion
	}
	next.Spec = want.Spec
	for key, value := range want.Labels {
		if _, set := next.Labels[key]; !set {
			metav1.SetMetaDataLabel(&next.ObjectMeta, key, value)
		}
	}
	for key, value := range want.Annotations {
		// The address was kept, so whatever injects its CA must be too.
		if !strings.HasPrefix(key, "cert-manager.io/") || ownership.ConversionWebhook(current) == nil {
			metav1.SetMetaDataAnnotation(&next.ObjectMeta, key, value)
		}
	}
	return next
}

func differs(wanted, current *definition) bool {
	return schemaDiffers(wanted, current) ||
		(ownership.ConversionWebhook(wanted) != nil && ownership.ConversionWebhook(current) == nil)
}

func schemaDiffers(wanted, current *definition) bool {
	want := fresh(wanted).Spec
	want.Conversion = current.Spec.Conversion
	return !equality.Semantic.DeepEqual(want, current.Spec)
}
