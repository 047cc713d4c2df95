package render

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/quiet"
)

// kustomizing serialises builds, as kustomize keeps its schema in a global.
var kustomizing sync.Mutex

func (g *reading) kustomization(dir string) error {
	first := len(g.Inputs)
	files := &overlayFS{FileSystem: filesys.MakeFsOnDisk(), reading: g}
	built, err := build(files, dir)
	if files.refused != nil {
		return files.refused
	}
	if err != nil {
		return g.explain(err, dir, files, g.Inputs[first:])
	}
	for _, resource := range built.Resources() {
		data, err := resource.MarshalJSON()
		if err != nil {
			return fmt.Errorf("%s: %s: %w", dir, resource.CurId(), err)
		}
		objects, err := manifest.Parse(data, g.Relative(dir))
		if err != nil {
			return err
		}
		for _, o := range objects {
			o.Source = g.Relative(dir)
		}
		g.Objects = append(g.Objects, objects...)
	}
	return nil
}

func build(files *overlayFS, dir string) (resmap.ResMap, error) {
	kustomizing.Lock()
	defer kustomizing.Unlock()
	defer files.stderr.restore()
	quiet.Log()
	options := krusty.MakeDefaultOptions()
	if files.reading.Unrestricted {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	return krusty.MakeKustomizer(options).Run(files, dir)
}

// descent is what kustomize puts before an error for each kustomization on the way to it.
var descent = regexp.MustCompile(`(?:recursed accumulation of (?:component )?path|couldn't make target for path) '([^']*)': `)

// explain shortens kustomize's error, which is a chain of all that it tried, and names the file.
func (g *reading) explain(err error, dir string, files *overlayFS, read []string) error {
	text := err.Error()
	if strings.Contains(text, "--enable-helm") {
		return fmt.Errorf("the kustomization in %s uses helmCharts, which needs the helm program and is not supported: declare the chart "+
			"with AddHelmChart, or save the output of \"kustomize build --enable-helm\" and name that file as the manifests", g.Relative(dir))
	}
	// Kustomize buries the file and line of a syntax error, or leaves them out.
	for _, path := range read {
		if data, readErr := manifest.ReadFile(path); readErr == nil && IsManifestFile(path) {
			if _, syntaxErr := manifest.Parse(data, g.Relative(path)); syntaxErr != nil && !errors.Is(syntaxErr, manifest.ErrNotObject) {
				return syntaxErr
			}
		}
	}
	if steps := descent.FindAllStringSubmatchIndex(text, -1); steps != nil {
		last := steps[len(steps)-1]
		dir, text = files.unresolved(text[last[2]:last[3]]), strings.TrimRight(text[last[1]:], `"`)
	}
	place := g.Relative(dir)
	if i := slices.IndexFunc(read, func(path string) bool { return filepath.Dir(path) == dir && isKustomizationFile(path) }); i >= 0 {
		place = g.Relative(read[i])
	}
	for _, path := range slices.Backward(files.missing) {
		if strings.Contains(text, path) {
			return fmt.Errorf("%s lists %s, which does not exist", place, g.Relative(files.unresolved(path)))
		}
	}
	text = strings.NewReplacer("accumulating resources: ", "", "accumulation err=", "", g.Dir+string(filepath.Separator), "").Replace(text)
	return fmt.Errorf("%s: %s", place, strings.Join(strings.Fields(text), " "))
}
