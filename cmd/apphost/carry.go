package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/operatorhost/operatorhost/cmd/apphost/internal/scaffold"
	"github.com/operatorhost/operatorhost/crdlifecycle"
)

type code = scaffold.Code

var policyCalls = map[crdlifecycle.Policy]code{
	crdlifecycle.Persistent: "runmode.WithPersistentCRDs()",
	crdlifecycle.Require:    "runmode.RequireExistingCRDs()",
	crdlifecycle.Skip:       "runmode.SkipCRDs()",
}

// asCode is declare, for init: it carries the flags over into an AppHost.
func asCode(i *implicit) scaffold.Declaration {
	dir := i.project
	d := scaffold.Declaration{Name: cmp.Or(i.name, scaffold.OperatorName(dir)), Environments: environmentsAsCode(i.clusterFlags)}
	if i.namespace != "" {
		for n := range d.Environments {
			d.Environments[n].Code += code(fmt.Sprintf(".WithHelm(environments.Helm{Namespace: %q})", i.namespace))
		}
	}
	for _, setting := range [][]code{
		callWith("WithMain", given(i.main)...),
		callWith("WithManifests", projectPaths(i.manifests, dir)...),
		callWith("WithChartValues", projectPaths(i.chartValues, dir)...),
		callWith("WithChartSet", i.chartSet...),
		callWith("WithDeployment", given(i.workload)...),
		callWith("WithContainer", given(i.container)...),
		callWith("WithBuildTags", i.tags...),
		callWith("WithLDFlags", given(i.ldflags)...),
		callWith("WithArgs", i.args...),
	} {
		d.Settings = append(d.Settings, setting...)
	}
	for _, assignment := range i.env {
		name, value, _ := strings.Cut(assignment, "=")
		d.Settings = append(d.Settings, callWith("WithEnv", name, value)...)
	}

	run := []code{d.Environments[0].Variable}
	if call, ok := policyCalls[i.policy]; ok {
		run = append(run, call)
	}
	run = append(run, callWith("runmode.WithSeed", projectPaths(i.seeds, dir)...)...)
	d.Run = scaffold.Call("RunWithKubernetes", run...)

	published := []code{d.Environments[len(d.Environments)-1].Variable, "publish.KeepServiceAccount()"}
	published = append(published, callWith("publish.WithChartExtras", projectPaths(given(i.chartExtras), dir)...)...)
	d.Publish = scaffold.Call("PublishAsKubernetesOperator", published...)
	return d
}

// environmentsAsCode returns the one to run against first, and the one to deploy to last.
func environmentsAsCode(c clusterFlags) []scaffold.Environment {
	const elsewhere = `For a cluster in your kubeconfig: app.AddKubernetesEnvironment("staging", environments.WithContext("staging"))`
	switch {
	case c.context != "":
		name := scaffold.Text(scaffold.OperatorName(c.context))[0]
		provider := callWith("kind.ForContext", c.context)[0]
		return []scaffold.Environment{{
			Comment:  "This is a context in your kubeconfig. If it is a kind cluster's, images need no registry.",
			Variable: "cluster", Code: scaffold.Call("app.AddEnvironment", name, provider),
		}}
	case c.inContainers():
		options := optionIf(c.keep, code(c.cluster+".WithKeep()"))
		return []scaffold.Environment{{Comment: elsewhere, Variable: "cluster", Code: addCluster(c.cluster, options...)}}
	}
	options := optionIf[code](c.keep, "embedded.WithPersistentData()")
	options = append(options, optionIf[code](c.simulateNodes, "embedded.WithSimulatedNodes()")...)
	options = append(options, callWith("embedded.WithKubernetesVersion", given(c.kubernetes)...)...)
	return []scaffold.Environment{
		{Variable: "runCluster", Code: addCluster(embeddedCluster, options...)},
		{Comment: elsewhere, Variable: "deployCluster", Code: addCluster("kind")},
	}
}

// addCluster names an environment after its kind of cluster.
func addCluster(kind string, options ...code) code {
	return scaffold.Call(kind+".AddCluster", append([]code{"app", scaffold.Text(kind)[0]}, options...)...)
}

// callWith returns one call, or none if there are no values.
func callWith(function string, values ...string) []code {
	return optionIf(len(values) > 0, scaffold.Call(function, scaffold.Text(values...)...))
}

func given(value string) []string { return optionIf(value != "", value) }

// projectPaths start at the project, so that they hold in every clone.
func projectPaths(typed []string, project string) []string {
	paths := typedPaths(typed, project)
	for i, path := range paths {
		if relative, err := filepath.Rel(project, path); err == nil {
			paths[i] = filepath.ToSlash(relative)
		}
	}
	return paths
}
