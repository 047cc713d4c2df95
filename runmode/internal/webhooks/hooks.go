package webhooks

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/ownership"
)

// Hooks is one operator's webhooks in one cluster. It is not safe for concurrent use.
type Hooks struct {
	Owner *ownership.Run

	token      string // unique to this operator in this run
	relay      *relay
	probes     int
	registered map[ownership.Ref]*manifest.Object
	// unprobed are the kinds whose last change the API server may not have loaded yet.
	unprobed map[string]bool
}

// UnreachableError lists the routes on which the API server failed to reach this machine.
type UnreachableError struct{ Attempts []string }

func (e UnreachableError) Error() string {
	return "the cluster's API server cannot reach this machine:\n    " + strings.Join(e.Attempts, "\n    ")
}

// Connected reports whether Connect has succeeded.
func (h *Hooks) Connected() bool { return h.relay != nil }

// Connect starts the relay on the first route that the API server proves to work, and returns its address.
func (h *Hooks) Connect(ctx context.Context, routes []Route) (string, error) {
	h.token = strings.ToLower(rand.Text()[:8])
	var unreachable UnreachableError
	for _, route := range routes {
		rl, err := startRelay(route)
		if err == nil {
			if err = h.probe(ctx, rl, manifest.ValidatingWebhooks.Kind); err == nil {
				h.relay = rl
				return rl.url, nil
			}
			_ = rl.server.Close()
			if !errors.Is(err, errUnreachable) {
				return "", err
			}
		}
		unreachable.Attempts = append(unreachable.Attempts, fmt.Sprintf("%s: %v", route.Host, err))
	}
	return "", unreachable
}

// SendTo tells the relay where a new process listens. It forwards to no port but those of the set.
func (h *Hooks) SendTo(set Set, localPort func(containerPort int32) int) {
	lookUp := func(port int32) int {
		if !slices.Contains(set.Ports, port) {
			return 0
		}
		return localPort(port)
	}
	h.relay.localPort.Store(&lookUp)
}

// Redirect has the process convert for a CRD that the run manages.
func (h *Hooks) Redirect(ctx context.Context, crd string, t Target) error {
	return h.Owner.Redirect(ctx, crd, h.relay.urlFor(t), h.relay.caBundle)
}

// name keeps the original in front, since mutating configurations are called in the order of their names.
func (h *Hooks) name(original string) string {
	return strings.TrimRight(original[:min(len(original), 200)], ".-") + "-apphost-" + h.token
}

// Register makes the run's webhook configurations those of the set, and returns once the API server uses them.
func (h *Hooks) Register(ctx context.Context, set Set) error {
	wanted := map[ownership.Ref]*manifest.Object{}
	if h.registered == nil {
		h.registered, h.unprobed = map[ownership.Ref]*manifest.Object{}, map[string]bool{}
	}
	for _, original := range set.configs {
		config := h.localCopy(set, original)
		ref, err := ownership.RefOf(ctx, h.Owner.Clients(), config)
		if err != nil {
			return err
		}
		wanted[ref] = config
		if reflect.DeepEqual(h.registered[ref], config) {
			continue
		}
		// Noted first, since a call that is cancelled may create the configuration all the same.
		h.registered[ref], h.unprobed[config.GetKind()] = &manifest.Object{}, true
		if _, err := h.Owner.Ensure(ctx, ref, &config.Unstructured, ownership.Replace); err != nil {
			return err
		}
		h.registered[ref] = config
	}
	if _, err := h.Owner.Release(ctx, func(ref ownership.Ref) bool { return h.registered[ref] != nil && wanted[ref] == nil }); err != nil {
		return err
	}
	h.registered = wanted
	if len(wanted) == 0 {
		return nil
	}
	for kind := range h.unprobed {
		if err := h.probe(ctx, h.relay, kind); err != nil {
			return err
		}
		delete(h.unprobed, kind)
	}
	return nil
}

// Forget makes the next Register write every configuration again. Call it, and Redirect
// again, after the run has lost its Lease, since another run may have removed them.
func (h *Hooks) Forget() {
	// The keys stay, so that Register still removes a configuration that is no longer wanted.
	for ref := range h.registered {
		h.registered[ref] = &manifest.Object{}
	}
}

// localCopy changes only the name and the address: rules, selectors and failure policies stay.
// Labels and annotations go, or a CA injector or a deployed copy might take it for its own.
func (h *Hooks) localCopy(set Set, original *manifest.Object) *manifest.Object {
	var hooks []any
	for _, hook := range manifest.Maps(original.DeepCopy().Object, "webhooks", "*") {
		if t, ours := set.target(hook); ours {
			hook["clientConfig"] = map[string]any{"url": h.relay.urlFor(t), "caBundle": base64.StdEncoding.EncodeToString(h.relay.caBundle)}
			hooks = append(hooks, hook)
		}
	}
	config := &manifest.Object{Unstructured: unstructured.Unstructured{Object: map[string]any{"webhooks": hooks}}}
	config.SetGroupVersionKind(original.GroupVersionKind())
	config.SetName(h.name(original.GetName()))
	return config
}

// Close stops the relay.
func (h *Hooks) Close() {
	if h.relay != nil {
		_ = h.relay.server.Close()
	}
}
