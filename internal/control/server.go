package control

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"time"

	"github.com/operatorhost/operatorhost/internal/event"
)

// holdTime is the longest that a request for a newer status is held.
const holdTime = time.Second

// Handler returns the API's routes.
func (r Run) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/status", r.status)
	mux.HandleFunc("GET /v1/events", r.stream(func(out *json.Encoder, e event.Event) error { return out.Encode(e) }))
	mux.HandleFunc("GET /v1/logs", r.stream(func(out *json.Encoder, e event.Event) error {
		if e.Type != event.TypeLog {
			return nil
		}
		return out.Encode(Line{Source: e.Resource, Text: e.Text, Time: e.Time})
	}))
	mux.HandleFunc("GET /v1/findings", r.findings)
	if r.Timeline != nil {
		mux.HandleFunc("GET /v1/timeline", r.timeline)
		mux.HandleFunc("GET /v1/rights", r.rights)
	}
	mux.HandleFunc("POST /v1/restart", r.action(r.Restart))
	mux.HandleFunc("POST /v1/stop", r.action(r.Stop))
	return mux
}

func (r Run) status(w http.ResponseWriter, req *http.Request) {
	ctx, cancel := context.WithTimeout(req.Context(), holdTime)
	defer cancel()
	after, _ := strconv.Atoi(req.FormValue("after"))
	status, _ := r.Journal.Await(ctx, func(s event.Status) bool { return after == 0 || s.Seq > after })
	writeJSON(w, status)
}

// stream answers with the events that are kept and, to follow, with those that come until the run has ended.
func (r Run) stream(write func(*json.Encoder, event.Event) error) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		name := req.FormValue("name")
		status, _ := r.Journal.Status()
		if _, err := Find(status, name); name != "" && err != nil {
			http.Error(w, err.Error(), http.StatusConflict)
			return
		}
		after, _ := strconv.Atoi(req.FormValue("after"))
		out := json.NewEncoder(w)
		for {
			// The status is read first, so that a run that has ended has all its events sent.
			status, _ := r.Journal.Status()
			events, added := r.Journal.Since(after)
			for _, e := range events {
				after = e.Seq
				if (name == "" || e.Resource == name) && write(out, e) != nil {
					return
				}
			}
			if req.FormValue("follow") != "true" || status.Phase == event.PhaseEnded {
				return
			}
			_ = http.NewResponseController(w).Flush()
			if len(events) > 0 {
				continue
			}
			select {
			case <-added:
			case <-req.Context().Done():
				return
			}
		}
	}
}

func (r Run) action(do func(context.Context, string) error) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		if err := do(req.Context(), req.FormValue("name")); err != nil {
			http.Error(w, r.Journal.Secrets.Mask(err.Error()), http.StatusConflict)
		}
	}
}
