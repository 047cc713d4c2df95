package platform

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"golang.org/x/net/websocket"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

const requestTimeout = 15 * time.Second

// HTTP is the Client for the REST API. It has no default address.
type HTTP struct {
	URL   string
	Token func(ctx context.Context, org string) (string, error)
}

// Get reads a resource, or a collection with its resources under "items".
func (c HTTP) Get(ctx context.Context, ref Ref) (Resource, error) {
	return c.do(ctx, http.MethodGet, ref, nil)
}

// Put creates or replaces a resource, and returns it as stored.
func (c HTTP) Put(ctx context.Context, ref Ref, resource Resource) (Resource, error) {
	body, err := json.Marshal(resource)
	if err != nil {
		return nil, err
	}
	return c.do(ctx, http.MethodPut, ref, body)
}

// Delete fails with ErrConflict while other resources depend on this one.
func (c HTTP) Delete(ctx context.Context, ref Ref) error {
	_, err := c.do(ctx, http.MethodDelete, ref, nil)
	return err
}

// Watch reads a WebSocket at the resource's own path.
func (c HTTP) Watch(ctx context.Context, ref Ref, changed func([]Part)) error {
	config, err := websocket.NewConfig("ws"+strings.TrimPrefix(c.address(ref), "http"), c.URL)
	if err != nil {
		return err
	}
	if err := c.authorize(ctx, ref, config.Header); err != nil {
		return err
	}
	conn, err := config.DialContext(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	for {
		var parts []Part
		if err := websocket.JSON.Receive(conn, &parts); err != nil {
			return fmt.Errorf("watching %s: %w", ref.Path(), err)
		}
		changed(parts)
	}
}

func (c HTTP) address(ref Ref) string { return strings.TrimSuffix(c.URL, "/") + ref.Path() }

func (c HTTP) authorize(ctx context.Context, ref Ref, header http.Header) error {
	token, err := c.Token(ctx, ref.Org)
	header.Set("Authorization", "Bearer "+token)
	return err
}

func (c HTTP) do(ctx context.Context, method string, ref Ref, body []byte) (resource Resource, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, c.address(ref), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if err := c.authorize(ctx, ref, request.Header); err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	switch code := response.StatusCode; {
	case err != nil, code == http.StatusNoContent:
	case code == http.StatusNotFound:
		err = fmt.Errorf("%w: %.500s", ErrNotFound, bytes.TrimSpace(answer))
	case code == http.StatusConflict:
		err = fmt.Errorf("%w: %.500s", ErrConflict, bytes.TrimSpace(answer))
	case code >= 300:
		err = fmt.Errorf("%s: %.500s", response.Status, bytes.TrimSpace(answer))
	default:
		// This decoder keeps integers as int64, so that they equal those of a Kubernetes object.
		err = kjson.Unmarshal(answer, &resource)
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", method, ref.Path(), err)
	}
	return resource, nil
}
