//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
)

var maxLength = regexp.MustCompile(`MaxLength=\d+`)

func (b *bench) publish() error {
	hosted, err := b.withAppHost()
	if err != nil {
		return err
	}
	line := words("apphost publish")
	edits := 0
	afterTypeEdit := func() (sample, error) {
		edits++
		if err := b.scaffolded.replace("api/v1/greeting.go", maxLength, fmt.Sprint("MaxLength=", 2000+edits)); err != nil {
			return sample{}, err
		}
		return b.command(b.scaffolded, line)()
	}
	// The plugin makes build-installer itself unless it is given another file.
	plugin := b.command(b.scaffolded, makeCommand("build-installer"), words("mv dist/install.yaml dist/built.yaml"),
		words("kubebuilder edit --plugins=helm/v2-alpha --manifests=dist/built.yaml --force"))
	medians, err := b.alternate(afterTypeEdit, b.command(b.scaffolded, line), b.command(hosted, line), plugin)
	if err != nil {
		return err
	}
	b.report.pair("`apphost publish`", "controller-gen, `kustomize build`, kubebuilder's chart plugin", medians[1], medians[3], 0.25)
	b.report.pair("The same with an AppHost", "the same", medians[2], medians[3], 0.25)
	b.report.pair("The same after an edit to an API type", "the same", medians[0], medians[3], 0)
	return nil
}

// deploy installs one chart both ways, so that both wait for the same probe.
func (b *bench) deploy() (err error) {
	ours, err := b.plain("ours")
	if err != nil {
		return err
	}
	theirs, err := b.plain("theirs")
	if err != nil {
		return err
	}
	cluster, create, remove := kindCommands()
	images := words("docker image rm --force")
	defer func() { err = errors.Join(err, run(context.WithoutCancel(b.ctx), b.dir, remove)) }()
	if err := errors.Join(
		theirs.write("image/Dockerfile", "FROM scratch\nCOPY manager /manager\nUSER 65532:65532\nENTRYPOINT [\"/manager\"]\n"),
		run(b.ctx, theirs.dir, words("apphost publish"), create),
	); err != nil {
		return err
	}
	byHand := func() (sample, error) {
		tag := fmt.Sprint("edit-", theirs.edits)
		image := cluster + ":" + tag
		images = append(images, image)
		return b.afterEdit(theirs,
			slices.Concat(goBuild, words("-o image/manager .")),
			words("docker build --tag "+image+" image"),
			words("kind load docker-image --name "+cluster+" "+image),
			words("helm upgrade --install --wait by-hand apphost-output/chart --create-namespace --namespace by-hand --set crds.enabled=false"+
				" --set quickstart.clusterPrefix=by-hand --set quickstart.image.repository="+cluster+",quickstart.image.tag="+tag),
		)()
	}
	medians, err := b.alternate(b.afterEdit(ours, words("apphost deploy --context kind-"+cluster)), byHand)
	if theirs.edits > 0 {
		err = errors.Join(err, run(context.WithoutCancel(b.ctx), b.dir, images))
	}
	if err != nil {
		return err
	}
	b.report.pair("`apphost deploy` to kind after an edit", "`go build`, `docker build`, `kind load`, `helm upgrade --wait`", medians[0], medians[1], 0.7)
	return nil
}
