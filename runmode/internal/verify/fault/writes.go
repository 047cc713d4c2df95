package fault

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"

	"github.com/operatorhost/operatorhost/runmode/internal/apiproxy"
)

// Point is one write of the operator: the Nth, from 1, of those that match and that change something.
type Point struct {
	Matches func(Write) bool
	Nth     int
}

func (p Point) count(writes []Write) (matching int) {
	for _, w := range writes {
		if p.Matches(w) {
			matching++
		}
	}
	return matching
}

func writeOf(req *apiproxy.Request) Write {
	w := Write{Verb: req.Verb, Resource: resourceOf(req), Subresource: req.Subresource, Namespace: req.Namespace, Name: req.Name}
	if req.APIGroup == "" && req.Resource == "namespaces" {
		w.Namespace = ""
	}
	w.Conditional = req.Verb == "update" || req.Verb == "patch" && bytes.Contains(req.Body, []byte("resourceVersion"))
	return w
}

func (i *Injector) arm(fault apiproxy.Observer) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.fault = fault
}

// after arms a fault that takes the place of the answer to a write, which has succeeded.
func (i *Injector) after(p Point, freeze bool, answer func(*apiproxy.Request) (*http.Response, error)) {
	i.arm(func(req *apiproxy.Request, send apiproxy.Send) (*http.Response, error) {
		resp, err := send()
		if err != nil || !i.fire(req, p, freeze) {
			return resp, err
		}
		_ = resp.Body.Close()
		return answer(req)
	})
}

// fire reports whether a request that was just answered is the point's, and then notes that the fault is injected.
func (i *Injector) fire(req *apiproxy.Request, p Point, freeze bool) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	place := i.underWay[req]
	if !i.fired.IsZero() || place < 0 || !p.Matches(i.writes[place]) || p.count(i.writes[:place+1]) != p.Nth {
		return false
	}
	i.fired, i.frozen = time.Now(), freeze
	return true
}

// Freeze lets a write succeed, and holds its answer and all later writes. The caller kills the process once the fault has fired.
// Until then the process still reads, and so serves its webhooks.
func (i *Injector) Freeze(p Point) { i.after(p, true, hold) }

func hold(req *apiproxy.Request) (*http.Response, error) {
	<-req.HTTP.Context().Done()
	return nil, req.HTTP.Context().Err()
}

// LoseReply lets a write succeed, and tells the operator that the API server did not answer.
func (i *Injector) LoseReply(p Point) {
	i.after(p, false, func(*apiproxy.Request) (*http.Response, error) {
		return nil, errors.New("apphost verify has dropped the reply")
	})
}

// Conflict changes an object just before a write to it, so that the API server itself refuses that.
// A made-up refusal would be unfair: an operator may count on the watch event that comes with every real conflict.
func (i *Injector) Conflict(p Point, objects metadata.Interface) {
	i.arm(func(req *apiproxy.Request, send apiproxy.Send) (*http.Response, error) {
		w := writeOf(req)
		due := w.Conditional && !i.Fired() && !req.HTTP.URL.Query().Has("dryRun") && p.Matches(w) && p.count(i.Seen().Writes) == p.Nth-1
		if !due || touch(req.HTTP.Context(), objects, w) != nil {
			return send()
		}
		resp, err := send()
		i.mu.Lock()
		defer i.mu.Unlock()
		if err == nil && resp.StatusCode == http.StatusConflict {
			i.fired = time.Now()
		}
		return resp, err
	})
}

// touch gives an object a new resourceVersion through its managed fields, from which no operator copies anything to a child.
func touch(ctx context.Context, objects metadata.Interface, w Write) error {
	const format = `[{"op":"add","path":"/metadata/managedFields/-","value":{"manager":"apphost-verify-%d","operation":"Update",` +
		`"apiVersion":%q,"fieldsType":"FieldsV1","fieldsV1":{"f:metadata":{"f:annotations":{"f:operatorhost.dev/verify":{}}}}}}]`
	patch := fmt.Appendf(nil, format, time.Now().UnixNano(), w.Resource.GroupVersion().String())
	_, err := objects.Resource(w.Resource).Namespace(w.Namespace).Patch(ctx, w.Name, types.JSONPatchType, patch, metav1.PatchOptions{})
	return err
}
