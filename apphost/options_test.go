package apphost_test

import (
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
	"github.com/operatorhost/operatorhost/runmode"
)

func TestBuildAndProcessOptions(t *testing.T) {
	t.Parallel()
	p, h := widget.New(t).WithWebhooks(), newHost(t)
	p.Write("tagged.go", "//go:build special\n\npackage main\n\nfunc init() { println(\"tagged build\") }\n")
	p.Write("hack/local.txt", "local")
	h.AddOperator("widget", p.Dir).
		WithBuildTags("special").WithLDFlags("-X main.stamp=v9").WithSubcommand("serve").WithEnv("WIDGET_SUBCOMMAND", "serve").
		RunWithKubernetes(h.shared(),
			runmode.WithWorkingDir("hack"), runmode.WithFile("/etc/widget/settings.txt", "hack/local.txt"),
			runmode.WithEnv("GREETING", runmode.CertDir), runmode.WithArgs("--webhook-port="+runmode.WebhookPort))
	h.run()
	testenv.Contains(t, h.log.String(), "tagged build", "stamp=v9", "serving-certs settings=local dir="+filepath.Join(p.Dir, "hack"))
	checkWebhooks(t, p.In(testenv.Config(t)), "first")
	p.Write("hack/local.txt", "saved")
	h.log.Await(t, "settings=saved")
}

func TestThirdPartyCRDsAndFilters(t *testing.T) {
	t.Parallel()
	p := widget.New(t)
	crd := func(kind string) string {
		return strings.NewReplacer("widgets", strings.ToLower(kind)+"s", "Widget", kind).Replace(p.Read("deploy/crd.yaml"))
	}
	p.Write("go.mod", p.Read("go.mod")+"\nrequire example.test/other v0.0.0\n\nreplace example.test/other => ./other\n")
	p.Write("other/go.mod", "module example.test/other\n")
	p.Write("other/crds/all.yaml", crd("Bolt")+"---\n"+crd("Nut"))
	p.Write("hack/gear.yaml", crd("Gear"))
	p.Write("hack/excluded.yaml", strings.ReplaceAll(crd("Cog"), p.Group, "elsewhere."+p.Group+".net"))
	h, in := hostFor(t, p, runmode.WithPersistentCRDs(), runmode.WithFileText("/etc/widget/settings.txt", "spelled"),
		runmode.WithCRDsFromModule(p.Group+"/other", "crds"), runmode.WithCRDs("hack"),
		runmode.IncludeCRDs("*."+p.Group), runmode.ExcludeCRDs("nuts.*", "typo"))
	in.Apply("hack/gear.yaml")
	p.Edit("hack/gear.yaml", "size:", "teeth:")
	testenv.Must(t, h.execute("run", "--", "true"))
	testenv.Contains(t, h.log.String(), `the pattern "typo" matches no CRD`, "settings=spelled")

	list, err := in.Client.Resource(ownership.CRDs).List(t.Context(), metav1.ListOptions{})
	testenv.Must(t, err)
	var got []string
	for _, crd := range list.Items {
		if plural, _, ours := strings.Cut(crd.GetName(), "."+p.Group); ours && crd.GetGeneration() == 1 {
			got = append(got, plural)
		}
	}
	if want := "bolts gears widgets"; strings.Join(got, " ") != want {
		t.Errorf("the CRDs that are there and were never updated are %v, want %s", got, want)
	}
}

func TestFinalizersOnStop(t *testing.T) {
	t.Parallel()
	h, in := hostFor(t, widget.New(t).WithWebhooks(), runmode.WithFinalizersOnStop(), runmode.WithSeed("seed.yaml"))
	r := h.run()
	in.AwaitSeen("seeded", "first:3")
	r.mustStop()
	if log := h.log.String(); !strings.Contains(log, "[widget] finalized seeded") || strings.Contains(log, "skipped") || in.CRD() != nil {
		t.Error("the finalizer did not run")
	}
}

func TestFinalizersOnStopHaveADeadline(t *testing.T) {
	t.Parallel()
	p := widget.New(t)
	p.Edit("main.go", "if held &&", "if false &&")
	h, in := hostFor(t, p, runmode.WithFinalizerDeadline(300*time.Millisecond), runmode.WithSeed("seed.yaml"))
	r := h.run()
	in.AwaitSeen("seeded", "first:3")
	if r.mustStop(); in.CRD() != nil {
		t.Error("the CRD was left")
	}
	testenv.Contains(t, h.log.String(), "not done within 300ms", "skipped the finalizers")
}

func TestStubbornOperatorAndItsChildAreKilled(t *testing.T) {
	t.Parallel()
	address := testenv.FreeAddress(t)
	h := newHost(t)
	h.AddOperator("widget", widget.New(t).Dir).WithGracePeriod(time.Second).
		RunWithKubernetes(h.shared(), runmode.WithEnv("WIDGET_STUBBORN_CHILD", address))
	r := h.run()
	testenv.Eventually(t, "the child to listen", func() error {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			err = conn.Close()
		}
		return err
	})
	r.mustStop()
	testenv.Contains(t, h.log.String(), "did not stop within its grace period of 1s")
	testenv.Eventually(t, "its port to be free", func() error {
		l, err := net.Listen("tcp", address)
		if err == nil {
			err = l.Close()
		}
		return err
	})
}
