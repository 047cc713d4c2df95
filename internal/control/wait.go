package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/event"
)

// NotReadyError says that a wait was given up, and what was last in the way.
type NotReadyError struct{ Obstacle error }

func (e NotReadyError) Error() string { return e.Obstacle.Error() }
func (e NotReadyError) Unwrap() error { return e.Obstacle }

// AwaitReady returns once the run that find connects to, or its resource of a name, is ready. It also
// waits for a run that has not begun. If ctx ends first, the error is a NotReadyError.
func AwaitReady(ctx context.Context, find func() (*Client, error), name string) (*Client, error) {
	client, err := find()
	for errors.Is(err, ErrNotRunning) {
		if !pause(ctx, pollInterval) {
			return nil, NotReadyError{Obstacle: err}
		}
		client, err = find()
	}
	if err != nil {
		return nil, err
	}
	return client, client.awaitReady(ctx, name)
}

func (c *Client) awaitReady(ctx context.Context, name string) error {
	obstacle, seq := ErrNoAnswer, 0
	for {
		status, err := c.statusAfter(ctx, seq)
		switch {
		case ctx.Err() != nil:
			return NotReadyError{Obstacle: obstacle}
		case err == nil:
			obstacle, err = obstacleIn(status, name)
			if obstacle == nil {
				return err
			}
		default:
			if ended, _ := c.ended(); ended {
				return errors.New("the run ended before it was ready: its own output says why")
			}
			obstacle = ErrNoAnswer
		}
		// A run of the first release answers at once, with no number.
		if status.Seq == 0 {
			pause(ctx, pollInterval)
		}
		seq = status.Seq
	}
}

// obstacleIn says what is still in the way, or fails if waiting cannot help.
func obstacleIn(status event.Status, name string) (obstacle, err error) {
	if status.Phase == event.PhaseEnding || status.Phase == event.PhaseEnded {
		return errors.New("the run is ending"), nil
	}
	if name == "" {
		if status.Ready {
			return nil, nil
		}
		if i := slices.IndexFunc(status.Resources, event.Resource.InTheWay); i >= 0 {
			return describe(status.Resources[i]), nil
		}
		return errors.New("the run is starting"), nil
	}
	r, err := Find(status, name)
	switch {
	case err != nil:
		return nil, err
	case r.State == event.Ready || r.State == event.Completed:
		return nil, nil
	case r.State == event.NotStarted:
		return nil, describe(r)
	}
	return describe(r), nil
}

func describe(r event.Resource) error {
	return errors.New(strings.TrimSuffix(fmt.Sprintf("%s is %s: %s", r.Name, r.State, r.Message), ": "))
}

// End stops the run, and returns once its teardown is over.
func (c *Client) End(ctx context.Context) error {
	// A run may end before its answer is out.
	if err := c.Stop(ctx, ""); err != nil && !errors.Is(err, ErrNotRunning) {
		return err
	}
	seq := 0
	for {
		if ended, err := c.ended(); ended || err != nil {
			return err
		}
		status, err := c.statusAfter(ctx, seq)
		if errors.Is(err, ErrNoAnswer) || ctx.Err() != nil {
			return err
		}
		if status.Seq == 0 {
			pause(ctx, pollInterval)
		}
		seq = status.Seq
	}
}
