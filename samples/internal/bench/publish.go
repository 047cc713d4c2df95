//go:build linux

package main

import (
	"fmt"
	"regexp"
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
