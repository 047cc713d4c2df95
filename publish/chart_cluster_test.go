package publish_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/bits"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

func clientWithNamespaces(t *testing.T, names ...string) kubernetes.Interface {
	config := testenv.Config(t)
	config.QPS = -1
	kube := must(kubernetes.NewForConfig(config))(t)
	for _, name := range names {
		must(kube.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{}))(t)
	}
	return kube
}

// pairwise returns rows in which every two of up to 35 switches take all four settings.
func pairwise(switches int) [][]bool {
	rows := make([][]bool, 8)
	for column := uint(0); len(rows[0]) < switches; column++ {
		if column < 1<<7 && bits.OnesCount(column) == 4 {
			for i := range rows {
				rows[i] = append(rows[i], column>>i&1 == 1)
			}
		}
	}
	return rows
}

func TestSwitchesPassServerSideValidation(t *testing.T) {
	t.Parallel()
	clientWithNamespaces(t, "switches", "switches-watched")
	config := testenv.Config(t)
	config.QPS = -1
	client := must(dynamic.NewForConfig(config))(t)
	// The longest operator name gives the longest names that the chart makes up.
	name, release := "0"+strings.Repeat("o", 62), strings.Repeat("r", 53)
	validated := map[string]bool{}
	for _, manifests := range []string{scaffold(t), scaffoldWithExtras(t)} {
		h := newHost(t)
		h.add(name, manifests, offline("prod"))
		files := h.publish("prod")
		for _, mode := range []string{"generated", "cert-manager", "operator"} {
			for _, on := range pairwise(11) {
				own := values{
					"rbac": values{"create": on[0]}, "serviceAccount": values{"create": on[1]},
					"metrics":       values{"service": values{"enabled": on[2]}, "serviceMonitor": values{"enabled": on[3]}},
					"networkPolicy": values{"enabled": on[4]}, "podDisruptionBudget": values{"enabled": on[5]},
				}
				if on[6] {
					own["watchNamespaces"] = []any{"switches-watched", "switches"}
				}
				if on[7] {
					own["clusterPrefix"] = strings.Repeat("p", 63)
				}
				if on[8] {
					own["labels"], own["annotations"], own["extraEnv"] = values{"a": 1}, values{"b": true}, []any{values{"name": "SCOPE", "value": 2}}
				}
				all := values{name: own, "crds": values{"enabled": on[9], "keep": on[10]}, "global": values{name: values{"certificates": mode}}}
				for _, o := range must(manifest.Parse([]byte(must(helm.Render(files, release, "switches", all))(t).Manifest), "chart"))(t) {
					// The cluster has neither cert-manager nor Prometheus Operator.
					text := string(must(json.Marshal(o.Object))(t))
					if group := o.GroupKind().Group; validated[text] || group == "cert-manager.io" || group == "monitoring.coreos.com" {
						continue
					}
					validated[text] = true
					resource, _ := meta.UnsafeGuessKindToResource(o.GroupVersionKind())
					if _, err := client.Resource(resource).Namespace(o.GetNamespace()).Patch(t.Context(), o.GetName(), types.ApplyPatchType, []byte(text),
						metav1.PatchOptions{FieldManager: "test", FieldValidation: "Strict", DryRun: []string{metav1.DryRunAll}}); err != nil {
						t.Fatalf("%s with %v: %v", o, all, err)
					}
				}
			}
		}
	}
}

// installed is the scaffold under another name, managed by the Helm program.
type installed struct {
	kubernetes.Interface
	host    *host
	upgrade func(args ...string)
	crd     dynamic.ResourceInterface
}

func installScaffold(t *testing.T, name, manifests string, args ...string) installed {
	t.Parallel()
	run := program(t, "helm", testenv.Cluster(t))
	h := newHost(t)
	h.add(name, strings.ReplaceAll(manifests, "scaffold", name), offline("prod"))
	h.publish("prod")
	run("lint", "--strict", "--with-subcharts", h.output("prod"))
	i := installed{host: h, Interface: clientWithNamespaces(t, name), crd: must(dynamic.NewForConfig(testenv.Config(t)))(t).Resource(crdResource)}
	i.upgrade = func(args ...string) {
		run(append([]string{"upgrade", "--install", name, h.output("prod"), "--namespace", name}, args...)...)
	}
	i.upgrade(args...)
	return i
}

// republish writes the chart again, from other manifests.
func (i installed) republish(manifests string) {
	op := i.host.Operators[0]
	i.host.edit(op, "all.yaml", strings.ReplaceAll(manifests, "scaffold", op.Name))
	i.host.publish("prod")
}

// certificates returns the key, the certificate, and the caBundles of admission and conversion.
func (i installed) certificates(t *testing.T, name, secret string) []string {
	data := must(i.CoreV1().Secrets(name).Get(t.Context(), secret, get))(t).Data
	webhooks := must(i.AdmissionregistrationV1().ValidatingWebhookConfigurations().Get(t.Context(), name+"-validation", get))(t)
	conversion, _, _ := unstructured.NestedString(must(i.crd.Get(t.Context(), "parts."+name+".test", get))(t).Object, "spec", "conversion", "webhook", "clientConfig", "caBundle")
	return []string{string(data["tls.key"]), string(data["tls.crt"]), strings.Trim(string(must(json.Marshal(webhooks.Webhooks[0].ClientConfig.CABundle))(t)), `"`), conversion}
}

func TestUpgradesKeepGeneratedCertificates(t *testing.T) {
	i := installScaffold(t, "stable", scaffold(t))
	before := i.certificates(t, "stable", "stable-webhook-cert")
	mentions(t, before[1], "BEGIN CERTIFICATE")
	equal(t, "the CA of conversion", before[3], before[2])

	i.upgrade("--set", "stable.image.tag=20240101,stable.podLabels.on=true,stable.extraEnv[0].name=N,stable.extraEnv[0].value=1.10,stable.extraArgs={007,8}")
	equal(t, "the certificates", i.certificates(t, "stable", "stable-webhook-cert"), before)
	template := must(i.AppsV1().Deployments("stable").Get(t.Context(), "stable-controller", get))(t).Spec.Template
	c := template.Spec.Containers[0]
	equal(t, "the strings", append(c.Args[1:], c.Image, template.Labels["on"], c.Env[len(c.Env)-1].Value), []string{"007", "8", "registry.test/stable:20240101", "true", "1.10"})
}

func TestUpgradesLeaveWhatOthersWrote(t *testing.T) {
	i := installScaffold(t, "rotated", scaffold(t)+rotatorSecret)
	ca := render(t, scaffoldChart(t, scaffold(t)), nil).caBundles()[0]
	patch := func(format string) []byte { return fmt.Appendf(nil, format, ca) }
	rotator := metav1.PatchOptions{FieldManager: "rotator"}
	must(i.CoreV1().Secrets("rotated").Patch(t.Context(), "rotated-cert", types.MergePatchType, patch(`{"data": {"tls.crt": %[1]q, "tls.key": %[1]q}}`), rotator))(t)
	must(i.AdmissionregistrationV1().ValidatingWebhookConfigurations().Patch(t.Context(), "rotated-validation", types.JSONPatchType,
		patch(`[{"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": %q}]`), rotator))(t)
	must(i.crd.Patch(t.Context(), "parts.rotated.test", types.MergePatchType, patch(`{"spec": {"conversion": {"webhook": {"clientConfig": {"caBundle": %q}}}}}`), rotator))(t)
	aggregated := func() error {
		if len(must(i.RbacV1().ClusterRoles().Get(t.Context(), "rotated-aggregate", get))(t).Rules) == 0 {
			return errors.New("the aggregated role has no rules")
		}
		return nil
	}
	testenv.Eventually(t, "aggregation", aggregated)

	before := i.certificates(t, "rotated", "rotated-cert")
	i.upgrade("--set", "rotated.labels.changed=yes")
	equal(t, "the certificates", i.certificates(t, "rotated", "rotated-cert"), before)
	check(t, aggregated())
}

func TestWatchedNamespacesNarrowThePermissions(t *testing.T) {
	i := installScaffold(t, "narrow", scaffold(t)+rotatorSecret)
	clientWithNamespaces(t, "narrow-a", "404")
	i.upgrade("--set", "narrow.watchNamespaces={narrow-a,404},narrow.clusterPrefix=one,narrow.serviceAccount.name=other")
	env := must(i.AppsV1().Deployments("narrow").Get(t.Context(), "narrow-controller", get))(t).Spec.Template.Spec.Containers[0].Env
	equal(t, "what it watches", env[0], corev1.EnvVar{Name: "WATCH_NAMESPACE", Value: "narrow-a,404"})
	for place, want := range map[string]bool{"pods/narrow-a": true, "pods/404": true, "pods/narrow": true, "nodes/": true, "pods/default": false, "pods/": false} {
		resource, namespace, _ := strings.Cut(place, "/")
		testenv.Eventually(t, "the permission for "+place, func() error {
			review := must(i.AuthorizationV1().SubjectAccessReviews().Create(t.Context(), &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
				User: "system:serviceaccount:narrow:other", ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "list", Resource: resource, Namespace: namespace},
			}}, metav1.CreateOptions{}))(t)
			if review.Status.Allowed != want {
				return fmt.Errorf("allowed is %t", !want)
			}
			return nil
		})
	}
}
