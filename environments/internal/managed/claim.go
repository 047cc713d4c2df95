package managed

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/store"
)

// markPrefix is a stored format: it tells the kept clusters that we made from other people's.
const markPrefix = "/apphost/claim-"

// Claim is the right to remove a cluster. It is a random mark that is both in a
// file and, as a mount or a label, on the cluster's nodes from their first
// moment. With either missing the cluster is kept, so one that someone else
// made under the same name is safe. The run that made the claim holds a lock,
// which shows that it is alive.
//
// The files are per user and not per AppHost, because cluster names are.
type Claim struct {
	what string // the cluster, as the user knows it
	dir  string
	mark string      // set by take
	life *store.Life // set by take
}

func openClaim(tool, cluster string) (*Claim, error) {
	dir := filepath.Join(store.CacheDir(), tool, "v1", cluster)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("creating a folder for its locks: %w", err)
	}
	return &Claim{what: describe(tool, cluster), dir: dir}, nil
}

// lockChanges must be held to create, keep or remove the cluster.
func (c *Claim) lockChanges(ctx context.Context, report *environments.Progress) (unlock func(), err error) {
	return store.Lock(ctx, filepath.Join(c.dir, "changes.lock"), func() func(error) error {
		return report.Step("Waiting for another run to finish with %s", c.what).Done
	})
}

// take makes a new claim.
func (c *Claim) take() error {
	held, err := c.held()
	if err != nil {
		return err
	}
	if held {
		return errors.New("it was removed from under a run that is still going: stop that run first")
	}
	if c.life, err = store.Hold(c.lifeFile()); err != nil {
		return err
	}
	c.mark = markPrefix + rand.Text()
	if err := store.WriteFile(c.file(), []byte(c.mark)); err != nil {
		c.release()
		return err
	}
	return nil
}

// Mark is what a new node must carry. It has the form of an absolute path.
func (c *Claim) Mark() string { return c.mark }

// Dir is a private folder that belongs to the cluster.
func (c *Claim) Dir() string { return c.dir }

func (c *Claim) file() string { return filepath.Join(c.dir, "claim") }

func (c *Claim) lifeFile() string { return filepath.Join(c.dir, "life.lock") }

// recorded returns the mark in the file, or "".
func (c *Claim) recorded() string {
	mark, _ := os.ReadFile(c.file())
	return string(mark)
}

// covers reports whether every node has the recorded mark.
func (c *Claim) covers(nodes []Node) bool {
	mark := c.recorded()
	return mark != "" && !slices.ContainsFunc(nodes, func(n Node) bool { return !slices.Contains(n.Marks, mark) })
}

// stillOurs reports whether no one has kept the cluster since take.
func (c *Claim) stillOurs() bool { return c.recorded() == c.mark }

// held reports whether the run that made the claim is alive.
func (c *Claim) held() (bool, error) {
	held, err := store.IsHeld(c.lifeFile())
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return held, err
}

func (c *Claim) release() { c.life.Release() }

// keep gives up the claim for good, whoever made it.
func (c *Claim) keep() error {
	if err := os.Remove(c.file()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// RemoveNodes removes the cluster if the claim covers it. It takes no context,
// since it is what an interrupted run does last.
func (c *Claim) RemoveNodes(driver Driver) error {
	nodes, err := driver.Inspect(context.Background())
	if err != nil || len(nodes) == 0 || !c.covers(nodes) {
		return err
	}
	return driver.Remove(c)
}
