package apphost_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
)

const childrenRule = "rules:\n- {apiGroups: [\"\"], resources: [secrets, configmaps], verbs: [create]}\n"

func createWidgets(t *testing.T, in widget.In, names ...string) {
	t.Helper()
	for _, name := range names {
		_, err := in.Create(name, 1)
		testenv.Must(t, err)
	}
}

func patchWidget(t *testing.T, in widget.In, name, patch string) {
	t.Helper()
	_, err := in.Widgets("v1").Patch(t.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{FieldManager: "tester"})
	testenv.Must(t, err)
}

// deleteHeld begins the deletion of a Widget that has a finalizer.
func deleteHeld(t *testing.T, in widget.In, name string) {
	t.Helper()
	patchWidget(t, in, name, `{"metadata":{"finalizers":["example.test/bucket"]}}`)
	testenv.Must(t, in.Widgets("v1").Delete(t.Context(), name, metav1.DeleteOptions{}))
}

// printed runs a command and returns its results.
func (h *host) printed(args ...string) string {
	h.t.Helper()
	before := len(h.out.String())
	testenv.Must(h.t, h.execute(args...))
	return h.out.String()[before:]
}

// awaitFinding waits for an open finding whose text has a part.
func (r running) awaitFinding(part string) (found event.Finding) {
	r.t.Helper()
	r.await("a finding with "+part, func(status event.Status) bool {
		i := slices.IndexFunc(status.Findings, func(f event.Finding) bool { return f.Open() && strings.Contains(f.String(), part) })
		if i >= 0 {
			found = status.Findings[i]
		}
		return i >= 0
	})
	return found
}

func TestPlantedBugsAreFoundOnceAndClearWhenMended(t *testing.T) {
	t.Parallel()
	p := widget.New(t).WithBugs()
	h, in := hostFor(t, p)
	r := h.run("--strict")
	createWidgets(t, in, "panic", "prune", "stuck", "fail", "fail-too", "secret", "child", "loop")
	deleteHeld(t, in, "stuck")

	before, _, _ := strings.Cut(p.Read("main.go"), "// the recovered panic")
	place := fmt.Sprint("a panic at main.go:", strings.Count(before, "\n")+1)
	planted := []struct {
		kind         event.FindingKind
		object, says string
	}{
		{event.HotLoop, "loop", "status.seen keeps changing"},
		{event.Crash, "panic", place},
		{event.PrunedField, "prune", "dropped status.url"},
		{event.StuckDeletion, "stuck", "held by example.test/bucket"},
		{event.FailingReconcile, "fail", "was refused"},
		{event.MissingRight, "secret", `groups="",resources=secrets,verbs=create`},
		{event.MissingRight, "child", "create configmaps outside its own namespace"},
	}
	for _, bug := range planted {
		f := r.awaitFinding(bug.says)
		if f.Kind != bug.kind || f.Object.Kind != "Widget" || !strings.HasPrefix(f.Object.Name, bug.object) || f.Fix == "" {
			t.Errorf("for the Widget %s the finding is %#v", bug.object, f)
		}
		testenv.Contains(t, h.printed("status"), bug.says)
		testenv.Contains(t, h.printed("findings"), bug.says)
	}
	if status := h.status(); len(status.Findings) != len(planted) || len(status.Denials) != 0 {
		t.Errorf("the findings are %v, and the denials %v", status.Findings, status.Denials)
	}
	if n := strings.Count(h.log.String(), "finding: operator \"widget\": "+place); n != 1 {
		t.Errorf("the panic was reported %d times", n)
	}

	p.Edit("deploy/operator.yaml", "rules:\n", childrenRule)
	p.Edit("main.go", "mended = false", "mended = true")
	r.await("all to be cleared", func(status event.Status) bool { return !slices.ContainsFunc(status.Findings, event.Finding.Open) })
	testenv.Contains(t, h.printed("status"), "Cleared at")

	p.Edit("main.go", "mended = true", "mended = false")
	if again := r.awaitFinding(place); again.Times != 2 || !again.Since.After(again.First) {
		t.Errorf("the panic came back as %#v", again)
	}
	createWidgets(t, in, "crash")
	testenv.Contains(t, r.awaitFinding("it cannot go on").Summary, "a panic at main.go:")
	testenv.ErrorContains(t, r.stop(), "strict", place, "status.seen keeps changing")
	testenv.Contains(t, h.log.String(), "cleared: operator \"widget\": "+place)
}

func TestInnocentTwinsGiveNoFinding(t *testing.T) {
	t.Parallel()
	h, in := hostFor(t, widget.New(t).WithBugs())
	r := h.run("--strict")
	twins := []string{"talk", "blank", "flaky", "lock"}
	for i := range 30 {
		twins = append(twins, fmt.Sprint("busy-", i))
	}
	createWidgets(t, in, append(twins, "timer", "slow")...)
	deleteHeld(t, in, "slow")
	for _, name := range twins {
		in.AwaitSeen(name, "done")
	}
	// By then the timer has written more often, and for longer, than a loop must.
	testenv.Eventually(t, "the timer's ticks", func() error {
		if text := h.printed("describe", "widget/timer"); !strings.Contains(text, `"tick 60"`) {
			return fmt.Errorf("its timeline is %s", text)
		}
		return nil
	})
	if _, err := in.Widgets("v1").Get(t.Context(), "slow", metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		t.Errorf("the slow deletion has not ended: %v", err)
	}
	testenv.Contains(t, h.printed("findings"), "No findings.")

	var rights []control.Rights
	testenv.Must(t, json.Unmarshal([]byte(h.printed("findings", "--unused-rights", "--json")), &rights))
	want := fmt.Sprintf("[{widget [{ClusterRole %s %s widgets [list]} {Role election  configmaps [delete]}] }]", in.Namespace, in.Group)
	if got := fmt.Sprint(rights); got != want {
		t.Errorf("the unused rights are %s, want %s", got, want)
	}
	r.mustStop()
}

func TestDescribeGivesOneTimeline(t *testing.T) {
	t.Parallel()
	p := widget.New(t).WithBugs()
	p.Edit("deploy/operator.yaml", "rules:\n", childrenRule)
	h, in := hostFor(t, p)
	r := h.run("--strict")
	createWidgets(t, in, "secret", "child")
	in.AwaitSeen("secret", "done")
	in.AwaitSeen("child", "done")
	patchWidget(t, in, "secret", `{"spec":{"size":2}}`)
	_, err := kubernetes.NewForConfigOrDie(r.config("dev")).CoreV1().Events(in.Namespace).Create(t.Context(), &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Name: "news"}, Type: corev1.EventTypeWarning, Reason: "Grown", Message: "It has grown.",
		InvolvedObject: corev1.ObjectReference{APIVersion: in.Group + "/v1", Kind: "Widget", Namespace: in.Namespace, Name: "secret"},
	}, metav1.CreateOptions{})
	testenv.Must(t, err)
	awaitTimeline := func(parts ...string) (text string) {
		testenv.Eventually(t, "the timeline", func() error {
			text = h.printed("describe", "Widget/secret")
			if slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) }) {
				return fmt.Errorf("it is %s", text)
			}
			return nil
		})
		return text
	}
	child := "create Secret " + in.Namespace + "/secret"
	text := awaitTimeline("conflict  "+child, "warn Grown: It has grown.", "info Asked for a child resource=secrets", "update by tester")
	inOrder(t, text, "write     "+child, `+ data.password: "[redacted]"`, "patch status", `+ status.seen: "done"`, "~ spec.size: 1 -> 2")
	asJSON := h.printed("describe", "widgets."+in.Group, "secret", "-n", in.Namespace, "--json")
	testenv.Must(t, json.Unmarshal([]byte(asJSON), new(control.Timeline)))
	for _, absent := range []string{"hunter2", "aHVudGVyMg", "configmaps"} {
		if strings.Contains(text+asJSON, absent) {
			t.Errorf("the timeline has %q:\n%s", absent, text)
		}
	}

	testenv.Must(t, in.Widgets("v1").Delete(t.Context(), "secret", metav1.DeleteOptions{}))
	awaitTimeline("which was deleted", "edit      removed")
	testenv.Contains(t, h.printed("describe", "cm/child", "-n", in.Namespace), "write     create")
	testenv.ErrorContains(t, h.execute("describe", "widget/none"), `no Widget named "none"`)
	testenv.ErrorContains(t, h.execute("describe", "gadgetry/a"), `no kind "gadgetry"`)
	testenv.ErrorContains(t, h.execute("describe", "widget"), "KIND/NAME")
	r.mustStop()
}

func TestWithoutActivityOnlyTheOutputIsJudged(t *testing.T) {
	t.Parallel()
	h, in := hostFor(t, widget.New(t).WithBugs())
	r := h.run("--no-activity")
	createWidgets(t, in, "secret", "prune", "panic")
	in.AwaitSeen("secret", "done")
	in.AwaitSeen("prune", "done")
	r.awaitFinding("nil map")
	if found := h.status().Findings; len(found) != 1 {
		t.Errorf("the findings are %v", found)
	}
	testenv.Contains(t, h.printed("describe", "widget/secret"), "are not shown: it runs with activity turned off")
	testenv.Contains(t, h.printed("findings"), "not checked against its roles")
	r.mustStop()
}
