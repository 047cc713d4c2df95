package state_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/operatorhost/operatorhost/runmode/internal/verify/state"
)

// snapshot takes objects as "KIND NAME FIELDS", with a semicolon between them.
func snapshot(t *testing.T, text string) (s state.Snapshot) {
	t.Helper()
	for line := range strings.SplitSeq(text, "; ") {
		words := strings.SplitN(line, " ", 3)
		version := map[string]string{"Widget": "example.test/v1", "Deployment": "apps/v1", "Secret": "v1"}[words[0]]
		data, err := yaml.YAMLToJSON(fmt.Appendf(nil, "{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}", version, words[0], words[1], words[2]))
		o := &unstructured.Unstructured{}
		if err != nil || o.UnmarshalJSON(data) != nil {
			t.Fatalf("%s: %v", line, err)
		}
		s = append(s, state.New("dev", o))
	}
	return s
}

func TestCompare(t *testing.T) {
	for name, tc := range map[string]struct{ first, second, restarted, got, want string }{
		"a changed field": {"Widget a status: {x: up}", "Widget a status: {x: up}", "", "Widget a status: {x: down}", `[Widget a: ~ status.x: "up" -> "down"]`},
		"a random value":  {"Widget a status: {x: p}", "Widget a status: {x: q}", "", "Widget a status: {x: r}", "[]"},
		"a time in a text": {
			"Widget a status: {x: 'at 2026-01-01T10:00:00Z'}", "Widget a status: {x: 'at 2026-01-01T10:00:00Z'}", "",
			"Widget a status: {x: 'at 2027-02-02T11:11:11Z'}", "[]",
		},
		"the order of a list": {"Widget a spec: {x: [p, q]}", "Widget a spec: {x: [p, q]}", "", "Widget a spec: {x: [q, p]}", "[]"},
		"random keys":         {"Widget a status: {x: {p: 1}}", "Widget a status: {x: {q: 1}}", "", "Widget a status: {x: {r: 1}}", "[]"},
		"a random name":       {"Secret a-x1 type: t", "Secret a-x2 type: t", "", "Secret a-x3 type: t", "[]"},
		"two of a random name": {
			"Secret a-x1 type: t", "Secret a-x2 type: t", "", "Secret a-x3 type: t; Secret a-x4 type: t", "[Secret a-* is extra: 2 in place of 1: a-x3, a-x4]",
		},
		"a missing object":         {"Secret a type: t; Secret b type: t", "Secret a type: t; Secret b type: t", "", "Secret a type: t", "[Secret b is missing]"},
		"an object of some runs":   {"Secret a type: t; Widget a spec: {}", "Widget a spec: {}", "", "Widget a spec: {}", "[]"},
		"a Secret's value":         {"Secret a data: {k: b2xk}", "Secret a data: {k: b2xk}", "", "Secret a data: {k: bmV3}", `[Secret a: ~ data.k: "[redacted]" -> "[redacted]"]`},
		"what a restart leads to":  {"Widget a status: {x: made}", "Widget a status: {x: made}", "Widget a status: {x: kept}", "Widget a status: {x: kept}", "[]"},
		"a count of reconciles":    {"Widget a status: {x: 1}", "Widget a status: {x: 1}", "Widget a status: {x: 2}", "Widget a status: {x: 5}", "[]"},
		"a built-in kind's status": {"Deployment a status: {replicas: 1}", "Deployment a status: {replicas: 1}", "", "Deployment a status: {replicas: 2}", "[]"},
	} {
		t.Run(name, func(t *testing.T) {
			var r state.Reference
			r.Add(snapshot(t, tc.first))
			r.Add(snapshot(t, tc.second))
			if tc.restarted != "" {
				r.AddRestarted(snapshot(t, tc.restarted))
			}
			if got := fmt.Sprint(r.Compare(snapshot(t, tc.got))); got != tc.want {
				t.Errorf("got %s, want %s", got, tc.want)
			}
		})
	}
}

func TestATimerIsNoProgressAndARollingWorkloadIs(t *testing.T) {
	for format, want := range map[string]bool{"Widget a status: {ticks: %d}": false, "Deployment a spec: {template: {at: %d}}": true} {
		motion, now, moved := state.NewMotion(&state.Timers{}), time.Now(), false
		for i := range 10 {
			moved = motion.Moved(snapshot(t, fmt.Sprintf(format, i)), now)
		}
		if _, _, cycles := motion.Cycle(now.Add(-time.Second)); moved != want || cycles != want {
			t.Errorf("%s: moved is %t and cycles is %t, want %t", format, moved, cycles, want)
		}
	}
}
