package publish_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/internal/backup"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/publish"
)

// otherKinds have the fields that only that kind of workload has.
var otherKinds = map[string]string{
	"StatefulSet": "replicas: 1\n  serviceName: peers\n  volumeClaimTemplates:\n" +
		"  - {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}",
	"DaemonSet": "updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 2}}",
}

func runningAs(kind, name, namespace string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: op, namespace: %[3]s}}
---
apiVersion: apps/v1
kind: %[1]s
metadata: {name: %[2]s, namespace: %[3]s}
spec:
  %[4]s
  selector: {matchLabels: {app.kubernetes.io/name: %[3]s}}
  template:
    metadata: {labels: {app.kubernetes.io/name: %[3]s}}
    spec:
      serviceAccountName: op
      containers: [{name: manager, image: "op:1", env: [{name: POD_NAMESPACE, value: fixed}]}]
`, kind, name, namespace, otherKinds[kind])
}

func TestPublishingOtherWorkloads(t *testing.T) {
	for kind := range otherKinds {
		t.Run(kind, func(t *testing.T) {
			h, manifests := newHost(t), runningAs(kind, "op", "there")
			h.add("op", manifests, offline("prod"))
			h.add("plain", manifests, nil, publish.KeepServiceAccount())
			chart, want := h.publish("prod"), parse(t, manifests)
			file := strings.ToLower(kind) + "-op.yaml"
			equal(t, "the plain workload", parse(t, string(readFolder(t, h.output("plain"))[file]))[kind+" op"], want[kind+" op"])

			want[kind+" op"]["metadata"].(values)["annotations"] = values{"operatorhost.dev/operator": "op"}
			equal(t, "the chart's objects", render(t, chart, nil), want)
			changed := render(t, chart, values{"op": values{"image": values{"tag": "2"}}})
			equal(t, "the image", changed.at(kind+" op", "spec.template.spec.containers.*.image"), []any{"op:2"})
			equal(t, "replicas is a value", strings.Contains(string(chart["values.yaml"]), "replicas:"), kind == "StatefulSet")
			mentions(t, string(chart["templates/NOTES.txt"]), "logs "+strings.ToLower(kind)+"/op")
		})
	}
}

// Kubernetes' own controllers run here, so a rollout and its undoing are real.
func TestDeployingOtherWorkloads(t *testing.T) {
	testenv.SkipIfShort(t, "a cluster")
	t.Parallel()
	provider := embedded.AddCluster(testenv.Host{}, "nodes", embedded.WithSimulatedNodes()).Provider()
	cluster := must(provider.Connect(t.Context(), environments.Request{Name: "nodes"}))(t)
	t.Cleanup(func() { check(t, cluster.Close(context.Background())) })
	cluster.LoadImage = func(context.Context, string) error { return nil }
	config := must(cluster.RESTConfig())(t)

	for kind := range otherKinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := &site{host: newHost(t), namespace: strings.ToLower(kind), kube: kubernetes.NewForConfigOrDie(config), dynamic: dynamic.NewForConfigOrDie(config)}
			s.op = s.add("op", runningAs(kind, "op", s.namespace), environments.New("test", lent(*cluster)))
			runs := func(prefix string) {
				t.Helper()
				testenv.Eventually(t, "one ready pod of "+prefix, func() error {
					pods := must(s.kube.CoreV1().Pods(s.namespace).List(t.Context(), metav1.ListOptions{}))(t).Items
					if len(pods) != 1 || !strings.HasPrefix(pods[0].Name, prefix) || len(pods[0].Spec.ReadinessGates) > 0 {
						return errors.New("there are other pods")
					}
					return nil
				})
			}
			s.kubectlApply("{apiVersion: v1, kind: Namespace, metadata: {name: " + s.namespace + "}}\n---\n" + runningAs(kind, "old", s.namespace))
			runs("old-")
			settings := publish.DeploySettings{Images: []string{"r.test/op:1"}, TakeOwnership: true}
			must(s.deployWith(settings))(t)
			mentions(t, s.notes.String(), "scaled to 0:\n  "+kind+" old")
			runs("op-")

			s.op.Configure = []func(*appsv1.Deployment){func(d *appsv1.Deployment) {
				d.Spec.Template.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: "a.test/never"}}
			}}
			settings.Timeout = 3 * time.Second
			_, err := s.deployWith(settings)
			fails(t, err, "the "+kind+" op has not finished its rollout", kind+" op has 0 of 1 pods available", "rolled back to revision 1")
			runs("op-")

			check(t, s.destroy())
			saved := must(filepath.Glob(filepath.Join(s.StateDir, "saved", "test.*")))(t)
			store := backup.Store{StateDir: s.StateDir, Environment: "test", Clients: must(kube.NewClients(config))(t), Progress: s.Progress}
			must(store.Restore(t.Context(), must(backup.Open(saved[0]))(t)))(t)
			runs("old-")
		})
	}
}
