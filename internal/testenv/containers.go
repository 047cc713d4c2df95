package testenv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

// RequireContainers skips the test unless it can start a kind cluster without
// pulling an image, or fails it if APPHOST_TEST_CONTAINERS is "require". It then
// waits until no other such test is running on this machine, so call it once per test.
func RequireContainers(t testing.TB) {
	t.Helper()
	SkipIfShort(t, "containers")
	if err := containersWork(t.Context()); err != nil {
		if os.Getenv("APPHOST_TEST_CONTAINERS") == "require" {
			t.Fatalf("container tests are required, but %v", err)
		}
		t.Skipf("this test needs containers, but %v", err)
	}
	lock := flock.New(lockPath)
	if _, err := lock.TryLockContext(t.Context(), 250*time.Millisecond); err != nil {
		t.Fatalf("locking %s: %v", lock.Path(), err)
	}
	t.Cleanup(func() { _ = lock.Close() })
}

// lockPath is fixed before any test can move the temporary folder.
var lockPath = filepath.Join(os.TempDir(), "operatorhost-test-containers.lock")

func containersWork(ctx context.Context) error {
	image := os.Getenv("APPHOST_KIND_IMAGE")
	if image == "" {
		return errors.New("APPHOST_KIND_IMAGE does not name a node image on this machine, and tests never pull one")
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if out, err := exec.CommandContext(ctx, "docker", "image", "inspect", "--format={{.Id}}", image).CombinedOutput(); err != nil {
		return fmt.Errorf("docker does not answer or lacks the image %s: %w: %s", image, err, bytes.TrimSpace(out))
	}
	return nil
}

// RequireProgram returns the path of a program on PATH. Without it, it skips the test, or fails it if APPHOST_TEST_CONTAINERS is "require".
func RequireProgram(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil && os.Getenv("APPHOST_TEST_CONTAINERS") == "require" {
		t.Fatalf("this test is required, but %v", err)
	}
	if err != nil {
		t.Skipf("this test needs the %s program: %v", name, err)
	}
	return path
}
