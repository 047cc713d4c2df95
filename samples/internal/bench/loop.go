//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"
)

// reconciled is what the quickstart prints once it has done its work.
const reconciled = "Published the greeting"

var runSeeded = words("apphost run --seed examples")

// command times commands from start to exit.
func (b *bench) command(p *project, commands ...[]string) side {
	return func() (sample, error) {
		return timed(func() error { return run(b.ctx, p.dir, commands...) })
	}
}

// withAppHost is a second scaffolded project, after "apphost init".
func (b *bench) withAppHost() (*project, error) {
	p := &project{dir: b.dir + "/hosted/quickstart"}
	if _, err := os.Stat(p.dir); err == nil {
		return p, nil
	}
	if err := os.CopyFS(p.dir, os.DirFS(b.scaffolded.dir)); err != nil {
		return nil, err
	}
	return p, run(b.ctx, p.dir, words("apphost init"))
}

func (b *bench) runToExit() error {
	hosted, err := b.withAppHost()
	if err != nil {
		return err
	}
	line := words("apphost run -- true")
	medians, err := b.alternate(b.command(b.scaffolded, line), b.command(hosted, line), b.envtest)
	if err != nil {
		return err
	}
	b.report.pair("`apphost run -- true`", "envtest's start", medians[0], medians[2], 0.8)
	b.report.pair("The same with an AppHost", "the same", medians[1], medians[2], 0.8)
	return nil
}

// untilPrinted times the commands. The last keeps running until it has printed text.
func (b *bench) untilPrinted(in *project, text string, commands ...[]string) (sample, error) {
	var p *process
	defer func() { p.interrupt() }()
	return timed(func() (err error) {
		last := len(commands) - 1
		if err := run(b.ctx, in.dir, commands[:last]...); err != nil {
			return err
		}
		if p, err = start(in.dir, commands[last]...); err != nil {
			return err
		}
		return p.await(b.ctx, text)
	})
}

var (
	// A create that comes before the CRD is served would fail.
	awaitCRD     = words("kubectl wait --for=condition=Established crd/greetings.quickstart.operatorhost.dev")
	applyExample = words("kubectl apply -f examples")
)

// kindCommands create and delete a cluster of the benchmark's own.
func kindCommands() (name string, create, remove []string) {
	name = fmt.Sprintf("bench-%d", os.Getpid())
	create = words("kind create cluster --name " + name)
	if image := os.Getenv("APPHOST_KIND_IMAGE"); image != "" {
		create = append(create, "--image", image)
	}
	return name, create, words("kind delete cluster --name " + name)
}

// firstReconcile spares the baseline the webhooks, which "make run" cannot serve.
func (b *bench) firstReconcile() error {
	p, err := b.withWebhooks()
	if err != nil {
		return err
	}
	line, err := p.edit()
	if err != nil {
		return err
	}
	_, create, remove := kindCommands()
	byHand := [][]string{
		create, makeCommand("install"), words("kubectl wait --for=condition=Established crd/frigates.ship.operatorhost.dev"),
		words("kubectl apply -f seed.yaml"), slices.Concat(words("env ENABLE_WEBHOOKS=false"), makeCommand("run")),
	}
	medians, err := b.alternate(
		func() (sample, error) { return b.untilPrinted(p, line, runStock) },
		func() (sample, error) {
			s, err := b.untilPrinted(p, line, byHand...)
			return s, errors.Join(err, run(context.WithoutCancel(b.ctx), b.dir, remove))
		})
	if err != nil {
		return err
	}
	b.report.pair("`apphost run` to first reconcile, with webhooks", "`kind create cluster`, `make install`, `make run`", medians[0], medians[1], 0.06)
	return nil
}

func (b *bench) reload() error {
	ours, err := b.plain("reloaded")
	if err != nil {
		return err
	}
	host, err := start(ours.dir, runSeeded...)
	if err != nil {
		return err
	}
	defer host.interrupt()
	env, err := b.startEnvtest()
	if err != nil {
		return err
	}
	defer func() { _ = env.Stop() }()
	if err := errors.Join(host.await(b.ctx, reconciled), run(b.ctx, b.scaffolded.dir, makeCommand("install"), awaitCRD, applyExample)); err != nil {
		return err
	}
	makeRun := func() (sample, error) {
		line, err := b.scaffolded.edit()
		if err != nil {
			return sample{}, err
		}
		return b.untilPrinted(b.scaffolded, line, makeCommand("run"))
	}
	build := b.afterEdit(b.scaffolded, slices.Concat(goBuild, words("-o bin/manager ./cmd")))
	medians, err := b.alternate(makeRun, build, b.save(ours, host))
	if err != nil {
		return err
	}
	b.report.pair("Save to the new code reconciling", "`make run`", medians[2], medians[0], 0.5)
	b.report.pair("The same", "a bare `go build -ldflags='-s -w'`", medians[2], medians[1], 1.1)
	return nil
}

// save times an edit until the run has reconciled with it.
func (b *bench) save(p *project, host *process) side {
	return func() (sample, error) {
		// The run then lists the files to watch, which the next side must not pay for.
		defer time.Sleep(2 * time.Second)
		return timed(func() error {
			line, err := p.edit()
			if err != nil {
				return err
			}
			return host.await(b.ctx, line)
		})
	}
}

var goBuild = []string{"go", "build", "-ldflags=-s -w"}

func (b *bench) afterEdit(p *project, commands ...[]string) side {
	return func() (sample, error) {
		if _, err := p.edit(); err != nil {
			return sample{}, err
		}
		return b.command(p, commands...)()
	}
}
