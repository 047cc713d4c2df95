package pod

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/runmode/internal/pod/protocol"
)

// revisionLabel tells the pod of a run's present template from all others.
const revisionLabel = "operatorhost.dev/pod-revision"

const agentVolume = "apphost-agent"

// Settings are what a run changes in the operator's Deployment.
type Settings struct {
	Image string
	// Arch is set if the nodes have several.
	Arch  string
	Debug bool
}

// Adapt changes, in place, only what would keep a program from being swapped in its container.
func Adapt(p *project.Project, settings Settings) {
	d, c := p.Deployment, p.Container()
	d.Spec.Replicas, d.Spec.Paused = new(int32(1)), false
	// The old pod goes at once, and the new one does not wait for that.
	one := intstr.FromInt32(1)
	d.Spec.Strategy = appsv1.DeploymentStrategy{
		Type: appsv1.RollingUpdateDeploymentStrategyType, RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: &one, MaxUnavailable: &one},
	}
	spec := &d.Spec.Template.Spec
	spec.Volumes = append(spec.Volumes, corev1.Volume{Name: agentVolume, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
	if settings.Arch != "" {
		if spec.NodeSelector == nil {
			spec.NodeSelector = map[string]string{}
		}
		spec.NodeSelector[corev1.LabelArchStable] = settings.Arch
	}
	c.Image, c.ImagePullPolicy = settings.Image, corev1.PullIfNotPresent
	c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: agentVolume, MountPath: protocol.Dir})
	// These would have the kubelet restart a container whose program is stopped or at a breakpoint.
	c.LivenessProbe, c.StartupProbe = nil, nil
	if probe := c.ReadinessProbe; probe != nil {
		// It passes sooner, and takes as long to fail, so a reload keeps the pod in its Services.
		probe.FailureThreshold = cmp.Or(probe.FailureThreshold, 3) * cmp.Or(probe.PeriodSeconds, 10)
		probe.InitialDelaySeconds, probe.PeriodSeconds = 0, 1
	}
	if settings.Debug {
		// Delve alone takes more than most operators are allowed.
		delete(c.Resources.Limits, corev1.ResourceMemory)
	}
}

// Stamp labels the pod with a digest of its template and of whatever else needs a new pod when it changes.
func Stamp(d *appsv1.Deployment, inputs ...any) error {
	encoded, err := json.Marshal(append(inputs, d.Spec.Template))
	sum := sha256.Sum256(encoded)
	metav1.SetMetaDataLabel(&d.Spec.Template.ObjectMeta, revisionLabel, fmt.Sprintf("%x", sum[:8]))
	return err
}

// Revision is what Stamp gave.
func Revision(d *appsv1.Deployment) string { return d.Spec.Template.Labels[revisionLabel] }
