package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/verdict"
	"github.com/operatorhost/operatorhost/runmode/internal/verify/state"
)

const noLongerValid = "an old object no longer validates or converts"

// upgrade gets the earlier operators, and the present ones for their CRDs.
func upgrade(ctx context.Context, t *trial, present []*Operator) (result, error) {
	if err := t.sow(ctx); err != nil {
		return result{}, err
	}
	before, err := awaitRest(ctx, t)
	if err != nil {
		// What the earlier operator does wrong is no failure of this one.
		return result{}, errors.New("before the upgrade, " + err.Error())
	}
	if !slices.ContainsFunc(t.Operators, func(o *Operator) bool { return len(o.Faults.Seen().Writes) > 0 }) {
		return result{}, errors.New("before the upgrade, " + t.idle(t.Operators[0]))
	}
	t.reference.Add(before)
	present = slices.DeleteFunc(slices.Clone(present), func(o *Operator) bool { return t.Clusters[o.Environment] == nil })
	r, err := trySchemas(ctx, t, present)
	if err != nil || r.problem != "" {
		return r, err
	}
	known := openFindings(t.Operators)
	if err := t.Upgrade(ctx); err != nil {
		return result{problem: "the upgrade fails: " + err.Error()}, context.Cause(ctx)
	}
	for _, p := range t.places {
		if err := p.Refresh(ctx); err != nil {
			return result{}, err
		}
	}
	if r.differences, err = tryObjects(ctx, t, present, before); err != nil || len(r.differences) > 0 {
		r.problem = noLongerValid
		return r, err
	}
	after, err := t.await(ctx, func(_ state.Snapshot, still time.Duration) bool { return still >= t.settle })
	if err != nil {
		return result{}, err
	}
	disturbed, _ := t.reference.Disturbed(before, after)
	for _, d := range t.reference.Rolled(before, after) {
		r.advice = append(r.advice, "The upgrade rolls the pods of "+d.String())
	}
	for _, d := range disturbed {
		r.advice = append(r.advice, "After the upgrade, "+d.String())
	}
	if errs := failingReconciles(t.Operators); len(errs) > 0 && len(openFindings(t.Operators)) == len(known) {
		r.advice = append(r.advice, "After the upgrade, a reconcile keeps failing: "+errs[0])
	}
	return r, nil
}

// trySchemas tries the stored objects against the new CRDs. The operator writes a status anew, so harm to that is only advice.
func trySchemas(ctx context.Context, t *trial, present []*Operator) (r result, err error) {
	for _, o := range present {
		changes, err := crdlifecycle.CheckSchemas(ctx, t.Clusters[o.Environment].Config, o.CRDs)
		if kube.Transient(err) || errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
			return result{}, errors.Join(err, context.Cause(ctx))
		}
		if err != nil {
			return result{problem: "the cluster refuses the new CRDs: " + err.Error()}, nil
		}
		for _, change := range changes {
			for _, impact := range change.Impacts {
				change.Impacts = []crdlifecycle.Impact{impact}
				text := strings.Join(strings.Fields(crdlifecycle.SchemaChanges{change}.String()), " ")
				switch {
				case impact.Effect == crdlifecycle.Unchecked:
				case strings.HasPrefix(impact.Example, "status") && impact.Effect != crdlifecycle.Undecodable:
					r.advice = append(r.advice, text)
				default:
					object := event.ObjectRef{Kind: "CRD", Name: change.CRD}
					r.problem = noLongerValid
					r.differences = append(r.differences, verdict.Difference{
						Object: object, What: verdict.Breaking, Detail: strings.TrimPrefix(text, object.String()+" "),
					})
				}
			}
		}
	}
	return r, nil
}

// tryObjects reads each old object in every version that is served, and writes it back as a dry run, which asks the webhooks.
func tryObjects(ctx context.Context, t *trial, present []*Operator, old state.Snapshot) (invalid []verdict.Difference, err error) {
	for _, o := range present {
		for _, crd := range o.CRDs {
			for _, object := range old {
				if object.Environment != o.Environment || object.Group != crd.Spec.Group || object.Kind != crd.Spec.Names.Kind {
					continue
				}
				if err := tryObject(ctx, t.timeout+2*time.Second, t.Clusters[o.Environment], crd, object); err != nil {
					invalid = append(invalid, verdict.Difference{Object: object.ObjectRef, What: verdict.Invalid, Detail: err.Error()})
				}
			}
		}
	}
	return invalid, context.Cause(ctx)
}

func tryObject(ctx context.Context, timeout time.Duration, clients *kube.Clients, crd *kube.CRD, object *state.Object) error {
	stored := kube.InstanceResource(crd)
	for _, version := range crd.Spec.Versions {
		if !version.Served {
			continue
		}
		client := clients.Dynamic.Resource(stored.GroupResource().WithVersion(version.Name)).Namespace(object.Namespace)
		err := kube.Until(ctx, timeout, func(ctx context.Context) error {
			return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
				o, err := client.Get(ctx, object.Name, metav1.GetOptions{})
				// Another version may well ask for more than the object has, and nobody need write in it.
				if err == nil && version.Name == stored.Version {
					_, err = client.Update(ctx, o, metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}})
				}
				return kube.IgnoreNotFound(err)
			})
		})
		if timeout, ok := errors.AsType[*kube.TimeoutError](err); ok && timeout.Obstacle != nil {
			err = timeout.Obstacle
		}
		if err != nil && !kube.IsRace(err) {
			return fmt.Errorf("in version %s: %w", version.Name, err)
		}
	}
	return nil
}
