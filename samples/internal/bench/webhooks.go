//go:build linux

package main

import (
	"os"
	"path/filepath"
	"slices"
)

const stockSeed = `apiVersion: ship.operatorhost.dev/v1
kind: Frigate
metadata: {name: sample}
spec: {foo: bar}
`

var runStock = words("apphost run --seed seed.yaml")

// withWebhooks returns what kubebuilder scaffolds for a kind with two versions, and with defaulting, validating and conversion
// webhooks. Its main.go also has the secure metrics server, which makes it a larger program than the quickstart.
func (b *bench) withWebhooks() (*project, error) {
	if b.stock != nil {
		return b.stock, nil
	}
	p := &project{dir: filepath.Join(b.dir, "stock", "quickstart"), controller: "internal/controller/frigate_controller.go"}
	if err := os.MkdirAll(p.dir, 0o755); err != nil {
		return nil, err
	}
	const kind = " --group ship --kind Frigate --make=false"
	err := run(b.ctx, p.dir,
		words("kubebuilder init --domain operatorhost.dev --repo "+module+" --fetch-deps=false"),
		words("kubebuilder create api --version v1 --resource --controller"+kind),
		words("kubebuilder create api --version v2 --resource --controller=false"+kind),
		words("kubebuilder create webhook --version v1 --defaulting --programmatic-validation --conversion --spoke v2"+kind),
	)
	if err != nil {
		return nil, err
	}
	if err := b.writeModule(p); err != nil {
		return nil, err
	}
	if err := p.write("seed.yaml", stockSeed); err != nil {
		return nil, err
	}
	b.stock = p
	return p, run(b.ctx, p.dir, words("go mod tidy"), makeCommand("manifests", "generate"))
}

func (b *bench) reloadWithWebhooks() error {
	ours, err := b.withWebhooks()
	if err != nil {
		return err
	}
	theirs := &project{dir: filepath.Join(b.dir, "built", "quickstart"), controller: ours.controller}
	if err := os.CopyFS(theirs.dir, os.DirFS(ours.dir)); err != nil {
		return err
	}
	host, err := start(ours.dir, runStock...)
	if err != nil {
		return err
	}
	defer host.interrupt()
	if err := host.await(b.ctx, "Ready."); err != nil {
		return err
	}
	medians, err := b.alternate(b.save(ours, host), b.afterEdit(theirs, slices.Concat(goBuild, words("-o bin/manager ./cmd"))))
	if err != nil {
		return err
	}
	b.report.pair("Save to the new code reconciling, with webhooks", "a bare `go build -ldflags='-s -w'`", medians[0], medians[1], 1.05)
	return nil
}
