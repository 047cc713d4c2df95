//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

// Real suites need controller-runtime, and are run by samples/internal/envtest.

func TestEnvtestCommandLinesThatMakeNoSense(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"envtest":                             "after --",
		"envtest make test":                   "after --",
		"envtest --print-env -- true":         "runs no command",
		"envtest --context a -- true":         "does not take --context",
		"envtest --kubernetes 1.33 -- true":   "1.34 to 1.37",
		"envtest --kubernetes 1.35.2 -- true": "a minor one",
		"envtest --kubernetes= -- true":       "1.34 to 1.37",
	} {
		err := builtIn("").Execute(t.Context(), strings.Fields(line))
		testenv.ErrorContains(t, err, want)
		if code := apphost.ExitCode(err); code != 2 {
			t.Errorf("%s: the exit code is %d", line, code)
		}
	}
}

func TestEnvtestRunsItsCommand(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	start(t, dir, "envtest", "--", "sh", "-c", `"$TEST_ASSET_ETCD" --help; exit 7`).expect(7, "--unsafe-no-fsync", "was not used", "-count=1")
	start(t, dir, "envtest", "--", "sh", "-c", `"$TEST_ASSET_KUBE_APISERVER" --feature-gates=Absent=true 2>/dev/null; exit 1`).
		expect(1, "did not start with the suite's flags", "unrecognized feature gate: Absent")
	start(t, dir, "envtest", "--", "absent-program").expect(1, "cannot be run")
	startWith(t, dir, []string{"USE_EXISTING_CLUSTER=True"}, "envtest", "--", "true").expect(1, "your kubeconfig's cluster")

	// "go test" would otherwise reuse a result from other settings.
	variables := func(flags ...string) string {
		return start(t, dir, append([]string{"envtest", "--print-env"}, flags...)...).expect(0, "TEST_ASSET_KUBE_APISERVER=").out.String()
	}
	if plain := variables(); plain != variables("--kubernetes", "v1.37") || plain == variables("--controllers") {
		t.Errorf("the variables do not follow the settings:\n%s", plain)
	}

	older := filepath.Join(dir, "older")
	testenv.Must(t, os.WriteFile(older, []byte("#!/bin/sh\necho 'flag provided but not defined: -parent'; exit 2\n"), 0o700))
	startWith(t, dir, []string{"APPHOST_CONTROL_PLANE=" + older}, "envtest", "--", "true").expect(1, "cannot act as etcd", "not defined", "unset")
}
