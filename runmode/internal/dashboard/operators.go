package dashboard

import (
	"net/http"

	"github.com/operatorhost/operatorhost/runmode/internal/edits"
)

// operator is what the pages need to link to an operator's objects, and to offer changes.
type operator struct {
	Name string `json:"name"`
	// CRDs has the name of each CRD under "Kind.group".
	CRDs map[string]string `json:"crds"`
	// ReadOnly says why the dashboard changes nothing in its cluster.
	ReadOnly string `json:"readOnly,omitempty"`
}

func (p clusterPages) operators(*http.Request) ([]operator, error) {
	all := []operator{}
	for _, o := range p.telemetry.Operators() {
		described := operator{Name: o.Name, CRDs: map[string]string{}}
		for kind, crd := range o.Editor.Kinds {
			described.CRDs[kind.String()] = crd
		}
		if err := o.Editor.Allowed(); err != nil {
			described.ReadOnly = err.Error()
		}
		all = append(all, described)
	}
	return all, nil
}

type sample struct {
	edits.Sample
	Operator string `json:"operator"`
}

func (p clusterPages) samples(*http.Request) ([]sample, error) {
	all := []sample{}
	for _, o := range p.telemetry.Operators() {
		for _, s := range o.Editor.Samples() {
			all = append(all, sample{s, o.Name})
		}
	}
	return all, nil
}
