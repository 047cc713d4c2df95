package embedded_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

func startWith(t *testing.T, option embedded.Option) *environments.Cluster {
	testenv.SkipIfShort(t, "a cluster")
	cluster := must(embedded.AddCluster(testenv.Host{}, "dev", option).Provider().Connect(t.Context(), environments.Request{Name: "dev"}))(t)
	t.Cleanup(func() { testenv.Must(t, cluster.Close(context.Background())) })
	return cluster
}

func podsOf(app string, restart corev1.RestartPolicy) (*metav1.LabelSelector, corev1.PodTemplateSpec) {
	labels := map[string]string{"app": app}
	return &metav1.LabelSelector{MatchLabels: labels}, corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: labels},
		Spec:       corev1.PodSpec{RestartPolicy: restart, Containers: []corev1.Container{{Name: "main", Image: "none"}}},
	}
}

func await(t *testing.T, what string, observe func() (status any, done bool)) {
	t.Helper()
	testenv.Eventually(t, what, func() error {
		if status, done := observe(); !done {
			return fmt.Errorf("got %+v", status)
		}
		return nil
	})
}

func TestSimulatedNodes(t *testing.T) {
	t.Parallel()
	cluster := startWith(t, embedded.WithSimulatedNodes())
	client := clientOf(t, cluster)
	ctx, create, get := t.Context(), metav1.CreateOptions{}, metav1.GetOptions{}
	pods := client.CoreV1().Pods("default")

	t.Run("a Deployment rolls out, rolls over and goes", func(t *testing.T) {
		deployments := client.AppsV1().Deployments("default")
		selector, template := podsOf("web", corev1.RestartPolicyAlways)
		must(deployments.Create(ctx, &appsv1.Deployment{ObjectMeta: named("web"), Spec: appsv1.DeploymentSpec{Replicas: new(int32(2)), Selector: selector, Template: template}}, create))(t)
		settled := func() (any, bool) {
			d := must(deployments.Get(ctx, "web", get))(t)
			return d.Status, d.Status.ObservedGeneration == d.Generation && d.Status.Replicas == 2 && d.Status.UpdatedReplicas == 2 && d.Status.AvailableReplicas == 2
		}
		await(t, "the first pods", settled)
		must(deployments.Patch(ctx, "web", types.JSONPatchType, []byte(`[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":"other"}]`), metav1.PatchOptions{}))(t)
		await(t, "the new pods", settled)
		testenv.Must(t, deployments.Delete(ctx, "web", metav1.DeleteOptions{}))
		await(t, "the pods to go", func() (any, bool) {
			left := must(pods.List(ctx, metav1.ListOptions{LabelSelector: "app=web"}))(t).Items
			return left, len(left) == 0
		})
	})

	t.Run("a StatefulSet gets its claims", func(t *testing.T) {
		sets := client.AppsV1().StatefulSets("default")
		selector, template := podsOf("db", corev1.RestartPolicyAlways)
		must(sets.Create(ctx, &appsv1.StatefulSet{ObjectMeta: named("db"), Spec: appsv1.StatefulSetSpec{
			Replicas: new(int32(2)), Selector: selector, Template: template,
			VolumeClaimTemplates: []corev1.PersistentVolumeClaim{{ObjectMeta: named("data"), Spec: corev1.PersistentVolumeClaimSpec{
				AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
			}}},
		}}, create))(t)
		await(t, "two ready pods", func() (any, bool) {
			status := must(sets.Get(ctx, "db", get))(t).Status
			return status, status.ReadyReplicas == 2
		})
		await(t, "a bound claim", func() (any, bool) {
			status := must(client.CoreV1().PersistentVolumeClaims("default").Get(ctx, "data-db-1", get))(t).Status
			return status, status.Phase == corev1.ClaimBound
		})
		if a, b := must(pods.Get(ctx, "db-0", get))(t).Status.PodIP, must(pods.Get(ctx, "db-1", get))(t).Status.PodIP; a == b {
			t.Errorf("both pods have the address %q", a)
		}
	})

	t.Run("a DaemonSet has one pod", func(t *testing.T) {
		sets := client.AppsV1().DaemonSets("default")
		selector, template := podsOf("agent", corev1.RestartPolicyAlways)
		must(sets.Create(ctx, &appsv1.DaemonSet{ObjectMeta: named("agent"), Spec: appsv1.DaemonSetSpec{Selector: selector, Template: template}}, create))(t)
		await(t, "a ready pod", func() (any, bool) {
			status := must(sets.Get(ctx, "agent", get))(t).Status
			return status, status.NumberReady == 1
		})
	})

	t.Run("a Service has endpoints, which the API server does not dial", func(t *testing.T) {
		_, template := podsOf("served", corev1.RestartPolicyAlways)
		template.Name = "served"
		must(pods.Create(ctx, &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}, create))(t)
		services := client.CoreV1().Services("default")
		must(services.Create(ctx, &corev1.Service{
			ObjectMeta: named("served"), Spec: corev1.ServiceSpec{Selector: template.Labels, Ports: []corev1.ServicePort{{Port: 80}}},
		}, create))(t)
		await(t, "an endpoint", func() (any, bool) {
			found := must(client.DiscoveryV1().EndpointSlices("default").List(ctx, metav1.ListOptions{LabelSelector: "kubernetes.io/service-name=served"}))(t).Items
			return found, len(found) == 1 && len(found[0].Endpoints) == 1
		})
		config := must(cluster.RESTConfig())(t)
		config.NextProtos = []string{"http/1.1"}
		subresource := func(name string) *rest.Request {
			return kubernetes.NewForConfigOrDie(config).CoreV1().RESTClient().Post().Namespace("default").Resource("pods").Name("served").SubResource(name).
				SetHeader("Connection", "Upgrade").SetHeader("Upgrade", "SPDY/3.1")
		}
		for name, request := range map[string]rest.ResponseWrapper{
			"logs":         pods.GetLogs("served", &corev1.PodLogOptions{}),
			"exec":         subresource("exec").Param("command", "true").Param("stdout", "true"),
			"port-forward": subresource("portforward"),
			"proxy":        pods.ProxyGet("http", "served", "80", "/", nil),
		} {
			if answer, err := request.DoRaw(ctx); err == nil || !strings.Contains(string(answer), "runs no containers") {
				t.Errorf("%s gave %v: %s", name, err, answer)
			}
		}
	})

	t.Run("a CronJob's Job succeeds", func(t *testing.T) {
		crons := client.BatchV1().CronJobs("default")
		_, template := podsOf("task", corev1.RestartPolicyNever)
		must(crons.Create(ctx, &batchv1.CronJob{ObjectMeta: named("task"), Spec: batchv1.CronJobSpec{
			Schedule: "@every 2s", JobTemplate: batchv1.JobTemplateSpec{Spec: batchv1.JobSpec{Completions: new(int32(2)), Template: template}},
		}}, create))(t)
		await(t, "a success", func() (any, bool) {
			status := must(crons.Get(ctx, "task", get))(t).Status
			return status, status.LastSuccessfulTime != nil
		})
	})
}

func TestOwnerReferenceEnforcement(t *testing.T) {
	t.Parallel()
	// blockOwner is done by someone who may create ConfigMaps, and may not update their finalizers.
	blockOwner := func(cluster *environments.Cluster) error {
		ctx, admin, create := t.Context(), clientOf(t, cluster), metav1.CreateOptions{}
		must(admin.RbacV1().RoleBindings("default").Create(ctx, &rbacv1.RoleBinding{
			ObjectMeta: named("maker"), RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "edit"}, Subjects: []rbacv1.Subject{{Kind: "User", Name: "maker"}},
		}, create))(t)
		config := must(cluster.RESTConfig())(t)
		config.Impersonate.UserName = "maker"
		maps := kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps("default")
		var owner *corev1.ConfigMap
		testenv.Eventually(t, "the binding to hold", func() (err error) {
			owner, err = maps.Create(ctx, &corev1.ConfigMap{ObjectMeta: named("blocked")}, create)
			return err
		})
		child := &corev1.ConfigMap{ObjectMeta: named("blocker")}
		child.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, corev1.SchemeGroupVersion.WithKind("ConfigMap"))}
		_, err := maps.Create(ctx, child, create)
		return err
	}
	testenv.Must(t, blockOwner(testenv.Cluster(t)))
	testenv.ErrorContains(t, blockOwner(startWith(t, embedded.WithOwnerReferenceEnforcement())), "cannot set blockOwnerDeletion")
}
