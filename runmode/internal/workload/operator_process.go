package workload

import (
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

func (p *operatorProcess) Ready(ctx context.Context) error {
	campaigned := p.leader.campaigned()
	switch err := p.check(ctx); {
	case err != nil:
		return err
	case p.mayStandBy && !campaigned && time.Since(p.started) < electionDelay:
		return errors.New("it may yet ask for a leader Lease that somebody holds")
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
	err := p.check(ctx)
	if err != nil && p.debugged {
		return fmt.Errorf("%w (a breakpoint may be holding it)", err)
	}
	return err
}

func (p *operatorProcess) check(ctx context.Context) error {
	if err := p.notSuspended(); err != nil {
		return err
	}
	// Before the probe, which some operators pass only once they lead.
	if err := p.leader.check(ctx); err != nil {
		return err
	}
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
