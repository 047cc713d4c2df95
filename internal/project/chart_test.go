package project_test

import (
	"bytes"
	"encoding/json"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

func configMap(name, data string) string {
	return "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}\ndata: {" + data + "}\n"
}

func objectsAsJSON(t *testing.T, p *project.Project) string {
	all := []any{p.Deployment}
	for _, o := range p.Objects {
		all = append(all, o.Object)
	}
	data, err := json.Marshal(all)
	testenv.Must(t, err)
	return string(data)
}

func expectText(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%s is missing from %s", want, text)
		}
	}
}

func TestChartValuesChooseAndFillTheChart(t *testing.T) {
	scaffold := kustomized("config/default", wholeInstall("scaffold"))
	dir := scaffold.and(charted("chart", wholeInstall("op")+configMap("c", "got: '{{ .Values.a }} {{ .Values.b.c }} {{ .Values.d }}'"))).and(tree{
		"chart/values.yaml": "{a: default, b: {c: default}, d: default}", "mine.yaml": "\uFEFFa: file\r\nb:\r\n  c: file\r\n",
	}).write(t)
	file := filepath.Join(dir, "mine.yaml")
	p, err := loadSource(t, model.Source{Dir: dir, ChartValueFiles: []string{file}, ChartSet: []string{"b.c=set"}})
	testenv.Must(t, err)
	expectText(t, objectsAsJSON(t, p), `"got":"file set default"`)
	if got := inferred(p, project.ChartValues); got != "mine.yaml; b.c" || !slices.Contains(p.Inputs, file) {
		t.Errorf("got %q and the inputs %q", got, p.Inputs)
	}

	_, err = loadSource(t, model.Source{Dir: dir, ChartSet: []string{"nonsense"}})
	testenv.ErrorContains(t, err, "--chart-set takes KEY=VALUE")
	_, err = loadSource(t, model.Source{Dir: scaffold.write(t), ChartSet: []string{"a=b"}})
	testenv.ErrorContains(t, err, "do not come from a chart")
}

func TestChartDependenciesNeedNoBuild(t *testing.T) {
	dir := charted("charts/op", wholeInstall("op")+configMap("c", `got: '{{ include "lib.name" . }}'`)).and(tree{
		"charts/op/Chart.yaml": chartFile + `dependencies:
- {name: lib, version: 1.x, repository: "file://../lib"}
- {name: db, alias: store, version: 2.0.0, repository: "http://127.0.0.1:1", condition: store.enabled}
`,
		"charts/op/values.yaml":       "store: {enabled: false}",
		"charts/lib/Chart.yaml":       "apiVersion: v2\nname: lib\nversion: 1.2.0\ntype: library\n",
		"charts/lib/templates/_a.tpl": `{{ define "lib.name" }}from-lib{{ end }}`,
	}).write(t)
	p, err := loadSource(t, model.Source{Dir: dir})
	testenv.Must(t, err)
	expectText(t, objectsAsJSON(t, p), "from-lib")
	expectWarnings(t, p)
	if _, err := os.Stat(filepath.Join(dir, "charts/op/charts")); err == nil {
		t.Error("the project was written to")
	}
	_, err = loadSource(t, model.Source{Dir: dir, ChartSet: []string{"store.enabled=true"}})
	testenv.ErrorContains(t, err, "dependency db", "helm dependency build")
}

func TestChartKnowsTheKindsOfAPresentCluster(t *testing.T) {
	const has = `got: '{{ range list "policy/v1/PodDisruptionBudget" "v1/Pod" "apps/v1" "policy/v1beta1" "a.test/v1" }}{{ $.Capabilities.APIVersions.Has . }} {{ end }}'`
	p, err := charted("chart", wholeInstall("op")+configMap("c", has)).load(t)
	testenv.Must(t, err)
	expectText(t, objectsAsJSON(t, p), "true true true false false")
}

func TestNothingOfOneRenderIsKept(t *testing.T) {
	files := charted("chart", wholeInstall("op")+`
{{- $job := printf "migrate-%s" (randAlpha 8 | lower) }}
{{- $cert := genSelfSignedCert "hook" nil (list "hook.op-system.svc") 1 }}
---
apiVersion: v1
kind: Secret
metadata: {name: serving}
data: {tls.crt: {{ b64enc $cert.Cert }}, tls.key: {{ b64enc $cert.Key }} }
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: check, annotations: {at: "{{ now | date "2006-01-02" }}", roll: "{{ uuidv4 }}", meta.helm.sh/release-name: "{{ .Release.Name }}", stays: "{{ "now" }}"}}
webhooks: [{clientConfig: {caBundle: {{ b64enc $cert.Cert }} }}]
`+configMap("{{ $job }}", "job: {{ $job }} "))
	var renders []string
	for range 2 {
		p, err := files.load(t)
		testenv.Must(t, err)
		expectWarnings(t, p)
		if len(manifest.Select(p.Objects, manifest.Secret)) > 0 {
			t.Error("the Secret of one render was kept")
		}
		renders = append(renders, objectsAsJSON(t, p))
	}
	expectText(t, renders[0], renders[1], `"annotations":{"stays":"now"}`, `"clientConfig":{}`, `"job":"migrate"`,
		`"dnsNames":["hook.op-system.svc"]`, `"secretName":"serving"`)
}

func TestRandomValuesThatMustStayAreNamed(t *testing.T) {
	p, err := charted("chart", wholeInstall("op")+configMap("c", "id: {{ randAlpha 20 }} ")+
		"---\napiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData: {password: {{ randAlpha 20 }} }\n").load(t)
	testenv.Must(t, err)
	expectWarnings(t, p, "new values for Secret login", "data.id of ConfigMap c")
	if !slices.Equal(p.RandomFields, []string{"data.id of ConfigMap c"}) {
		t.Errorf("got %q", p.RandomFields)
	}
}

func TestLibrariesPrintNothing(t *testing.T) {
	stderr, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	testenv.Must(t, err)
	var logged bytes.Buffer
	oldStderr, oldLog := os.Stderr, log.Writer()
	os.Stderr = stderr
	log.SetOutput(&logged)
	t.Cleanup(func() {
		os.Stderr = oldStderr
		log.SetOutput(oldLog)
		_ = stderr.Close()
	})
	for _, files := range []tree{
		kustomized("config/base", wholeInstall("op")).and(tree{"config/default/kustomization.yaml": "bases: [../base]\ncommonLabels: {a: b}\n" +
			"vars: [{name: UNUSED, objref: {apiVersion: v1, kind: ServiceAccount, name: sa}}]\n"}),
		charted("chart", wholeInstall("op")).and(tree{"chart/requirements.yaml": "dependencies: []\n"}),
	} {
		_, err := files.load(t)
		testenv.Must(t, err)
	}
	log.Print("the AppHost's own")
	printed, err := os.ReadFile(stderr.Name())
	testenv.Must(t, err)
	if os.Stderr != stderr || len(printed) > 0 || strings.Count(logged.String(), "\n") != 1 || !strings.Contains(logged.String(), "the AppHost's own") {
		t.Errorf("printed %q and logged %q", printed, logged.String())
	}
}
