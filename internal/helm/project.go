package helm

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	"k8s.io/client-go/kubernetes/scheme"
)

// ProjectChart is a chart in a project's own tree, and how to render it.
type ProjectChart struct {
	Dir, Release, Namespace string
	Values                  map[string]any
	// Later moves the chart's clock, so that what depends on the time differs from a render just before.
	Later bool
}

// RenderedFile is the text that one of a chart's files gives.
type RenderedFile struct {
	// Name is relative to the chart's folder.
	Name string
	Text []byte
}

// Rendered is what a ProjectChart gives.
type Rendered struct {
	Files []RenderedFile
	// Dirs are the chart's folder and those of its local dependencies.
	Dirs []string
	// MayVary says that a template calls a function whose result differs each time.
	MayVary bool
}

// Render renders the chart, CRDs included. It writes nothing and uses no network.
func (p ProjectChart) Render() (*Rendered, error) {
	deps := &dependencies{}
	c, err := deps.load(p.Dir, 0)
	if err != nil {
		return nil, err
	}
	given := chartutil.Values{}
	MergeValues(given, p.Values)
	if err := chartutil.ProcessDependenciesWithMerge(c, given); err != nil {
		return nil, err
	}
	out := &Rendered{Dirs: deps.dirs}
	for _, part := range withSubcharts(c) {
		if name, missing := part.Metadata.Annotations[missingAnnotation]; missing {
			return nil, fmt.Errorf("its dependency %s is not in its charts folder: run \"helm dependency build\" there", name)
		}
		for _, file := range part.Templates {
			out.MayVary = out.MayVary || varyingCall.Match(file.Data)
			if p.Later {
				file.Data = moveClock(file.Data)
			}
		}
	}
	options := chartutil.ReleaseOptions{Name: p.Release, Namespace: p.Namespace, Revision: 1, IsInstall: true}
	// A schema may refer to others by URL, so it is not checked.
	values, err := chartutil.ToRenderValuesWithSchemaValidation(c, given, options, capabilities(), true)
	if err != nil {
		return nil, err
	}
	rendered, err := engine.Render(c, values)
	if err != nil {
		return nil, err
	}
	for _, crd := range c.CRDObjects() {
		rendered[crd.Filename] = string(crd.File.Data)
	}
	for _, name := range slices.Sorted(maps.Keys(rendered)) {
		if path.Base(name) != "NOTES.txt" {
			out.Files = append(out.Files, RenderedFile{Name: strings.TrimPrefix(name, c.Name()+"/"), Text: []byte(rendered[name])})
		}
	}
	return out, nil
}

func withSubcharts(c *chart.Chart) []*chart.Chart {
	all := []*chart.Chart{c}
	for _, sub := range c.Dependencies() {
		all = append(all, withSubcharts(sub)...)
	}
	return all
}

var (
	varyingCall    = regexp.MustCompile(`\b(rand[A-Z]\w+|gen[A-Z]\w+|uuidv4|now|shuffle|bcrypt|htpasswd|encryptAES|tpl)\b`)
	templateAction = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	templateToken  = regexp.MustCompile("\"(?:[^\"\\\\]|\\\\.)*\"|`[^`]*`|[$.]?\\w+")
)

// moveClock edits a template, since Helm's engine takes no functions of ours.
func moveClock(template []byte) []byte {
	return templateAction.ReplaceAllFunc(template, func(action []byte) []byte {
		return templateToken.ReplaceAllFunc(action, func(token []byte) []byte {
			if string(token) == "now" {
				return []byte(`(dateModify "9601h1m1s" now)`)
			}
			return token
		})
	})
}

// capabilities are those of a present cluster with nothing added. Helm's defaults have no kinds, and have versions that were removed.
func capabilities() *chartutil.Capabilities {
	known := map[string]bool{
		"apiextensions.k8s.io/v1": true, "apiextensions.k8s.io/v1/CustomResourceDefinition": true,
		"apiregistration.k8s.io/v1": true, "apiregistration.k8s.io/v1/APIService": true,
	}
	for kind := range scheme.Scheme.AllKnownTypes() {
		if strings.HasPrefix(kind.Version, "v") && !strings.ContainsAny(kind.Version, "ab") {
			known[kind.GroupVersion().String()] = true
			known[kind.GroupVersion().String()+"/"+kind.Kind] = true
		}
	}
	c := chartutil.DefaultCapabilities.Copy()
	c.KubeVersion = offlineVersion
	c.APIVersions = slices.Sorted(maps.Keys(known))
	return c
}
