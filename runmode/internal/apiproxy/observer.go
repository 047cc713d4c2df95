package apiproxy

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
)

// largestObject is the API server's own limit on a request.
const largestObject = 3 << 20

// Observer stands in the way of each request, and is called from many goroutines at once. One that only
// looks returns what send does. One that injects a fault may answer by itself, fail, wait, or wrap the answer's body.
type Observer func(req *Request, send Send) (*http.Response, error)

// Send passes a request to the next observer, and from the last to the API server. Call it at most once.
type Send func() (*http.Response, error)

// Request is one of the operator's.
type Request struct {
	// RequestInfo is the request as the API server's authorizer reads it.
	request.RequestInfo
	HTTP *http.Request
	// Body is what a write sends. It may hold a Secret's data, so it must not be kept.
	Body []byte
}

// Connects reports whether the request is for a stream to a pod, a Service or a node, and not for an object.
func (r *Request) Connects() bool {
	return slices.Contains([]string{"exec", "attach", "portforward", "proxy", "log"}, r.Subresource)
}

// Writes reports whether the request asks to change objects.
func (r *Request) Writes() bool {
	changes := slices.Contains([]string{"create", "update", "patch", "delete", "deletecollection"}, r.Verb)
	return r.IsResourceRequest && changes && !r.Connects()
}

var paths = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

func newRequest(req *http.Request) *Request {
	// A path that it cannot read is the API server's to refuse.
	info, _ := paths.NewRequestInfo(req)
	r := &Request{RequestInfo: *info, HTTP: req}
	if r.Writes() && req.ContentLength != 0 {
		r.Body, _ = peek(&req.Body)
	}
	return r
}

// observed sends one request through the observers.
type observed struct {
	request   *Request
	observers []Observer
	server    http.RoundTripper
}

func (o observed) RoundTrip(out *http.Request) (*http.Response, error) {
	if len(o.observers) == 0 {
		// A body that the transport knows to be in memory goes out in one write with the headers.
		if body := o.request.Body; len(body) > 0 && int64(len(body)) == out.ContentLength {
			out.Body = io.NopCloser(bytes.NewReader(body))
		}
		return o.server.RoundTrip(out)
	}
	first := o.observers[0]
	o.observers = o.observers[1:]
	return first(o.request, func() (*http.Response, error) { return o.RoundTrip(out) })
}

// Peek reads an answer's body, up to the size of the largest object, and leaves it to be read again. It is not for a watch.
func Peek(resp *http.Response) []byte {
	data, whole := peek(&resp.Body)
	// An answer of a known length goes on in one write.
	if whole {
		resp.ContentLength = int64(len(data))
		resp.Header.Set("Content-Length", strconv.Itoa(len(data)))
	}
	return data
}

func peek(body *io.ReadCloser) (data []byte, whole bool) {
	data, err := io.ReadAll(io.LimitReader(*body, largestObject))
	rest := io.Reader(*body)
	if err != nil {
		rest = failed{err}
	}
	*body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(data), rest), *body}
	return data, err == nil && len(data) < largestObject
}

// failed keeps a body that broke off from looking complete.
type failed struct{ err error }

func (f failed) Read([]byte) (int, error) { return 0, f.err }
