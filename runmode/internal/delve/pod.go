package delve

import (
	"context"
	"debug/buildinfo"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/dlv"
	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/progress"
)

// ForPod returns a static dlv for Linux: the user's if it is one, or else ours, which it builds the first time.
func ForPod(ctx context.Context, arch string, report *progress.Reporter) (string, error) {
	ours := filepath.Join(filepath.Dir(dlv.Cached()), "linux-"+arch, "dlv")
	for _, path := range []string{dlv.Installed(ctx), ours} {
		if fitsPod(path, arch) {
			return path, nil
		}
	}
	step := report.Step("Building Delve %s for linux/%s into %s, once", dlv.Version, arch, filepath.Dir(ours))
	if err := step.Done(installForPod(ctx, ours, arch)); err != nil {
		return "", fmt.Errorf("debugging in a pod needs a static Delve for linux/%s, which could not be built: %w", arch, err)
	}
	return ours, nil
}

func fitsPod(path, arch string) bool {
	info, err := buildinfo.ReadFile(path)
	has := func(key, value string) bool {
		return slices.Contains(info.Settings, debug.BuildSetting{Key: key, Value: value})
	}
	return err == nil && has("GOOS", "linux") && has("GOARCH", arch) && has("CGO_ENABLED", "0")
}

// installForPod uses a GOPATH of its own, as go install takes no GOBIN for another platform.
func installForPod(ctx context.Context, path, arch string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(filepath.Dir(path), "build-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	modules, err := gobuild.Go(ctx, dir, nil, "env", "GOMODCACHE")
	if err != nil {
		return err
	}
	env := []string{
		"GOPATH=" + dir, "GOBIN=", "GOMODCACHE=" + strings.TrimSpace(string(modules)),
		"GOWORK=off", "GOFLAGS=-trimpath", "CGO_ENABLED=0", "GOOS=linux", "GOARCH=" + arch,
	}
	if _, err := gobuild.Go(ctx, dir, env, "install", dlv.Package+"@"+dlv.Version); err != nil {
		return err
	}
	bin := filepath.Join(dir, "bin")
	if runtime.GOOS != "linux" || runtime.GOARCH != arch {
		bin = filepath.Join(bin, "linux_"+arch)
	}
	return os.Rename(filepath.Join(bin, "dlv"), path)
}
