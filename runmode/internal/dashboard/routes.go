package dashboard

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/logs"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/runmode/internal/telemetry"
	"github.com/operatorhost/operatorhost/runmode/internal/telemetry/traces"
)

//go:embed web
var web embed.FS

func (s *Server) routes() http.Handler {
	secrets := &s.run.Journal.Secrets
	cluster := clusterPages{telemetry: s.telemetry, journal: s.run.Journal}
	change := writes{cluster}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		index, _ := web.ReadFile("web/index.html")
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = w.Write(bytes.ReplaceAll(index, []byte("{token}"), []byte(s.token)))
	})
	mux.HandleFunc("GET /assets/{token}/{file...}", func(w http.ResponseWriter, r *http.Request) {
		// Windows may have another type registered for scripts, which a browser would refuse.
		types := map[string]string{".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
		if known, ok := types[path.Ext(r.URL.Path)]; ok {
			w.Header().Set("Content-Type", mime.FormatMediaType(known, map[string]string{"charset": "utf-8"}))
		}
		http.ServeFileFS(w, r, web, path.Join("web", r.PathValue("file")))
	})
	mux.Handle("/v1/", s.run.Handler())
	mux.Handle("GET /api/status", answer(secrets, func(*http.Request) (event.Status, error) {
		status, _ := s.run.Journal.Status()
		return status, nil
	}))
	mux.Handle("POST /api/resources/{name}/{action}", answer(secrets, s.act))
	mux.Handle("GET /api/events", answer(secrets, s.readEvents))
	mux.Handle("GET /api/logs", answer(secrets, s.readLogs))
	mux.Handle("GET /api/operators", answer(secrets, cluster.operators))
	mux.Handle("GET /api/kinds", timed(answer(secrets, cluster.kinds)))
	mux.Handle("GET /api/objects", timed(answer(secrets, cluster.search)))
	mux.Handle("GET /api/object", timed(answer(secrets, cluster.object)))
	mux.Handle("GET /api/owned", timed(answer(secrets, cluster.owned)))
	mux.Handle("GET /api/unsaved", timed(answer(secrets, cluster.unsaved)))
	mux.Handle("GET /api/samples", answer(secrets, cluster.samples))
	mux.Handle("POST /api/samples/apply", answer(secrets, change.apply))
	mux.Handle("POST /api/object/edit", answer(secrets, change.edit))
	mux.Handle("POST /api/object/delete", answer(secrets, change.delete))
	mux.Handle("POST /api/object/reconcile", answer(secrets, change.reconcile))
	mux.Handle("GET /api/metrics", answer(secrets, func(*http.Request) ([]telemetry.Metrics, error) { return s.telemetry.Metrics(), nil }))
	mux.Handle("GET /api/traces", answer(secrets, s.findTraces))
	mux.Handle("GET /api/traces/{id}", answer(secrets, s.trace))
	return guard(s.token, mux)
}

// clusterTimeout is how long a page waits for a cluster.
const clusterTimeout = 15 * time.Second

func timed(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeoutCause(r.Context(), clusterTimeout, errors.New("the cluster does not answer"))
		defer cancel()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

// act never has an empty name, which would mean the whole run: the route does not match one.
func (s *Server) act(r *http.Request) (struct{}, error) {
	switch name, action := r.PathValue("name"), r.PathValue("action"); action {
	case "start", "restart":
		return struct{}{}, s.run.Restart(r.Context(), name)
	case "stop":
		return struct{}{}, s.run.Stop(r.Context(), name)
	default:
		return struct{}{}, fmt.Errorf("%q is not an action: use start, stop or restart", action)
	}
}

// shownEvents is how many events the page lists.
const shownEvents = 300

type eventRow struct {
	Time     int64      `json:"time"`
	Type     event.Type `json:"type"`
	Resource string     `json:"source"`
	Text     string     `json:"text"`
}

// readEvents returns the newest events first, without the processes' output.
func (s *Server) readEvents(*http.Request) ([]eventRow, error) {
	rows := []eventRow{}
	for _, e := range slices.Backward(s.run.Journal.Own()) {
		if len(rows) < shownEvents {
			rows = append(rows, eventRow{e.Time.UnixMilli(), e.Type, e.Resource, progress.Describe(e)})
		}
	}
	return rows, nil
}

func (s *Server) readLogs(r *http.Request) (logs.Page, error) {
	query := r.URL.Query()
	after, _ := strconv.Atoi(query.Get("after"))
	filter := logs.Filter{
		Level: query.Get("level"), Text: query.Get("text"), Object: query.Get("object"), Kind: query.Get("kind"), Group: query.Get("group"),
	}
	return logs.Read(s.run.Journal, logs.Query{Filter: filter, After: after, Source: query.Get("source")}), nil
}

func (s *Server) findTraces(r *http.Request) ([]traces.Summary, error) {
	query := r.URL.Query()
	return s.telemetry.Traces.Find(traces.Filter{Text: query.Get("text"), Object: query.Get("object"), Failed: query.Get("failed") != ""}), nil
}

func (s *Server) trace(r *http.Request) (traces.Trace, error) {
	trace, ok := s.telemetry.Traces.Open(r.PathValue("id"))
	if !ok {
		return trace, errors.New("this trace is not kept: newer ones have taken its place")
	}
	return trace, nil
}
