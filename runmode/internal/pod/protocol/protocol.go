// Package protocol is what a run and the agent in its pod say to each other, over one pods/exec stream.
//
// The run writes the program as a patch, then a Request as a line of JSON, then single bytes. Until the Request comes, the
// last program is left running. The agent writes the program's output to its standard output, and each Report as a line of
// JSON to its standard error. A run builds its own agent, so the two always agree.
// This package and the agent import only the standard library.
package protocol

import "time"

// Places in the container.
const (
	// Dir is an emptyDir, and so the only place that must be writable.
	Dir = "/.apphost"
	// Agent is the name under which the agent takes commands.
	Agent = "/apphost-agent"
	Delve = "/apphost-dlv"
	// DelvePort is on the pod's loopback.
	DelvePort = "42345"
)

// The agent's commands.
const (
	// Run starts a program, which lives no longer than the stream.
	Run = "run"
	// Connect joins the stream to the port of the pod's loopback that follows it.
	Connect = "connect"
)

// The bytes that follow the Request.
const (
	Heartbeat = '.'
	Terminate = 't'
	Kill      = 'k'
)

// Silence is how long the agent keeps a program running with no word from its run. A run's Lease lasts as long.
const Silence = time.Minute

// Request says how to start a program, and how to tell that it is ready.
type Request struct {
	Debug  bool
	Checks []Check
}

// Check is one of a URL to get, or an address to dial.
type Check struct {
	URL     string
	Headers map[string][]string
	Address string
	TLS     bool
}

// Report is the program's state. The first says that it has started.
type Report struct {
	// Unready is why a check fails, or empty.
	Unready string
	// Exit is set in the last, as in "exit status 1".
	Exit string
}

// Success is the Exit of a program that did not fail.
const Success = "exit status 0"
