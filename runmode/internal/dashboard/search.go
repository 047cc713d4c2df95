package dashboard

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/runmode/internal/telemetry/objects"
)

const pageSize = 50

// kindTotal is a kind with the numbers of all its objects, whatever the filter.
type kindTotal struct {
	*kind
	Total   int `json:"total"`
	Failing int `json:"failing"`
	// Loading says that its objects are still being listed.
	Loading bool `json:"loading"`
	items   []*objects.Summary
}

// found is an object with what is needed to open it.
type found struct {
	*objects.Summary
	Operator string `json:"operator"`
	CRD      string `json:"crd"`
	// Findings has the kinds of those that hold.
	Findings []event.FindingKind `json:"findings,omitempty"`
}

func (f found) weight() int {
	if len(f.Findings) > 0 {
		return objects.Bad.Weight()
	}
	return f.Tone.Weight()
}

// searchResult is one page of the objects that match, with the failing ones first. Page counts from 1.
type searchResult struct {
	Kinds      []*kindTotal `json:"kinds"`
	Namespaces []string     `json:"namespaces"`
	Items      []found      `json:"items"`
	Matched    int          `json:"matched"`
	Page       int          `json:"page"`
	PageSize   int          `json:"pageSize"`
}

// search looks through every object of every kind.
func (p clusterPages) search(r *http.Request) (searchResult, error) {
	query := r.URL.Query()
	words := strings.Fields(strings.ToLower(query.Get("text")))
	crd, namespace, onlyFailing := query.Get("crd"), query.Get("in"), query.Get("failing") != ""
	result := searchResult{Kinds: p.totals(r), Namespaces: []string{}, Items: []found{}, PageSize: pageSize}
	findings, namespaces := p.openFindings(), map[string]bool{"": true}
	for _, k := range result.Kinds {
		for _, item := range k.items {
			ref := event.ObjectRef{Group: k.Resource.Group, Kind: item.Kind, Namespace: item.Namespace, Name: item.Name}
			f := found{Summary: item, Operator: k.Operator, CRD: k.Name, Findings: findings[objectIn{k.Environment, ref}]}
			failing := f.weight() == objects.Bad.Weight()
			if failing {
				k.Failing++
			}
			if !namespaces[item.Namespace] {
				namespaces[item.Namespace] = true
				result.Namespaces = append(result.Namespaces, item.Namespace)
			}
			chosen := (crd == "" || crd == k.Name) && (namespace == "" || namespace == item.Namespace) && (failing || !onlyFailing)
			if chosen && !slices.ContainsFunc(words, func(word string) bool { return !item.Contains(word) }) {
				result.Items = append(result.Items, f)
			}
		}
	}
	slices.Sort(result.Namespaces)
	slices.SortFunc(result.Items, func(a, b found) int {
		return cmp.Or(b.weight()-a.weight(), strings.Compare(a.Kind, b.Kind), strings.Compare(a.Namespace, b.Namespace),
			strings.Compare(a.Name, b.Name), strings.Compare(a.UID, b.UID))
	})
	result.Matched = len(result.Items)
	page, _ := strconv.Atoi(query.Get("page"))
	result.Page = max(min(page, (result.Matched+pageSize-1)/pageSize), 1)
	result.Items = result.Items[(result.Page-1)*pageSize : min(result.Page*pageSize, result.Matched)]
	return result, nil
}

// totals has each kind once, though several operators in a cluster may need it.
func (p clusterPages) totals(r *http.Request) []*kindTotal {
	totals := []*kindTotal{}
	for _, k := range p.readKinds(r.Context()) {
		if !slices.ContainsFunc(totals, func(t *kindTotal) bool { return t.Name == k.Name && t.Environment == k.Environment }) {
			totals = append(totals, &kindTotal{kind: k})
		}
	}
	var reads sync.WaitGroup
	for _, t := range totals {
		if t.Note != "" {
			continue
		}
		reads.Go(func() {
			items, loaded, err := t.cluster.All(r.Context(), t.CRD)
			t.items, t.Total, t.Loading = items, len(items), !loaded
			if err != nil {
				t.Note = err.Error()
			}
		})
	}
	reads.Wait()
	return totals
}

type objectIn struct {
	environment string
	object      event.ObjectRef
}

func (p clusterPages) openFindings() map[objectIn][]event.FindingKind {
	open := map[objectIn][]event.FindingKind{}
	status, _ := p.journal.Status()
	for _, f := range status.Findings {
		operator, _ := status.Find(f.Operator)
		key := objectIn{operator.Environment, f.Object}
		if f.Open() && !slices.Contains(open[key], f.Kind) {
			open[key] = append(open[key], f.Kind)
		}
	}
	return open
}
