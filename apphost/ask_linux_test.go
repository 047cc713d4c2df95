package apphost_test

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
	"github.com/operatorhost/operatorhost/runmode"
)

func TestOnATerminalARunAsksBeforeItDeletesOtherPeoplesInstances(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		local, elsewhere bool
		options          []runmode.Option
		// answer is empty where nothing may be asked.
		answer string
	}{
		"yes":                    {elsewhere: true, answer: "y"},
		"no":                     {elsewhere: true, answer: "n"},
		"no, before finalizers":  {elsewhere: true, answer: "n", options: []runmode.Option{runmode.WithFinalizersOnStop()}},
		"in a local cluster":     {elsewhere: true, local: true, options: []runmode.Option{runmode.WithFinalizersOnStop()}},
		"in the run's namespace": {},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			keyboard, device := testenv.Terminal(t)
			p, h, cluster := widget.New(t), newHost(t), testenv.Cluster(t)
			cluster.Local = c.local
			h.WithCommands(func(root *cobra.Command) { root.SetIn(device) })
			h.AddOperator("widget", p.Dir).RunWithKubernetes(h.AddEnvironment("dev", sharedCluster{cluster}), c.options...)
			r, theirs := h.run(), *p
			if c.elsewhere {
				theirs.Namespace = "default"
			}
			in := theirs.In(testenv.Config(t))
			_, err := in.Create("theirs", 1)
			testenv.Must(t, err)
			_, err = keyboard.WriteString(c.answer + "\n")
			testenv.Must(t, err)
			r.mustStop()
			testenv.Contains(t, h.log.String(), theirs.Namespace+": 1 Widget (theirs)", "apphost restore")
			if asked := strings.Count(h.log.String(), "[y/N]"); asked != len(c.answer) {
				t.Errorf("it asked %d times", asked)
			}
			if c.answer != "n" {
				if in.CRD() != nil {
					t.Error("the CRD was left")
				}
				return
			}
			testenv.Contains(t, h.log.String(), "you chose to keep it")
			again := h.run("--yes")
			in.AwaitSeen("theirs", "first:1")
			again.mustStop()
			if in.CRD() == nil {
				t.Error("the next run deleted the CRD that was kept")
			}
		})
	}
}
