//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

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
	steps := &profile{seconds: map[string][]float64{}}
	var last sample
	byHand := func() (_ sample, err error) {
		tag := fmt.Sprint("edit-", theirs.edits)
		image := cluster + ":" + tag
		images = append(images, image)
		last, err = b.inSteps(theirs, steps,
			slices.Concat(goBuild, words("-o image/manager .")),
			words("docker build --tag "+image+" image"),
			words("kind load docker-image --name "+cluster+" "+image),
			words("helm upgrade --install --wait by-hand apphost-output/chart --create-namespace --namespace by-hand --set crds.enabled=false"+
				" --set quickstart.clusterPrefix=by-hand --set quickstart.image.repository="+cluster+",quickstart.image.tag="+tag),
		)
		return last, err
	}
	// Ours returns once the new pod leads. This side adds that wait to the baseline's last time.
	var upgrades int
	untilItLeads := func() (sample, error) {
		const lease = "kubectl --namespace by-hand wait --timeout=1m lease/quickstart.operatorhost.dev "
		until := fmt.Sprint("--for=jsonpath={.spec.leaseTransitions}=", upgrades)
		if upgrades == 0 {
			until = "--for=create"
		}
		wait, err := b.command(theirs, words(lease+until))()
		upgrades++
		return sample{last.seconds + wait.seconds, last.megabytes}, err
	}
	medians, err := b.alternate(func() (sample, error) {
		return b.inSteps(ours, steps, words("apphost deploy --context kind-"+cluster))
	}, byHand, untilItLeads)
	if theirs.edits > 0 {
		err = errors.Join(err, run(context.WithoutCancel(b.ctx), b.dir, images))
	}
	if err != nil {
		return err
	}
	b.report.pair("`apphost deploy` to kind after an edit", "`go build`, `docker build`, `kind load`, `helm upgrade --wait`", medians[0], medians[1], 0.7)
	b.report.pair("The same", "the same, until the new pod leads", medians[0], medians[2], 0)
	for _, step := range steps.names {
		// The first is the round that warms the caches.
		b.report.limit("Deploy step: "+step, median(steps.seconds[step][max(0, len(steps.seconds[step])-b.runs):]), 0, " s")
	}
	return nil
}

// profile is how long each step took, each time.
type profile struct {
	names   []string
	seconds map[string][]float64
}

func (p *profile) add(name string, seconds float64) {
	if p.seconds[name] == nil {
		p.names = append(p.names, name)
	}
	p.seconds[name] = append(p.seconds[name], seconds)
}

var reportedStep = regexp.MustCompile(`(?m)^ok  (Building|Checking|Loading|Upgrading) .*\(([\d.]+)s\)$`)

// inSteps times commands after an edit. Each is a step, unless it reports steps of its own.
func (b *bench) inSteps(p *project, steps *profile, commands ...[]string) (sample, error) {
	if _, err := p.edit(); err != nil {
		return sample{}, err
	}
	return timed(func() error {
		for _, command := range commands {
			started := time.Now()
			printed, err := output(b.ctx, p.dir, command)
			if err != nil {
				return err
			}
			reported := reportedStep.FindAllStringSubmatch(printed, -1)
			if len(reported) == 0 {
				steps.add("`"+strings.Join(command[:2], " ")+"`", time.Since(started).Seconds())
			}
			for _, step := range reported {
				seconds, _ := strconv.ParseFloat(step[2], 64)
				steps.add("ours, "+strings.ToLower(step[1]), seconds)
			}
		}
		return nil
	})
}
