package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operatorhost/operatorhost/runmode/internal/verify/state"
)

// scenario is one way to disturb an operator. To add one, add a row here and one in docs/verify.md.
type scenario struct {
	name string
	// cases lists them for the operators, once undisturbed runs have shown what those do. The most telling come first.
	cases func(*stage) []testCase
}

// testCase is one fault.
type testCase struct {
	// id follows the scenario's name, and may be empty.
	id    string
	fault string
	// try gets running operators, and clusters with no seeds. It creates those, injects the fault and judges what comes of it.
	try func(context.Context, *trial) (result, error)
}

// The first and the last scenario are not in the table, since one makes the reference and the other needs clusters of its own.
const createScenario, upgradeScenario = "create", "upgrade"

var scenarios = []scenario{
	{"restart", restartCases},
	{"kill", forEachWrite("kill the operator after %s", nil, kill)},
	{"conflict", forEachWrite("change the object just before %s, which then meets a conflict", canConflict, conflict)},
	{"lost-reply", forEachWrite("lose the reply to %s, which has succeeded", nil, loseReply)},
	{"delay", delayCases},
	{"delete", deleteCases},
	{"delete-half-made", halfMadeCases},
	{"delete-namespace", namespaceCases},
}

// Scenarios returns the names of all.
func Scenarios() []string {
	names := []string{createScenario}
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	return append(names, upgradeScenario)
}

// forEachWrite makes a case of each write for which applies, if it is not nil, is true.
func forEachWrite(format string, applies func(write) bool, try func(context.Context, *trial, write) (result, error)) func(*stage) []testCase {
	return func(s *stage) (cases []testCase) {
		for _, w := range s.writes() {
			if applies == nil || applies(w) {
				run := func(ctx context.Context, t *trial) (result, error) { return try(ctx, t, w) }
				cases = append(cases, testCase{id: w.id, fault: fmt.Sprintf(format, w), try: run})
			}
		}
		return cases
	}
}

func kill(ctx context.Context, t *trial, w write) (result, error) {
	w.operator.Faults.Freeze(w.point)
	if err := t.sowUntilFault(ctx, w.operator); err != nil {
		return result{}, err
	}
	if err := t.restart(ctx, w.operator, true); err != nil {
		return result{}, err
	}
	return t.endsAsUsual(ctx, 0)
}

func canConflict(w write) bool { return w.Conditional }

func conflict(ctx context.Context, t *trial, w write) (result, error) {
	w.operator.Faults.Conflict(w.point, t.Clusters[w.operator.Environment].Metadata)
	if err := t.sowUntilFault(ctx, w.operator); err != nil {
		return result{}, err
	}
	return t.endsAsUsual(ctx, 0)
}

func loseReply(ctx context.Context, t *trial, w write) (result, error) {
	w.operator.Faults.LoseReply(w.point)
	if err := t.sowUntilFault(ctx, w.operator); err != nil {
		return result{}, err
	}
	return t.endsAsUsual(ctx, 0)
}

// A repeat has the longer delay, so that it does not depend on the speed of the machine.
const watchDelay, repeatedDelay = 400 * time.Millisecond, time.Second

// delayCases delays each resource that an operator both writes and watches, so that its cache lacks its own writes, and then all.
func delayCases(s *stage) (cases []testCase) {
	add := func(o *Operator, id, what string, matches func(schema.GroupResource) bool) {
		try := func(ctx context.Context, t *trial) (result, error) {
			delay := watchDelay
			if t.repeat {
				delay = repeatedDelay
			}
			o.Faults.DelayWatches(matches, delay)
			if err := t.sowUntilFault(ctx, o); err != nil {
				return result{}, err
			}
			// An event that is on its way is no rest.
			t.timeout += delay
			return t.endsAsUsual(ctx, delay)
		}
		cases = append(cases, testCase{id: s.prefix(o) + id, fault: "delay the events of " + what, try: try})
	}
	for _, w := range s.writes() {
		resource, o := w.Resource.GroupResource(), w.operator
		listed := slices.ContainsFunc(cases, func(c testCase) bool { return c.id == s.prefix(o)+resource.String() })
		if !listed && slices.Contains(s.reference.watched[o], resource) {
			add(o, resource.String(), "its watch of "+resource.String(), func(other schema.GroupResource) bool { return other == resource })
		}
	}
	for _, o := range s.Operators {
		if len(s.reference.watched[o]) > 0 && s.hasWritten(o) {
			add(o, "all", "all its watches", func(schema.GroupResource) bool { return true })
		}
	}
	return cases
}

func restartCases(s *stage) (cases []testCase) {
	for _, o := range s.Operators {
		if s.hasWritten(o) {
			try := func(ctx context.Context, t *trial) (result, error) { return restartAtRest(ctx, t, o) }
			cases = append(cases, testCase{id: strings.TrimSuffix(s.prefix(o), ":"), fault: "restart the operator at rest", try: try})
		}
	}
	return cases
}

func restartAtRest(ctx context.Context, t *trial, o *Operator) (result, error) {
	// What a restart brings about may only be the next step, which a timer would have taken later.
	var more time.Duration
	if t.repeat {
		more = t.timeout
	}
	before, err := t.sowToRest(ctx, more)
	if err != nil {
		return result{}, err
	}
	// A new child may be such a step too. One more with each restart is not.
	for range 2 {
		if err := t.restart(ctx, o, false); err != nil {
			return result{}, err
		}
		after, err := t.await(ctx, func(_ state.Snapshot, still time.Duration) bool { return still >= t.quiet()+quietTime })
		if err != nil {
			return result{}, err
		}
		disturbed, added := t.reference.Disturbed(before, after)
		if len(disturbed) > 0 {
			return result{problem: "a child is duplicated or replaced", differences: disturbed}, nil
		}
		if rolled := t.reference.Rolled(before, after); len(rolled) > 0 {
			return result{problem: "a pod template changes, so the pods roll", differences: rolled}, nil
		}
		if len(added) == 0 {
			break
		}
		before = after
	}
	return result{}, nil
}
