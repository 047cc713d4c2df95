//go:build linux

package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

// network measures what the hook in an operator's build adds to a reload, and how long a first connection takes.
func (b *bench) network() error {
	var saves []func() (sample, error)
	for i, flags := range [][]string{{"--no-cluster-network"}, nil} {
		p, err := b.plain(fmt.Sprint("network-", i))
		if err != nil {
			return err
		}
		host, err := start(p.dir, slices.Concat(runSeeded, flags)...)
		if err != nil {
			return err
		}
		defer host.interrupt()
		if err := host.await(b.ctx, reconciled); err != nil {
			return err
		}
		saves = append(saves, func() (sample, error) {
			return timed(func() error {
				line, err := p.edit()
				if err != nil {
					return err
				}
				return host.await(b.ctx, line)
			})
		})
	}
	medians, err := b.alternate(saves[0], saves[1])
	if err != nil {
		return err
	}
	b.report.pair("Save to the new code reconciling, with the cluster's network", "without it", medians[1], medians[0], 1.05)
	return b.firstConnection()
}

var nanoseconds = regexp.MustCompile(`(\d+) ns/op`)

// firstConnection runs the network package's own benchmark, which has a server in a pod.
func (b *bench) firstConnection() error {
	cmd := exec.CommandContext(b.ctx, "go", words("test -vet=off ./runmode/internal/network -run ^$ -bench FirstConnection -benchtime 5x")...)
	cmd.Dir = filepath.Dir(b.samples)
	out, err := cmd.CombinedOutput()
	match := nanoseconds.FindSubmatch(out)
	if err != nil || match == nil {
		return fmt.Errorf("the benchmark of a first connection gave no figure:\n%s", out)
	}
	mean, err := strconv.ParseFloat(string(match[1]), 64)
	b.report.limit("A first connection to a Service on kind", mean/1e6, 200, " ms")
	return err
}
