package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/runmode/internal/launch"
	"github.com/operatorhost/operatorhost/runmode/internal/webhooks"
)

// operatorProcess is one start of an operator.
type operatorProcess struct {
	child
	// probe is nil for an operator that does not say when it is ready.
	probe *launch.Probe
	// webhookPorts are local ports that must speak TLS.
	webhookPorts []int
	leader       *leader
	// mayStandBy says that somebody holds a Lease for which the process might ask.
	mayStandBy bool
	debugged   bool
}

// electionDelay is how long after its start an operator is given to begin an election. Its probe often passes before that.
const electionDelay = 2 * time.Second

// ports are those on which the process is asked how it is.
func (p *operatorProcess) ports() []int {
	if p.probe == nil {
		return p.webhookPorts
	}
	return append(slices.Clone(p.webhookPorts), p.probe.Port)
}

func (p *operatorProcess) Describe(status *event.Resource) {
	status.PID, status.Probed = p.PID(), len(p.ports()) > 0
}

// Ready passes for a process that answers while it stands by, so that the cluster calls its webhooks, as it would a second replica's.
func (p *operatorProcess) Ready(ctx context.Context) error {
	campaigned := p.leader.campaigned()
	switch err := p.check(ctx); {
	case err != nil:
		// Some operators pass their probe only once they lead.
		return cmp.Or(p.leader.check(ctx), err)
	case p.leader.undecided(), p.mayStandBy && !campaigned && time.Since(p.started) < electionDelay:
		return errors.New("it may have to wait for a leader Lease")
	case len(p.ports()) == 0:
		return p.lasted()
	}
	return nil
}

func (p *operatorProcess) ReadyTimeout() time.Duration {
	// A breakpoint may hold it for any length of time.
	if p.debugged {
		return 0
	}
	return readyTimeout
}

func (p *operatorProcess) Health(ctx context.Context) error {
	if err := cmp.Or(p.notSuspended(), p.leader.check(ctx)); err != nil {
		return err
	}
	err := p.check(ctx)
	if err != nil && p.debugged {
		return fmt.Errorf("%w (a breakpoint may be holding it)", err)
	}
	return err
}

func (p *operatorProcess) check(ctx context.Context) error {
	for _, port := range p.webhookPorts {
		if err := webhooks.Answers(ctx, port); err != nil {
			return err
		}
	}
	if p.probe == nil {
		return nil
	}
	return p.probe.Check(ctx)
}

// Failure is never nil, as an operator has no work that it could complete.
func (p *operatorProcess) Failure(wasReady bool) error { return p.exitError(wasReady) }

func (p *operatorProcess) Stop() {
	p.child.Stop()
	if err := p.leader.release(); err != nil {
		p.report.WarnOnce(fmt.Sprintf("its next process must wait until its leader Lease expires: %v", err))
	}
}
