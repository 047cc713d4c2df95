package render

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

// overlayFS shows kustomize the project's files as generation would leave them.
type overlayFS struct {
	filesys.FileSystem
	reading *reading
	refused error
	// missing are the paths that kustomize asked for in vain.
	missing []string
	stderr  mute
}

func (o *overlayFS) ReadFile(path string) ([]byte, error) {
	path = o.unresolved(path)
	if _, generated := o.reading.Generated[path]; !generated && !IsFile(path) {
		return o.FileSystem.ReadFile(path)
	}
	o.stderr.restore()
	data, err := o.read(path)
	if err == nil {
		err = manifest.CheckAliases(data, o.reading.Relative(path))
	}
	if err == nil && isKustomizationFile(path) {
		err = o.inspect(path, data)
	}
	if err != nil && o.refused == nil {
		o.refused = err
	}
	return data, err
}

// read leaves a file that may be no text as it is.
func (o *overlayFS) read(path string) ([]byte, error) {
	if IsManifestFile(path) {
		return o.reading.text(path)
	}
	o.reading.Inputs = append(o.reading.Inputs, path)
	return manifest.ReadRaw(path)
}

var remote = regexp.MustCompile(`^([a-z+]+://|git::|[\w.-]+@[\w.-]+[:/]|(?i:github\.com)[:/])`)

// inspect looks at a kustomization just before kustomize does.
func (o *overlayFS) inspect(path string, data []byte) error {
	var k types.Kustomization
	if k.Unmarshal(data) != nil {
		return nil // kustomize reports it
	}
	entries := slices.Concat(k.Resources, k.Components, k.Crds, k.Configurations, k.Generators, k.Transformers, k.Validators)
	entries = append(entries, k.Bases...) //nolint:staticcheck // Projects still have it.
	for _, patch := range k.Patches {
		entries = append(entries, patch.Path)
	}
	if i := slices.IndexFunc(entries, remote.MatchString); i >= 0 && o.reading.Offline {
		return fmt.Errorf("%s lists %s, which is downloaded only for manifests that are named", o.reading.Relative(path), entries[i])
	}
	if len(*k.CheckDeprecatedFields()) > 0 {
		o.stderr.begin()
	}
	return nil
}

func (o *overlayFS) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	if _, generated := o.reading.Generated[o.unresolved(path)]; generated && !IsFile(path) {
		return filesys.ConfirmedDir(filepath.Dir(path)), filepath.Base(path), nil
	}
	if _, err := os.Stat(path); os.IsNotExist(err) && !isKustomizationFile(path) {
		o.missing = append(o.missing, path)
	}
	return o.FileSystem.CleanedAbs(path)
}

// unresolved undoes kustomize's resolving of a symbolic link in the project's own path.
func (o *overlayFS) unresolved(path string) string {
	if resolved, err := filepath.EvalSymlinks(o.reading.Dir); err == nil {
		if rel, err := filepath.Rel(resolved, path); err == nil && filepath.IsLocal(rel) {
			return filepath.Join(o.reading.Dir, rel)
		}
	}
	return filepath.Clean(path)
}

// mute replaces os.Stderr until kustomize reads its next file. Kustomize prints its deprecation
// notices there with no option against it, and a field such as "vars" has no newer spelling to give it.
type mute struct{ original, null *os.File }

func (m *mute) begin() {
	if null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0); err == nil {
		m.original, m.null = os.Stderr, null
		os.Stderr = null
	}
}

func (m *mute) restore() {
	if m.null != nil {
		os.Stderr = m.original
		_ = m.null.Close()
		m.null = nil
	}
}
