package edits

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/internal/wire"
)

// Sample is a file of the project that holds an instance of one of the operator's kinds.
type Sample struct {
	// File is relative to the project.
	File    string   `json:"file"`
	Objects []string `json:"objects"`
	// Problem says why it cannot be applied.
	Problem string `json:"problem,omitempty"`
	objects []*manifest.Object
}

// Manifests returns the objects of the file.
func (s Sample) Manifests() []*manifest.Object { return s.objects }

// Samples reads the files anew, so that it finds one that was just saved.
func (e *Editor) Samples() []Sample {
	samples := []Sample{}
	for _, path := range project.SampleFiles(e.Spec) {
		text, err := manifest.ReadFile(path)
		if err != nil {
			continue
		}
		relative, _ := filepath.Rel(e.Spec.Source.Dir, path)
		sample := Sample{File: filepath.ToSlash(cmp.Or(relative, path)), Objects: []string{}}
		sample.objects, err = manifest.Parse(text, sample.File)
		if err != nil && e.mentionsKind(string(text)) {
			sample.Problem = err.Error()
		} else if !slices.ContainsFunc(sample.objects, func(o *manifest.Object) bool { return e.Kinds[o.GroupKind()] != "" }) {
			continue
		}
		for i, o := range sample.objects {
			o = e.asSeeded(o)
			sample.objects[i] = o
			sample.Objects = append(sample.Objects, o.String())
			sample.Problem = cmp.Or(sample.Problem, problemOf(o))
		}
		samples = append(samples, sample)
	}
	return samples
}

// mentionsKind tells a sample that does not parse from a file that is none.
func (e *Editor) mentionsKind(text string) bool {
	for kind := range e.Kinds {
		if strings.Contains(text, "apiVersion: "+kind.Group+"/") && strings.Contains(text, "kind: "+kind.Kind) {
			return true
		}
	}
	return false
}

// asSeeded returns the seed that an object with placeholders has become, or else the object.
func (e *Editor) asSeeded(o *manifest.Object) *manifest.Object {
	i := slices.IndexFunc(e.Seeds, func(seed *manifest.Object) bool {
		return seed.String() == o.String() && seed.GetNamespace() == o.GetNamespace() && filepath.Base(seed.Source) == filepath.Base(o.Source)
	})
	if i < 0 || !hasPlaceholder(o) {
		return o
	}
	return e.Seeds[i]
}

func hasPlaceholder(o *manifest.Object) bool {
	text, _ := json.Marshal(o.Object)
	return wire.HasPlaceholder(string(text))
}

func problemOf(o *manifest.Object) string {
	if o.Is(manifest.CRD) {
		return "it holds a CRD, and those are left to the run's policy"
	}
	if hasPlaceholder(o) {
		return "it holds a placeholder, which is replaced only in a seed"
	}
	return ""
}

// Apply creates a sample's objects as a run does its seeds, and so leaves alone one that somebody else has made.
func (e *Editor) Apply(ctx context.Context, file string) (result string, err error) {
	if err := e.Allowed(); err != nil {
		return "", err
	}
	samples := e.Samples()
	i := slices.IndexFunc(samples, func(s Sample) bool { return s.File == file })
	if i < 0 {
		return "", fmt.Errorf("operator %q has no sample %q: choose one from the list", e.Spec.Name, file)
	}
	if samples[i].Problem != "" {
		return "", fmt.Errorf("%s cannot be applied: %s", file, samples[i].Problem)
	}
	creator := ownership.Creator{Clients: e.Cluster.Clients, Owner: e.Cluster.Owner}
	if e.KeepSamples {
		creator.Owner = nil
	}
	var lines []string
	for _, o := range samples[i].objects {
		outcome, err := creator.Create(ctx, o, e.Namespace, ownership.Update)
		if err != nil {
			return "", errors.New(strings.Join(append(lines, fmt.Sprintf("%s is not applied: %v", o, err)), "\n"))
		}
		lines = append(lines, fmt.Sprintf(outcomes[outcome], o))
	}
	return strings.Join(lines, "\n"), nil
}

var outcomes = map[ownership.Outcome]string{
	ownership.Created:   "Created %s.",
	ownership.Updated:   "Updated %s.",
	ownership.Unchanged: "%s is already there, and stays as it is.",
	ownership.Shared:    "%s stays as it is, since another run uses it too.",
	ownership.Foreign:   "%s stays as it is, since somebody else made or applied it.",
}
