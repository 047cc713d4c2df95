package scaffold

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/operatorhost/operatorhost"
	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/hostfiles"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/internal/store"
)

// UnpackIfUsed brings the library's source up to date, if the go.mod in dir looks for it in the state folder.
func UnpackIfUsed(ctx context.Context, dir string, report *progress.Reporter) error {
	if !hostfiles.UsesLibraryPath(dir) {
		return nil
	}
	stateDir, err := store.OpenState(dir)
	if err != nil {
		return err
	}
	unlock, err := store.Lock(ctx, filepath.Join(stateDir, "unpack.lock"), func() func(error) error {
		return report.Step("Waiting for another command to unpack the library").Done
	})
	if err != nil {
		return err
	}
	defer unlock()
	if err := unpack(filepath.Join(dir, hostfiles.LibraryPath)); err != nil {
		return fmt.Errorf("unpacking the library beside the AppHost: %w", err)
	}
	return nil
}

func unpack(target string) error {
	files, hash := map[string][]byte{}, sha256.New()
	err := fs.WalkDir(operatorhost.Source(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || name == "internal/testenv"):
			return fs.SkipDir
		case entry.IsDir() || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		files[name], err = fs.ReadFile(operatorhost.Source(), name)
		if name == "go.mod" {
			files[name] = append(files[name], gobuild.Hidden...)
		}
		fmt.Fprintf(hash, "%s %x\n", name, sha256.Sum256(files[name]))
		return err
	})
	if err != nil {
		return err
	}
	stampFile, stamp := filepath.Join(target, ".stamp"), fmt.Appendf(nil, "%x\n", hash.Sum(nil))
	if found, _ := os.ReadFile(stampFile); bytes.Equal(found, stamp) {
		return nil
	}
	if err := os.RemoveAll(target); err != nil {
		return err
	}
	for name, data := range files {
		if err := store.WriteFile(filepath.Join(target, name), data); err != nil {
			return err
		}
	}
	// Last, so that an interrupted unpacking is done again.
	return store.WriteFile(stampFile, stamp)
}
