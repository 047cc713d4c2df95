package objects

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	// mirrorIdle is how long a mirror outlives its last reader, so that a run that nobody looks at watches nothing.
	mirrorIdle = time.Minute
	// loadWait is how long a reader waits for a first list, before it shows what there is.
	loadWait   = 2 * time.Second
	retryDelay = time.Second
)

// source is one kind in a cluster. keep returns what is remembered of an object, or nil.
type source[T any] struct {
	list  func(ctx context.Context, visit func(metav1.Object)) (resourceVersion string, err error)
	watch func(context.Context, metav1.ListOptions) (watch.Interface, error)
	keep  func(metav1.Object) *T
}

// mirror follows a source. Unlike an informer it never holds more than a page of whole objects, and it says when it is behind.
type mirror[T any] struct {
	source[T]
	// loaded is closed when the first list has ended, well or not.
	loaded chan struct{}
	idle   *time.Timer

	mu    sync.Mutex
	items map[types.UID]*T
	err   error
}

// mirrors starts each mirror when it is first asked for. Its zero value is ready for use.
type mirrors[T any] struct {
	mu  sync.Mutex
	all map[string]*mirror[T]
}

func (ms *mirrors[T]) get(life context.Context, key string, from source[T]) *mirror[T] {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	if m := ms.all[key]; m != nil && m.idle.Stop() {
		m.idle.Reset(mirrorIdle)
		return m
	}
	if ms.all == nil {
		ms.all = map[string]*mirror[T]{}
	}
	life, end := context.WithCancel(life)
	m := &mirror[T]{source: from, loaded: make(chan struct{})}
	m.idle = time.AfterFunc(mirrorIdle, func() {
		end()
		ms.mu.Lock()
		defer ms.mu.Unlock()
		if ms.all[key] == m {
			delete(ms.all, key)
		}
	})
	ms.all[key] = m
	go m.run(life)
	return m
}

// read waits for the first list until ctx ends. With an error, the items are the last that were known.
func (m *mirror[T]) read(ctx context.Context) (items []*T, loaded bool, err error) {
	select {
	case <-m.loaded:
	case <-ctx.Done():
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Values(m.items)), m.items != nil || m.err != nil, m.err
}

func (m *mirror[T]) run(ctx context.Context) {
	markLoaded := sync.OnceFunc(func() { close(m.loaded) })
	for ctx.Err() == nil {
		version, err := m.load(ctx)
		if err == nil {
			markLoaded()
		}
		for err == nil && ctx.Err() == nil {
			version, err = m.follow(ctx, version)
		}
		if !apierrors.IsResourceExpired(err) {
			m.mu.Lock()
			m.err = err
			m.mu.Unlock()
		}
		markLoaded()
		pause(ctx)
	}
}

func (m *mirror[T]) load(ctx context.Context) (version string, err error) {
	items := map[types.UID]*T{}
	version, err = m.list(ctx, func(o metav1.Object) {
		if kept := m.keep(o); kept != nil {
			items[o.GetUID()] = kept
		}
	})
	if err == nil {
		m.mu.Lock()
		m.items, m.err = items, nil
		m.mu.Unlock()
	}
	return version, err
}

// follow returns the version to go on from, once the server has ended a watch.
func (m *mirror[T]) follow(ctx context.Context, version string) (string, error) {
	changes, err := m.watch(ctx, metav1.ListOptions{ResourceVersion: version, AllowWatchBookmarks: true})
	if err != nil {
		return "", err
	}
	defer changes.Stop()
	for change := range changes.ResultChan() {
		o, ok := change.Object.(metav1.Object)
		if !ok || change.Type == watch.Error {
			return "", apierrors.FromObject(change.Object)
		}
		version = o.GetResourceVersion()
		if change.Type != watch.Bookmark {
			m.apply(change.Type, o)
		}
	}
	pause(ctx)
	return version, nil
}

func (m *mirror[T]) apply(change watch.EventType, o metav1.Object) {
	kept := m.keep(o)
	m.mu.Lock()
	defer m.mu.Unlock()
	if kept == nil || change == watch.Deleted {
		delete(m.items, o.GetUID())
	} else {
		m.items[o.GetUID()] = kept
	}
}

func pause(ctx context.Context) {
	select {
	case <-time.After(retryDelay):
	case <-ctx.Done():
	}
}
