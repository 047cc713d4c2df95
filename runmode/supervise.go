package runmode

import "context"

// supervise watches over the process until the run ends.
func (o *operator) supervise(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-o.process.Done():
		o.progress.Warnf("operator %q stopped: %v", o.Name, o.process.exitError())
	}
}
