//go:build unix

package apphost_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
)

// A compiler that never ends stands for a long build.
func TestAnInterruptEndsTheBuildOfDoctorAndDeploy(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs the go command")
	}
	goProgram, err := exec.LookPath("go")
	testenv.Must(t, err)
	bin := t.TempDir()
	building := filepath.Join(bin, "building")
	script := fmt.Sprintf("#!/bin/sh\nif [ \"$1\" = build ]; then : > %q; exec sleep 600; fi\nexec %q \"$@\"\n", building, goProgram)
	testenv.Must(t, os.WriteFile(filepath.Join(bin, "go"), []byte(script), 0o755))
	// The doctor is not to ask this machine's container engine.
	testenv.Must(t, os.WriteFile(filepath.Join(bin, "docker"), []byte("#!/bin/sh\n"), 0o755))
	t.Setenv("KIND_EXPERIMENTAL_PROVIDER", "docker")
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))

	for _, command := range []string{"doctor", "deploy"} {
		testenv.Must(t, os.RemoveAll(building))
		app := apphost.New().WithStateDir(t.TempDir())
		app.AddOperator("widget", widget.New(t).Dir).PublishAsKubernetesOperator(app.AddEnvironment("prod", noCluster{}))
		ctx, interrupt := context.WithCancel(t.Context())
		done := make(chan error, 1)
		go func() { done <- app.Execute(ctx, []string{command}) }()
		testenv.Eventually(t, command+" to build", func() error {
			if len(done) > 0 {
				t.Fatalf("%s ended before it built, with %v", command, <-done)
			}
			_, err := os.Stat(building)
			return err
		})
		interrupt()
		select {
		case err := <-done:
			testenv.ErrorContains(t, err, context.Canceled.Error())
		case <-time.After(30 * time.Second):
			t.Fatalf("%s goes on after the interrupt", command)
		}
	}
}

type noCluster struct{}

func (noCluster) Connect(context.Context, environments.Request) (*environments.Cluster, error) {
	return nil, environments.ErrNoCluster
}
