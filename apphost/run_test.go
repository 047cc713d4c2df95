package apphost_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
	"github.com/operatorhost/operatorhost/runmode"
)

func TestCommandGetsAPrivateKubeconfigAndSetsTheExitCode(t *testing.T) {
	t.Parallel()
	h, in := hostFor(t, widget.New(t))
	err := h.execute("run", "--", "sh", "-c", `echo "$KUBECONFIG"; ls -l "$KUBECONFIG"; cat "$KUBECONFIG"; exit 7`)
	if apphost.ExitCode(err) != 7 {
		t.Errorf("exit %d: %v", apphost.ExitCode(err), err)
	}
	testenv.Contains(t, h.out.String(), "-rw-------", "current-context: dev", "namespace: "+in.Namespace)
	path, _, _ := strings.Cut(h.out.String(), "\n")
	if _, err := os.Stat(path); err == nil || in.CRD() != nil {
		t.Error("the run was not torn down")
	}
}

func TestBadInputChangesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		spoil   func(*widget.Project)
		options []runmode.Option
		want    []string
	}{
		"a build error": {spoil: func(p *widget.Project) { p.Edit("main.go", "api := connect()", "api := conect()") }, want: []string{"main.go:", "undefined: conect"}},
		"broken YAML":   {spoil: func(p *widget.Project) { p.Edit("deploy/crd.yaml", "  scope:", "   scope:") }, want: []string{"deploy/crd.yaml:", "broken YAML"}},
		"no main package": {spoil: func(p *widget.Project) {
			for _, file := range []string{"main.go", "client.go", "webhooks.go"} {
				p.Edit(file, "package main", "package library")
			}
		}, want: []string{"no main package"}},
		"a missing seed": {options: []runmode.Option{runmode.WithSeed("nope.yaml")}, want: []string{"seed", "nope.yaml"}},
		"a required CRD": {options: []runmode.Option{runmode.RequireExistingCRDs()}, want: []string{"required CRDs are missing: widgets."}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := widget.New(t)
			if c.spoil != nil {
				c.spoil(p)
			}
			h, in := hostFor(t, p, c.options...)
			testenv.ErrorContains(t, h.execute("run"), append(c.want, `operator "widget"`)...)
			_, err := kubernetes.NewForConfigOrDie(testenv.Config(t)).CoreV1().Namespaces().Get(t.Context(), p.Namespace, metav1.GetOptions{})
			if !apierrors.IsNotFound(err) || in.CRD() != nil || strings.Contains(h.log.String(), "[widget]") {
				t.Error("something was created or started")
			}
		})
	}
}

func TestFailedStartUndoesWhatItDid(t *testing.T) {
	t.Parallel()
	h, in := hostFor(t, widget.New(t), runmode.WithEnv("WIDGET_FAIL", "no licence"))
	testenv.ErrorContains(t, h.execute("run"), "stopped before it was ready", "exit status 1", "no licence")
	testenv.Contains(t, h.log.String(), "CRD widgets."+in.Group+": created")
	_, err := kubernetes.NewForConfigOrDie(testenv.Config(t)).CoreV1().ConfigMaps(in.Namespace).Get(t.Context(), "settings", metav1.GetOptions{})
	if !apierrors.IsNotFound(err) || in.CRD() != nil {
		t.Error("the CRD or the ConfigMap is still there")
	}
}

func TestSkipLeavesCRDsAlone(t *testing.T) {
	t.Parallel()
	h, in := hostFor(t, widget.New(t), runmode.SkipCRDs())
	h.run()
	if in.CRD() != nil {
		t.Error("the CRD was created")
	}
}

func TestWhatWasThereStaysAsItWas(t *testing.T) {
	t.Parallel()
	p := widget.New(t)
	h, in := hostFor(t, p, runmode.WithSeed("seed.yaml"))
	in.Apply("deploy/crd.yaml")
	in.Apply("deploy/operator.yaml")
	testenv.Eventually(t, "the CRD to be served", func() error {
		_, err := in.Create("seeded", 5)
		return err
	})
	maps := kubernetes.NewForConfigOrDie(testenv.Config(t)).CoreV1().ConfigMaps(p.Namespace)
	versions := func() string {
		settings, err := maps.Get(t.Context(), "settings", metav1.GetOptions{})
		testenv.Must(t, err)
		// A CRD's resourceVersion also moves when the server writes its status.
		crd := in.CRD()
		return fmt.Sprint(settings.ResourceVersion, " ", crd.GetUID(), " ", crd.GetGeneration(), crd.GetLabels(), crd.GetAnnotations())
	}
	before := versions()
	p.Edit("deploy/operator.yaml", "plain", "edited")
	p.Edit("deploy/crd.yaml", "size: {type: integer}", "size: {type: integer}, extra: {type: string}")

	r := h.run()
	in.AwaitSeen("seeded", "first:5")
	r.mustStop()
	testenv.Contains(t, h.log.String(), "settings=edited", "its schema in the cluster differs")
	in.AwaitSeen("seeded", "first:5")
	if after := versions(); after != before {
		t.Errorf("versions went from %s to %s", before, after)
	}
}

func TestNothingFollowsTheCurrentContext(t *testing.T) {
	t.Parallel()
	p, h := widget.New(t), newHost(t)
	path, context := testenv.Kubeconfig(t)
	config, err := clientcmd.LoadFromFile(path)
	testenv.Must(t, err)
	config.Contexts["kind-mine"], config.CurrentContext = config.Contexts[context], "kind-mine"
	path = filepath.Join(t.TempDir(), "config")
	testenv.Must(t, clientcmd.WriteToFile(*config, path))
	h.AddOperator("widget", p.Dir).RunWithKubernetes(h.AddKubernetesEnvironment("dev", environments.WithKubeconfig(path)))

	r, in := h.run(), p.In(testenv.Config(t))
	config.Contexts["prod"], config.CurrentContext = config.Contexts[context], "prod"
	config.Clusters[config.Contexts[context].Cluster].Server = "https://127.0.0.1:1"
	testenv.Must(t, clientcmd.WriteToFile(*config, path))
	_, err = in.Create("later", 1)
	testenv.Must(t, err)
	in.AwaitSeen("later", "first:1")
	if r.mustStop(); in.CRD() != nil {
		t.Error("teardown did not reach the cluster that the run began with")
	}
	testenv.ErrorContains(t, h.execute("run"), `"prod"`, "WithContext")
}
