//go:build linux

package main

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// backlog is how many new Greetings a busy operator finds when it starts. Each takes at least three writes.
const backlog = 300

// activity measures what the API proxy and its observers cost an operator that never waits.
func (b *bench) activity() error {
	var sides []side
	for i, flags := range [][]string{{"--no-activity"}, nil} {
		p, err := b.plain(fmt.Sprint("activity-", i))
		if err != nil {
			return err
		}
		host, err := start(p.dir, slices.Concat(words("apphost run --no-watch"), flags)...)
		if err != nil {
			return err
		}
		defer host.interrupt()
		if err := host.await(b.ctx, "Ready."); err != nil {
			return err
		}
		busy := &busyOperator{dir: p.dir, host: host}
		sides = append(sides, func() (sample, error) { return busy.round(b.ctx) })
	}
	medians, err := b.alternate(sides...)
	if err != nil {
		return err
	}
	b.report.pair(fmt.Sprintf("Reconciling %d new resources", backlog), "with `--no-activity`", medians[1], medians[0], 1.05)
	return b.addedToARequest()
}

type busyOperator struct {
	dir    string
	host   *process
	rounds int
}

// round times the operator from the start of its workers to its last ConfigMap.
func (o *busyOperator) round(ctx context.Context) (sample, error) {
	o.rounds++
	message := fmt.Sprintf("round %d.", o.rounds)
	if err := run(ctx, o.dir, words("apphost stop quickstart")); err != nil {
		return sample{}, err
	}
	if err := o.createBacklog(ctx, message); err != nil {
		return sample{}, err
	}
	from := len(o.host.printed())
	restart, err := start(o.dir, words("apphost restart quickstart")...)
	if err != nil {
		return sample{}, err
	}
	defer restart.interrupt()
	if err := o.awaitLines(ctx, from, "Starting workers", 1); err != nil {
		return sample{}, err
	}
	return timed(func() error { return o.awaitLines(ctx, from, message, backlog) })
}

func (o *busyOperator) createBacklog(ctx context.Context, message string) error {
	path, err := output(ctx, o.dir, words("apphost kubeconfig --path"))
	if err != nil {
		return err
	}
	config, err := clientcmd.BuildConfigFromFlags("", strings.TrimSpace(path))
	if err != nil {
		return err
	}
	config.QPS = -1
	cluster, err := client.New(config, client.Options{})
	for i := 0; i < backlog && err == nil; i++ {
		err = cluster.Create(ctx, &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "quickstart.operatorhost.dev/v1", "kind": "Greeting",
			"metadata": map[string]any{"generateName": "g", "namespace": "default"}, "spec": map[string]any{"message": message},
		}})
	}
	return err
}

// awaitLines polls, since a search at each line would take the time that is being measured.
func (o *busyOperator) awaitLines(ctx context.Context, from int, text string, count int) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for strings.Count(o.host.printed()[from:], text) < count {
		select {
		case <-time.After(10 * time.Millisecond):
		case <-ctx.Done():
			return o.host.failure(context.Cause(ctx))
		}
	}
	return nil
}

var addedTime = regexp.MustCompile(`(\S+) added-ms`)

func (b *bench) addedToARequest() error {
	out, err := output(b.ctx, filepath.Dir(b.samples), words("go test -vet=off ./runmode/internal/findings -run ^$ -bench Request -benchtime 2000x"))
	match := addedTime.FindStringSubmatch(out)
	if err != nil || match == nil {
		return fmt.Errorf("the benchmark of a request gave no figure: %w\n%s", err, out)
	}
	added, err := strconv.ParseFloat(match[1], 64)
	b.report.limit("What activity adds to a request", added, 1, " ms")
	return err
}
