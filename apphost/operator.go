package apphost

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/declare"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish"
	"github.com/operatorhost/operatorhost/runmode"
)

// Operator is a declared operator. Its settings hold for the local process and
// for the chart alike. Paths given to it are relative to its project's folder.
type Operator struct {
	app      *App
	spec     model.Operator
	site     declare.Site
	targets  map[*model.Publish]declare.Site
	mistakes []error
}

// AddOperator declares the operator whose source is in projectDir, relative to the AppHost's folder.
func (a *App) AddOperator(name, projectDir string) *Operator {
	o := &Operator{
		app: a, site: declare.Caller(), targets: map[*model.Publish]declare.Site{},
		spec: model.Operator{Name: name, Source: model.Source{Name: name, Dir: projectDir}},
	}
	a.operators = append(a.operators, o)
	return o
}

// note records the errors that are not nil as mistakes of the caller's.
func (o *Operator) note(errs ...error) {
	for _, err := range errs {
		if err != nil {
			o.mistakes = append(o.mistakes, declare.Caller().Errorf("operator %q: %w", o.spec.Name, err))
		}
	}
}

// RunWithKubernetes makes "run" start the operator as a local process against env.
func (o *Operator) RunWithKubernetes(env *environments.Environment, opts ...runmode.Option) *Operator {
	if o.spec.Run != nil {
		o.note(errors.New("RunWithKubernetes is called twice: to run against two clusters, add the operator twice"))
	}
	environment, err := o.app.environmentName(env)
	run := &model.RunOptions{Run: model.Run{Environment: environment}}
	for _, opt := range opts {
		opt(run)
	}
	o.note(append(run.Mistakes, err)...)
	o.spec.Run = &run.Run
	return o
}

// PublishAsKubernetesOperator puts the operator in env's chart, which "publish" writes and "deploy" installs.
func (o *Operator) PublishAsKubernetesOperator(env *environments.Environment, opts ...publish.Option) *Operator {
	environment, err := o.app.environmentName(env)
	if err != nil {
		o.note(err)
		return o
	}
	return o.publishTo(model.Publish{Environment: environment}, fmt.Sprintf("to the environment %q", environment), opts)
}

// PublishAsKubernetesManifests makes "publish" write the operator as plain YAML with a kustomization.
func (o *Operator) PublishAsKubernetesManifests(opts ...publish.Option) *Operator {
	return o.publishTo(model.Publish{}, "as plain manifests", opts)
}

// PublishAsOLMBundle makes "publish" write the operator as a bundle for the Operator Lifecycle Manager, and "release" ship one.
func (o *Operator) PublishAsOLMBundle(opts ...publish.Option) *Operator {
	return o.publishTo(model.Publish{OLM: true}, "as an OLM bundle", opts)
}

func (o *Operator) publishTo(where model.Publish, how string, opts []publish.Option) *Operator {
	for _, earlier := range o.spec.Publish {
		if earlier.Environment == where.Environment && earlier.OLM == where.OLM {
			o.note(fmt.Errorf("it is published %s twice: give all options in one call", how))
		}
	}
	target := &model.PublishOptions{Publish: where}
	for _, opt := range opts {
		opt(target)
	}
	o.note(target.Mistakes...)
	o.spec.Publish = append(o.spec.Publish, &target.Publish)
	o.targets[&target.Publish] = declare.Caller()
	return o
}

// WithMain names the main package, as in "cmd/operator", where the project has several.
func (o *Operator) WithMain(dir string) *Operator {
	o.spec.Source.Main = dir
	return o
}

// WithManifests names the manifests: files, folders, kustomizations or a chart.
// They are taken as they are, and no markers are read.
func (o *Operator) WithManifests(paths ...string) *Operator {
	o.spec.Source.Manifests = append(o.spec.Source.Manifests, paths...)
	return o
}

// WithChartValues gives files of values to the project's own chart, as helm's -f does.
// The paths are relative to the project.
func (o *Operator) WithChartValues(files ...string) *Operator {
	o.spec.Source.ChartValueFiles = append(o.spec.Source.ChartValueFiles, files...)
	return o
}

// WithChartSet sets values of the project's own chart, each as KEY=VALUE, as helm's --set does.
// They outrank those of WithChartValues.
func (o *Operator) WithChartSet(assignments ...string) *Operator {
	o.spec.Source.ChartSet = append(o.spec.Source.ChartSet, assignments...)
	return o
}

// WithDeployment says which of the manifests' Deployments, StatefulSets and DaemonSets is the
// operator's. Where two have one name, write it as "StatefulSet/name".
func (o *Operator) WithDeployment(name string) *Operator {
	o.spec.Source.Deployment = name
	return o
}

// WithContainer says which of several containers in the pod is the operator.
func (o *Operator) WithContainer(name string) *Operator {
	o.spec.Source.Container = name
	return o
}

// WithGenerateCommand runs a command of the project's, such as "make manifests",
// before its manifests are read. Unlike our own generation, it may write to the project.
func (o *Operator) WithGenerateCommand(command string, args ...string) *Operator {
	o.spec.Source.Generate = append([]string{command}, args...)
	return o
}

// WithBuildTags sets build tags, for the process, the image and the markers.
func (o *Operator) WithBuildTags(tags ...string) *Operator {
	o.spec.Source.Tags = append(o.spec.Source.Tags, tags...)
	return o
}

// WithLDFlags adds flags for the linker, written as for go build: "-X main.version=v1".
func (o *Operator) WithLDFlags(flags ...string) *Operator {
	o.spec.LDFlags = append(o.spec.LDFlags, flags...)
	return o
}

// WithSubcommand puts words before the Deployment's arguments, for a project
// whose Dockerfile has them in its entrypoint.
func (o *Operator) WithSubcommand(words ...string) *Operator {
	o.spec.Subcommand = words
	return o
}

// WithEnv sets a variable, in place of the Deployment's of that name.
func (o *Operator) WithEnv(name, value string) *Operator {
	o.note(model.CheckEnvName(name))
	o.spec.Env = model.MergeEnv(o.spec.Env, []corev1.EnvVar{{Name: name, Value: value}})
	return o
}

// WithArgs adds to the Deployment's arguments. One of the form --flag=value replaces the Deployment's of that form.
func (o *Operator) WithArgs(args ...string) *Operator {
	o.spec.Args = append(o.spec.Args, args...)
	return o
}

// WithReplicas sets the number of pods. A run always has one process.
func (o *Operator) WithReplicas(replicas int32) *Operator {
	if replicas < 0 {
		o.note(fmt.Errorf("it cannot have %d replicas", replicas))
	}
	o.spec.Replicas = &replicas
	return o
}

// WithResources sets requests and limits. Those that it does not name stay as the Deployment has them.
func (o *Operator) WithResources(resources corev1.ResourceRequirements) *Operator {
	o.spec.Resources = resources.DeepCopy()
	return o
}

// WithGracePeriod sets how long the operator has to stop before it is killed, rounded up to whole seconds.
func (o *Operator) WithGracePeriod(period time.Duration) *Operator {
	if period < 0 {
		o.note(fmt.Errorf("its grace period of %s is negative", period))
	}
	o.spec.GracePeriod = &period
	return o
}

// WithImage sets the image that published output names, in place of the manifests' own.
func (o *Operator) WithImage(image string) *Operator {
	o.note(checkImage(image))
	o.spec.Image = image
	return o
}

func checkImage(image string) error {
	if _, err := name.ParseReference(image); err != nil || strings.TrimSpace(image) == "" {
		return fmt.Errorf("%q is not an image: write it as registry/repository:tag", image)
	}
	return nil
}

// ConfigureDeployment lets configure change the Deployment, after all other
// settings have been merged into it. It is called each time the project is read.
func (o *Operator) ConfigureDeployment(configure func(*appsv1.Deployment)) *Operator {
	if configure == nil {
		o.note(errors.New("ConfigureDeployment was given nil"))
	}
	o.spec.Configure = append(o.spec.Configure, configure)
	return o
}

// WithObjects adds objects to the operator's manifests. One with no namespace goes to the operator's.
func (o *Operator) WithObjects(objects ...runtime.Object) *Operator {
	for _, typed := range objects {
		object, err := manifest.NewObject(typed, declare.Caller().String())
		o.note(err)
		o.spec.Objects = append(o.spec.Objects, object)
	}
	return o
}
