package dashboard

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/runmode/internal/edits"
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
	cluster     *objects.Cluster
}

// clusterPages answers the pages that read the operators' clusters.
type clusterPages struct {
	telemetry *telemetry.Collector
	journal   *event.Journal
}

func (p clusterPages) readKinds(ctx context.Context) []*kind {
	all := []*kind{}
	var group errgroup.Group
	group.SetLimit(6)
	for _, o := range p.telemetry.Operators() {
		for _, name := range o.CRDs {
			k := &kind{Operator: o.Name, Environment: o.Environment, Policy: o.Policy, cluster: o.Objects}
			all = append(all, k)
			group.Go(func() (err error) {
				if k.CRD, err = o.Objects.CRD(ctx, name); err != nil {
					k.Note = err.Error()
				}
				return nil
			})
		}
	}
	_ = group.Wait()
	return all
}

func (p clusterPages) kinds(r *http.Request) ([]*kind, error) {
	all := p.readKinds(r.Context())
	for _, k := range all {
		if k.Note != "" || !r.URL.Query().Has("items") {
			continue
		}
		var err error
		if k.Items, k.More, err = k.cluster.List(r.Context(), k.CRD); err != nil {
			k.Note = err.Error()
		}
	}
	return all, nil
}

// requested is the object that a request names.
type requested struct {
	operator telemetry.Operator
	crd      objects.CRD
	edits.Target
}

// read reads only the operators' own kinds, so the page cannot be used to read or change a Secret.
func (p clusterPages) read(r *http.Request) (o requested, err error) {
	query := r.URL.Query()
	operators := p.telemetry.Operators()
	i := slices.IndexFunc(operators, func(o telemetry.Operator) bool {
		return o.Name == query.Get("operator") && slices.Contains(o.CRDs, query.Get("crd"))
	})
	if i < 0 {
		return o, fmt.Errorf("operator %q has no CRD %q: choose an object from the list", query.Get("operator"), query.Get("crd"))
	}
	o.operator = operators[i]
	if o.crd, err = o.operator.Objects.CRD(r.Context(), query.Get("crd")); err != nil {
		return o, err
	}
	if o.crd, err = o.crd.InVersion(query.Get("version")); err != nil {
		return o, err
	}
	o.Resource = o.crd.Resource
	o.Unstructured, err = o.operator.Objects.Get(r.Context(), o.crd, query.Get("namespace"), query.Get("name"))
	return o, err
}

func (p clusterPages) object(r *http.Request) (objects.Detail, error) {
	o, err := p.read(r)
	if err != nil {
		return objects.Detail{}, err
	}
	return o.operator.Objects.Describe(r.Context(), o.crd, o.Unstructured, p.journal.Secrets.Mask)
}

func (p clusterPages) owned(r *http.Request) (objects.Tree, error) {
	o, err := p.read(r)
	if err != nil {
		return objects.Tree{}, err
	}
	return o.operator.Objects.Owned(r.Context(), o)
}

func (p clusterPages) unsaved(r *http.Request) ([]string, error) {
	o, err := p.read(r)
	if err != nil {
		return nil, err
	}
	return append([]string{}, o.operator.Editor.Unsaved(r.Context(), o.Target)...), nil
}
