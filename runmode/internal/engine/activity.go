package engine

import (
	"context"
	"fmt"
	"strings"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/runmode/internal/telemetry"
	"github.com/operatorhost/operatorhost/runmode/internal/timeline"
)

// activities answers the control API's questions about what the operators do.
type activities struct {
	operators members
	journal   *event.Journal
	// collector may be nil.
	collector *telemetry.Collector
}

func (a activities) timeline(ctx context.Context, q control.Query) (control.Timeline, error) {
	sources := timeline.Sources{Journal: a.journal}
	if a.collector != nil {
		sources.Traces = &a.collector.Traces
	}
	for _, m := range a.operators {
		if operator, installed := m.operator.Activity.Timeline(); installed {
			sources.Operators = append(sources.Operators, operator)
		}
	}
	return sources.Read(ctx, q)
}

func (a activities) rights() []control.Rights {
	all := []control.Rights{}
	for _, m := range a.operators {
		all = append(all, m.operator.Activity.Rights())
	}
	return all
}

// strictError is how a run with --strict ends if there was a finding, even one that was cleared.
func strictError(findings []event.Finding) error {
	if len(findings) == 0 {
		return nil
	}
	var list strings.Builder
	for _, f := range findings {
		fmt.Fprintf(&list, "\n    operator %q: %s", f.Operator, f.Summary)
	}
	return fmt.Errorf("the run is strict, and had these findings:%s", list.String())
}
