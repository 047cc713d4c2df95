// Package ledger remembers where an environment was deployed, so that destroy acts there or nowhere.
package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/operatorhost/operatorhost/internal/store"
)

// format is stored: see docs/compatibility.md.
const format = 1

// Entry is one release in one cluster.
type Entry struct {
	// UID is that of the namespace kube-system, and empty if the user may not read it.
	UID string `json:"uid,omitempty"`
	// Cluster, Context and Server say how the cluster was reached.
	Cluster   string `json:"cluster"`
	Context   string `json:"context"`
	Server    string `json:"server"`
	Release   string `json:"release"`
	Namespace string `json:"namespace"`
}

// SameCluster goes by address only where an identity is missing, since addresses are reused.
func (e Entry) SameCluster(other Entry) bool {
	if e.UID != "" && other.UID != "" {
		return e.UID == other.UID
	}
	return e.Server == other.Server
}

// Same reports whether both are one release in one cluster.
func (e Entry) Same(other Entry) bool {
	return e.SameCluster(other) && e.Release == other.Release && e.Namespace == other.Namespace
}

// Ledger is the file of one environment.
type Ledger struct{ Path string }

type contents struct {
	Format   int     `json:"format"`
	Releases []Entry `json:"releases"`
}

// For returns an environment's ledger, which may not exist yet.
func For(stateDir, environment string) Ledger {
	return Ledger{Path: filepath.Join(stateDir, "deployments", environment+".json")}
}

// Entries returns the releases that were deployed and not destroyed.
func (l Ledger) Entries() ([]Entry, error) {
	data, err := os.ReadFile(l.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var read contents
	err = json.Unmarshal(data, &read)
	if read.Format > format {
		return nil, fmt.Errorf("%s has format %d and this release reads format %d: use the release that wrote it, or a newer one",
			l.Path, read.Format, format)
	}
	if err != nil || read.Format != format {
		return nil, fmt.Errorf("%s, which says where the environment was deployed, is damaged: delete it to go on without", l.Path)
	}
	return read.Releases, nil
}

// Add records a release. It replaces the record of a cluster that has since been made again under the same name.
func (l Ledger) Add(entry Entry) error {
	return l.change(func(old Entry) bool {
		return old.Same(entry) || old.Cluster == entry.Cluster && !old.SameCluster(entry)
	}, entry)
}

// Remove forgets a release.
func (l Ledger) Remove(entry Entry) error { return l.change(entry.Same) }

func (l Ledger) change(drop func(Entry) bool, add ...Entry) error {
	entries, err := l.Entries()
	if err != nil || len(entries)+len(add) == 0 {
		return err
	}
	data, err := json.MarshalIndent(contents{Format: format, Releases: append(slices.DeleteFunc(entries, drop), add...)}, "", "  ")
	if err != nil {
		return err
	}
	return store.WriteFile(l.Path, append(data, '\n'))
}
