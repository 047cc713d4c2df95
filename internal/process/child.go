package process

import "time"

// Child is a running process or container.
type Child interface {
	// PID is 0 for a container.
	PID() int
	// Done is closed once it has exited and its output has been copied.
	Done() <-chan struct{}
	// Wait returns nil for exit code 0.
	Wait() error
	Stop(grace time.Duration) (killed bool)
}
