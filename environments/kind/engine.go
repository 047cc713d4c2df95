package kind

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/distribution/reference"
	kindcluster "sigs.k8s.io/kind/pkg/cluster"
	kindexec "sigs.k8s.io/kind/pkg/exec"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/internal/managed"
	"github.com/operatorhost/operatorhost/internal/process"
)

// engine is the container program, and kind set up to use it.
type engine struct {
	program string
	kind    *kindcluster.Provider
}

// findEngine chooses as the kind program does, and checks that the engine answers.
func findEngine(ctx context.Context) (*engine, error) {
	wanted := os.Getenv("KIND_EXPERIMENTAL_PROVIDER")
	for _, candidate := range []struct {
		// versionName is what the program calls itself.
		program, versionName string
		option               kindcluster.ProviderOption
	}{
		{"docker", "docker", kindcluster.ProviderWithDocker()},
		{"nerdctl", "nerdctl", kindcluster.ProviderWithNerdctl("nerdctl")},
		{"finch", "finch", kindcluster.ProviderWithNerdctl("finch")},
		{"podman", "podman", kindcluster.ProviderWithPodman()},
		{"nerdctl.lima", "nerdctl", kindcluster.ProviderWithNerdctl("nerdctl.lima")},
	} {
		if wanted != "" && wanted != candidate.program {
			continue
		}
		e := &engine{program: candidate.program}
		// Podman may be installed under Docker's name.
		if version, _ := e.run(ctx, "-v"); !strings.HasPrefix(strings.ToLower(string(version)), candidate.versionName+" version") {
			continue
		}
		ctx, cancel := context.WithTimeoutCause(ctx, 30*time.Second, errors.New("no answer in 30s"))
		_, err := e.run(ctx, "ps", "--quiet")
		cancel()
		if err != nil {
			return nil, fmt.Errorf("%s is installed but does not answer, so start it and try again: %w", e.program, err)
		}
		e.kind = kindcluster.NewProvider(candidate.option)
		return e, nil
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if wanted != "" {
		return nil, fmt.Errorf("KIND_EXPERIMENTAL_PROVIDER is %q: it must be docker, podman, nerdctl, finch or nerdctl.lima, "+
			"and that must be on PATH", wanted)
	}
	return nil, errors.New("kind needs Docker, Podman or nerdctl, and none is on PATH: install one, or run on the embedded cluster, which needs none")
}

func (e *engine) run(ctx context.Context, args ...string) ([]byte, error) {
	cmd := exec.Command(e.program, args...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := process.Run(ctx, cmd); err != nil {
		return nil, fmt.Errorf("%s %s: %w%s", e.program, args[0], err, managed.LastLines(stderr.Bytes()))
	}
	return stdout.Bytes(), nil
}

// pull fetches a missing image, because kind's own download cannot be interrupted.
func (e *engine) pull(ctx context.Context, image string, report *environments.Progress) error {
	// Podman would ask which registry a short name is in. kind gives it the full name too.
	if full, err := reference.ParseDockerRef(image); err == nil && e.program == "podman" {
		image = full.String()
	}
	if _, err := e.run(ctx, "image", "inspect", "--", image); err == nil {
		return nil
	}
	step := report.Step("Pulling the node image %s", image)
	if _, err := e.run(ctx, "pull", "--", image); step.Done(err) != nil {
		return fmt.Errorf("cannot get the node image %s, so check the name or set APPHOST_KIND_IMAGE to one that you have: %w", image, err)
	}
	return nil
}

// withOutput adds what a command that kind ran said as it failed.
func withOutput(err error) error {
	if failed := kindexec.RunErrorForError(err); failed != nil {
		return fmt.Errorf("%w%s", err, managed.LastLines(failed.Output))
	}
	return err
}
