package dashboard

import (
	"context"
	"fmt"
	"net/http"

	"github.com/operatorhost/operatorhost/internal/control"
)

type status struct {
	control.Status
	Denials []denial `json:"denials"`
}

type denial struct {
	Operator  string `json:"operator"`
	Verb      string `json:"verb"`
	Group     string `json:"group"`
	Resource  string `json:"resource"`
	Namespace string `json:"namespace"`
	Purpose   string `json:"purpose"`
	Marker    string `json:"marker"`
}

func (s *Server) status(*http.Request) (status, error) {
	all := status{Status: s.source.Status(), Denials: []denial{}}
	for _, o := range s.source.Operators() {
		for _, d := range o.Denials {
			all.Denials = append(all.Denials, denial{o.Name, d.Verb, d.Group, d.Resource + d.URL, d.Namespace, d.Purpose, d.Marker()})
		}
	}
	return all, nil
}

// act never has an empty name, which would mean the whole run: the route does not match one.
func (s *Server) act(r *http.Request) (struct{}, error) {
	// Closing the tab must not leave a restart half done.
	ctx := context.WithoutCancel(r.Context())
	switch name, action := r.PathValue("name"), r.PathValue("action"); action {
	case "start", "restart":
		return struct{}{}, s.source.Restart(ctx, name)
	case "stop":
		return struct{}{}, s.source.Stop(ctx, name)
	default:
		return struct{}{}, fmt.Errorf("%q is not an action: use start, stop or restart", action)
	}
}
