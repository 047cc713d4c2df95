//go:build linux

package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/operatorhost/operatorhost/runmode/internal/pod/protocol"
)

// program is the operator, in a process group of its own.
type program struct {
	cmd *exec.Cmd
	// debugger is nil unless cmd is Delve.
	debugger *debugger
	// exit receives once all output has been copied.
	exit chan string
}

func start(args []string, debug bool) (*program, error) {
	cmd := &exec.Cmd{Path: programFile, Args: args}
	if debug {
		cmd = underDelve(args)
	}
	out := output()
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = out, out, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &program{cmd: cmd, exit: make(chan string, 1)}
	ended := make(chan struct{})
	go func() {
		// The process's state says more than the error.
		_ = cmd.Wait()
		close(ended)
	}()
	if debug {
		var err error
		if p.debugger, err = attach(ended); err != nil {
			p.kill()
			return nil, err
		}
	}
	go func() { p.exit <- p.wait(ended) }()
	return p, nil
}

func (p *program) wait(ended <-chan struct{}) string {
	defer p.kill()
	if p.debugger == nil {
		<-ended
		return p.cmd.ProcessState.String()
	}
	exit := p.debugger.wait()
	p.kill()
	<-ended
	return exit
}

func (p *program) terminate() {
	switch {
	case p.debugger == nil:
		_ = p.cmd.Process.Signal(syscall.SIGTERM)
	case !p.debugger.terminate():
		p.kill()
	}
}

func (p *program) kill() {
	if p.debugger != nil {
		// Delve gives its target another group.
		_ = syscall.Kill(-int(p.debugger.pid.Load()), syscall.SIGKILL)
	}
	_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL)
}

// output is the stream, and also the container's log where that can be opened, for kubectl logs.
func output() io.Writer {
	log, err := os.OpenFile(fmt.Sprintf("/proc/%d/fd/1", holderOf(holderLock)), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return os.Stdout
	}
	return io.MultiWriter(os.Stdout, log)
}

func underDelve(args []string) *exec.Cmd {
	own := []string{"exec", programFile, "--headless", "--accept-multiclient", "--api-version=2", "--listen=" + delveAddress, "--"}
	return exec.Command(protocol.Delve, append(own, args[1:]...)...)
}
