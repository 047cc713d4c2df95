package runmode

import (
	"context"
	"fmt"
	"net"
	"os/exec"
	"strconv"

	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/process"
	"github.com/operatorhost/operatorhost/runmode/internal/delve"
	"github.com/operatorhost/operatorhost/runmode/internal/launch"
)

// prepareDebugging gives each operator an address for the whole run: the one asked for, or the next free port.
func (r *run) prepareDebugging(ctx context.Context) error {
	if r.flags.Debug == "" {
		return nil
	}
	host, portText, _ := net.SplitHostPort(r.flags.Debug)
	port, err := strconv.Atoi(portText)
	if err != nil || port < 0 || port > 65535 {
		return console.UsageError{Err: fmt.Errorf("--debug=%s: write the address as 127.0.0.1:2345", r.flags.Debug)}
	}
	if host == "" {
		// A debugger runs any code that it is sent, so all interfaces must be asked for by name.
		host = "127.0.0.1"
	}
	if port == 0 {
		if port, err = launch.FreePort(); err != nil {
			return err
		}
	}
	for _, o := range r.operators {
		for port < 65535 && launch.InUse(port) {
			port++
		}
		o.debugAddress = net.JoinHostPort(host, strconv.Itoa(port))
		port++
		r.app.Progress.Infof("Debugger for %s: %s", o.Name, o.debugAddress)
	}
	r.debugger, err = delve.Find(ctx, r.app.Progress)
	return err
}

func (o *operator) spawn(cmd *exec.Cmd) (process.Child, error) {
	if o.debugAddress != "" {
		return delve.Start(cmd, o.run.debugger, o.debugAddress)
	}
	return process.Start(cmd)
}
