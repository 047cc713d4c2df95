package source

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/image/layout"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/runmode/internal/pod"
)

// podTarget builds an operator for its pod. A nil one is a local process's.
type podTarget struct {
	image pod.ImageBuilder
	arch  string
	// mixed says that some nodes have another architecture.
	mixed bool
}

// findPodTarget needs the cluster, as the nodes say what to build for.
func (o *Operator) findPodTarget(ctx context.Context) error {
	if o.pod != nil || !o.Spec.Run.InPod || o.Images == nil {
		return nil
	}
	archs, err := o.Images.Architectures(ctx)
	if err != nil {
		return err
	}
	// A pod is on the cluster's network already.
	o.builder = hookedBuild{checked: true}
	o.pod = &podTarget{
		image: pod.ImageBuilder{To: o.Images, Name: o.Spec.Name, Dir: filepath.Join(o.Spec.Source.CacheDir, "pod"), Debug: o.Debug},
		arch:  archs[max(0, slices.Index(archs, runtime.GOARCH))], mixed: len(archs) > 1,
	}
	return nil
}

func (t *podTarget) adjust(spec gobuild.Spec) gobuild.Spec {
	if t != nil {
		spec.Output = filepath.Join(t.image.Dir, "bin", "program")
		spec.Env = slices.Concat(spec.Env, []string{"CGO_ENABLED=0", "GOOS=linux", "GOARCH=" + t.arch})
	}
	return spec
}

// finishForPod gives the version the project that goes into the cluster.
func (o *Operator) finishForPod(ctx context.Context, v *Version) error {
	if kind := v.Project.WorkloadKind; kind != manifest.Deployment.Kind {
		return fmt.Errorf("it runs as a %s, and only a Deployment can run with --in-pod: run it as a local process, or deploy it", kind)
	}
	if len(o.Spec.Run.Files) > 0 || o.Spec.Run.WorkingDir != "" {
		o.Report.WarnOnce("runmode.WithFile, WithFileText and WithWorkingDir are for a local process, and its pod does not get them")
	}
	spec, warnings, err := layout.Operator(o.Spec, v.Project, imageOptions(o.Spec))
	if err != nil {
		return err
	}
	o.Report.WarnOnce(warnings...)
	agent, err := o.pod.image.Build(ctx, spec, o.pod.arch)
	if err != nil {
		return err
	}
	settings := pod.Settings{Image: agent.Name.String(), Debug: o.Debug}
	if o.pod.mixed {
		settings.Arch = o.pod.arch
	}
	v.Images, v.InPod = append(v.Images, agent), v.Project.Clone()
	pod.Adapt(v.InPod, settings)
	return nil
}

// useOwnImage gives the current build to an operator that runs its own image elsewhere: in its operands, or beside it in its pod.
func (o *Operator) useOwnImage(ctx context.Context, v *Version) error {
	uses := ownImageUses(v.Project, o.pod != nil)
	if len(uses) == 0 || o.Images == nil || o.Images.NoNodes {
		return nil
	}
	old := v.Project.Container().Image
	accepts, err := o.Images.Accepts(ctx)
	if err != nil {
		return err
	}
	spec, warnings, err := layout.Operator(o.Spec, v.Project, imageOptions(o.Spec))
	if !accepts {
		err = fmt.Errorf("environment %q names no registry", o.Images.Cluster.Name)
	}
	if err != nil {
		o.Report.WarnOnce(fmt.Sprintf("its operands get %s as the manifests have it, and not the current build: %v", old, err))
		return nil
	}
	o.Report.WarnOnce(warnings...)
	built, err := o.Images.Build(ctx, o.Spec.Name, spec)
	if err != nil {
		return fmt.Errorf("building its own image, which its Deployment passes on: %w", err)
	}
	v.Images = append(v.Images, built)
	for _, text := range uses {
		*text = strings.TrimSuffix(*text, old) + built.Name.String()
	}
	for _, c := range containers(v.Project) {
		if c.Image == built.Name.String() {
			c.ImagePullPolicy = corev1.PullIfNotPresent
		}
	}
	return nil
}

// ownImageUses returns the variables and arguments that hold the operator's image, and in a pod the other containers' too.
func ownImageUses(p *project.Project, inPod bool) (uses []*string) {
	own := p.Container()
	if own.Image == "" {
		return nil
	}
	for _, c := range containers(p) {
		if c != own && !inPod {
			continue
		}
		if c != own && c.Image == own.Image {
			uses = append(uses, &c.Image)
		}
		uses = append(uses, project.ImageUses(c, own.Image)...)
	}
	return uses
}

func containers(p *project.Project) (all []*corev1.Container) {
	spec := &p.Deployment.Spec.Template.Spec
	for _, list := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

// WritesOwnCA reports whether the operator's roles let it put a CA of its own into its webhook configurations.
func (v *Version) WritesOwnCA() bool {
	return v.grants("validatingwebhookconfigurations", "update", "patch") || v.grants("mutatingwebhookconfigurations", "update", "patch")
}
