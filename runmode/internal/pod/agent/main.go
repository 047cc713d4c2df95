//go:build linux

// The agent stands where the operator's program would be in its image, so that the
// container's command stays as it is. It needs no shell, and writes only to an emptyDir.
package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"

	"github.com/operatorhost/operatorhost/runmode/internal/pod/protocol"
)

const (
	programFile = protocol.Dir + "/program"
	// argsFile has the container's command line, as the kubelet filled it in.
	argsFile = protocol.Dir + "/args"
	// Each lock's file has the ID of the process that holds it.
	holderLock  = protocol.Dir + "/holder"
	sessionLock = protocol.Dir + "/session"
)

func main() {
	if err := dispatch(os.Args); err != nil {
		fmt.Fprintln(os.Stderr, "apphost-agent:", err)
		os.Exit(1)
	}
}

func dispatch(args []string) error {
	switch {
	case args[0] != protocol.Agent:
		return hold(args)
	case len(args) == 2 && args[1] == protocol.Run:
		return run()
	case len(args) == 3 && args[1] == protocol.Connect:
		return connect(args[2])
	}
	return errors.New("only apphost run gives commands to this program")
}

func connect(port string) error {
	conn, err := net.Dial("tcp", net.JoinHostPort("127.0.0.1", port))
	if err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(conn, os.Stdin)
		_ = conn.Close()
	}()
	// Either side may hang up.
	_, _ = io.Copy(os.Stdout, conn)
	return nil
}
