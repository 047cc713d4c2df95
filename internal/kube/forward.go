package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"
)

// PodConn is a connection to a pod's port, through the API server.
type PodConn struct {
	io.ReadWriteCloser
	conn httpstream.Connection
}

// CloseWrite tells the pod that nothing more will be sent.
func (c *PodConn) CloseWrite() error { return c.ReadWriteCloser.Close() }

// Close ends both directions.
func (c *PodConn) Close() error { return c.conn.Close() }

// ErrRefused says that nothing listens on a pod's port.
var ErrRefused = errors.New("the pod refused the connection")

const (
	portForwardProtocol = "portforward.k8s.io"
	// minRefusalWait and maxRefusalWait bound how long DialPod waits for a refusal. The protocol has no word for success.
	minRefusalWait = 15 * time.Millisecond
	maxRefusalWait = 60 * time.Millisecond
)

// DialPod opens a port-forward of its own for each connection, so that a stalled one holds up no other.
func DialPod(ctx context.Context, config *rest.Config, client rest.Interface, pod types.NamespacedName, port int32) (*PodConn, error) {
	transport, upgrader, err := spdy.RoundTripperFor(config)
	if err != nil {
		return nil, err
	}
	address := client.Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("portforward").URL()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), nil)
	if err != nil {
		return nil, err
	}
	started := time.Now()
	conn, _, err := spdy.NegotiateStreaming(upgrader, &http.Client{Transport: transport}, req, portForwardProtocol)
	if err != nil {
		return nil, err
	}
	data, refusal, err := openStreams(conn, port)
	if err == nil {
		select {
		case err = <-refusal:
		case <-time.After(min(max(time.Since(started), minRefusalWait), maxRefusalWait)):
		}
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return &PodConn{ReadWriteCloser: data, conn: conn}, nil
}

func openStreams(conn httpstream.Connection, port int32) (data httpstream.Stream, refusal <-chan error, err error) {
	headers := http.Header{}
	headers.Set(corev1.PortHeader, strconv.Itoa(int(port)))
	headers.Set(corev1.PortForwardRequestIDHeader, "0")
	headers.Set(corev1.StreamType, corev1.StreamTypeError)
	failures, err := conn.CreateStream(headers)
	if err != nil {
		return nil, nil, err
	}
	_ = failures.Close()
	refused := make(chan error, 1)
	go func() {
		if message, _ := io.ReadAll(failures); len(message) > 0 {
			refused <- fmt.Errorf("%w: %s", ErrRefused, message)
		}
	}()
	headers.Set(corev1.StreamType, corev1.StreamTypeData)
	data, err = conn.CreateStream(headers)
	return data, refused, err
}
