package envtest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/emulation"
	"github.com/operatorhost/operatorhost/internal/process"
	"github.com/operatorhost/operatorhost/internal/progress"
)

// startsVariable names the file to which each of our API servers adds a line of JSON, once it has started or failed to.
const startsVariable = "APPHOST_ENVTEST_STARTS"

// Run runs the command with the variables of Install, and then says whose programs its suites used.
func Run(ctx context.Context, settings Settings, command []string, user *console.Console) error {
	if strings.EqualFold(os.Getenv("USE_EXISTING_CLUSTER"), "true") {
		return errors.New("USE_EXISTING_CLUSTER is true, so the suite would work in your kubeconfig's cluster: unset it")
	}
	if err := console.CheckCommand(command); err != nil {
		return err
	}
	env, err := Install(ctx, settings, user.Progress)
	if err != nil {
		return err
	}
	dir, err := process.NewTempDir("", "envtest")
	if err != nil {
		return fmt.Errorf("creating a temporary folder: %w", err)
	}
	defer func() { _ = dir.Remove() }()
	startsFile := filepath.Join(dir.Path, "starts")

	ended, others := make(chan struct{}), make(chan []string)
	go func() { others <- watchForOthers(ended) }()
	err = user.RunCommand(ctx, command, append(env, startsVariable+"="+startsFile)...)
	close(ended)
	used := readStarts(startsFile)
	used.others = <-others
	if ctx.Err() == nil {
		used.report(user.Progress, settings)
	}
	return err
}

// watchForOthers returns the paths of the stock programs that it saw below this process. They take seconds to start, so none is missed.
func watchForOthers(ended <-chan struct{}) []string {
	seen := map[string]bool{}
	ticker := time.NewTicker(500 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ended:
			return slices.Sorted(maps.Keys(seen))
		case <-ticker.C:
		}
		for _, path := range process.DescendantPrograms() {
			if name := filepath.Base(path); name == etcd || name == apiServer {
				seen[path] = true
			}
		}
	}
}

// usage is what the command's suites started.
type usage struct {
	clusters int
	// failures are the reasons why our API server did not start, and others the stock programs that ran.
	failures, others []string
}

func readStarts(path string) (u usage) {
	// The file is missing if nothing was started.
	text, _ := os.ReadFile(path)
	for line := range bytes.Lines(text) {
		var start struct{ Error string }
		switch {
		case json.Unmarshal(line, &start) != nil:
		case start.Error == "":
			u.clusters++
		case !slices.Contains(u.failures, start.Error):
			u.failures = append(u.failures, start.Error)
		}
	}
	return u
}

const ownPrograms = "A suite that sets a program's Path, DownloadBinaryAssets or a TEST_ASSET_ variable gets its own programs."

func (u usage) report(report *progress.Reporter, settings Settings) {
	version := "Kubernetes " + settings.version()
	if settings.version() != emulation.Newest {
		version = "emulating " + version
	}
	switch {
	case u.clusters == 1:
		report.Infof("The tests started 1 cluster on the embedded control plane (%s).", version)
	case u.clusters > 1:
		report.Infof("The tests started %d clusters on the embedded control plane (%s).", u.clusters, version)
	}
	for _, failure := range u.failures {
		report.Warnf("an API server (%s) did not start with the suite's flags: %s", version, failure)
	}
	switch {
	case len(u.others) > 0:
		report.Warnf("the embedded control plane was not used where the tests ran %s.\n%s", strings.Join(u.others, " and "), ownPrograms)
	case u.clusters == 0 && len(u.failures) == 0:
		report.Warnf("the embedded control plane was not used: the command started no cluster on it.\n%s\n"+
			"One with UseExistingCluster starts none, and nor does a result that \"go test\" has cached: -count=1 runs it again.", ownPrograms)
	}
}
