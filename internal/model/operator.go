package model

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

// Operator is one operator and the settings that hold in every mode.
type Operator struct {
	Name    string
	Source  Source
	LDFlags []string
	// Subcommand comes before the arguments.
	Subcommand []string

	Env         []corev1.EnvVar
	Args        []string
	Replicas    *int32
	Resources   *corev1.ResourceRequirements
	GracePeriod *time.Duration
	// Image replaces the manifests' image as the chart's default.
	Image string

	Configure []func(*appsv1.Deployment)
	Objects   []*manifest.Object

	Wiring

	// Run is nil for an operator with no run target.
	Run *Run
	// Publish has one entry for each target.
	Publish []*Publish
}

// Source says where a project is and settles what cannot be found out.
type Source struct {
	// Name is the operator's name. Objects that we add are named after it.
	Name string
	// Dir is the project's folder, as an absolute path.
	Dir string
	// Main is the main package, relative to Dir. Empty means to find it.
	Main string
	// Manifests are files, folders, kustomizations or charts, as absolute
	// paths. They are taken as they are, and no Go code is loaded.
	Manifests []string
	// ChartValueFiles, as absolute paths, and then ChartSet, as KEY=VALUE, give values to the project's own chart.
	ChartValueFiles, ChartSet []string
	// Deployment and Container name the operator's among several.
	Deployment, Container string
	// Tags are the build tags.
	Tags []string
	// Generate is the user's own command for generation, run in Dir before reading.
	Generate []string
	// CacheDir is a folder of the operator's own for generated files.
	CacheDir string
}
