package dashboard

import (
	"fmt"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/runmode/internal/dashboard/objects"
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

func (s *Server) cluster(o Operator) (*objects.Cluster, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.clusters[o.Name] == nil {
		cluster, err := objects.Connect(o.Config)
		if err != nil {
			return nil, fmt.Errorf("connecting to environment %q: %w", o.Environment, err)
		}
		s.clusters[o.Name] = cluster
	}
	return s.clusters[o.Name], nil
}

func (s *Server) kinds(r *http.Request) ([]*kind, error) {
	all := []*kind{}
	var group errgroup.Group
	group.SetLimit(6)
	for _, o := range s.source.Operators() {
		for _, name := range o.CRDs {
			k := &kind{Operator: o.Name, Environment: o.Environment, Policy: o.Policy}
			all = append(all, k)
			group.Go(func() error {
				cluster, err := s.cluster(o)
				if err != nil {
					return err
				}
				if k.CRD, err = cluster.CRD(r.Context(), name); err == nil && r.URL.Query().Has("items") {
					k.Items, k.More, err = cluster.List(r.Context(), k.CRD)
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
func (s *Server) requested(r *http.Request) (*objects.Cluster, *unstructured.Unstructured, error) {
	query := r.URL.Query()
	for _, o := range s.source.Operators() {
		if o.Name == query.Get("operator") && slices.Contains(o.CRDs, query.Get("crd")) {
			cluster, err := s.cluster(o)
			if err != nil {
				return nil, nil, err
			}
			object, err := cluster.Get(r.Context(), query.Get("crd"), query.Get("namespace"), query.Get("name"))
			return cluster, object, err
		}
	}
	return nil, nil, fmt.Errorf("operator %q has no CRD %q: choose an object from the list", query.Get("operator"), query.Get("crd"))
}

func (s *Server) object(r *http.Request) (objects.Detail, error) {
	cluster, object, err := s.requested(r)
	if err != nil {
		return objects.Detail{}, err
	}
	return cluster.Describe(r.Context(), object, s.redact)
}

func (s *Server) owned(r *http.Request) (objects.Tree, error) {
	cluster, object, err := s.requested(r)
	if err != nil {
		return objects.Tree{}, err
	}
	return cluster.Owned(r.Context(), object)
}
