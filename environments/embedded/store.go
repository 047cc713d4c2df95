package embedded

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/operatorhost/operatorhost/internal/emulation"
	"github.com/operatorhost/operatorhost/internal/store"
)

const (
	storeFormat = 1
	recordName  = "cluster.json"
	// firstKubernetes made all data whose record names no version.
	firstKubernetes = "1.37"
)

// dataStore is the data of a persistent cluster, locked for one run.
type dataStore struct {
	dir  string
	lock *flock.Flock
	key  []byte
	// kubernetes is the minor version that made the data.
	kubernetes string
}

// record is written before any data.
type record struct {
	Format int `json:"format"`
	// Key is a hash of the key, and the name of its file.
	Key        string `json:"key"`
	Kubernetes string `json:"kubernetes,omitempty"`
}

func storeDir(stateDir string) string { return filepath.Join(stateDir, "embedded") }

// hasData also counts data that has lost its record, which a new key would make unreadable.
func hasData(stateDir string) bool {
	return stateDir != "" && slices.ContainsFunc([]string{recordName, "etcd"}, func(name string) bool {
		_, err := os.Stat(filepath.Join(storeDir(stateDir), name))
		return !errors.Is(err, fs.ErrNotExist)
	})
}

func lockStore(stateDir string) (*dataStore, error) {
	if stateDir == "" {
		return nil, errors.New("persistent data needs a folder: set StateDir in the request")
	}
	dir, err := filepath.Abs(storeDir(stateDir))
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("creating a folder for its data: %w", err)
	}
	s := &dataStore{dir: dir, lock: flock.New(filepath.Join(dir, "lock"))}
	if locked, err := s.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("locking %s: %w", s.lock.Path(), err)
	} else if !locked {
		return nil, fmt.Errorf("another run is using its data in %s: stop that run first", dir)
	}
	return s, nil
}

// openStore records the version of Kubernetes if the data is new.
func openStore(stateDir, kubernetes string) (*dataStore, error) {
	s, err := lockStore(stateDir)
	if err != nil {
		return nil, err
	}
	if hasData(stateDir) {
		err = s.load()
	} else {
		err = s.initialize(kubernetes)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *dataStore) recordFile() string { return filepath.Join(s.dir, recordName) }

func keyID(key []byte) string { return fmt.Sprintf("%.16x", sha256.Sum256(key)) }

// keyFile is outside the project, so that a copy of the project gives away no Secret.
func keyFile(id string) (string, error) {
	config, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("there is no configuration folder for the key to its data (%w): set that", err)
	}
	return filepath.Join(config, "operatorhost", "embedded-keys", filepath.Base(id)), nil
}

func (s *dataStore) initialize(kubernetes string) error {
	s.kubernetes = kubernetes
	s.key = make([]byte, 32)
	_, _ = rand.Read(s.key) // never fails
	r := record{Format: storeFormat, Key: keyID(s.key), Kubernetes: kubernetes}
	path, err := keyFile(r.Key)
	if err != nil {
		return err
	}
	if err := writeDurably(path, s.key); err != nil {
		return fmt.Errorf("saving the key to its data: %w", err)
	}
	text, _ := json.Marshal(r)
	return writeDurably(s.recordFile(), text)
}

// writeDurably is for files without which data that survived a power cut could not be read.
func writeDurably(path string, data []byte) error {
	if err := store.WriteFile(path, data); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func (s *dataStore) load() error {
	var r record
	text, err := os.ReadFile(s.recordFile())
	if err == nil {
		err = json.Unmarshal(text, &r)
	}
	if err != nil {
		return fmt.Errorf("cannot read %s (%w): restore it, or delete %s to start empty", s.recordFile(), err, s.dir)
	}
	if r.Format != storeFormat {
		return fmt.Errorf("%s has format %d and this release reads format %d: use the release that wrote it, or a newer one", s.dir, r.Format, storeFormat)
	}
	if s.kubernetes, err = emulation.Parse(cmp.Or(r.Kubernetes, firstKubernetes)); err != nil {
		return fmt.Errorf("%s was made with Kubernetes %s, which this release cannot run: use the release that wrote it", s.dir, r.Kubernetes)
	}
	path, err := keyFile(r.Key)
	if err != nil {
		return err
	}
	if s.key, err = os.ReadFile(path); err == nil && keyID(s.key) != r.Key {
		err = errors.New("it holds another key")
	}
	if err != nil {
		return fmt.Errorf("its data is encrypted, and the key is not in %s (%w): "+
			"copy that file from where the data was made, or delete %s to start empty", path, err, s.dir)
	}
	return nil
}

// encryption covers every resource, since operators copy the values of Secrets into others.
const encryption = `apiVersion: apiserver.config.k8s.io/v1
kind: EncryptionConfiguration
resources:
- resources: ["*.*"]
  providers:
  - secretbox: {keys: [{name: v1, secret: %q}]}
`

// flags writes the key to the control plane's private folder, and returns what makes it use the store.
func (s *dataStore) flags(private string) ([]string, error) {
	if s == nil {
		return nil, nil
	}
	const name = "encryption.yaml"
	err := os.WriteFile(filepath.Join(private, name), fmt.Appendf(nil, encryption, base64.StdEncoding.EncodeToString(s.key)), 0o600)
	return []string{"-data=" + filepath.Join(s.dir, "etcd"), "-encryption=" + name}, err
}

func (s *dataStore) close() {
	if s != nil {
		_ = s.lock.Close()
	}
}
