package chart

import (
	"fmt"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

// workloads gives each operator's Deployment its values.
func (b *builder) workloads() {
	for _, t := range b.templates {
		if !t.Workload {
			continue
		}
		op := t.Owners[0]
		b.declare(valuesOf(op), nil, fmt.Sprintf("The operator %q, which runs as %s.", op.Name, t.Object))
		b.image(op)

		spec := child(t.fields, "spec")
		replicas := b.declare(valuesOf(op, "replicas"), spec["replicas"],
			"The number of pods. With null the field is left out, which means one, or what an autoscaler sets.")
		spec["replicas"] = yamlgen.Optional{If: `not (kindIs "invalid" ` + replicas + ")", Value: yamlgen.Expr("int " + replicas)}

		container := manifest.Maps(spec, "template", "spec", "containers", "*")[op.ContainerIndex]
		resources := b.declare(valuesOf(op, "resources"), child(container, "resources"), "Requests and limits of the operator's container.")
		container["resources"] = yamlgen.Optional{If: resources, Value: yamlgen.Block("toYaml " + resources)}
	}
}

// image puts the values wherever the operator's objects use its image.
func (b *builder) image(op *bundle.Operator) {
	own := op.Container()
	values := valuesOf(op, "image")
	repository, tag, digest := splitImage(own.Image)
	b.declare(values.to("repository"), repository, "The image, without its tag.")
	b.declare(values.to("tag"), tag, "")
	b.declare(values.to("digest"), digest, "Such as sha256:...; it takes precedence over the tag.")
	policy := b.declare(values.to("pullPolicy"), string(own.ImagePullPolicy), "Always, IfNotPresent or Never. Empty leaves it to Kubernetes.")
	image := yamlgen.Expr(b.include("image", values.ref()))

	for _, t := range b.templates {
		if t.Owners[0] != op {
			continue
		}
		for _, pod := range bundle.PodSpecs(t.Object) {
			for _, c := range slices.Concat(manifest.Maps(pod, "initContainers", "*"), manifest.Maps(pod, "containers", "*")) {
				for _, env := range manifest.Maps(c, "env", "*") {
					if own.Image != "" && env["value"] == own.Image {
						env["value"] = image
					}
				}
				if name, _ := c["image"].(string); name != own.Image {
					continue
				}
				term := policy
				if theirs, _ := c["imagePullPolicy"].(string); theirs != string(own.ImagePullPolicy) {
					// Another container keeps its own policy until the value is changed.
					term = fmt.Sprintf("(ternary %q %s (eq %s %q))", theirs, policy, policy, own.ImagePullPolicy)
				}
				c["image"] = image
				c["imagePullPolicy"] = yamlgen.Optional{If: term, Value: yamlgen.Expr(term + " | quote")}
			}
		}
	}
}

// splitImage does not validate, since manifests often hold a stand-in such as ko://.
func splitImage(image string) (repository, tag, digest string) {
	repository, digest, _ = strings.Cut(image, "@")
	if i := strings.LastIndex(repository, ":"); i > strings.LastIndex(repository, "/") {
		repository, tag = repository[:i], repository[i+1:]
	}
	return repository, tag, digest
}
