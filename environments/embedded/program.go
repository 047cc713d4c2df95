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
	"time"

	"github.com/gofrs/flock"

	"github.com/operatorhost/operatorhost/internal/prebuilt"
	"github.com/operatorhost/operatorhost/internal/progress"
)

// The module files have other names because go:embed refuses a folder that is a module.
//
//go:embed _controlplane/*.go _controlplane/go.mod.txt _controlplane/go.sum.txt
var embeddedSource embed.FS

// findProgram returns the control plane's absolute path, and builds it if no one has.
func findProgram(ctx context.Context, report *progress.Reporter) (string, error) {
	if found, err := prebuilt.Find(); err != nil {
		return "", fmt.Errorf("%w: correct it, or unset it to have the control plane built", err)
	} else if found != "" {
		return found, nil
	}

	source, key, err := readSource()
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no cache folder to build the control plane in (%w): set that, or name a built one in %s", err, prebuilt.Variable)
	}
	dir := filepath.Join(cache, "operatorhost", "controlplane")
	program := filepath.Join(dir, key, prebuilt.Name())
	if prebuilt.IsFile(program) {
		return program, nil
	}
	unlock, err := lockBuilds(ctx, dir, report)
	if err != nil {
		return "", err
	}
	defer unlock()
	if prebuilt.IsFile(program) {
		return program, nil
	}
	return program, build(ctx, source, program, report)
}

func lockBuilds(ctx context.Context, dir string, report *progress.Reporter) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("creating the control plane's cache folder: %w", err)
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		step := report.Step("Waiting for another run to build the control plane")
		_, err = lock.TryLockContext(ctx, 200*time.Millisecond)
		err = step.Done(err)
	}
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	return func() { _ = lock.Close() }, nil
}

// readSource returns the module's files by name, and a hash of all that decides the program.
func readSource() (files map[string][]byte, key string, err error) {
	paths, err := fs.Glob(embeddedSource, "_controlplane/*")
	if err != nil {
		return nil, "", err
	}
	hash := sha256.New()
	fmt.Fprintln(hash, runtime.GOOS, runtime.GOARCH, compileFlags())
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
		fmt.Fprintf(hash, "%s %d\n%s", file, len(data), data)
	}
	return files, fmt.Sprintf("%x", hash.Sum(nil)[:8]), nil
}
