package pod

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/operatorhost/operatorhost/runmode/internal/pod/protocol"
)

// Sender remembers the program that a pod has, so that the next is sent as a patch. It is safe for concurrent use.
type Sender struct {
	mu   sync.Mutex
	last delivery
}

// delivery is a program that has been started in a container.
type delivery struct {
	container *Container
	program   []byte
}

func (s *Sender) delivered() delivery {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.last
}

func (s *Sender) remember(d delivery) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last = d
}

// Open begins an upload to the container of the last program, which goes on running. It returns nil if there is none.
// The stream opens while the next program is built, and the program is sent while the last one stops.
func (s *Sender) Open(ctx context.Context) *Upload {
	if c := s.delivered().container; c != nil {
		return s.open(ctx, c)
	}
	return nil
}

func (s *Sender) open(ctx context.Context, c *Container) *Upload {
	process, input := c.newProcess(ctx)
	return &Upload{sender: s, container: c, process: process, input: input, sent: make(chan struct{})}
}

// Start returns once a program runs. It uses the early upload of that program, which may be nil, unless that
// has been used, has failed or leads to another pod. The process outlives ctx.
func (s *Sender) Start(ctx context.Context, c *Container, path string, early *Upload, request protocol.Request, output io.Writer) (*Process, error) {
	if early != nil && early.container.pod == c.pod && early.take() {
		if p, err := early.start(ctx, request, output); err == nil || ctx.Err() != nil {
			return p, err
		}
	}
	early.Close()
	upload := s.open(ctx, c)
	upload.Send(path)
	return upload.start(ctx, request, output)
}

// Upload is a stream to an agent that waits for a program, and then for the request to start it. A nil one does nothing.
type Upload struct {
	sender    *Sender
	container *Container
	process   *Process
	input     io.WriteCloser
	taken     sync.Once
	// sent is closed once program and err are set, and the stream has taken the patch or has ended.
	sent    chan struct{}
	program []byte
	err     error
}

// Send sends a program in the background. It is called once.
func (u *Upload) Send(path string) {
	if u == nil {
		return
	}
	go func() {
		defer close(u.sent)
		if u.program, u.err = os.ReadFile(path); u.err != nil {
			return
		}
		last := u.sender.delivered()
		if last.container == nil || last.container.pod != u.container.pod {
			last.program = nil
		}
		// The process reports a stream that has ended.
		_, _ = u.input.Write(protocol.Diff(last.program, u.program))
	}()
}

// Close ends an upload whose program has not been asked to start.
func (u *Upload) Close() {
	if u != nil && u.take() {
		u.process.cut()
	}
}

// take is true for the first caller only.
func (u *Upload) take() (first bool) {
	u.taken.Do(func() { first = true })
	return first
}

func (u *Upload) start(ctx context.Context, request protocol.Request, output io.Writer) (*Process, error) {
	p := u.process
	p.output.Store(&output)
	go func() {
		<-u.sent
		if u.err != nil {
			p.cut()
			return
		}
		_ = json.NewEncoder(u.input).Encode(request)
		_ = u.input.Close()
	}()
	select {
	case <-p.started:
	case <-p.done:
	case <-ctx.Done():
	}
	// After a failure the pod may have either program.
	u.sender.remember(delivery{})
	if ctx.Err() != nil {
		p.cut()
		<-p.done
		return nil, context.Cause(ctx)
	}
	<-u.sent
	if u.err != nil {
		return nil, u.err
	}
	if c := u.container; p.report.Load() == nil {
		return nil, fmt.Errorf("sending its program to pod %s/%s, which takes the right to create pods/exec: %w", c.namespace, c.pod, p.err)
	}
	u.sender.remember(delivery{container: u.container, program: u.program})
	return p, nil
}
