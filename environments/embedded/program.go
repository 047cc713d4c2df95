package embedded

import (
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/prebuilt"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/internal/store"
)

// The module files have other names because go:embed refuses a folder that is a module.
//
//go:embed _controlplane/*.go _controlplane/go.mod.txt _controlplane/go.sum.txt
var embeddedSource embed.FS

// Program returns the control plane's program, for "apphost envtest". No other module can call it.
func Program(ctx context.Context, report *progress.Reporter) (string, error) {
	return findProgram(ctx, (*environments.Progress)(report))
}

// findProgram returns the control plane's absolute path, and builds it if no one has.
func findProgram(ctx context.Context, report *environments.Progress) (string, error) {
	if named, err := prebuilt.Named(); err != nil {
		return "", fmt.Errorf("%w: correct it, or unset it to have the control plane built", err)
	} else if named != "" {
		return named, nil
	}
	source, hash, err := readSource()
	if err != nil {
		return "", err
	}
	for _, installed := range prebuilt.Installed() {
		if prebuilt.BuiltFrom(installed, hash) {
			return installed, nil
		}
	}

	dir := filepath.Join(store.CacheDir(), "controlplane")
	program := filepath.Join(dir, hash+"-"+runtime.GOOS+"-"+runtime.GOARCH, prebuilt.Name())
	if prebuilt.IsFile(program) {
		return program, nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", fmt.Errorf("creating the control plane's cache folder: %w", err)
	}
	unlock, err := store.Lock(ctx, filepath.Join(dir, "lock"), func() func(error) error {
		return report.Step("Waiting for another run to build the control plane").Done
	})
	if err != nil {
		return "", err
	}
	defer unlock()
	if prebuilt.IsFile(program) {
		return program, nil
	}
	return program, build(ctx, source, program, report)
}

// readSource returns the module's files by name, and the hash that controlplane.sh computes too.
func readSource() (files map[string][]byte, hash string, err error) {
	paths, err := fs.Glob(embeddedSource, "_controlplane/*")
	if err != nil {
		return nil, "", err
	}
	sum := sha256.New()
	files = map[string][]byte{}
	for _, file := range paths {
		if strings.HasSuffix(file, "_test.go") {
			continue
		}
		data, err := embeddedSource.ReadFile(file)
		if err != nil {
			return nil, "", err
		}
		files[strings.TrimSuffix(path.Base(file), ".txt")] = data
		sum.Write(data)
	}
	return files, fmt.Sprintf("%x", sum.Sum(nil)[:8]), nil
}
