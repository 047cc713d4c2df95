package project

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

// kustomizing serialises builds, as kustomize keeps its schema in a global.
var kustomizing sync.Mutex

func (r *reader) readKustomization(dir string) error {
	kustomizing.Lock()
	defer kustomizing.Unlock()
	first := len(r.inputs)
	files := &overlayFS{FileSystem: filesys.MakeFsOnDisk(), r: r}
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, dir)
	if files.refused != nil {
		return files.refused
	}
	if err != nil && strings.Contains(err.Error(), "--enable-helm") {
		return fmt.Errorf("the kustomization in %s uses helmCharts, which needs the helm program and is not supported: declare the chart "+
			"with AddHelmChart, or save the output of \"kustomize build --enable-helm\" and name that file as the manifests", dir)
	}
	if err != nil {
		// Kustomize buries the file and line of a syntax error, or leaves them out.
		for _, path := range r.inputs[first:] {
			if data, readErr := manifest.ReadFile(path); readErr == nil && isManifestFile(path) {
				if syntaxErr := r.checkSyntax(path, data); syntaxErr != nil {
					return syntaxErr
				}
			}
		}
		return fmt.Errorf("building the kustomization in %s: %w", dir, err)
	}
	for _, resource := range built.Resources() {
		data, err := resource.MarshalJSON()
		if err != nil {
			return fmt.Errorf("%s: %s: %w", dir, resource.CurId(), err)
		}
		objects, err := manifest.Parse(data, r.relative(dir))
		if err != nil {
			return err
		}
		for _, o := range objects {
			o.Source = r.relative(dir)
		}
		r.objects = append(r.objects, objects...)
	}
	return nil
}

func (r *reader) checkSyntax(path string, data []byte) error {
	if _, err := manifest.Parse(data, r.relative(path)); !errors.Is(err, manifest.ErrNotObject) {
		return err
	}
	return nil
}

// overlayFS shows kustomize the project's files as generation would leave them.
type overlayFS struct {
	filesys.FileSystem
	r       *reader
	refused error
}

func (o *overlayFS) ReadFile(path string) ([]byte, error) {
	path = o.unresolved(path)
	if _, generated := o.r.generated.Files[path]; !generated && !isFile(path) {
		return o.FileSystem.ReadFile(path)
	}
	data, err := o.read(path)
	if err == nil {
		err = manifest.CheckAliases(data, o.r.relative(path))
	}
	if err != nil && o.refused == nil {
		o.refused = err
	}
	return data, err
}

// read leaves a file that may be no text as it is.
func (o *overlayFS) read(path string) ([]byte, error) {
	if isManifestFile(path) {
		return o.r.text(path)
	}
	o.r.inputs = append(o.r.inputs, path)
	return manifest.ReadRaw(path)
}

func (o *overlayFS) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	if _, generated := o.r.generated.Files[o.unresolved(path)]; generated && !isFile(path) {
		return filesys.ConfirmedDir(filepath.Dir(path)), filepath.Base(path), nil
	}
	return o.FileSystem.CleanedAbs(path)
}

// unresolved undoes kustomize's resolving of a symbolic link in the project's own path.
func (o *overlayFS) unresolved(path string) string {
	if resolved, err := filepath.EvalSymlinks(o.r.spec.Dir); err == nil {
		if rel, err := filepath.Rel(resolved, path); err == nil && filepath.IsLocal(rel) {
			return filepath.Join(o.r.spec.Dir, rel)
		}
	}
	return filepath.Clean(path)
}
