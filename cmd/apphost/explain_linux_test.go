package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
	"github.com/operatorhost/operatorhost/runmode"
)

func TestExplain(t *testing.T) {
	t.Parallel()
	p := widget.New(t).WithWebhooks()
	p.Write("deploy/secret.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: token}, stringData: {token: open-sesame}}")
	p.Edit("deploy/operator.yaml", "env:\n", "env:\n        - {name: TOKEN, valueFrom: {secretKeyRef: {name: token, key: token}}}\n"+
		"        - {name: OTHER, valueFrom: {configMapKeyRef: {name: elsewhere, key: k}}}\n")
	// With this kubeconfig, a connection would fail.
	nowhere := []string{"KUBECONFIG=" + t.TempDir()}
	shown := startWith(t, p.Dir, nowhere, "explain", "--context=absent", "--env=GOMEMLIMIT=1073741824").expect(0,
		"main package: .", "--main or WithMain", "GOMEMLIMIT=1073741824", "TOKEN=<from the Secret token>", "OTHER=<from the ConfigMap elsewhere>",
		"--health-probe-bind-address is 127.0.0.1:<port for 8081>, where the pod has :8081", "--config=<root>/etc/widget/settings.txt")
	if strings.Contains(shown.out.String(), "open-sesame") {
		t.Error("the Secret's value is shown")
	}

	var result struct{ Operators []runmode.Explanation }
	testenv.Must(t, json.Unmarshal([]byte(startWith(t, p.Dir, nowhere, "explain", "--json").expect(0).out.String()), &result))
	for _, subject := range []project.Subject{project.MainPackage, project.Manifests, project.Workload, project.Container, project.ImageLayout} {
		complete := func(i project.Inference) bool {
			return i.Subject == subject && i.Value != "" && i.Evidence != "" && i.Override != ""
		}
		if !slices.ContainsFunc(result.Operators[0].Inferences, complete) {
			t.Errorf("no %s among %+v", subject, result.Operators[0].Inferences)
		}
	}

	p.Write("broken.go", "package main\n\nvar _ = missing\n")
	startWith(t, p.Dir, nowhere, "explain").expect(1, "manifests: deploy", "undefined: missing")
}

// ownCertificates is an operator's start, with an authority of its own.
const ownCertificates = `package main

import (
	"log"
	"os"
	"time"
)

func init() {
	if len(os.Args) > 1 && os.Args[1] == "--help" {
		return
	}
	api, namespace := connect(), "/namespaces/"+os.Getenv("POD_NAMESPACE")
	for _, err := range []error{
		api.do("GET", "/apis/apps/v1"+namespace+"/deployments/"+"controller", "", nil),
		api.do("PATCH", "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/example-system", "{}", nil),
		api.do("PATCH", "/api/v1"+namespace+"/secrets/webhook-cert", ` + "`" + `{"stringData":{"ca.crt":"mine"}}` + "`" + `, nil),
	} {
		if err != nil {
			log.Fatal(err)
		}
	}
	for mounted := []byte{}; string(mounted) != "mine"; time.Sleep(10 * time.Millisecond) {
		mounted, _ = os.ReadFile(os.Getenv("WEBHOOK_CERT_DIR") + "/ca.crt")
	}
}
`

func TestAnOperatorThatManagesItsOwnCertificates(t *testing.T) {
	t.Parallel()
	in := widget.New(t).WithWebhooks().In(testenv.Config(t))
	in.Write("own.go", ownCertificates)
	in.Write("deploy/secret.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: webhook-cert}}")
	in.Edit("deploy/operator.yaml", "rules:\n", "rules:\n- {apiGroups: [apps], resources: [deployments], verbs: [get]}\n"+
		"- {apiGroups: [admissionregistration.k8s.io], resources: [validatingwebhookconfigurations], verbs: [patch]}\n")
	in.Edit("deploy/operator.yaml", "volumeMounts: [", "volumeMounts: [{name: cert, mountPath: /tmp/k8s-webhook-server/serving-certs}, ")
	in.Edit("deploy/operator.yaml", "volumes: [", "volumes: [{name: cert, secret: {secretName: webhook-cert}}, ")
	// The fixture's webhook server listens on all interfaces.
	start(t, in.Dir, "run", "--context", "SHARED", "--webhooks", "--seed", "seed.yaml", "--", "true").
		expect(0, "idle stand-in for Deployment controller, since own.go:", "Changed for widget as a local process: ", "of all interfaces")
	for _, left := range []string{"deployments.v1.apps", "validatingwebhookconfigurations.v1.admissionregistration.k8s.io"} {
		if names := namesOf(t, in, left); strings.Contains(names, in.Namespace) {
			t.Errorf("the run left %s: %s", left, names)
		}
	}
}

func namesOf(t *testing.T, in widget.In, name string) (names string) {
	resource, _ := schema.ParseResourceArg(name)
	list, err := in.Client.Resource(*resource).List(t.Context(), metav1.ListOptions{})
	testenv.Must(t, err)
	for _, o := range list.Items {
		names += o.GetNamespace() + "/" + o.GetName() + " "
	}
	return names
}

func TestAFailedStartShowsTheLikelyCause(t *testing.T) {
	t.Parallel()
	p := widget.New(t)
	p.Edit("deploy/operator.yaml", "--config=/etc/widget/settings.txt", "--config=/shared/settings.txt")
	p.Edit("deploy/operator.yaml", "volumeMounts: [", "volumeMounts: [{name: shared, mountPath: /shared}, ")
	p.Edit("deploy/operator.yaml", "volumes: [", "initContainers: [{name: fetch, image: x, volumeMounts: [{name: shared, mountPath: /out}]}]\n"+
		"      volumes: [{name: shared, emptyDir: {}}, ")
	start(t, p.Dir, "run", "--context", "SHARED", "--", "true").expect(1, "Likely cause: --config names /shared/settings.txt", `"fetch"`, "--arg=--config=")
}

// ownPod is a start that needs the operator's pod.
const ownPod = `package main

import (
	"log"
	"os"

	// import
)

func init() {
	if len(os.Args) > 1 && os.Args[1] == "--help" {
		return
	}
	if err := connect().do("GET", "/api/v1/namespaces/"+os.Getenv("POD_NAMESPACE")+"/pods/"+os.Getenv("POD_NAME"), "", nil); err != nil {
		// These are the API server's words, which the fixture's client drops.
		log.Fatalf("%v: pods %q not found", err, os.Getenv("POD_NAME"))
	}
}
`

func TestAnOperatorThatLooksUpItsPod(t *testing.T) {
	t.Parallel()
	in := widget.New(t).In(testenv.Config(t))
	in.Edit("deploy/operator.yaml", "env:\n", "env:\n        - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}\n")
	in.Write("own.go", ownPod)
	start(t, in.Dir, "run", "--context", "SHARED", "--", "true").expect(1, "Likely cause: it looks up its own pod", "--in-pod")

	// An empty package stands in for the library, of which only the path counts.
	in.Write("operator-lib/leader/leader.go", "package leader\n")
	in.Edit("own.go", "// import", fmt.Sprintf("_ %q", gobuild.ModulePath(in.Dir)+"/operator-lib/leader"))
	start(t, in.Dir, "run", "--context", "SHARED", "--", "true").expect(0, "idle stand-in for Pod controller-local, since own.go imports")
	if names := namesOf(t, in, "pods.v1."); strings.Contains(names, in.Namespace) {
		t.Errorf("the run left a pod: %s", names)
	}
}
