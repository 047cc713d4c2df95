package controller

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operatorhost/operatorhost/samples/controlplane/internal/manifest"
	"github.com/operatorhost/operatorhost/samples/controlplane/internal/platform"
)

// streams is a source of events with one WebSocket for each object. It only remembers
// the last message and asks for a reconcile, so that all writes have the controller's retries.
type streams struct {
	mu    sync.Mutex
	ctx   context.Context
	queue workqueue.TypedRateLimitingInterface[ctrl.Request]
	open  map[ctrl.Request]*stream
}

type stream struct {
	ref          platform.Ref
	cancel       context.CancelFunc
	parts        []platform.Part
	known, ended bool
}

// Start is called by the controller before its first reconcile.
func (s *streams) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
	s.ctx, s.queue, s.open = ctx, queue, map[ctrl.Request]*stream{}
	return nil
}

func (s *streams) String() string { return "the platform's streams" }

// follow returns an object's parts if they are known yet. It connects, or reconnects, as needed.
func (s *streams) follow(api platform.Client, o *unstructured.Unstructured) (parts []platform.Part, known bool) {
	request, ref := ctrl.Request{NamespacedName: client.ObjectKeyFromObject(o)}, manifest.Ref(o)
	s.mu.Lock()
	defer s.mu.Unlock()
	if old := s.open[request]; old != nil {
		if old.ref == ref && !old.ended {
			return old.parts, old.known
		}
		old.cancel()
	}
	ctx, cancel := context.WithCancel(s.ctx)
	current := &stream{ref: ref, cancel: cancel}
	s.open[request] = current
	go func() {
		err := api.Watch(ctx, ref, func(parts []platform.Part) {
			s.mu.Lock()
			defer s.mu.Unlock()
			current.parts, current.known = parts, true
			s.queue.Add(request)
		})
		if ctx.Err() == nil {
			ctrl.Log.Info("A stream ended, and the next cycle reopens it", "resource", ref.Path(), "cause", err)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		current.ended = true
	}()
	return nil, false
}

func (s *streams) stop(request ctrl.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if old := s.open[request]; old != nil {
		old.cancel()
		delete(s.open, request)
	}
}
