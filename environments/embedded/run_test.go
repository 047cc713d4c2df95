//go:build linux

package embedded_test

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
	"github.com/operatorhost/operatorhost/runmode"
)

func TestResourcesLastFromRunToRun(t *testing.T) {
	testenv.Cluster(t) // builds the program
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	project, dir := widget.New(t).WithWebhooks(), t.TempDir()
	run := func(use func(widget.In)) {
		log := &testenv.Output{}
		app := apphost.New().WithDir(dir).WithCommands(func(root *cobra.Command) { root.SetErr(log) })
		app.AddOperator("widget", project.Dir).
			RunWithKubernetes(embedded.AddCluster(app, "dev", embedded.WithPersistentData()), runmode.WithPersistentCRDs())
		ctx, cancel := context.WithCancel(t.Context())
		done := make(chan error, 1)
		go func() { done <- app.Execute(ctx, []string{"run"}) }()
		defer func() {
			cancel()
			testenv.Must(t, <-done)
		}()
		testenv.Eventually(t, "the run to be ready", func() error {
			if len(done) == 0 && !strings.Contains(log.String(), "Press Ctrl-C") {
				return errors.New(log.String())
			}
			return nil
		})
		announced := regexp.MustCompile(`KUBECONFIG='(.*)'`).FindStringSubmatch(log.String())
		if announced == nil {
			t.Fatalf("the run printed:\n%s", log)
		}
		use(project.In(must(clientcmd.BuildConfigFromFlags("", announced[1]))(t)))
	}
	run(func(in widget.In) { must(in.Create("kept", 3))(t) })
	run(func(in widget.In) {
		in.AwaitSeen("kept", "first:3")
		must(in.Widgets("v2").Get(t.Context(), "kept", metav1.GetOptions{}))(t)
	})
}
