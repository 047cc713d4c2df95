package network

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/url"
	"regexp"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/operatorhost/operatorhost/internal/kube"
)

// stream is a connection whose two directions end one by one.
type stream interface {
	io.ReadWriteCloser
	CloseWrite() error
}

// carry connects to a destination, and returns a loopback port that takes one connection and joins it to that.
func carry(ctx, life context.Context, clients *kube.Clients, to destination) (port int, err error) {
	far, err := open(ctx, clients, to)
	if err != nil {
		return 0, err
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		_ = far.Close()
		return 0, err
	}
	go func() {
		defer far.Close()
		_ = listener.SetDeadline(time.Now().Add(answerTimeout))
		near, err := listener.AcceptTCP()
		_ = listener.Close()
		if err == nil {
			defer near.Close()
			join(life, near, far)
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port, nil
}

func open(ctx context.Context, clients *kube.Clients, to destination) (stream, error) {
	if !to.apiServer {
		return kube.DialPod(ctx, clients.Config, clients.Typed.CoreV1().RESTClient(), to.pod, to.port)
	}
	server, err := url.Parse(clients.Config.Host)
	if err != nil {
		return nil, err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), "443")))
	if err != nil {
		return nil, err
	}
	return conn.(*net.TCPConn), nil
}

// join returns once the far side has sent all, since a port-forward carries nothing after that.
func join(life context.Context, near, far stream) {
	go func() {
		if _, err := io.Copy(far, near); err != nil {
			_ = far.Close()
		}
		_ = far.CloseWrite()
	}()
	stop := context.AfterFunc(life, func() { _ = far.Close() })
	defer stop()
	_, _ = io.Copy(near, far)
}

// notRunning is what the API server and the kubelet say of a pod that is starting or going, which is no fault of the setup.
var notRunning = regexp.MustCompile(`not found|not running|does not exist|does not have a host assigned`)

func isGone(err error) bool { return apierrors.IsNotFound(err) || notRunning.MatchString(err.Error()) }

var particulars = regexp.MustCompile(`pods "[^"]*" is forbidden: |.*error dialing backend: `)

// reason leaves out the pod, so that one cause is one warning.
func reason(err error) string { return particulars.ReplaceAllString(err.Error(), "") }
