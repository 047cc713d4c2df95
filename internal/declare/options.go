package declare

// Options has, for each flag that declares something in a project with no AppHost, what an AppHost's code uses in its place.
var Options = map[string]string{
	"arg":            "WithArgs",
	"chart-extras":   "publish.WithChartExtras",
	"chart-set":      "WithChartSet",
	"chart-values":   "WithChartValues",
	"cluster":        "embedded.AddCluster, kind.AddCluster or k3s.AddCluster",
	"container":      "WithContainer",
	"context":        "AddKubernetesEnvironment with environments.WithContext",
	"crds":           "runmode.WithEphemeralCRDs, WithPersistentCRDs, RequireExistingCRDs or SkipCRDs",
	"env":            "WithEnv",
	"keep":           "embedded.WithPersistentData, kind.WithKeep or k3s.WithKeep, with runmode.WithPersistentCRDs",
	"kubernetes":     "embedded.WithKubernetesVersion",
	"ldflags":        "WithLDFlags",
	"main":           "WithMain",
	"manifests":      "WithManifests",
	"name":           "the name in AddOperator",
	"namespace":      "the environment's WithHelm, with Helm.Namespace",
	"seed":           "runmode.WithSeed",
	"simulate-nodes": "embedded.WithSimulatedNodes",
	"tags":           "WithBuildTags",
	"workload":       "WithDeployment",
}
