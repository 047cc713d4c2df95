package dashboard

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"mime"
	"net/http"
	"path"
	"strconv"

	"github.com/operatorhost/operatorhost/runmode/internal/dashboard/logview"
	"github.com/operatorhost/operatorhost/runmode/internal/dashboard/traces"
)

//go:embed web
var web embed.FS

func (s *Server) routes() http.Handler {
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
	mux.Handle("GET /api/status", answer(s, s.status))
	mux.Handle("POST /api/resources/{name}/{action}", answer(s, s.act))
	mux.Handle("GET /api/logs", answer(s, s.readLogs))
	mux.Handle("GET /api/kinds", answer(s, s.kinds))
	mux.Handle("GET /api/object", answer(s, s.object))
	mux.Handle("GET /api/owned", answer(s, s.owned))
	mux.Handle("GET /api/metrics", answer(s, s.readMetrics))
	mux.Handle("GET /api/traces", answer(s, s.listTraces))
	mux.Handle("GET /api/traces/{id}", answer(s, s.trace))
	return guard(s.token, mux)
}

// answer is the one way out for data, so that no text escapes redaction.
func answer[T any](s *Server, handle func(*http.Request) (T, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var tree any
		value, err := handle(r)
		if err == nil {
			var data []byte
			if data, err = json.Marshal(value); err == nil {
				err = json.Unmarshal(data, &tree)
			}
		}
		if err != nil {
			http.Error(w, s.redact(err.Error()), http.StatusUnprocessableEntity)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(s.redactValues(tree))
	})
}

// redactValues leaves keys alone: they are all names of fields.
func (s *Server) redactValues(value any) any {
	switch v := value.(type) {
	case string:
		return s.redact(v)
	case []any:
		for i := range v {
			v[i] = s.redactValues(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = s.redactValues(v[key])
		}
	}
	return value
}

func (s *Server) readLogs(r *http.Request) (logview.Page, error) {
	query := r.URL.Query()
	after, _ := strconv.Atoi(query.Get("after"))
	return s.logs.Read(logview.Filter{
		After: after, Source: query.Get("source"), Level: query.Get("level"), Text: query.Get("text"), Object: query.Get("object"),
	}), nil
}

func (s *Server) listTraces(*http.Request) ([]traces.Summary, error) { return s.traces.List(), nil }

func (s *Server) trace(r *http.Request) (traces.Trace, error) {
	trace, ok := s.traces.Get(r.PathValue("id"))
	if !ok {
		return trace, errors.New("this trace is not kept: newer ones have taken its place")
	}
	return trace, nil
}
