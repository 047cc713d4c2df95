package delve

import (
	"errors"
	"fmt"
	"net"
	"net/rpc"
	"net/rpc/jsonrpc"
	"syscall"
	"time"
)

// client speaks the little that we need of Delve's JSON-RPC API, which keeps Delve out of users' module graphs.
type client struct{ *rpc.Client }

type (
	state struct {
		Pid, ExitStatus int
		Running, Exited bool
	}
	breakpoint struct{ ID int }
)

func dial(address string) (*client, error) {
	conn, err := net.DialTimeout("tcp", address, time.Second)
	if err != nil {
		return nil, err
	}
	return &client{jsonrpc.NewClient(conn)}, nil
}

func (c *client) pid() (int, error) {
	var out struct{ Pid int }
	err := c.Call("RPCServer.ProcessPid", struct{}{}, &out)
	return out.Pid, err
}

// state fails only if Delve has gone.
func (c *client) state() (state, error) {
	var out struct{ State state }
	err := c.Call("RPCServer.State", struct{ NonBlocking bool }{true}, &out)
	if refusal, answered := errors.AsType[rpc.ServerError](err); answered {
		var s state
		_, err := fmt.Sscanf(string(refusal), "Process %d has exited with status %d", &s.Pid, &s.ExitStatus)
		s.Exited = err == nil
		return s, nil
	}
	return out.State, err
}

// send gives a command without waiting for the program to stop again.
func (c *client) send(command string) {
	c.Go("RPCServer.Command", struct{ Name string }{command}, &struct{}{}, nil)
}

func (c *client) resumeWithoutBreakpoints() {
	var out struct{ Breakpoints []breakpoint }
	_ = c.Call("RPCServer.ListBreakpoints", struct{}{}, &out)
	for _, b := range out.Breakpoints {
		_ = c.Call("RPCServer.ClearBreakpoint", b, &struct{}{})
	}
	c.send("continue")
}

// exitError words a status as os/exec does. Delve gives a signal as its negative.
func exitError(status int) error {
	switch {
	case status == 0:
		return nil
	case status < 0:
		return fmt.Errorf("signal: %s", syscall.Signal(-status))
	}
	return fmt.Errorf("exit status %d", status)
}
