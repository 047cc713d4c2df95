// Package source reads, builds and watches what the user edits. Each load gives a
// version that nothing changes afterwards, so a build never disturbs a running process.
package source

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/internal/project/code"
	"github.com/operatorhost/operatorhost/internal/project/program"
	"github.com/operatorhost/operatorhost/runmode/internal/images"
	"github.com/operatorhost/operatorhost/runmode/internal/launch"
	"github.com/operatorhost/operatorhost/runmode/internal/webhooks"
)

// Version is an operator as its source stood at one moment: read, wired, built and ready to start.
type Version struct {
	Project  *project.Project
	Webhooks webhooks.Set
	CRDs     []CRD
	Seeds    []*manifest.Object
	// Wired is the AppHost's settings for local runs, with placeholders replaced.
	launch.Wired
	// Files maps a path in the container to the local file or folder that stands for it.
	Files map[string]string

	// InPod is the project as it goes into the cluster. It is nil for a local process.
	InPod *project.Project
	// Images must be in the cluster before it starts.
	Images []images.Built

	Main    *program.Program
	Code    code.Facts
	Program Program
	Help    launch.Help
	// NoNetwork says why the program lacks the hook for the cluster's network. It is empty if it has that.
	NoNetwork string
	// Fingerprint covers all that a process reads only when it starts.
	Fingerprint string

	// inputs are the files that it was read from, Go code aside.
	inputs []string
}

// LaunchInput is what the version settles of how its process starts. The caller adds the rest.
func (v *Version) LaunchInput(spec *model.Operator) launch.Input {
	return launch.Input{
		Project: v.Project, Layout: v.Main.Layout, Help: v.Help, Code: v.Code, WebhookPorts: v.Webhooks.Ports,
		Program: v.Program.Path, Dir: model.Abs(spec.Source.Dir, spec.Run.WorkingDir), DirChosen: spec.Run.WorkingDir != "",
		Args: v.Args, Env: v.Env, References: v.References, Files: v.Files, Texts: v.Texts,
	}
}

// CRD is one that the operator needs.
type CRD struct {
	*kube.CRD
	// ThirdParty says that it is not the project's own.
	ThirdParty bool
}

// CRDNames returns the names of the version's CRDs.
func (v *Version) CRDNames() []string {
	var names []string
	for _, crd := range v.CRDs {
		names = append(names, crd.Name)
	}
	return names
}

// Kinds returns the name of each of the version's CRDs under its kind.
func (v *Version) Kinds() map[schema.GroupKind]string {
	kinds := map[schema.GroupKind]string{}
	for _, crd := range v.CRDs {
		kinds[schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}] = crd.Name
	}
	return kinds
}

// Config returns the version's ConfigMaps and Secrets.
func (v *Version) Config() []*manifest.Object {
	return manifest.Select(v.Project.Objects, manifest.ConfigMap, manifest.Secret)
}

func (v *Version) fingerprint() (string, error) {
	hash := sha256.New()
	fmt.Fprintln(hash, v.Program.Digest, v.Webhooks.Ports, slices.Sorted(slices.Values(v.CRDNames())), v.Help)
	fmt.Fprintln(hash, digest(slices.Sorted(maps.Values(v.Files))))
	fmt.Fprintln(hash, v.Main.Layout.Describe(), v.Main.Layout.Env)
	for _, img := range v.Images {
		fmt.Fprintln(hash, img.Name)
	}
	for _, file := range v.Main.Layout.Needed() {
		fmt.Fprintln(hash, digest([]string{file.From}))
	}
	encoder := json.NewEncoder(hash)
	for _, object := range v.Config() {
		if err := encoder.Encode(object.Object); err != nil {
			return "", err
		}
	}
	err := encoder.Encode(v.Project.Deployment)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}
