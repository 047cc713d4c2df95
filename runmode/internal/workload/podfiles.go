package workload

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/mountns"
	"github.com/operatorhost/operatorhost/runmode/internal/launch"
)

// viewCheck remembers the last view that worked, since a check starts a process and most reloads change no mount.
type viewCheck struct{ passed []mountns.Mount }

func (c *viewCheck) check(view mountns.View) error {
	if slices.Equal(view.Mounts, c.passed) {
		return nil
	}
	if err := view.Check(); err != nil {
		return err
	}
	c.passed = view.Mounts
	return nil
}

// enterView returns what gives a command the plan's files.
func enterView(plan *launch.Plan) func(*exec.Cmd) {
	if plan.View == nil {
		return func(*exec.Cmd) {}
	}
	return plan.View.Apply
}

// podFilesHint recognises, in a line of an operator's output, that it misses the files which the plan could not give it.
func podFilesHint(plan *launch.Plan, line string) string {
	const remedy = `use "apphost run --in-pod"`
	switch {
	case plan.NoPodFiles == nil:
	case strings.Contains(line, "serviceaccount/namespace"), strings.Contains(line, "not running in-cluster"):
		return fmt.Sprintf("it looks for its namespace in a pod's file, which it lacks since %v: %s, "+
			"or give it a flag or a variable for that (POD_NAMESPACE is set)", plan.NoPodFiles, remedy)
	case strings.Contains(line, "unable to load in-cluster configuration") && !strings.Contains(line, "falling back"),
		strings.Contains(line, "serviceaccount/token: "):
		return fmt.Sprintf("it asks for a pod's in-cluster configuration, which it lacks since %v: %s, "+
			"or have it read KUBECONFIG or take --kubeconfig", plan.NoPodFiles, remedy)
	}
	return ""
}
