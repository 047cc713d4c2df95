package dashboard

import (
	"fmt"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/runmode/internal/telemetry"
	"github.com/operatorhost/operatorhost/runmode/internal/telemetry/objects"
)

// kind is one of an operator's CRDs. Note says what could not be read.
type kind struct {
	objects.CRD
	Operator    string            `json:"operator"`
	Environment string            `json:"environment"`
	Policy      string            `json:"policy"`
	Items       []objects.Summary `json:"items,omitempty"`
	More        bool              `json:"more"`
	Note        string            `json:"note,omitempty"`
}

// clusterPages answers the pages that read the operators' clusters.
type clusterPages struct {
	telemetry *telemetry.Collector
	secrets   *event.Secrets
}

func (p clusterPages) kinds(r *http.Request) ([]*kind, error) {
	all := []*kind{}
	var group errgroup.Group
	group.SetLimit(6)
	for _, o := range p.telemetry.Operators() {
		for _, name := range o.CRDs {
			k := &kind{Operator: o.Name, Environment: o.Environment, Policy: o.Policy}
			all = append(all, k)
			group.Go(func() error {
				var err error
				k.CRD, err = o.Objects.CRD(r.Context(), name)
				if err == nil && r.URL.Query().Has("items") {
					k.Items, k.More, err = o.Objects.List(r.Context(), k.CRD)
				}
				if err != nil {
					k.Note = err.Error()
				}
				return nil
			})
		}
	}
	return all, group.Wait()
}

// requested reads only the operators' own kinds, so the page cannot be used to read a Secret.
func (p clusterPages) requested(r *http.Request) (*objects.Cluster, *unstructured.Unstructured, error) {
	query := r.URL.Query()
	for _, o := range p.telemetry.Operators() {
		if o.Name == query.Get("operator") && slices.Contains(o.CRDs, query.Get("crd")) {
			object, err := o.Objects.Get(r.Context(), query.Get("crd"), query.Get("namespace"), query.Get("name"))
			return o.Objects, object, err
		}
	}
	return nil, nil, fmt.Errorf("operator %q has no CRD %q: choose an object from the list", query.Get("operator"), query.Get("crd"))
}

func (p clusterPages) object(r *http.Request) (objects.Detail, error) {
	cluster, object, err := p.requested(r)
	if err != nil {
		return objects.Detail{}, err
	}
	return cluster.Describe(r.Context(), object, p.secrets.Mask)
}

func (p clusterPages) owned(r *http.Request) (objects.Tree, error) {
	cluster, object, err := p.requested(r)
	if err != nil {
		return objects.Tree{}, err
	}
	return cluster.Owned(r.Context(), object)
}
