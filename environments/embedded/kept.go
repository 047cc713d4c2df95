package embedded

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/operatorhost/operatorhost/environments"
)

// Kept finds the data of a persistent cluster.
func (p *provider) Kept(_ context.Context, req environments.Request) (*environments.KeptCluster, error) {
	if !p.persistent || !hasData(req.StateDir) {
		return nil, nil
	}
	data := dataStore{dir: storeDir(req.StateDir)}
	return &environments.KeptCluster{
		Description: describe(req), Broken: data.load() != nil,
		Delete: func(context.Context) error { return deleteStore(req.StateDir) },
	}, nil
}

// deleteStore leaves the key, which a copy of the project may need for its copy of the data.
func deleteStore(stateDir string) error {
	s, err := lockStore(stateDir)
	if err != nil {
		return err
	}
	defer s.close()
	// The record goes last, since data without one cannot be opened.
	if err := os.RemoveAll(filepath.Join(s.dir, "etcd")); err != nil {
		return fmt.Errorf("deleting its data: %w", err)
	}
	if err := os.Remove(s.recordFile()); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}
