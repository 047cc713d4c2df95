package check

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

// pods returns the pods that the objects make in a namespace.
func (in Install) pods(namespace string) []*corev1.PodTemplateSpec {
	var pods []*corev1.PodTemplateSpec
	if namespace == in.Namespace {
		pods = append(pods, in.Pod)
	}
	for _, o := range in.Objects {
		templates := manifest.Maps(o.Object, "spec", "template")
		if o.GetKind() == "Pod" {
			templates = append(templates, o.Object)
		}
		for _, template := range templates {
			pod := &corev1.PodTemplateSpec{}
			if o.GetNamespace() == namespace && runtime.DefaultUnstructuredConverter.FromUnstructured(template, pod) == nil {
				pods = append(pods, pod)
			}
		}
	}
	return pods
}

func (in Install) idleServices() (found []string) {
	for _, service := range typed[corev1.Service](in.Objects, manifest.Service) {
		if len(service.Spec.Selector) == 0 {
			continue
		}
		selector := labels.SelectorFromSet(service.Spec.Selector)
		pods := slices.DeleteFunc(in.pods(service.Namespace), func(pod *corev1.PodTemplateSpec) bool { return !selector.Matches(labels.Set(pod.Labels)) })
		if len(pods) == 0 {
			found = append(found, fmt.Sprintf("%s selects %s", service.Name, selector))
			continue
		}
		for _, port := range service.Spec.Ports {
			if target := port.TargetPort; target.Type == intstr.String && target.StrVal != "" && !hasPort(pods, target.StrVal) {
				found = append(found, fmt.Sprintf("%s targets a port named %s", service.Name, target.StrVal))
			}
		}
	}
	return found
}

func hasPort(pods []*corev1.PodTemplateSpec, name string) bool {
	for _, pod := range pods {
		for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			if slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool { return p.Name == name }) {
				return true
			}
		}
	}
	return false
}

func (in Install) missingServices() (found []string) {
	for _, o := range in.Objects {
		for _, ref := range manifest.ServiceReferences(o) {
			namespace, _ := ref["namespace"].(string)
			name, _ := ref["name"].(string)
			port, given, _ := unstructured.NestedInt64(ref, "port")
			if !given {
				port = 443
			}
			service := in.find(manifest.Service, namespace, name)
			if service == nil {
				found = append(found, fmt.Sprintf("%s calls %s/%s", o, namespace, name))
			} else if !serves(service, port) {
				found = append(found, fmt.Sprintf("%s calls %s/%s on port %d", o, namespace, name, port))
			}
		}
	}
	return found
}

func serves(o *manifest.Object, port int64) bool {
	service, err := manifest.As[corev1.Service](o)
	return err != nil || service.Spec.Type == corev1.ServiceTypeExternalName ||
		slices.ContainsFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return int64(p.Port) == port })
}
