package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/process"
	"github.com/operatorhost/operatorhost/runmode/internal/launch"
	"github.com/operatorhost/operatorhost/runmode/internal/webhooks"
)

// operatorProcess is one start of an operator.
type operatorProcess struct {
	child
	plan     *launch.Plan
	activity *Activity
	// probe is nil for an operator that does not say when it is ready.
	probe *launch.Probe
	// webhookPorts are local ports that must speak TLS.
	webhookPorts []int
	leader       *leader
	// mayStandBy says that somebody holds a Lease for which the process might ask.
	mayStandBy bool
	debugged   bool
	abrupt     *atomic.Bool
	// clue is the last line that mentioned what the process lacks. A usage text may push that out of its last lines.
	clue atomic.Pointer[string]
	// looks counts the times that its listeners were looked at.
	looks int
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
	p.reportOpenPorts()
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
func (p *operatorProcess) Failure(wasReady bool) error {
	p.activity.exited(&p.child, wasReady)
	err := p.exitError(wasReady)
	lines := p.output.Tail()
	if clue := p.clue.Load(); clue != nil && !wasReady {
		lines = append(lines, *clue)
	}
	// A process may pass its probe a moment before it fails to start.
	if cause := p.plan.LikelyCause(lines); cause != "" && (!wasReady || time.Since(p.started) < startTime) {
		return fmt.Errorf("%w\nLikely cause: %s", err, cause)
	}
	if wasReady {
		return err
	}
	return fmt.Errorf("%w\n\"apphost explain\" shows how the process differs from its pod", err)
}

const startTime = 10 * time.Second

func (p *operatorProcess) noteClue(line string) {
	if p.plan.HasClue(line) {
		p.clue.Store(&line)
	}
}

// maxLooks covers a process's first seconds, in which it opens its ports.
const maxLooks = 8

func (p *operatorProcess) reportOpenPorts() {
	p.looks++
	if p.looks > maxLooks || p.debugged {
		return
	}
	for _, port := range process.OpenPorts(p.PID()) {
		p.report.WarnOnce(fmt.Sprintf("it listens on port %d of all interfaces, so other machines can reach it: "+
			"apphost found no setting that moves that to loopback", port))
	}
}

func (p *operatorProcess) Stop() {
	if p.abrupt.Load() {
		p.grace = 0
	}
	p.child.Stop()
	if err := p.leader.release(); err != nil {
		p.report.WarnOnce(fmt.Sprintf("its next process must wait until its leader Lease expires: %v", err))
	}
}
