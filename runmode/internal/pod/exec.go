package pod

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/operatorhost/operatorhost/runmode/internal/pod/protocol"
)

// exec gives the agent a command, and returns when that has ended.
func (c *Container) exec(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer, command ...string) error {
	url := c.clients.Typed.CoreV1().RESTClient().Post().Namespace(c.namespace).Resource("pods").Name(c.pod).SubResource("exec").
		VersionedParams(&corev1.PodExecOptions{
			Container: c.name, Command: append([]string{protocol.Agent}, command...), Stdin: true, Stdout: true, Stderr: true,
		}, scheme.ParameterCodec).URL()
	spdy, err := remotecommand.NewSPDYExecutor(c.clients.Config, http.MethodPost, url)
	if err != nil {
		return err
	}
	websocket, err := remotecommand.NewWebSocketExecutor(c.clients.Config, http.MethodGet, url.String())
	if err != nil {
		return err
	}
	// The API server passes SPDY on without translating it, but some proxies refuse it.
	input := &notedReader{Reader: stdin}
	executor, err := remotecommand.NewFallbackExecutor(spdy, websocket, func(error) bool { return !input.read.Load() && ctx.Err() == nil })
	if err != nil {
		return err
	}
	return executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: input, Stdout: stdout, Stderr: stderr})
}

// notedReader tells a stream that never began from one that broke.
type notedReader struct {
	io.Reader
	read atomic.Bool
}

func (r *notedReader) Read(data []byte) (int, error) {
	r.read.Store(true)
	n, err := r.Reader.Read(data)
	if errors.Is(err, net.ErrClosed) {
		// client-go would log it as a failure.
		err = io.EOF
	}
	return n, err
}

// Forward joins each connection to a port of the pod's loopback, until the listener is closed.
func (c *Container) Forward(listener net.Listener, port string) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			// The client learns of a failure when its connection closes.
			_ = c.exec(ctx, conn, conn, io.Discard, protocol.Connect, port)
		}()
	}
}
