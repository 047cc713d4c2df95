package publish_test

import (
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/publish"
)

// bareOperator has nothing but a pod. Its container's further fields follow.
const bareOperator = `apiVersion: apps/v1
kind: Deployment
metadata: {name: scaffold-controller, namespace: scaffold-system}
spec:
  replicas: 2
  selector: {matchLabels: {app: scaffold}}
  template:
    metadata: {labels: {app: scaffold}}
    spec:
      containers:
        - name: manager
          image: registry.test/scaffold:v3
`

func TestReusedValuesWorkAcrossVersions(t *testing.T) {
	const name = "reused"
	i := installScaffold(t, name, bareOperator+"        - {name: old, image: registry.test/old:v1}\n", "--set", "reused.podLabels.kept=yes")
	i.republish(scaffold(t) + "        - {name: new, image: registry.test/new:v1}\n")
	i.upgrade("--reuse-values")

	certificates := i.certificates(t, name, "reused-webhook-cert")
	mentions(t, certificates[1], "BEGIN CERTIFICATE")
	equal(t, "the CA of conversion", certificates[3], certificates[2])
	spec := must(i.AppsV1().Deployments(name).Get(t.Context(), "reused-controller", get))(t).Spec
	equal(t, "an old value and new defaults", []string{spec.Template.Labels["kept"], spec.Template.Spec.Containers[1].Image},
		[]string{"yes", "registry.test/new:v1"})
	must(i.RbacV1().ClusterRoles().Get(t.Context(), "reused-manager", get))(t)
}

func TestValuesOfAnotherVersionKeepTheirNulls(t *testing.T) {
	rendered := render(t, scaffoldChart(t, bareOperator), values{"valuesDigest": "other", "scaffold": values{"replicas": nil, "lost": true}})
	equal(t, "replicas", rendered.at(scaffoldPod, "spec.replicas"), []any{nil})
}

func TestAWebhookOnSecretsDoesNotBlockItsRelease(t *testing.T) {
	const name = "blocking"
	manifests := strings.NewReplacer(
		"    sideEffects: None\n", "    sideEffects: None\n    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: scaffold-system}}\n",
		"[scaffold.test], apiVersions: [v1], operations: [CREATE], resources: [parts]", `[""], apiVersions: [v1], operations: ["*"], resources: [secrets]`,
	).Replace(scaffold(t))
	i := installScaffold(t, name, manifests, "--set", "global.blocking.certificates=operator")
	mentions(t, i.host.notes.String(), "fails closed and covers Secrets", "blocking.webhooks.skipOwnNamespace=true")
	create := func() error {
		_, err := i.CoreV1().Secrets(name).Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "other"}}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err
	}
	testenv.Eventually(t, "the webhook to refuse other Secrets", func() error {
		if err := create(); err == nil || !strings.Contains(err.Error(), "failed calling webhook") {
			return errors.Join(errors.New("the webhook was not called"), err)
		}
		return nil
	})
	i.upgrade("--reuse-values", "--set", "blocking.webhooks.skipOwnNamespace=true")
	testenv.Eventually(t, "the webhook to skip its namespace", create)
}

// configured is an operator that names one instance of its CRD, and has another as a sample.
const configured = bareOperator + `          args: [--config=main]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: settings.scaffold.test}
spec:
  group: scaffold.test
  names: {kind: Setting, plural: settings}
  scope: Namespaced
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
---
{apiVersion: scaffold.test/v1, kind: Setting, metadata: {name: main}, level: one}
---
{apiVersion: scaffold.test/v1, kind: Setting, metadata: {name: sample}}
`

func settings(t *testing.T, name, namespace string) dynamic.ResourceInterface {
	client := must(dynamic.NewForConfig(testenv.Config(t)))(t)
	return client.Resource(schema.GroupVersionResource{Group: name + ".test", Version: "v1", Resource: "settings"}).Namespace(namespace)
}

func onlySetting(t *testing.T, client dynamic.ResourceInterface) *unstructured.Unstructured {
	t.Helper()
	all := must(client.List(t.Context(), metav1.ListOptions{}))(t).Items
	if len(all) != 1 {
		t.Fatalf("want one Setting, got %v", all)
	}
	return &all[0]
}

func TestTheChartInstallsTheOperatorsConfiguration(t *testing.T) {
	i := installScaffold(t, "configured", configured)
	files := readFolder(t, i.host.output("prod"))
	mentions(t, must(helm.Render(files, "release", "there", nil))(t).Notes, "reads Setting main", "helm upgrade")
	hook := values{"configured": values{"objects": values{"setting-main": values{"hook": true}}}}
	mentions(t, must(helm.Render(files, "release", "there", hook))(t).Hooks, "kind: Setting", "post-install")

	client := settings(t, "configured", "configured")
	testenv.Eventually(t, "an upgrade to find the kind served", func() error {
		i.upgrade()
		_, err := client.Get(t.Context(), "main", get)
		return err
	})
	first := onlySetting(t, client)
	i.republish(strings.Replace(configured, "level: one", "level: two", 1))
	i.upgrade()
	second := onlySetting(t, client)
	equal(t, "the same object, upgraded", []any{second.GetUID(), second.Object["level"]}, []any{first.GetUID(), "two"})

	second.SetAnnotations(nil)
	must(client.Update(t.Context(), second, metav1.UpdateOptions{}))(t)
	i.upgrade()
	equal(t, "one that lost its marks", onlySetting(t, client).GetUID(), first.GetUID())
}

func TestAConfigurationMadeByHandIsLeftAlone(t *testing.T) {
	i := installScaffold(t, "by-hand", strings.Replace(configured, "--config=main", "--other", 1))
	client := settings(t, "by-hand", "by-hand")
	testenv.Eventually(t, "the CRD to be served", func() error {
		_, err := client.Create(t.Context(), &unstructured.Unstructured{Object: values{
			"apiVersion": "by-hand.test/v1", "kind": "Setting", "metadata": values{"name": "main"}, "level": "mine",
		}}, metav1.CreateOptions{})
		return err
	})
	i.republish(configured)
	i.upgrade()
	equal(t, "its level", onlySetting(t, client).Object["level"], "mine")
}

func TestADeployCreatesTheOperatorsConfiguration(t *testing.T) {
	s := newSite(t, "set-up")
	_, rest, _ := strings.Cut(strings.ReplaceAll(configured, "scaffold", "set-up"), "---\n")
	manifests := strings.Replace(unhooked(t, "set-up"), "--level=1", "--config=main", 1) + "---\n" + rest
	for _, level := range []string{"one", "two"} {
		s.edit(s.op, "all.yaml", strings.Replace(manifests, "level: one", "level: "+level, 1))
		must(s.deploy())(t)
		equal(t, "its level", onlySetting(t, settings(t, "set-up", s.namespace)).Object["level"], any(level))
	}

	// A new version of the chart changes a label of nearly every object.
	s.Environments[0].Helm.ChartVersion = "0.2.0"
	changes := s.dryRun(publish.DeploySettings{}).Changes
	if len(changes) == 0 {
		t.Error("a new version changes nothing")
	}
	for _, change := range changes {
		if !change.OnlyVersionLabels {
			t.Errorf("a dry run would show:\n%s", change.Diff)
		}
	}
}
