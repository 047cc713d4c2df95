package cluster

import (
	"cmp"
	"sync"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/progress"
)

// health is a cluster as a resource with a state.
type health struct {
	report *progress.Resource
	name   string

	mu          sync.Mutex
	description string
	// dead is from the provider, silent from the probe, and lease from the run's heartbeat.
	dead, silent, lease error
}

func (h *health) connecting() { h.update(func() {}) }

func (h *health) connected(description string) { h.update(func() { h.description = description }) }

func (h *health) died(err error) { h.update(func() { h.dead = err }) }

func (h *health) renewed(err error) { h.update(func() { h.lease = err }) }

func (h *health) probed(err error) {
	_, was := h.outage()
	h.update(func() { h.silent = err })
	if err == nil {
		h.report.Infof("The %s answers again", h.report)
	} else if was == nil {
		h.report.Warnf("%s is unhealthy: %v", h.report, err)
	}
}

func (h *health) outage() (dead, silent error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.dead, h.silent
}

func (h *health) update(change func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change()
	switch err := cmp.Or(h.silent, h.lease); {
	case h.dead != nil:
		h.publish(event.Crashed, h.dead.Error())
	case err != nil:
		h.publish(event.Unhealthy, err.Error())
	case h.description == "":
		h.publish(event.Starting, "")
	default:
		h.publish(event.Ready, "")
	}
}

// unused shows a cluster to which the run has no connection, or no longer has one.
func (h *health) unused(why error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.dead == nil {
		h.publish(event.Stopped, why.Error())
	}
}

func (h *health) publish(state event.State, message string) {
	h.report.Emit(event.Event{Type: event.TypeState, Status: &event.Resource{
		Name: h.name, Kind: event.KindCluster, State: state, Message: message, Probed: true, Cluster: h.description,
	}})
}
