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

	"github.com/operatorhost/operatorhost/internal/store"
)

// ErrNotRunning says that the AppHost has no run.
var ErrNotRunning = errors.New(`this AppHost is not running: start it with "apphost run", from this folder`)

// Client talks to one run.
type Client struct {
	appID, dir string
	http       *http.Client
}

// Find returns a client for an AppHost's newest run.
func Find(appID string) (*Client, error) {
	live, err := store.LiveRuns(appID)
	if err != nil {
		return nil, err
	}
	if len(live) == 0 {
		return nil, ErrNotRunning
	}
	dir := live[len(live)-1]
	dial := func(ctx context.Context, _, _ string) (conn net.Conn, err error) {
		err = withSocketPath(dir, func(path string) error {
			conn, err = (&net.Dialer{}).DialContext(ctx, "unix", path)
			return err
		})
		return conn, err
	}
	return &Client{appID: appID, dir: dir, http: &http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}}, nil
}

// Ended reports whether the run has finished its teardown, or died.
func (c *Client) Ended() (bool, error) {
	live, err := store.LiveRuns(c.appID)
	return !slices.Contains(live, c.dir), err
}

func (c *Client) call(ctx context.Context, method, path string, query url.Values, read func(*json.Decoder) error) error {
	req, err := http.NewRequestWithContext(ctx, method, "http://run/v1/"+path+"?"+query.Encode(), nil)
	if err != nil {
		return err
	}
	resp, err := c.http.Do(req)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return fmt.Errorf("%w (%w)", ErrNotRunning, errors.Unwrap(err))
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(resp.Body)
		return errors.New(strings.TrimSpace(string(text)))
	}
	if read == nil {
		return nil
	}
	return read(json.NewDecoder(resp.Body))
}

// Status asks how the run is.
func (c *Client) Status(ctx context.Context) (status Status, err error) {
	err = c.call(ctx, http.MethodGet, "status", nil, func(d *json.Decoder) error { return d.Decode(&status) })
	return status, err
}

// Logs calls emit with each line. Following ends with ctx or with the run.
func (c *Client) Logs(ctx context.Context, name string, follow bool, emit func(Line) error) error {
	return c.call(ctx, http.MethodGet, "logs", url.Values{"name": {name}, "follow": {strconv.FormatBool(follow)}}, func(d *json.Decoder) error {
		for {
			var line Line
			if err := d.Decode(&line); err != nil {
				if follow || errors.Is(err, io.EOF) {
					return nil
				}
				return err
			}
			if err := emit(line); err != nil {
				return err
			}
		}
	})
}

// Restart returns once the operator is ready again.
func (c *Client) Restart(ctx context.Context, name string) error {
	return c.call(ctx, http.MethodPost, "restart", url.Values{"name": {name}}, nil)
}

// Stop stops an operator, or begins the end of the run.
func (c *Client) Stop(ctx context.Context, name string) error {
	return c.call(ctx, http.MethodPost, "stop", url.Values{"name": {name}}, nil)
}
