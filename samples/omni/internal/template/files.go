package template

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	api "github.com/operatorhost/operatorhost/samples/omni/api/v1alpha1"
)

// files reads from a cluster's templateRoot. That must be under dir, or a cluster's author could read the operator's token.
type files struct{ dir, templateRoot string }

func (f files) inlinePatches(patches []api.Patch) error {
	for i, patch := range patches {
		if patch.File == "" {
			continue
		}
		documents, err := f.read(patch.File)
		if err != nil {
			return err
		}
		if len(documents) != 1 {
			return fmt.Errorf("the patch %s has %d documents: give each patch one", patch.File, len(documents))
		}
		patches[i].File, patches[i].Inline = "", &documents[0]
	}
	return nil
}

func (f files) inlineManifests(manifests []api.Manifest) error {
	for i, manifest := range manifests {
		if manifest.File == "" {
			continue
		}
		documents, err := f.read(manifest.File)
		if err != nil {
			return err
		}
		manifests[i].File, manifests[i].Inline = "", documents
	}
	return nil
}

func (f files) read(name string) (documents []runtime.RawExtension, err error) {
	root, err := filepath.Rel(f.dir, f.templateRoot)
	if err != nil || !filepath.IsLocal(root) {
		return nil, fmt.Errorf("to read %s, set spec.templateRoot to a folder under %s", name, f.dir)
	}
	file, err := os.OpenInRoot(f.dir, filepath.Join(root, name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for decoder := yaml.NewYAMLToJSONDecoder(file); ; {
		var document runtime.RawExtension
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return documents, nil
		case err != nil:
			return nil, fmt.Errorf("reading %s: %w", name, err)
		case document.Raw != nil:
			documents = append(documents, document)
		}
	}
}
