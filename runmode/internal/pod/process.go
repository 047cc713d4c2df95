package pod

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"github.com/operatorhost/operatorhost/runmode/internal/pod/protocol"
)

// killTimeout is how long a kill may take before the stream is cut instead, which the agent takes for one too.
const killTimeout = 3 * time.Second

// Process is a program in a container. It implements process.Child.
type Process struct {
	commands chan byte
	cut      context.CancelFunc
	// output is set before the program is asked to start.
	output atomic.Pointer[io.Writer]
	// report is the agent's last.
	report  atomic.Pointer[protocol.Report]
	started chan struct{}
	done    chan struct{}
	err     error
}

// newProcess opens a stream, which outlives ctx. The agent gets what is written to input until that is closed, and then the process's commands.
func (c *Container) newProcess(ctx context.Context) (p *Process, input io.WriteCloser) {
	first, input := io.Pipe()
	ctx, cut := context.WithCancel(context.WithoutCancel(ctx))
	p = &Process{commands: make(chan byte, 2), cut: cut, started: make(chan struct{}), done: make(chan struct{})}
	go p.stream(func(reports io.Writer) error {
		defer input.Close()
		return c.exec(ctx, io.MultiReader(first, commandReader{p}), outputWriter{p}, reports, protocol.Run)
	})
	return p, input
}

func (p *Process) stream(exec func(reports io.Writer) error) {
	defer close(p.done)
	defer p.cut()
	reports, sink := io.Pipe()
	go func() { _ = sink.CloseWithError(exec(sink)) }()
	// What is not a report is the agent's own failure.
	var complaints []string
	lines := bufio.NewScanner(reports)
	for lines.Scan() {
		var report protocol.Report
		if json.Unmarshal(lines.Bytes(), &report) != nil {
			complaints = append(complaints, lines.Text())
		} else if p.report.Swap(&report) == nil {
			close(p.started)
		}
	}
	switch last := cmp.Or(p.report.Load(), &protocol.Report{}); {
	case last.Exit == protocol.Success:
	case last.Exit != "":
		p.err = errors.New(last.Exit)
	case len(complaints) > 0:
		p.err = errors.New(strings.Join(complaints, "\n"))
	default:
		p.err = fmt.Errorf("its container ended, or the connection to it did: %w", cmp.Or(lines.Err(), io.EOF))
	}
}

type outputWriter struct{ *Process }

func (w outputWriter) Write(data []byte) (int, error) {
	if output := w.output.Load(); output != nil {
		return (*output).Write(data)
	}
	return len(data), nil
}

// commandReader gives the bytes that follow the request.
type commandReader struct{ *Process }

func (r commandReader) Read(data []byte) (int, error) {
	select {
	case data[0] = <-r.commands:
	case <-time.After(protocol.Silence / 12):
		data[0] = protocol.Heartbeat
	case <-r.done:
		return 0, io.EOF
	}
	return 1, nil
}

// Check returns the last result of the request's checks.
func (p *Process) Check() error {
	if report := p.report.Load(); report.Unready != "" || report.Exit != "" {
		return errors.New(cmp.Or(report.Unready, report.Exit))
	}
	return nil
}

// PID is 0, as the process is not on this machine.
func (p *Process) PID() int { return 0 }

// Done is closed once it has exited and its output has been copied.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait returns nil for exit code 0.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Stop is SIGTERM, the grace period, then the whole group. It is called once.
func (p *Process) Stop(grace time.Duration) (killed bool) {
	if p.endsAfter(protocol.Terminate, grace) {
		return false
	}
	if !p.endsAfter(protocol.Kill, killTimeout) {
		p.cut()
		<-p.done
	}
	return true
}

func (p *Process) endsAfter(command byte, timeout time.Duration) bool {
	p.commands <- command
	select {
	case <-p.done:
		return true
	case <-time.After(timeout):
		return false
	}
}
