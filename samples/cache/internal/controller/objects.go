package controller

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	meta "k8s.io/client-go/applyconfigurations/meta/v1"

	cachev1 "github.com/operatorhost/operatorhost/samples/cache/api/v1"
)

const redisPort = 6379

func labels(cache *cachev1.Cache) map[string]string {
	return map[string]string{"cache.operatorhost.dev/name": cache.Name}
}

func ownedBy(cache *cachev1.Cache) *meta.OwnerReferenceApplyConfiguration {
	return meta.OwnerReference().WithAPIVersion(cachev1.GroupVersion.String()).WithKind("Cache").
		WithName(cache.Name).WithUID(cache.UID).WithController(true)
}

// service is headless, which gives each pod a name of its own.
func service(cache *cachev1.Cache) *core.ServiceApplyConfiguration {
	return core.Service(cache.Name, cache.Namespace).WithOwnerReferences(ownedBy(cache)).WithSpec(core.ServiceSpec().
		WithClusterIP(corev1.ClusterIPNone).WithSelector(labels(cache)).WithPorts(core.ServicePort().WithPort(redisPort)))
}

func statefulSet(cache *cachev1.Cache, image string) *apps.StatefulSetApplyConfiguration {
	probe := core.Probe().WithPeriodSeconds(1).WithTCPSocket(core.TCPSocketAction().WithPort(intstr.FromInt32(redisPort)))
	server := core.Container().WithName("redis").WithImage(image).WithReadinessProbe(probe).
		WithCommand("redis-server", "--protected-mode", "no", "--save", "")
	return apps.StatefulSet(cache.Name, cache.Namespace).WithOwnerReferences(ownedBy(cache)).WithSpec(apps.StatefulSetSpec().
		WithServiceName(cache.Name).WithReplicas(cache.Spec.Servers).WithSelector(meta.LabelSelector().WithMatchLabels(labels(cache))).
		WithTemplate(core.PodTemplateSpec().WithLabels(labels(cache)).WithSpec(core.PodSpec().WithContainers(server))))
}
