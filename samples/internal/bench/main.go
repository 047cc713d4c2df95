//go:build linux

// Bench measures the apphost program side by side with the tools that it
// replaces, on copies of the quickstart, and prints Markdown tables. "make bench" runs it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"syscall"

	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
)

// comparison fills in one or more rows of the report.
type comparison struct {
	name string
	// needs are the peers' programs.
	needs   []string
	measure func(*bench) error
}

var comparisons = []comparison{
	{"cluster", []string{"etcd", "kube-apiserver"}, (*bench).cluster},
	{"envtest", []string{"etcd", "kube-apiserver"}, (*bench).suite},
	{"run", []string{"etcd", "kube-apiserver"}, (*bench).runToExit},
	{"reload", []string{"etcd", "kube-apiserver", "kubectl"}, (*bench).reload},
	{"webhooks", nil, (*bench).reloadWithWebhooks},
	{"network", []string{"docker"}, (*bench).network},
	{"activity", nil, (*bench).activity},
	{"verify", nil, (*bench).verify},
	{"publish", nil, (*bench).publish},
	{"release", nil, (*bench).release},
	{"reconcile", []string{"docker", "kind", "kubectl"}, (*bench).firstReconcile},
	{"deploy", []string{"docker", "kind", "helm"}, (*bench).deploy},
	{"pod", []string{"docker", "kind", "kubectl", "helm"}, (*bench).inPod},
	{"scale", nil, (*bench).scale},
}

// bench is one invocation.
type bench struct {
	ctx context.Context
	// samples is the samples module's folder, and dir a temporary one.
	samples, dir string
	runs         int
	// scaffolded is the quickstart inside what kubebuilder scaffolds, which both sides can work on.
	scaffolded *project
	// stock is nil until withWebhooks has made it.
	stock  *project
	report report
}

func main() {
	b := &bench{}
	flag.IntVar(&b.runs, "runs", 5, "how many runs each median is taken of")
	only := flag.String("only", "", "a regular expression for the names of the comparisons to make")
	flag.Parse()
	logf.SetLogger(zap.New(zap.WriteTo(io.Discard)))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	b.ctx = ctx
	err := b.all(*only)
	stop()
	b.report.print(os.Stdout, b.runs)
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func (b *bench) all(only string) error {
	chosen, err := regexp.Compile(only)
	if err != nil {
		return fmt.Errorf("-only: %w", err)
	}
	if b.runs < 1 {
		return errors.New("-runs must be at least 1")
	}
	if err := missing("apphost", "kubebuilder", "controller-gen", "kustomize", "make"); err != nil {
		return err
	}
	if b.samples, err = os.Getwd(); err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp("", "bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	// Every peer that reads or writes a kubeconfig gets this one, and never the user's.
	if err := os.Setenv("KUBECONFIG", b.kubeconfig()); err != nil {
		return err
	}
	if b.scaffolded, err = b.scaffold(); err != nil {
		return err
	}
	for _, c := range comparisons {
		if !chosen.MatchString(c.name) {
			continue
		}
		if err := missing(c.needs...); err != nil {
			b.report.skipped = append(b.report.skipped, fmt.Sprintf("%s: %v", c.name, err))
			continue
		}
		fmt.Fprintln(os.Stderr, "Measuring", c.name)
		if err := c.measure(b); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return nil
}

func (b *bench) kubeconfig() string { return b.dir + "/kubeconfig" }

func missing(programs ...string) error {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("%s is not on PATH", program)
		}
	}
	return nil
}
