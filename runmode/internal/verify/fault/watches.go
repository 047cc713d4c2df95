package fault

import (
	"context"
	"io"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operatorhost/operatorhost/runmode/internal/apiproxy"
)

// DelayWatches has the events of the matching resources come late and in order, also on the watches that are open.
func (i *Injector) DelayWatches(matches func(schema.GroupResource) bool, by time.Duration) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.delay = func(resource schema.GroupResource) time.Duration {
		if !matches(resource) {
			return 0
		}
		if i.fired.IsZero() {
			i.fired = time.Now()
		}
		return by
	}
}

// HoldWatches keeps all events from the present process. The caller replaces that after Release.
func (i *Injector) HoldWatches() {
	i.DelayWatches(func(schema.GroupResource) bool { return true }, time.Hour)
}

// Release lets the events that come from now on pass at once.
func (i *Injector) Release() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.delay = nil
}

func (i *Injector) due(resource schema.GroupResource) time.Time {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.delay == nil {
		return time.Time{}
	}
	return time.Now().Add(i.delay(resource))
}

// chunk is a part of a watch's body, and the time at which the operator gets it.
type chunk struct {
	data []byte
	err  error
	due  time.Time
}

const (
	chunkSize = 32 << 10
	// maxChunks bounds what is held back of one watch.
	maxChunks = 1024
)

func (i *Injector) watch(req *apiproxy.Request, send apiproxy.Send) (*http.Response, error) {
	resp, err := send()
	if err != nil || resp.StatusCode != http.StatusOK {
		return resp, err
	}
	ctx, body, resource := req.HTTP.Context(), resp.Body, resourceOf(req).GroupResource()
	chunks := make(chan chunk, maxChunks)
	go func() {
		buffer := make([]byte, chunkSize)
		for err := error(nil); err == nil; {
			var n int
			n, err = body.Read(buffer)
			select {
			case chunks <- chunk{data: append([]byte{}, buffer[:n]...), err: err, due: i.due(resource)}:
			case <-ctx.Done():
				return
			}
		}
	}()
	out, in := io.Pipe()
	go func() { _ = in.CloseWithError(deliver(ctx, chunks, in)) }()
	resp.Body = delayed{PipeReader: out, source: body}
	return resp, nil
}

func deliver(ctx context.Context, chunks <-chan chunk, to io.Writer) error {
	for {
		var next chunk
		select {
		case next = <-chunks:
		case <-ctx.Done():
			return ctx.Err()
		}
		select {
		case <-time.After(time.Until(next.due)):
		case <-ctx.Done():
			return ctx.Err()
		}
		if _, err := to.Write(next.data); err != nil {
			return err
		}
		if next.err != nil {
			return next.err
		}
	}
}

// delayed is the body that the operator reads.
type delayed struct {
	*io.PipeReader
	source io.Closer
}

func (d delayed) Close() error {
	_ = d.PipeReader.Close()
	return d.source.Close()
}
