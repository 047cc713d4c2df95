package embedded

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/modfile"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/prebuilt"
	"github.com/operatorhost/operatorhost/internal/store"
)

// leanPackages are those that only the control plane needs. They are compiled in a cheaper
// way. The rest keep the user's flags, and so are shared with their other builds.
//
//go:embed _controlplane/lean.txt
var leanPackages string

func compileFlags() []string {
	flags := []string{"-mod=readonly", "-buildvcs=false"}
	for pattern := range strings.FieldsSeq(leanPackages) {
		flags = append(flags, "-gcflags="+pattern+"=-l -dwarf=false")
	}
	return flags
}

var buildEnv = []string{"GOGC=800", "GOWORK=off", "GOOS=" + runtime.GOOS, "GOARCH=" + runtime.GOARCH}

// build compiles source to program, which appears whole or not at all.
func build(ctx context.Context, source map[string][]byte, program string, report *environments.Progress) error {
	dir := filepath.Join(filepath.Dir(program), "src")
	for name, data := range source {
		if err := store.WriteFile(filepath.Join(dir, name), data); err != nil {
			return err
		}
	}
	version, err := kubernetesVersion(source["go.mod"])
	if err != nil {
		return err
	}
	report.Infof("The embedded cluster's control plane (Kubernetes %s) has to be compiled. This happens once, and an interrupted build resumes.", version)

	step := report.Step("Fetching the control plane's source")
	packages, err := gobuild.Go(ctx, dir, buildEnv, slices.Concat([]string{"list", "-deps", gobuild.MeterFields}, compileFlags())...)
	if step.Done(err) != nil {
		return err
	}
	meter := &gobuild.Meter{}
	share, err := meter.Expect(packages)
	if err != nil {
		return err
	}

	step = report.Step("Building the control plane (%s on this machine)", gobuild.Roughly(estimate(share)))
	meter.Show = step.Detail
	partial := filepath.Join(dir, prebuilt.Name())
	cmd := exec.Command("go", slices.Concat([]string{"build", "-v", "-o", partial, "-ldflags=" + linkFlags(version)}, compileFlags())...)
	cmd.Dir, cmd.Env = dir, slices.Concat(os.Environ(), buildEnv, []string{"PWD=" + dir})
	cmd.Stderr = meter
	if err := step.Done(gobuild.Run(ctx, cmd)); err != nil {
		return fmt.Errorf("building the control plane in %s: %w\n%s", dir, err, meter)
	}
	return os.Rename(partial, program)
}

// estimate takes the share of the source that has yet to be compiled.
func estimate(share float64) time.Duration {
	// Measured on an x86-64 cloud machine, in processor time and with nothing cached.
	const compileTime, linkTime = 11 * time.Minute, 20 * time.Second
	// Chains of imports keep further cores from helping.
	cores := min(runtime.GOMAXPROCS(0), 8)
	return time.Duration(float64(compileTime)*share/float64(cores)) + linkTime
}

func kubernetesVersion(goMod []byte) (string, error) {
	file, err := modfile.ParseLax("go.mod", goMod, nil)
	if err != nil {
		return "", err
	}
	for _, require := range file.Require {
		if require.Mod.Path == "k8s.io/kubernetes" {
			return require.Mod.Version, nil
		}
	}
	return "", errors.New("the control plane's go.mod does not require k8s.io/kubernetes")
}

// linkFlags stamp the version, without which the server reports v0.0.0.
func linkFlags(version string) string {
	parts := strings.Split(strings.TrimPrefix(version, "v"), ".")
	return fmt.Sprintf("-s -w -X %[1]s.gitVersion=%[2]s -X %[1]s.gitMajor=%[3]s -X %[1]s.gitMinor=%[4]s",
		"k8s.io/component-base/version", version, parts[0], parts[1])
}
