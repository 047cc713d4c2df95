package engine

import (
	"context"
	"errors"
	"sync"
)

// tasks are the goroutines that last until the run begins to end. Teardown starts once they have returned.
type tasks struct {
	ctx   context.Context
	group sync.WaitGroup
}

// run must be called by start-up, or by another task.
func (t *tasks) run(task func(context.Context)) { t.group.Go(func() { task(t.ctx) }) }

func (t *tasks) wait() { t.group.Wait() }

// each works on all items at once, and waits for all.
func each[T any](items []T, do func(T) error) error {
	errs := make([]error, len(items))
	var group sync.WaitGroup
	for i, item := range items {
		group.Go(func() { errs[i] = do(item) })
	}
	group.Wait()
	return errors.Join(errs...)
}
