package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/store"
)

var (
	// ErrNotRunning says that the AppHost has no run.
	ErrNotRunning = errors.New(`this AppHost is not running: start it with "apphost run", in its project`)
	// ErrNoAnswer says that the run's process lives, and is silent.
	ErrNoAnswer = errors.New(`the run does not answer: if it is suspended, as by Ctrl-Z, resume it with "fg"`)
)

const (
	// answerTimeout is how long a run may take to give its status.
	answerTimeout = 5 * time.Second
	// pollInterval is for what cannot be waited on: a run that has not begun, or that has closed its socket.
	pollInterval = 25 * time.Millisecond
)

// Client talks to one run. Every call fails with ErrNoAnswer soon after the run stops answering.
type Client struct {
	appID, dir string
	http       *http.Client
}

// Connect returns a client for an AppHost's newest run.
func Connect(appID string) (*Client, error) {
	live, err := store.LiveRuns(appID)
	if err != nil {
		return nil, err
	}
	if len(live) == 0 {
		return nil, ErrNotRunning
	}
	dir := live[len(live)-1]
	transport := &http.Transport{
		DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx, dir) },
		DisableKeepAlives: true,
	}
	return &Client{appID: appID, dir: dir, http: &http.Client{Transport: transport}}, nil
}

// Status asks how the run is.
func (c *Client) Status(ctx context.Context) (event.Status, error) { return c.statusAfter(ctx, 0) }

// statusAfter gives the run a moment to come to a status that is newer than seq.
func (c *Client) statusAfter(ctx context.Context, seq int) (status event.Status, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, answerTimeout, ErrNoAnswer)
	defer cancel()
	err = c.send(ctx, http.MethodGet, "status", url.Values{"after": {strconv.Itoa(seq)}}, func(body io.Reader) error {
		return json.NewDecoder(body).Decode(&status)
	})
	return status, err
}

// Events calls emit with each event about a resource or, for "", with all. Following ends with ctx or with the run.
func (c *Client) Events(ctx context.Context, name string, follow bool, emit func(event.Event) error) error {
	return stream(ctx, c, "events", name, follow, emit)
}

// Logs is Events for the output of processes.
func (c *Client) Logs(ctx context.Context, name string, follow bool, emit func(Line) error) error {
	return stream(ctx, c, "logs", name, follow, emit)
}

func stream[T any](ctx context.Context, c *Client, route, name string, follow bool, emit func(T) error) error {
	query := url.Values{"name": {name}, "follow": {strconv.FormatBool(follow)}}
	err := c.call(ctx, http.MethodGet, route, query, func(body io.Reader) error {
		for in := json.NewDecoder(body); ; {
			var item T
			err := in.Decode(&item)
			// A run that ends may cut a follower off.
			if errors.Is(err, io.EOF) || (follow && errors.Is(err, io.ErrUnexpectedEOF)) {
				return nil
			}
			if err == nil {
				err = emit(item)
			}
			if err != nil {
				return err
			}
		}
	})
	if follow && ctx.Err() != nil {
		return nil
	}
	return err
}

// Restart returns once the resource is ready again.
func (c *Client) Restart(ctx context.Context, name string) error {
	return c.call(ctx, http.MethodPost, "restart", url.Values{"name": {name}}, nil)
}

// Stop stops one resource.
func (c *Client) Stop(ctx context.Context, name string) error {
	return c.call(ctx, http.MethodPost, "stop", url.Values{"name": {name}}, nil)
}

// ended reports whether the run has finished its teardown, or died.
func (c *Client) ended() (bool, error) {
	live, err := store.LiveRuns(c.appID)
	return !slices.Contains(live, c.dir), err
}

// call is for a request that may rightly take any time. It asks for the status meanwhile, to tell a slow run from a silent one.
func (c *Client) call(ctx context.Context, method, route string, query url.Values, read func(io.Reader) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		for pause(ctx, holdTime) {
			if _, err := c.Status(ctx); errors.Is(err, ErrNoAnswer) {
				cancel(err)
			}
		}
	}()
	return c.send(ctx, method, route, query, read)
}

func (c *Client) send(ctx context.Context, method, route string, query url.Values, read func(io.Reader) error) (err error) {
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}()
	req, err := http.NewRequestWithContext(ctx, method, "http://run/v1/"+route+"?"+query.Encode(), nil)
	if err != nil {
		return err
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return fmt.Errorf("%w (%w)", ErrNotRunning, errors.Unwrap(err))
	}
	defer resp.Body.Close()
	switch {
	case resp.StatusCode == http.StatusNotFound:
		return fmt.Errorf("the run was built with an older version of apphost, which has no %s: update the AppHost's go.mod", route)
	case resp.StatusCode != http.StatusOK:
		text, _ := io.ReadAll(resp.Body)
		return errors.New(strings.TrimSpace(string(text)))
	case read == nil:
		return nil
	}
	return read(resp.Body)
}

// pause reports false if ctx ends first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
