package dashboard

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"strings"
	"testing"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	grpcgzip "google.golang.org/grpc/encoding/gzip"
	"google.golang.org/grpc/metadata"
	grpcstatus "google.golang.org/grpc/status"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/runmode/internal/telemetry"
	"github.com/operatorhost/operatorhost/runmode/internal/telemetry/traces"
)

// start serves a journal that no run writes to. It panics if it is asked to stop or restart anything.
func start(t *testing.T) *Server {
	journal := event.NewJournal()
	journal.Secrets.Add("s3cret")
	denial := &event.Denial{Marker: "// +kubebuilder:rbac:urls=/s3cret,verbs=get"}
	journal.Add(event.Event{Type: event.TypeFinding, Finding: &event.Finding{Refused: true, Denial: denial}})
	collector, err := telemetry.Start(journal)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(collector.Close)
	s, err := Start(t.Name(), control.Run{Journal: journal}, collector)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

// receiver returns where a process is told to send its traces, and with what key.
func receiver(t *testing.T, s *Server) (address, key string) {
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "")
	env := s.telemetry.Env("op")
	return strings.TrimPrefix(env[1], "OTEL_EXPORTER_OTLP_ENDPOINT=http://"), env[3][strings.LastIndex(env[3], "=")+1:]
}

func expect(t *testing.T, status int, text, method, url, body string, headers ...string) {
	t.Helper()
	req, _ := http.NewRequestWithContext(t.Context(), method, "http://"+url, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	got, _ := io.ReadAll(resp.Body)
	if resp.StatusCode != status || !strings.Contains(string(got), text) || strings.Contains(string(got), "s3cret") {
		t.Errorf("%s %s %v gave %d %s, want %d with %q", method, url, headers, resp.StatusCode, got, status, text)
	}
}

func TestGuards(t *testing.T) {
	s := start(t)
	_, key := receiver(t, s)
	at, token := s.page.Addr, "?token="+s.token
	for _, path := range []string{"/", "/api/status", "/v1/status", "/v1/events", "/assets/wrong/app.js", "/?token=" + key} {
		expect(t, 401, "token", "GET", at+path, "")
	}
	expect(t, 200, "app.js", "GET", at+"/"+token, "")
	expect(t, 200, "kubebuilder:rbac", "GET", at+"/api/status"+token, "")
	expect(t, 403, "localhost", "GET", at+"/"+token, "", "Host", "other.example:80")
	expect(t, 403, "other sites", "POST", at+"/api/resources/op/stop"+token, "", "Origin", "http://127.0.0.1:1")
	expect(t, 405, "", "GET", at+"/api/resources/op/stop"+token, "")
	expect(t, 404, "", "POST", at+"/api/resources//stop"+token, "")
	expect(t, 422, "has no CRD", "GET", at+"/api/object"+token+"&operator=op&crd=secrets&name=x", "")
}

func TestASecretThatEqualsANameLeavesTheName(t *testing.T) {
	s := start(t)
	s.run.Journal.Secrets.Add("postgres")
	s.run.Journal.Add(event.Event{Type: event.TypeState, Resource: "postgres", Status: &event.Resource{
		Name: "postgres", Message: "the password postgres is refused", Endpoints: []event.Endpoint{{Name: "db", URL: "postgres://127.0.0.1:5432"}},
	}})
	for _, route := range []string{"/api/status", "/v1/events"} {
		for _, want := range []string{`"name":"postgres"`, "postgres://127.0.0.1:5432", "the password [redacted] is refused"} {
			expect(t, 200, want, "GET", s.page.Addr+route+"?token="+s.token, "")
		}
	}
}

func TestOTLPOverHTTP(t *testing.T) {
	s := start(t)
	at, key := receiver(t, s)
	const id = "0123456789abcdef0123456789abcdef"
	var body bytes.Buffer
	zip := gzip.NewWriter(&body)
	_, _ = io.WriteString(zip, `{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"`+id+`","spanId":"0123456789abcdef","name":"get s3cret"}]}]}]}`)
	_ = zip.Close()
	expect(t, 401, "OTEL_EXPORTER_OTLP_HEADERS", "POST", at+"/v1/traces", "")
	expect(t, 400, "not OTLP", "POST", at+"/v1/traces", "garbage", traces.KeyHeader, key)
	expect(t, 200, "", "POST", at+"/v1/metrics", "dropped", traces.KeyHeader, key)
	expect(t, 200, "{}", "POST", at+"/v1/traces", body.String(), traces.KeyHeader, key, "Content-Type", "application/json", "Content-Encoding", "gzip")
	expect(t, 200, "get [redacted]", "GET", s.page.Addr+"/api/traces/"+id+"?token="+s.token, "")
}

func TestOTLPOverGRPC(t *testing.T) {
	s := start(t)
	at, key := receiver(t, s)
	conn, err := grpc.NewClient(at, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	var spans []*tracepb.Span
	for i := range 600 {
		spans = append(spans, &tracepb.Span{TraceId: append(make([]byte, 14), byte(i>>8), byte(i)), SpanId: []byte("12345678")})
	}
	data := &tracepb.TracesData{ResourceSpans: []*tracepb.ResourceSpans{{ScopeSpans: []*tracepb.ScopeSpans{{Spans: spans}}}}}
	for sent, want := range map[string]codes.Code{"wrong": codes.Unauthenticated, key: codes.OK} {
		err := conn.Invoke(metadata.AppendToOutgoingContext(t.Context(), traces.KeyHeader, sent),
			"/opentelemetry.proto.collector.trace.v1.TraceService/Export", data, &tracepb.TracesData{}, grpc.UseCompressor(grpcgzip.Name))
		if grpcstatus.Code(err) != want {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	if kept := len(s.telemetry.Traces.List()); kept != 500 {
		t.Errorf("%d traces are kept, want 500", kept)
	}
}
