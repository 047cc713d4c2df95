package objects

import (
	"time"

	"k8s.io/apimachinery/pkg/util/cache"
)

// recent keeps answers for a moment, since pages ask every second for what is large and seldom changes.
type recent[T any] struct {
	cache *cache.Expiring
	keep  time.Duration
}

func newRecent[T any](keep time.Duration) recent[T] { return recent[T]{cache.NewExpiring(), keep} }

func (r recent[T]) get(key string, read func() (T, error)) (T, error) {
	if known, ok := r.cache.Get(key); ok {
		return known.(T), nil
	}
	value, err := read()
	if err == nil {
		r.cache.Set(key, value, r.keep)
	}
	return value, err
}
