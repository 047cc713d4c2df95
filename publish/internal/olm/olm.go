// Package olm writes one operator as a registry+v1 bundle for the Operator Lifecycle Manager (OLM).
//
// The bundle's ClusterServiceVersion (CSV) takes in the Deployments, their rights and their webhooks, and OLM makes those objects anew
// in the namespace that the user chooses. Other objects go along as files, if OLM supports their kind.
package olm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"sigs.k8s.io/yaml"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/plain"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

// Settings say which release a bundle is.
type Settings struct {
	Version *semver.Version
	// Replaces is the release before it. With nil, it upgrades from any earlier one.
	Replaces *semver.Version
	// Created is in RFC 3339, or empty.
	Created string
	// Images are further ones that the operator uses, by a name for each.
	Images map[string]string
}

// Bundle is a bundle in memory.
type Bundle struct {
	// Files are by slash-separated path.
	Files map[string][]byte
	// Labels are those that the bundle's image must have.
	Labels map[string]string
	// Warnings name what OLM cannot hold.
	Warnings []string

	pkg, channel string
	csv          *csv
}

// contents are the objects that have no place in the bundle yet, and what was lost of the others.
type contents struct {
	objects []*manifest.Object
	losses  []string
}

func (c *contents) losef(format string, args ...any) {
	c.losses = append(c.losses, fmt.Sprintf(format, args...))
}

// take removes the objects that match, and returns them.
func (c *contents) take(matches func(*manifest.Object) bool) (taken []*manifest.Object) {
	c.objects = slices.DeleteFunc(c.objects, func(o *manifest.Object) bool {
		if !matches(o) {
			return false
		}
		taken = append(taken, o)
		return true
	})
	return taken
}

// Build takes a bundle of one operator.
func Build(from *bundle.Bundle, settings Settings) (*Bundle, error) {
	op := from.Operators[0]
	built, err := build(from, op, settings)
	if err != nil {
		return nil, fmt.Errorf("the OLM bundle of %q: %w", op.Name, err)
	}
	return built, nil
}

func build(from *bundle.Bundle, op *bundle.Operator, settings Settings) (*Bundle, error) {
	if op.WorkloadKind != manifest.Deployment.Kind {
		return nil, fmt.Errorf("the operator runs as a %s, and OLM runs only Deployments: make it one, or do without the bundle", op.WorkloadKind)
	}
	chosen, err := plain.Choose(from, anyNamespace)
	if err != nil {
		return nil, err
	}
	c := &contents{}
	for _, item := range chosen.Items {
		c.objects = append(c.objects, item.Object)
	}
	csv, err := newCSV(op, from.Namespace, settings)
	if err != nil {
		return nil, err
	}
	if err := csv.absorb(c, from.Namespace); err != nil {
		return nil, err
	}
	csv.relate(op.Container().Image, settings.Images)

	b := &Bundle{pkg: op.Name, channel: "stable", csv: csv, Files: map[string][]byte{}}
	if settings.Version.Prerelease() != "" {
		b.channel = "candidate"
	}
	if err := b.write(c.objects); err != nil {
		return nil, err
	}
	if size := compressedSize(b.Files); size > maxSize {
		c.losef("it is %d KiB when compressed, and OLM v0 unpacks at most %d KiB: shorten the CRDs' descriptions", size>>10, maxSize>>10)
	}
	for _, warning := range slices.Concat(chosen.Omissions, chosen.Doubts) {
		b.Warnings = append(b.Warnings, "in an OLM bundle, "+strings.ReplaceAll(warning, anyNamespace, from.Namespace))
	}
	if len(c.losses) > 0 {
		b.Warnings = append(b.Warnings, fmt.Sprintf("operator %q: its OLM bundle cannot hold everything:\n  %s", op.Name, strings.Join(c.losses, "\n  ")))
	}
	return b, nil
}

func (b *Bundle) write(objects []*manifest.Object) (err error) {
	names := bundle.FileNames{}
	for _, o := range objects {
		b.Files["manifests/"+names.Take(o.GetKind(), o.GetName())] = yamlgen.Plain(o.Object)
	}
	if b.Files["manifests/"+b.pkg+".clusterserviceversion.yaml"], err = yaml.Marshal(b.csv); err != nil {
		return err
	}
	const prefix = "operators.operatorframework.io.bundle."
	b.Labels = map[string]string{
		prefix + "mediatype.v1": "registry+v1", prefix + "manifests.v1": "manifests/", prefix + "metadata.v1": "metadata/",
		prefix + "package.v1": b.pkg, prefix + "channels.v1": b.channel, prefix + "channel.default.v1": b.channel,
	}
	b.Files["metadata/annotations.yaml"], err = yaml.Marshal(map[string]map[string]string{"annotations": b.Labels})
	return err
}
