// Package control lets a second terminal talk to a run: HTTP on a socket in
// the run's private folder, which only the user can open.
package control

import (
	"context"
	"os"
	"path/filepath"
	"time"
)

// State is where an operator is in its life.
type State string

// The states.
const (
	// NotStarted has no run target.
	NotStarted State = "not-started"
	// Waiting starts at the first restart.
	Waiting  State = "waiting"
	Starting State = "starting"
	Ready    State = "ready"
	// Crashed will be started again.
	Crashed State = "crashed"
	Stopped State = "stopped"
	// Unhealthy is running, and fails the health check that it once passed.
	Unhealthy State = "unhealthy"
	// Completed has exited with 0.
	Completed State = "completed"
)

// Status is what "status --json" prints.
type Status struct {
	PID int `json:"pid"`
	// Ready says that start-up is over, and that no operator is starting or has crashed.
	Ready        bool          `json:"ready"`
	Kubeconfig   string        `json:"kubeconfig,omitempty"`
	Dashboard    string        `json:"dashboard,omitempty"`
	Environments []Environment `json:"environments"`
	Resources    []Resource    `json:"resources"`
}

// Environment is a connected cluster.
type Environment struct {
	Name    string `json:"name"`
	Cluster string `json:"cluster"`
}

// Resource is an operator or another resource.
type Resource struct {
	Name        string     `json:"name"`
	Kind        string     `json:"kind"`
	State       State      `json:"state"`
	Environment string     `json:"environment,omitempty"`
	Namespace   string     `json:"namespace,omitempty"`
	PID         int        `json:"pid,omitempty"`
	Restarts    int        `json:"restarts"`
	Debugger    string     `json:"debugger,omitempty"`
	Endpoints   []Endpoint `json:"endpoints,omitempty"`
	// DependsOn names what it waits for or refers to.
	DependsOn []string `json:"dependsOn,omitempty"`
	// Controllable says that it can be restarted and stopped.
	Controllable bool `json:"controllable"`
	// Message says why it is not running, or why its last edit was not loaded.
	Message string `json:"message,omitempty"`
}

// Endpoint is a named address.
type Endpoint struct {
	Name string `json:"name"`
	URL  string `json:"url"`
}

// Line is a line of a process's output.
type Line struct {
	Source string    `json:"source"`
	Text   string    `json:"text"`
	Time   time.Time `json:"time"`
}

// Run is the other side of the socket. An empty name means all operators.
type Run interface {
	Status() Status
	// Logs calls emit with what is kept and, to follow, with what comes until ctx ends.
	Logs(ctx context.Context, name string, follow bool, emit func([]Line) error) error
	Restart(ctx context.Context, name string) error
	// Stop with no name begins the end of the run.
	Stop(ctx context.Context, name string) error
}

// maxSocketPath is below every system's limit.
const maxSocketPath = 100

// withSocketPath reaches the socket in dir by a path that is short enough, through a passing link if need be.
func withSocketPath(dir string, use func(path string) error) error {
	const name = "control.sock"
	if path := filepath.Join(dir, name); len(path) <= maxSocketPath {
		return use(path)
	}
	short, err := os.MkdirTemp("/tmp", "apphost")
	if err != nil {
		return err
	}
	defer os.RemoveAll(short)
	if err := os.Symlink(dir, filepath.Join(short, "run")); err != nil {
		return err
	}
	return use(filepath.Join(short, "run", name))
}
