package pod

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/progress"
)

const startTimeout = 3 * time.Minute

// Container is the operator's, in a pod that runs.
type Container struct {
	clients              *kube.Clients
	namespace, pod, name string
	ip                   string
}

// Pod is the name of its pod.
func (c *Container) Pod() string { return c.pod }

// Await returns once the container of a stamped Deployment runs.
func Await(ctx context.Context, clients *kube.Clients, d *appsv1.Deployment, name string) (*Container, error) {
	c := &Container{clients: clients, namespace: d.Namespace, name: name}
	err := kube.Until(ctx, startTimeout, func(ctx context.Context) error {
		pods, err := clients.Typed.CoreV1().Pods(d.Namespace).List(ctx, metav1.ListOptions{LabelSelector: revisionLabel + "=" + Revision(d)})
		if err != nil {
			return err
		}
		i := slices.IndexFunc(pods.Items, func(p corev1.Pod) bool { return p.DeletionTimestamp == nil && p.Status.Phase != corev1.PodFailed })
		if i < 0 {
			return whyNoPod(ctx, clients, d)
		}
		pod := &pods.Items[i]
		c.pod, c.ip = pod.Name, pod.Status.PodIP
		runs := func(s corev1.ContainerStatus) bool { return s.Name == name && s.State.Running != nil }
		if c.ip != "" && slices.ContainsFunc(pod.Status.ContainerStatuses, runs) {
			return nil
		}
		return c.whyNotRunning(ctx, pod)
	})
	if err != nil {
		return nil, fmt.Errorf("starting its pod: %w", err)
	}
	return c, nil
}

func whyNoPod(ctx context.Context, clients *kube.Clients, d *appsv1.Deployment) error {
	live, err := clients.Typed.AppsV1().Deployments(d.Namespace).Get(ctx, d.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	for _, condition := range live.Status.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure {
			return kube.NotYet("%s", condition.Message)
		}
	}
	return kube.NotYet("the Deployment %s/%s has no pod", d.Namespace, d.Name)
}

// hopeless are the reasons for a container's wait that time seldom mends.
var hopeless = []string{"CrashLoopBackOff", "ErrImageNeverPull", "ImagePullBackOff", "InvalidImageName", "CreateContainerConfigError"}

func (c *Container) whyNotRunning(ctx context.Context, pod *corev1.Pod) error {
	for _, s := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := s.State.Waiting; waiting != nil && slices.Contains(hopeless, waiting.Reason) {
			return fmt.Errorf("container %s of pod %s/%s: %s: %s%s", s.Name, c.namespace, c.pod, waiting.Reason, waiting.Message, c.lastLines(ctx, s.Name))
		}
	}
	cause := "it is " + string(pod.Status.Phase)
	if i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Message != "" }); i >= 0 {
		cause = pod.Status.Conditions[i].Message
	}
	return kube.NotYet("pod %s: %s; \"kubectl describe pod -n %s %[1]s\" says more", c.pod, cause, c.namespace)
}

func (c *Container) lastLines(ctx context.Context, container string) string {
	text, err := c.clients.Typed.CoreV1().Pods(c.namespace).GetLogs(c.pod, &corev1.PodLogOptions{Container: container, TailLines: new(int64(10))}).DoRaw(ctx)
	if err != nil || len(text) == 0 {
		return ""
	}
	return progress.Tail(strings.Split(strings.TrimSpace(string(text)), "\n"))
}

// PodReady is the kubelet's verdict, which covers the sidecars and decides whether Services lead to the pod.
func (c *Container) PodReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	pod, err := c.clients.Typed.CoreV1().Pods(c.namespace).Get(ctx, c.pod, metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("reading its pod: %w", err)
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type != corev1.PodReady {
			continue
		}
		if condition.Status == corev1.ConditionTrue {
			return nil
		}
		return fmt.Errorf("its pod %s is not ready: %s", c.pod, condition.Message)
	}
	return errors.New("its pod does not say whether it is ready")
}
