// Package envtest has controller-runtime's envtest start the embedded control plane. It writes a folder of
// scripts with the names of the programs that envtest starts, and the variables that lead to them.
package envtest

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"text/template"

	"al.essio.dev/pkg/shellescape"

	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/internal/emulation"
	"github.com/operatorhost/operatorhost/internal/prebuilt"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/internal/store"
)

const etcd, apiServer, kubectl = "etcd", "kube-apiserver", "kubectl"

//go:embed program.sh.tmpl
var scriptText string

var script = template.Must(template.New("").Funcs(template.FuncMap{"quote": shellescape.Quote}).Parse(scriptText))

// Settings are what the clusters have beyond envtest's own.
type Settings struct {
	Controllers, SimulateNodes bool
	// Kubernetes is a minor version, or empty for the newest.
	Kubernetes string
}

func (s Settings) version() string { return cmp.Or(s.Kubernetes, emulation.Newest) }

func (s Settings) flags() []string {
	flags := []string{prebuilt.ProtocolFlag}
	if s.Controllers || s.SimulateNodes {
		flags = append(flags, "-controllers")
	}
	if s.SimulateNodes {
		flags = append(flags, "-simulate-nodes")
	}
	if s.version() != emulation.Newest {
		flags = append(flags, "-kubernetes="+s.version())
	}
	return flags
}

// Install writes the scripts, and returns the variables as NAME=VALUE. Neither needs this process afterwards.
func Install(ctx context.Context, settings Settings, report *progress.Reporter) ([]string, error) {
	if runtime.GOOS == "windows" {
		return nil, errors.New("envtest needs a Unix shell to start the control plane: run it in WSL")
	}
	program, err := embedded.Program(ctx, report)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(program)
	if err != nil {
		return nil, err
	}
	command, kubectlText := append([]string{program}, settings.flags()...), kubectlScript()
	// "go test" reuses a result while the variables are the same, so the folder's name covers all that could change one.
	identity := fmt.Sprintln(command, info.Size(), info.ModTime().UnixNano(), scriptText, kubectlText)
	dir := filepath.Join(store.CacheDir(), "envtest", fmt.Sprintf("%.8x", sha256.Sum256([]byte(identity))))

	for _, name := range []string{etcd, apiServer} {
		err := writeOnce(filepath.Join(dir, name), func() (string, error) { return serverScript(ctx, command, name) })
		if err != nil {
			return nil, err
		}
	}
	if err := writeOnce(filepath.Join(dir, kubectl), func() (string, error) { return kubectlText, nil }); err != nil {
		return nil, err
	}
	return []string{
		// These two outrank KUBEBUILDER_ASSETS, which a scaffold's Makefile sets itself.
		"TEST_ASSET_ETCD=" + filepath.Join(dir, etcd),
		"TEST_ASSET_KUBE_APISERVER=" + filepath.Join(dir, apiServer),
		// With these two, setup-envtest downloads nothing.
		"KUBEBUILDER_ASSETS=" + dir,
		"ENVTEST_USE_ENV=true",
	}, nil
}

// writeOnce leaves a script that is there alone, since a suite may be running it.
func writeOnce(path string, text func() (string, error)) error {
	if !prebuilt.IsFile(path) {
		content, err := text()
		if err != nil {
			return err
		}
		if err := store.WriteFile(path, []byte(content)); err != nil {
			return fmt.Errorf("writing a program for envtest: %w", err)
		}
	}
	return os.Chmod(path, 0o700)
}

func serverScript(ctx context.Context, command []string, name string) (string, error) {
	args := slices.Concat(command[1:], []string{fmt.Sprint("-parent=", os.Getpid()), name, "--help"})
	help, err := exec.CommandContext(ctx, command[0], args...).CombinedOutput()
	if err != nil {
		cause, _, _ := strings.Cut(string(help), "\n")
		return "", fmt.Errorf("%s cannot act as %s (%s): if %s names it, unset that to have this release's built",
			command[0], name, cmp.Or(cause, err.Error()), prebuilt.Variable)
	}
	var text strings.Builder
	err = script.Execute(&text, struct{ Name, Help, Command string }{name, string(help), shellescape.QuoteCommand(command)})
	return text.String(), err
}

// kubectlScript leads to the user's kubectl. Few suites use one, but setup-envtest accepts no folder without it.
func kubectlScript() string {
	for _, name := range []string{kubectl, filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), kubectl)} {
		if path, err := exec.LookPath(name); err == nil && filepath.IsAbs(path) {
			return "#!/bin/sh\nexec " + shellescape.Quote(path) + " \"$@\"\n"
		}
	}
	return "#!/bin/sh\necho 'apphost envtest found no kubectl: put one on PATH, or name it in TEST_ASSET_KUBECTL' >&2\nexit 127\n"
}
