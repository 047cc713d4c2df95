package kind

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/operatorhost/operatorhost/internal/progress"
	statefile "github.com/operatorhost/operatorhost/internal/state"
)

// claim is the right to remove a cluster. It is a random mark that is both in a
// file and, as the target of a mount, on the cluster's nodes from their first
// moment. With either missing the cluster is kept, so one that someone else
// made under the same name is safe. The run that made the claim holds a lock,
// which shows that it is alive.
//
// The files are per user and not per AppHost, because cluster names are.
type claim struct {
	dir  string
	mark string // set by take
	life *flock.Flock
}

func openClaim(cluster string) (*claim, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, fmt.Errorf("finding a folder for its locks: %w", err)
	}
	dir := filepath.Join(cache, "operatorhost", "kind", "v1", cluster)
	if err := os.MkdirAll(filepath.Join(dir, "empty"), 0o700); err != nil {
		return nil, fmt.Errorf("creating a folder for its locks: %w", err)
	}
	return &claim{dir: dir, life: flock.New(filepath.Join(dir, "life.lock"))}, nil
}

// lockChanges must be held to create, keep or remove the cluster.
func (c *claim) lockChanges(ctx context.Context, report *progress.Reporter) (unlock func(), err error) {
	lock := flock.New(filepath.Join(c.dir, "changes.lock"))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		step := report.Step("Waiting for another run to finish with kind cluster %q", filepath.Base(c.dir))
		_, err = lock.TryLockContext(ctx, 200*time.Millisecond)
		err = step.Done(err)
	}
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	return func() { _ = lock.Close() }, nil
}

// take makes a new claim, and returns the mount that marks a node with it.
func (c *claim) take() (v1alpha4.Mount, error) {
	locked, err := c.life.TryLock()
	if err == nil && !locked {
		err = errors.New("it was removed from under a run that is still going: stop that run first")
	}
	if err != nil {
		return v1alpha4.Mount{}, err
	}
	c.mark = "/apphost/claim-" + rand.Text()
	if err := statefile.WriteFile(c.file(), []byte(c.mark)); err != nil {
		c.release()
		return v1alpha4.Mount{}, err
	}
	return v1alpha4.Mount{HostPath: filepath.Join(c.dir, "empty"), ContainerPath: c.mark, Readonly: true}, nil
}

func (c *claim) file() string { return filepath.Join(c.dir, "claim") }

// recorded returns the mark in the file, or "".
func (c *claim) recorded() string {
	mark, _ := os.ReadFile(c.file())
	return string(mark)
}

// covers reports whether every node has the recorded mark.
func (c *claim) covers(nodes []node) bool {
	mark := c.recorded()
	return mark != "" && !slices.ContainsFunc(nodes, func(n node) bool { return !slices.Contains(n.Mounts, mount{mark}) })
}

// stillOurs reports whether no one has kept the cluster since take.
func (c *claim) stillOurs() bool { return c.recorded() == c.mark }

// held reports whether the run that made the claim is alive.
func (c *claim) held() (bool, error) {
	free, err := c.life.TryLock()
	c.release()
	return !free, err
}

func (c *claim) release() { _ = c.life.Unlock() }

// keep gives up the claim for good, whoever made it.
func (c *claim) keep() error {
	if err := os.Remove(c.file()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// withKubeconfig lends kind a file to write, which it would otherwise do to the user's.
func (c *claim) withKubeconfig(use func(path string) error) error {
	dir, err := os.MkdirTemp(c.dir, "kubeconfig-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return use(filepath.Join(dir, "config"))
}
