//go:build linux

package main

import (
	"errors"
	"fmt"
	"net/rpc"
	"net/rpc/jsonrpc"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/operatorhost/operatorhost/runmode/internal/pod/protocol"
)

const delveAddress = "127.0.0.1:" + protocol.DelvePort

// debugger follows the program through Delve, which outlives it.
type debugger struct {
	client *rpc.Client
	pid    atomic.Int64
}

type debuggerState struct {
	Pid, ExitStatus int
	Running, Exited bool
}

// attach lets the program run. The channel is closed if Delve exits.
func attach(ended <-chan struct{}) (*debugger, error) {
	starter, err := jsonrpc.Dial("tcp", delveAddress)
	for ; err != nil; starter, err = jsonrpc.Dial("tcp", delveAddress) {
		select {
		case <-ended:
			return nil, errors.New("the debugger has exited: its output says why")
		default:
			pause()
		}
	}
	// When the client that resumed has gone, Delve says so if the program pauses at a panic.
	defer starter.Close()
	var process struct{ Pid int64 }
	if err := starter.Call("RPCServer.ProcessPid", struct{}{}, &process); err != nil {
		return nil, fmt.Errorf("the debugger could not start it, and its output says why: %w", err)
	}
	starter.Go("RPCServer.Command", struct{ Name string }{"continue"}, &struct{}{}, nil)
	d := &debugger{}
	d.pid.Store(process.Pid)
	d.client, err = jsonrpc.Dial("tcp", delveAddress)
	return d, err
}

// state fails only if Delve has gone.
func (d *debugger) state() (debuggerState, error) {
	var out struct{ State debuggerState }
	err := d.client.Call("RPCServer.State", struct{ NonBlocking bool }{true}, &out)
	if refusal, answered := errors.AsType[rpc.ServerError](err); answered {
		var s debuggerState
		_, err := fmt.Sscanf(string(refusal), "Process %d has exited with status %d", &s.Pid, &s.ExitStatus)
		s.Exited = err == nil
		return s, nil
	}
	return out.State, err
}

func (d *debugger) wait() string {
	for ; ; time.Sleep(50 * time.Millisecond) {
		switch state, err := d.state(); {
		case err != nil:
			return "the debugger ended, and the operator with it"
		case state.Exited && state.ExitStatus < 0:
			return "signal: " + syscall.Signal(-state.ExitStatus).String()
		case state.Exited:
			return fmt.Sprint("exit status ", state.ExitStatus)
		case state.Pid > 0:
			// An IDE may have restarted it.
			d.pid.Store(int64(state.Pid))
		}
	}
}

// terminate reports false for a program that is halted, and so would not see the signal.
func (d *debugger) terminate() bool {
	state, err := d.state()
	return err == nil && state.Running && syscall.Kill(int(d.pid.Load()), syscall.SIGTERM) == nil
}
