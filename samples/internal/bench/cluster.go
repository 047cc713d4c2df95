//go:build linux

package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/embedded"
)

// idleTime is how long processes rest before their memory is read.
const idleTime = 5 * time.Second

// startEnvtest starts the etcd and kube-apiserver on PATH, and points the peers' kubeconfig at them.
func (b *bench) startEnvtest() (*envtest.Environment, error) {
	etcd, _ := exec.LookPath("etcd")
	apiServer, _ := exec.LookPath("kube-apiserver")
	env := newEnvtest(etcd, apiServer)
	config, err := env.Start()
	if err == nil {
		err = use(b.ctx, config)
	}
	if err == nil {
		err = os.WriteFile(b.kubeconfig(), env.KubeConfig, 0o600)
	}
	if err != nil {
		_ = env.Stop()
	}
	return env, err
}

// use shows that a cluster is usable.
func use(ctx context.Context, config *rest.Config) error {
	c, err := client.New(config, client.Options{})
	if err != nil {
		return err
	}
	return c.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "bench"}})
}

func (b *bench) envtest() (sample, error) {
	var env *envtest.Environment
	s, err := timed(func() (err error) {
		env, err = b.startEnvtest()
		return err
	})
	if err != nil {
		return s, err
	}
	return s, env.Stop()
}

func (b *bench) embedded() (sample, error) {
	var cluster *environments.Cluster
	s, err := timed(func() (err error) {
		if cluster, err = embedded.AddCluster(apphost.New(), "dev").Provider().Connect(b.ctx, environments.Request{Name: "dev"}); err != nil {
			return err
		}
		config, err := cluster.RESTConfig()
		if err != nil {
			return err
		}
		return use(b.ctx, config)
	})
	if cluster != nil {
		defer func() { _ = cluster.Close(b.ctx) }()
	}
	return s, err
}

func (b *bench) cluster() error {
	medians, err := b.alternate(b.embedded, b.envtest)
	if err != nil {
		return err
	}
	b.report.pair("Embedded cluster usable", "envtest's start", medians[0], medians[1], 0.25)
	return b.idle()
}

// idle reads the memory of a run that has reconciled, and of an envtest that nobody uses, and then times Ctrl-C.
func (b *bench) idle() error {
	var hosts, planes, stock, exits []float64
	for range b.runs {
		env, err := b.startEnvtest()
		if err != nil {
			return err
		}
		p, err := start(b.scaffolded.dir, runSeeded...)
		if err == nil {
			err = p.await(b.ctx, reconciled)
		}
		if err == nil {
			time.Sleep(idleTime)
			hosts, planes = append(hosts, resident(p.cmd.Process.Pid)), append(planes, resident(named("apphost-control-plane")...))
			stock = append(stock, resident(named("etcd", "kube-apiserver")...))
		}
		started := time.Now()
		p.interrupt()
		exits = append(exits, time.Since(started).Seconds())
		if stopErr := env.Stop(); err != nil || stopErr != nil {
			return errors.Join(err, stopErr)
		}
	}
	b.report.limit("Ctrl-C to exit", median(exits), 1, " s")
	b.report.limit("Idle memory of the AppHost", median(hosts), 150, " MB")
	b.report.limit("Idle memory of the control plane", median(planes), 0, " MB")
	b.report.limit("Idle memory of stock etcd and kube-apiserver", median(stock), 0, " MB")
	b.report.limit("The ratio of those two", median(planes)/median(stock), 0.9, "")
	return nil
}
