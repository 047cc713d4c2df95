//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// inPod gives the baseline only a rollout to finish, where ours must also reconcile.
func (b *bench) inPod() (err error) {
	ours, err := b.plain("in-pod")
	if err != nil {
		return err
	}
	theirs, err := b.plain("rolled-out")
	if err != nil {
		return err
	}
	cluster, create, remove := kindCommands()
	defer func() { err = errors.Join(err, run(context.WithoutCancel(b.ctx), b.dir, remove)) }()
	if err := errors.Join(
		theirs.write("image/Dockerfile", "FROM scratch\nCOPY manager /manager\nUSER 65532:65532\nENTRYPOINT [\"/manager\"]\n"),
		run(b.ctx, theirs.dir, words("apphost publish"), create),
	); err != nil {
		return err
	}
	host, err := start(ours.dir, slices.Concat(runSeeded, words("--in-pod --context kind-"+cluster))...)
	if err != nil {
		return err
	}
	defer host.interrupt()
	if err := host.await(b.ctx, reconciled); err != nil {
		return err
	}
	// The first round replaces the chart's image, which no node has.
	install := words("helm install by-hand apphost-output/chart --create-namespace --namespace by-hand --set crds.enabled=false" +
		" --set quickstart.clusterPrefix=by-hand --set quickstart.image.pullPolicy=Never")
	if err := run(b.ctx, theirs.dir, install); err != nil {
		return err
	}

	build := slices.Concat(words("env CGO_ENABLED=0"), goBuild, words("-o image/manager ."))
	var images []string
	rollOut := func() (sample, error) {
		image := fmt.Sprint(cluster, ":edit-", theirs.edits)
		images = append(images, image)
		old, err := output(b.ctx, theirs.dir, words("kubectl --namespace by-hand get pods --output name"))
		if err != nil {
			return sample{}, err
		}
		taken, err := b.afterEdit(theirs, build,
			words("docker build --tag "+image+" image"),
			words("kind load docker-image --name "+cluster+" "+image),
			words("kubectl --namespace by-hand set image deployment --all *="+image),
			words("kubectl --namespace by-hand rollout status deployment"),
		)()
		if err != nil {
			return sample{}, err
		}
		// A rollout is complete before the node has removed the old pod, which work the next side must not pay for.
		return taken, run(b.ctx, theirs.dir, words("kubectl --namespace by-hand wait --for=delete --timeout=2m "+old))
	}
	medians, err := b.alternate(b.save(ours, host), b.afterEdit(theirs, build), rollOut)
	if len(images) > 0 {
		err = errors.Join(err, run(context.WithoutCancel(b.ctx), b.dir, append(words("docker image rm --force"), images...)))
	}
	if err != nil {
		return err
	}
	b.report.pair("Save to the new code reconciling in a pod", "`go build`, `docker build`, `kind load`, a rollout", medians[0], medians[2], 0.5)
	b.report.pair("The same", "a bare `go build -ldflags='-s -w'`", medians[0], medians[1], 0)
	b.report.limit("Save to a reconcile in a pod, beyond the bare `go build`", medians[0].seconds-medians[1].seconds, 1, " s")
	return nil
}
