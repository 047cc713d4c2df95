//go:build linux

package main

import (
	"errors"
	"os/exec"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// suite compares the Start of a scaffold's suite, which installs its CRD, on our programs and on those on PATH.
func (b *bench) suite() error {
	printed, err := output(b.ctx, b.dir, []string{"apphost", "envtest", "--", "printenv", "KUBEBUILDER_ASSETS"})
	if err != nil {
		return err
	}
	var ours string
	for line := range strings.Lines(printed) {
		if strings.HasPrefix(line, "/") {
			ours = strings.TrimSpace(line)
		}
	}
	etcd, _ := exec.LookPath("etcd")
	apiServer, _ := exec.LookPath("kube-apiserver")
	medians, err := b.alternate(b.suiteStart(ours+"/etcd", ours+"/kube-apiserver"), b.suiteStart(etcd, apiServer))
	if err != nil {
		return err
	}
	b.report.pair("A suite's `Start` under `apphost envtest`", "on stock etcd and kube-apiserver", medians[0], medians[1], 0.4)
	return nil
}

func (b *bench) suiteStart(etcd, apiServer string) side {
	return func() (sample, error) {
		env := newEnvtest(etcd, apiServer)
		env.CRDDirectoryPaths, env.ErrorIfCRDPathMissing = []string{b.scaffolded.path("config/crd/bases")}, true
		s, err := timed(func() error {
			config, err := env.Start()
			if err != nil {
				return err
			}
			return use(b.ctx, config)
		})
		return s, errors.Join(err, env.Stop())
	}
}

func newEnvtest(etcd, apiServer string) *envtest.Environment {
	return &envtest.Environment{
		UseExistingCluster: new(false),
		ControlPlane:       envtest.ControlPlane{Etcd: &envtest.Etcd{Path: etcd}, APIServer: &envtest.APIServer{Path: apiServer}},
	}
}
