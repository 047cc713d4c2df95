package project_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/internal/testenv"
)

func TestAliasesAreLimitedInEveryFileThatIsRead(t *testing.T) {
	const header = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: b}\n"
	doubling := header + "data:\n  a0: [&a0 x]\n"
	for i := range 40 {
		doubling += fmt.Sprintf("  a%d: [&a%[1]d [*a%d,*a%[2]d]]\n", i+1, i)
	}
	long := header + "a: [&a " + strings.Repeat("x", 1<<20) + "]\nb: [" + strings.Repeat("*a,", 40) + "]\n"
	const kustomization = "config/default/kustomization.yaml"
	for _, bomb := range []string{header + "data: [&a {x: *a}]\n", doubling, long} {
		for file, files := range map[string]tree{
			"b.yaml":             {kustomization: "resources: [b.yaml]", "config/default/b.yaml": bomb},
			"b.txt":              {kustomization: "resources: [b.txt]", "config/default/b.txt": bomb},
			"patch":              {kustomization: "patches: [{path: patch}]", "config/default/patch": bomb},
			"kustomization.yaml": {kustomization: fmt.Sprintf("patches: [{patch: %q}]", bomb)},
			"Kustomization":      {"config/default/Kustomization": bomb},
			"values.yaml":        {"chart/Chart.yaml": chartFile, "chart/values.yaml": bomb},
			"data":               {"chart/Chart.yaml": chartFile, "chart/charts/sub/Chart.yaml": chartFile, "chart/charts/sub/data": bomb},
		} {
			_, err := files.load(t)
			testenv.ErrorContains(t, err, file+":", "aliases expand past the limit")
		}
	}
}

func TestAKustomizationMayUseAliasesAndFilesThatAreNoYAML(t *testing.T) {
	_, err := tree{
		"config/default/kustomization.yaml": "resources: [d.yaml]\nconfigMapGenerator: [{name: c, files: [run.sh]}]",
		"config/default/d.yaml":             deployment("&name manager", "*name "),
		"config/default/run.sh":             "a && b: *c: [",
	}.load(t)
	testenv.Must(t, err)
}

func TestAKustomizationWithChartsSaysWhatToDo(t *testing.T) {
	_, err := tree{"config/default/kustomization.yaml": "helmCharts: [{name: other}]"}.load(t)
	testenv.ErrorContains(t, err, "helmCharts", "AddHelmChart")
}
