package doctor

import (
	"context"
	"fmt"
	"go/version"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/operatorhost/operatorhost/internal/dlv"
	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/prebuilt"
	"github.com/operatorhost/operatorhost/internal/process"
	"github.com/operatorhost/operatorhost/internal/store"
)

const (
	oldestGo      = "go1.26"
	engineTimeout = 15 * time.Second
)

// Machine checks the tools and limits of this machine.
func Machine(ctx context.Context) []Finding {
	findings := []Finding{checkGo(ctx), checkCache(store.CacheDir()), checkControlPlane(), checkEngine(ctx), checkDelve(ctx)}
	return append(findings, checkInotify("/proc/sys/fs/inotify")...)
}

func checkGo(ctx context.Context) Finding {
	const check, next = "go", "install Go 1.26 or later and put it on PATH"
	out, err := gobuild.Go(ctx, ".", nil, "env", "GOVERSION")
	if err != nil {
		return failed(check, err.Error(), next)
	}
	found := strings.TrimSpace(string(out))
	// A development build's version is not valid, and is taken on trust.
	if number, _, _ := strings.Cut(found, " "); version.IsValid(number) && version.Compare(number, oldestGo) < 0 {
		return failed(check, found+" is too old", next)
	}
	return ok(check, found)
}

// checkCache tries the nearest folder that exists, so as to create none.
func checkCache(dir string) Finding {
	existing := dir
	for !exists(existing) && existing != filepath.Dir(existing) {
		existing = filepath.Dir(existing)
	}
	probe, err := os.CreateTemp(existing, ".doctor-*")
	if err != nil {
		return failed("cache", fmt.Sprintf("%s cannot be written: %v", dir, err),
			"make it a folder that you can write to, or on Linux set XDG_CACHE_HOME to another")
	}
	_ = probe.Close()
	_ = os.Remove(probe.Name())
	return ok("cache", dir)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func checkControlPlane() Finding {
	const check = "control plane"
	if found, err := prebuilt.Named(); err != nil {
		return note(check, err.Error(), "before using an embedded cluster, correct or unset it")
	} else if found != "" {
		return ok(check, found)
	}
	if installed := prebuilt.Installed(); len(installed) > 0 {
		return ok(check, installed[0]+"; if that is of another release, a run builds its own")
	}
	cache := filepath.Join(store.CacheDir(), "controlplane")
	builds, _ := os.ReadDir(cache)
	for _, build := range builds {
		if prebuilt.IsFile(filepath.Join(cache, build.Name(), prebuilt.Name())) {
			return ok(check, "built in "+cache+"; a release that changes it builds it again")
		}
	}
	return note(check, "not built yet; only embedded clusters need it",
		"allow the first run some minutes to build it, or name a built one in "+prebuilt.Variable)
}

func checkEngine(ctx context.Context) Finding {
	const check = "containers"
	engines := []string{"docker", "nerdctl", "podman"}
	if wanted := os.Getenv("KIND_EXPERIMENTAL_PROVIDER"); wanted == "docker" || wanted == "nerdctl" || wanted == "podman" {
		engines = []string{wanted}
	}
	for _, engine := range engines {
		if _, err := exec.LookPath(engine); err != nil {
			continue
		}
		ctx, cancel := context.WithTimeout(ctx, engineTimeout)
		err := process.Run(ctx, exec.Command(engine, "ps", "--quiet"))
		cancel()
		if err != nil {
			return note(check, engine+" is installed but does not answer; only kind and k3s need it",
				"start it, and see what \""+engine+" ps\" says")
		}
		return ok(check, engine+" answers")
	}
	return note(check, "no container engine ("+strings.Join(engines, ", ")+") is on PATH; only kind and k3s need one",
		"install Docker to use those")
}

func checkDelve(ctx context.Context) Finding {
	if path := dlv.Installed(ctx); path != "" {
		return ok("delve", path)
	}
	return note("delve", "not installed; only --debug needs it",
		"let the first \"run --debug\" build it, or run: go install "+dlv.Package+"@"+dlv.Version)
}

// checkInotify finds nothing on a system that has no such limits.
func checkInotify(dir string) []Finding {
	var findings []Finding
	for _, limit := range []struct {
		name          string
		least, advise int
	}{{"max_user_watches", 8192, 524288}, {"max_user_instances", 128, 512}} {
		data, _ := os.ReadFile(filepath.Join(dir, limit.name))
		value, err := strconv.Atoi(strings.TrimSpace(string(data)))
		switch detail := fmt.Sprintf("%s is %d", limit.name, value); {
		case err != nil:
		case value < limit.least:
			findings = append(findings, note("inotify", detail+", which reloading and kind may exhaust",
				fmt.Sprintf("run: sudo sysctl fs.inotify.%s=%d", limit.name, limit.advise)))
		default:
			findings = append(findings, ok("inotify", detail))
		}
	}
	return findings
}
