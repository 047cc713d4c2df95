package traces

import (
	"compress/gzip"
	"crypto/subtle"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// KeyHeader carries the key that the receiver demands.
const KeyHeader = "x-otlp-api-key"

const maxRequest = 8 << 20

var (
	errKey      = errors.New("the key is missing or wrong: send the headers in OTEL_EXPORTER_OTLP_HEADERS")
	errPath     = errors.New("this is not an OTLP export: use the address in OTEL_EXPORTER_OTLP_ENDPOINT")
	errTooLarge = fmt.Errorf("the export is over %d MiB: lower OTEL_BSP_MAX_EXPORT_BATCH_SIZE", maxRequest>>20)
)

// wanted lists the paths of OTLP. Metrics and logs are accepted so that their exporters stay quiet.
var wanted = map[string]bool{
	"/v1/traces": true, "/v1/metrics": false, "/v1/logs": false,
	"/opentelemetry.proto.collector.trace.v1.TraceService/Export":     true,
	"/opentelemetry.proto.collector.metrics.v1.MetricsService/Export": false,
	"/opentelemetry.proto.collector.logs.v1.LogsService/Export":       false,
}

type receiver struct {
	store  *Store
	key    string
	redact func(string) string
	// slots bounds how many exports are in memory.
	slots chan struct{}
}

// Receiver serves OTLP over HTTP and, given HTTP/2, over gRPC. Its one unary
// call is framed here, which spares every AppHost from compiling a gRPC server.
func Receiver(store *Store, key string, redact func(string) string) http.Handler {
	return &receiver{store: store, key: key, redact: redact, slots: make(chan struct{}, 4)}
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	format, _, _ := mime.ParseMediaType(req.Header.Get("Content-Type"))
	err := r.receive(req, format)
	status, code := statusOf(err)
	switch {
	case isGRPC(format):
		w.Header().Set("Content-Type", "application/grpc")
		if err != nil {
			w.Header().Set("Grpc-Status", code)
			w.Header().Set("Grpc-Message", url.PathEscape(err.Error()))
			return
		}
		w.Header().Set("Trailer", "Grpc-Status")
		_, _ = w.Write(make([]byte, 5)) // an empty message
		w.Header().Set("Grpc-Status", code)
	case err != nil:
		http.Error(w, err.Error(), status)
	case format == "application/json":
		w.Header().Set("Content-Type", format)
		_, _ = io.WriteString(w, "{}")
	default:
		w.Header().Set("Content-Type", "application/x-protobuf")
	}
}

func isGRPC(format string) bool { return strings.HasPrefix(format, "application/grpc") }

func statusOf(err error) (httpStatus int, grpcCode string) {
	switch {
	case err == nil:
		return http.StatusOK, "0"
	case errors.Is(err, errKey):
		return http.StatusUnauthorized, "16"
	case errors.Is(err, errPath):
		return http.StatusNotFound, "12"
	case errors.Is(err, errTooLarge):
		return http.StatusRequestEntityTooLarge, "8"
	}
	return http.StatusBadRequest, "3"
}

func (r *receiver) receive(req *http.Request, format string) error {
	if subtle.ConstantTimeCompare([]byte(req.Header.Get(KeyHeader)), []byte(r.key)) != 1 {
		return errKey
	}
	keep, known := wanted[req.URL.Path]
	if !known || req.Method != http.MethodPost {
		return errPath
	}
	if !keep {
		_, err := io.Copy(io.Discard, io.LimitReader(req.Body, maxRequest))
		return err
	}
	select {
	case r.slots <- struct{}{}:
		defer func() { <-r.slots }()
	case <-req.Context().Done():
		return req.Context().Err()
	}
	body, err := message(req, format)
	if err != nil {
		return fmt.Errorf("reading the export: %w", err)
	}
	// TracesData has the same encoding as the collector's request.
	var data tracepb.TracesData
	if format == "application/json" {
		err = protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(body, &data)
	} else {
		err = proto.Unmarshal(body, &data)
	}
	if err != nil {
		return fmt.Errorf("the export is not OTLP in %s: %w", format, err)
	}
	r.keep(&data)
	return nil
}

func message(req *http.Request, format string) (data []byte, err error) {
	var body io.Reader = req.Body
	compressed := req.Header.Get("Content-Encoding") == "gzip"
	if isGRPC(format) {
		var frame [5]byte
		if _, err := io.ReadFull(body, frame[:]); err != nil {
			return nil, err
		}
		compressed, body = frame[0] == 1, io.LimitReader(body, int64(binary.BigEndian.Uint32(frame[1:])))
	}
	if compressed {
		if body, err = gzip.NewReader(body); err != nil {
			return nil, err
		}
	}
	if data, err = io.ReadAll(io.LimitReader(body, maxRequest+1)); len(data) > maxRequest {
		return nil, errTooLarge
	}
	return data, err
}
