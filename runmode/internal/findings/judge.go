package findings

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/runmode/internal/activity"
	"github.com/operatorhost/operatorhost/runmode/internal/rights"
)

const maxRights = 10_000

// judge finds missing rights: requests that the manifests' roles would not allow the pod, and those that the API server has refused.
type judge struct {
	board    *board
	operator string
	// enforced says that the process has only its account's rights, so that the API server says which it lacks.
	enforced bool
	grants   rights.Grants
	// home is the operator's namespace.
	home string

	// allowed has each right that was needed, generalized, with the verdict on it.
	allowed map[rights.Right]bool
	// everywhere has the operator's kinds that it watches in all namespaces.
	everywhere map[schema.GroupKind]bool
	// missing has the right that would clear each open finding.
	missing map[string]rights.Right
}

func newJudge(b *board, operator string, enforced bool) judge {
	return judge{
		board: b, operator: operator, enforced: enforced,
		allowed: map[rights.Right]bool{}, everywhere: map[schema.GroupKind]bool{}, missing: map[string]rights.Right{},
	}
}

// needs returns the rights that a request shows the operator to need.
func needs(call activity.Call) []rights.Right {
	req := call.Request
	// Clients look for flow control in the headers of an answer, which a refusal has too.
	if !req.IsResourceRequest && req.Verb == "head" {
		return nil
	}
	if !req.IsResourceRequest {
		return []rights.Right{{Verb: req.Verb, URL: req.Path}}
	}
	right := rights.Right{
		Verb: req.Verb, Group: req.APIGroup, Resource: path.Join(req.Resource, req.Subresource), Namespace: req.Namespace, Name: req.Name,
	}
	create := right
	create.Verb = "create"
	switch {
	case req.HTTP.Header.Get("Upgrade") != "" && slices.Contains([]string{"exec", "attach", "portforward"}, req.Subresource):
		// A WebSocket asks with GET, and client-go falls back to a POST if that is refused.
		return []rights.Right{create}
	case call.Code == http.StatusCreated && (req.Verb == "patch" || req.Verb == "update"):
		return []rights.Right{right, create}
	}
	return []rights.Right{right}
}

func (j *judge) called(call activity.Call) {
	req := call.Request
	// The rights of somebody whom the operator impersonates are not in its manifests.
	if len(j.grants) == 0 || req.HTTP.Header.Get("Impersonate-User") != "" {
		return
	}
	kind := schema.GroupKind{Group: call.For.Group, Kind: call.For.Kind}
	reads := req.Verb == "list" || req.Verb == "watch"
	if reads && req.Namespace == "" && call.For.Kind != "" {
		j.everywhere[kind] = true
	}
	for _, right := range needs(call) {
		anywhere := right
		anywhere.Namespace = ""
		switch allowed := j.allows(right); {
		case !allowed && !j.enforced:
			j.raise(right, j.judged(right, call))
		case allowed && right.Namespace == j.home && call.For.Namespace == j.home && j.everywhere[kind] && !j.allows(anywhere):
			j.raise(anywhere, j.onlyAtHome(anywhere, call))
		}
		// Such a watch stands in for a list, to which client-go falls back on an older cluster.
		if right.Verb == "watch" && req.HTTP.URL.Query().Get("sendInitialEvents") == "true" {
			right.Verb = "list"
			j.allows(right)
		}
	}
}

// allows also notes that the right is used.
func (j *judge) allows(right rights.Right) bool {
	right = j.grants.Generalize(right)
	allowed, known := j.allowed[right]
	if !known {
		allowed = j.grants.Allow(right)
	}
	if !known && len(j.allowed) < maxRights {
		j.allowed[right] = allowed
	}
	return allowed
}

func (j *judge) finding(right rights.Right) event.Finding {
	return event.Finding{
		ID:   fmt.Sprintf("%s/%s", event.MissingRight, digest(right.Marker())),
		Kind: event.MissingRight, Summary: "the service account may not " + right.String(),
		Fix: "add that to its role, or add the marker:\n" + right.Marker(),
		Denial: &event.Denial{
			Operator: j.operator, Verb: right.Verb, Group: right.Group, Resource: right.Resource + right.URL, Namespace: right.Namespace,
			Purpose: right.Purpose, Marker: right.Marker(),
		},
	}
}

func (j *judge) judged(right rights.Right, call activity.Call) event.Finding {
	f := j.finding(right)
	f.Evidence = []string{fmt.Sprintf("%s went through with your own rights. No role in the manifests allows it, so the pod would be refused.",
		requestLine(call))}
	if call.For.Name != "" {
		f.Object = call.For
	} else if call.Write != nil {
		f.Object = call.Write.Object
	}
	return f
}

func (j *judge) onlyAtHome(right rights.Right, call activity.Call) event.Finding {
	f := j.finding(right)
	f.Object, f.Summary = call.For, f.Summary+" outside its own namespace"
	f.Evidence = []string{
		fmt.Sprintf("%s, for %s, is allowed only by a role that is bound in %s.", requestLine(call), call.For, j.home),
		fmt.Sprintf("The operator watches that kind in all namespaces, and would be refused for a %s in any other.", call.For.Kind),
	}
	f.Fix = "add that to its ClusterRole, or add the marker:\n" + right.Marker()
	return f
}

func requestLine(call activity.Call) string {
	return call.Request.HTTP.Method + " " + call.Request.Path
}

func (j *judge) refused(right rights.Right) {
	f := j.finding(right)
	f.Refused, f.Evidence = true, []string{"The API server refused the request."}
	j.raise(right, f)
}

func (j *judge) raise(right rights.Right, f event.Finding) {
	if !j.board.confirm(f.ID) && len(j.missing) < maxRights {
		j.missing[f.ID] = right
		j.board.raise(f)
	}
}

// setGrants clears at once the findings that new roles have mended.
func (j *judge) setGrants(grants rights.Grants, home string) {
	j.grants, j.home = grants, home
	for right := range j.allowed {
		j.allowed[right] = grants.Allow(right)
	}
	for id, right := range j.missing {
		if grants.Allow(right) {
			j.board.clear(id)
		}
		if j.board.open[id] == nil {
			delete(j.missing, id)
		}
	}
}

// edited takes a new program, which may no longer make a request. It would make a read or a
// refused request again. A write that went through is not made again, so its absence proves nothing.
func (j *judge) edited(now time.Time) {
	clear(j.everywhere)
	for id, right := range j.missing {
		if p := j.board.open[id]; p != nil && (p.Refused || slices.Contains([]string{"get", "list", "watch"}, right.Verb)) {
			j.board.doubt(id, now, grace)
		}
	}
}
