package publish_test

import (
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/helm/helmmark"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
	"github.com/operatorhost/operatorhost/publish"
)

// testTakeoverOnKind adopts what "kubectl apply -k" installed, with a certificate of its own.
func testTakeoverOnKind(t *testing.T, cluster *environments.Cluster, config *rest.Config) {
	h, p, ctx := newHost(t), widget.New(t).WithWebhooks(), t.Context()
	kube, in, kubectl := must(kubernetes.NewForConfig(config))(t), p.In(config), program(t, "kubectl", cluster)
	p.Edit("deploy/operator.yaml", "--leader-elect, ", "")
	p.Edit("deploy/operator.yaml", "port: 8081}", "port: 8081}, periodSeconds: 1")
	h.Operators = []*model.Operator{{
		Name:    "widget",
		Source:  model.Source{Name: "widget", Dir: p.Dir, Manifests: []string{filepath.Join(p.Dir, "deploy")}, CacheDir: t.TempDir()},
		Publish: []*model.Publish{{Environment: h.declare(environments.New("kind", lent(*cluster)))}},
	}}
	// A deploy that fails at once is the quickest way to have the operator's image in the node.
	image := h.dryRun(publish.DeploySettings{}).Images["widget"]
	_, err := h.deployWith(publish.DeploySettings{Timeout: 1})
	fails(t, err, "The install was undone")

	certificate, key, err := cert.GenerateSelfSignedCertKey("webhook."+p.Namespace+".svc", nil, nil)
	check(t, err)
	p.Write("old/tls.crt", string(certificate))
	p.Write("old/tls.key", string(key))
	trusting := strings.NewReplacer("clientConfig: {", "clientConfig: {caBundle: "+base64.StdEncoding.EncodeToString(certificate)+", ")
	for _, name := range []string{"crd.yaml", "operator.yaml", "webhooks.yaml"} {
		p.Write("old/"+name, trusting.Replace(p.Read("deploy/"+name)))
	}
	repository, tag, _ := strings.Cut(image, ":")
	p.Write("old/kustomization.yaml", fmt.Sprintf(oldKustomization, repository, tag))
	kubectl("apply", "-k", filepath.Join(p.Dir, "old"))
	kubectl("rollout", "status", "deployment/controller", "--namespace", p.Namespace, "--timeout=2m")
	testenv.Eventually(t, "the old webhooks to answer", func() error {
		_, err := in.Create("kept", 5)
		return err
	})
	in.AwaitSeen("kept", "first:5")
	kept := must(in.Widgets("v1").Get(ctx, "kept", get))(t)
	converts := func() error {
		converted, err := in.Widgets("v2").Get(ctx, "kept", get)
		if err == nil {
			equal(t, "the converted spec", converted.Object["spec"], any(values{"width": int64(5)}))
			equal(t, "the custom resource", must(in.Widgets("v1").Get(ctx, "kept", get))(t), kept)
		}
		return err
	}
	check(t, converts())

	failing := publish.DeploySettings{TakeOwnership: true, Images: []string{"apphost.local/absent:v1"}, Set: []string{"widget.image.pullPolicy=Never"}}
	_, err = h.deployWith(failing)
	fails(t, err, "ErrImageNeverPull", "What was there has been put back")
	testenv.Eventually(t, "the old conversion webhook", converts)
	equal(t, "the CRD's release", helmmark.ReleaseOf(in.CRD()).Name, "")

	must(h.deployWith(takeOwnership))(t)
	check(t, converts())
	equal(t, "the defaulted spec", must(in.Create("new", 0))(t).Object["spec"], any(values{"size": int64(7)}))
	deployment := must(kube.AppsV1().Deployments(p.Namespace).Get(ctx, "controller", get))(t)
	equal(t, "the releases", []string{helmmark.ReleaseOf(in.CRD()).Name, helmmark.ReleaseOf(deployment).Name}, []string{"widget", "widget"})
}

const oldKustomization = `resources: [crd.yaml, operator.yaml, webhooks.yaml]
images: [{name: widget, newName: %q, newTag: %q}]
secretGenerator: [{name: old-certificate, namespace: example-system, files: [tls.crt, tls.key]}]
patches:
- target: {kind: Deployment}
  patch: |
    - {op: add, path: /spec/template/spec/containers/0/imagePullPolicy, value: Never}
    - {op: add, path: /spec/template/spec/containers/0/volumeMounts/-, value: {name: old, mountPath: /tmp/k8s-webhook-server/serving-certs}}
    - {op: add, path: /spec/template/spec/volumes/-, value: {name: old, secret: {secretName: old-certificate}}}
`
