// Package backup is the one rule for deletion. Before a command deletes or prunes objects that it did not create,
// it counts them, names them by namespace, and saves them to a file that one printed command restores.
// If the file cannot be written, the command does not go on.
//
// A [File] takes any objects. A [Deletion] fills one with all that deleting some CRDs would take along. [Restore] reads one.
package backup

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"al.essio.dev/pkg/shellescape"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/progress"
)

const (
	// format is stored in each file: see docs/compatibility.md.
	format       = 1
	headerPrefix = "# apphost-saved: "
	// keptFiles is for each environment and reason, so that many runs do not push out what one destroy saved.
	keptFiles = 10
)

// Reason is why objects were saved. It is part of the file's name.
type Reason string

// The reasons. The first five are for objects that were deleted, and the rest for objects that were changed in place.
const (
	Run     Reason = "run"
	Clean   Reason = "clean"
	Destroy Reason = "destroy"
	// Upgrade is for objects that a deploy deleted, since the chart no longer has them.
	Upgrade Reason = "upgrade"
	// Dashboard is for a custom resource that the user deleted there.
	Dashboard Reason = "dashboard"
	// Schema is for objects that a change of their CRD prunes or breaks.
	Schema Reason = "schema"
	// Takeover is for an installation as it was before a deploy adopted it.
	Takeover Reason = "takeover"
	Restored Reason = "restore"
)

func (r Reason) deleted() bool {
	return slices.Contains([]Reason{Run, Clean, Destroy, Upgrade, Dashboard}, r)
}

// Header is a file's first line.
type Header struct {
	Format      int    `json:"format"`
	Environment string `json:"environment"`
	Reason      Reason `json:"reason"`
	// FromDeployTarget says that the environment was used as a deploy's target, for which some providers have a cluster apart.
	FromDeployTarget bool `json:"fromDeployTarget,omitempty"`
	// Cluster is for the user to read. ClusterUID is that of kube-system, or empty if that may not be read.
	Cluster    string    `json:"cluster"`
	ClusterUID types.UID `json:"clusterUID,omitempty"`
}

// Store is where one environment's objects are saved.
type Store struct {
	StateDir string
	// HostFlags are those with which another command finds this AppHost.
	HostFlags []string
	// Environment is the name, and Cluster the description, of what Clients reach.
	Environment, Cluster string
	DeployTarget         bool
	Clients              *kube.Clients
	Progress             *progress.Reporter
}

// File is a stream of YAML documents, each one line of JSON. It is created when the first object is added, and is safe for concurrent use.
type File struct {
	store  Store
	reason Reason

	mu   sync.Mutex
	file *os.File
	out  *bufio.Writer
	// crds are those that have been written.
	crds []types.UID
	// committed says that a command may have relied on the file.
	committed bool
}

// NewFile does no I/O. Call Commit before changing what was added, and Close in the end.
func (s Store) NewFile(reason Reason) *File { return &File{store: s, reason: reason} }

// Add saves an object, after its CRD if that is not nil. Of two copies of one object, Restore takes the later.
func (f *File) Add(ctx context.Context, crd *kube.CRD, o *unstructured.Unstructured) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.file == nil {
		if err := f.create(ctx); err != nil {
			return f.failed(err)
		}
	}
	if crd != nil && !slices.Contains(f.crds, crd.UID) {
		f.crds = append(f.crds, crd.UID)
		saved := crd.DeepCopy()
		saved.APIVersion, saved.Kind, saved.ManagedFields = "apiextensions.k8s.io/v1", crdKind, nil
		if err := f.write(saved); err != nil {
			return err
		}
	}
	o = o.DeepCopy()
	o.SetManagedFields(nil)
	return f.write(o)
}

func (f *File) create(ctx context.Context) (err error) {
	dir := filepath.Join(f.store.StateDir, "saved")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	stamp := time.Now().UTC().Format("20060102-150405.000")
	if f.file, err = os.CreateTemp(dir, f.prefix()+stamp+"-*.yaml"); err != nil {
		return err
	}
	f.out = bufio.NewWriter(f.file)
	header, err := json.Marshal(Header{
		Format: format, Environment: f.store.Environment, Reason: f.reason, FromDeployTarget: f.store.DeployTarget,
		Cluster: f.store.Cluster, ClusterUID: clusterUID(ctx, f.store.Clients),
	})
	fmt.Fprintf(f.out, "%s%s\n", headerPrefix, header)
	return err
}

func (f *File) prefix() string { return f.store.Environment + "." + string(f.reason) + "." }

func clusterUID(ctx context.Context, clients *kube.Clients) types.UID {
	system, err := clients.Typed.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return ""
	}
	return system.UID
}

func (f *File) write(o metav1.Object) error {
	_, _ = f.out.WriteString("---\n")
	return f.failed(json.NewEncoder(f.out).Encode(o))
}

var errNotWritten = errors.New("they cannot be saved first")

func (f *File) failed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w: make room, or make that folder writable", errNotWritten, err)
}

// Commit returns once all that was added is on the disk.
func (f *File) Commit() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.file == nil {
		return nil
	}
	if err := f.out.Flush(); err != nil {
		return f.failed(err)
	}
	if err := f.file.Sync(); err != nil {
		return f.failed(err)
	}
	f.committed = true
	return nil
}

// Discard is Close for a command that has failed to save. A file that was never committed is removed,
// since a part of the objects would pass for all, and would push an older file out.
func (f *File) Discard() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.file == nil {
		return
	}
	if f.committed {
		_ = f.out.Flush()
	}
	_ = f.file.Close()
	if !f.committed {
		_ = os.Remove(f.file.Name())
		f.file = nil
	}
}

// Path is empty if nothing was added.
func (f *File) Path() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.file == nil {
		return ""
	}
	return f.file.Name()
}

// Advice ends a message about the objects. It says how to restore them.
func (f *File) Advice() string {
	command := shellescape.QuoteCommand(slices.Concat([]string{"apphost", "restore"}, f.store.HostFlags, []string{f.Path()}))
	f.store.Progress.Keep(command)
	return "They are saved. To put them back:\n    " + command
}

// Close commits, and removes the oldest files of the same environment and reason.
func (f *File) Close() error {
	if f.Path() == "" {
		return nil
	}
	if err := f.Commit(); err != nil {
		f.Discard()
		return err
	}
	if err := f.file.Close(); err != nil {
		return err
	}
	dir := filepath.Dir(f.Path())
	entries, _ := os.ReadDir(dir)
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return !strings.HasPrefix(e.Name(), f.prefix()) })
	for _, old := range entries[:max(len(entries)-keptFiles, 0)] {
		if path := filepath.Join(dir, old.Name()); path != f.Path() {
			_ = os.Remove(path)
		}
	}
	return nil
}
