// Package network lets an operator's local process reach the cluster's Services and pods, with no root and nothing in the cluster.
//
// A [Hook] is laid over the operator's build. At run time it asks a [Gateway] in the AppHost about each name and address.
// The gateway looks those up through the API server, and carries a connection to its pod by a port-forward.
package network

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/store"
)

//go:embed hook/hook.go
var hookSource []byte

// Hook adds the hook to builds. It is a package that exists only in an overlay, so nothing but the main package is compiled again.
type Hook struct{ flags []string }

// hookPoints are the private variables of the net package that the hook sets, by their file.
var hookPoints = map[string]*regexp.Regexp{
	"hook_unix.go": regexp.MustCompile(`connectFunc\s+func\(int, syscall\.Sockaddr\) error`),
	"hook.go": regexp.MustCompile(`testHookLookupIP = func\(\s*ctx context\.Context,\s*fn func\(context\.Context, string, string\) ` +
		`\(\[\]IPAddr, error\),\s*network string,\s*host string,\s*\) \(\[\]IPAddr, error\)`),
}

// NewHook checks the toolchain that builds a folder. Its error completes the sentence "The process cannot reach the cluster's network, since".
func NewHook(ctx context.Context, dir string) (*Hook, error) {
	if runtime.GOOS == "windows" {
		return nil, errors.New("that is not supported on Windows")
	}
	out, err := gobuild.Go(ctx, dir, nil, "env", "GOROOT", "GOVERSION", "GOMODCACHE")
	lines := strings.Split(string(out), "\n")
	if err != nil || len(lines) < 3 {
		return nil, errors.Join(errors.New("the go command does not name its toolchain"), err)
	}
	return checkToolchain(lines[0], lines[1], lines[2], dir)
}

func checkToolchain(root, goVersion, moduleCache, dir string) (*Hook, error) {
	if moduleCache != "" && strings.HasPrefix(dir, moduleCache+string(filepath.Separator)) {
		return nil, errors.New("the go command lays nothing over a package in the module cache")
	}
	for name, declaration := range hookPoints {
		if source, _ := os.ReadFile(filepath.Join(root, "src", "net", name)); !declaration.Match(source) {
			return nil, fmt.Errorf("the net package of %s lacks the variables that apphost sets", goVersion)
		}
	}
	if number, _, _ := strings.Cut(goVersion, " "); version.IsValid(number) && version.Compare(number, "go1.23") < 0 {
		return &Hook{}, nil
	}
	return &Hook{flags: []string{"-checklinkname=0"}}, nil
}

type overlay struct{ Replace map[string]string }

const hookPackage = "apphostnetwork"

// AddTo returns the build with the hook in it. A nil Hook adds nothing.
func (h *Hook) AddTo(spec gobuild.Spec) (gobuild.Spec, error) {
	if h == nil {
		return spec, nil
	}
	files := overlay{Replace: map[string]string{}}
	if spec.Overlay != "" {
		data, err := os.ReadFile(spec.Overlay)
		if err = errors.Join(err, json.Unmarshal(data, &files)); err != nil {
			return spec, err
		}
	}
	rel, err := filepath.Rel(gobuild.ModuleRoot(spec.Dir), spec.Dir)
	if err != nil {
		return spec, err
	}
	importPath := path.Join(gobuild.ModulePath(spec.Dir), filepath.ToSlash(rel), hookPackage)
	dir := filepath.Join(spec.Scratch, "network")
	files.Replace[filepath.Join(spec.Dir, hookPackage, "hook.go")] = filepath.Join(dir, "hook.go")
	files.Replace[filepath.Join(spec.Dir, "zz_"+hookPackage+".go")] = filepath.Join(dir, "import.go")
	list, err := json.Marshal(files)
	if err != nil {
		return spec, err
	}
	spec.Overlay, spec.LDFlags = filepath.Join(dir, "overlay.json"), slices.Concat(spec.LDFlags, h.flags)
	return spec, errors.Join(
		writeIfChanged(filepath.Join(dir, "hook.go"), hookSource),
		writeIfChanged(filepath.Join(dir, "import.go"), fmt.Appendf(nil, "package main\n\nimport _ %q\n", importPath)),
		writeIfChanged(spec.Overlay, list))
}

func writeIfChanged(name string, data []byte) error {
	if present, _ := os.ReadFile(name); bytes.Equal(present, data) {
		return nil
	}
	return store.WriteFile(name, data)
}
