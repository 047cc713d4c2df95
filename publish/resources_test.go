package publish_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish"
)

const (
	apiURL      = "${apphost:api.http.url}"
	tokenRef    = "${apphost:api-token}"
	regionRef   = "${apphost:region}"
	secretValue = "hunter2-$(HOME)"
	// tricky is text that YAML, Helm or the kubelet might take for more.
	tricky     = "a \"b\" \\ {{ .Values }} $(HOME) <no value>\n: é"
	containers = "spec.template.spec.containers.*."
)

// wired is an operator that refers to a resource of each kind.
func wired(t *testing.T, env *environments.Environment) (*host, *model.Operator) {
	h := newHost(t)
	op := h.add("widgets", widgets(t, "widgets"), env)
	http := []model.Endpoint{{Name: "http", Scheme: "http", Port: 8080, Variable: "PORT"}}
	h.Parameters = []*model.Parameter{{Name: "api-token", Secret: true, Default: ptr.To(secretValue)}, {Name: "region", Default: ptr.To("north")}, {Name: "tenant"}}
	h.Resources = []*model.Resource{
		{Name: "api", Kind: model.GoApp, Endpoints: http, HealthPath: "/healthz", Env: []corev1.EnvVar{{Name: "TOKEN", Value: tokenRef}}},
		{Name: "db", Kind: model.Container, Image: "registry.test/db:17", Endpoints: []model.Endpoint{{Name: "tcp", Scheme: "tcp", Port: 5432}},
			ConnectionString: "db://me:" + tokenRef + "@${apphost:db.tcp.host}:${apphost:db.tcp.port}"},
		{Name: "migrate", Kind: model.GoApp, Args: []string{"--region=" + regionRef}},
		{Name: "billing", Kind: model.External, URL: "https://" + regionRef + ".billing.test", Endpoints: []model.Endpoint{{Name: "https", Scheme: "https"}}},
		{Name: "mock", Kind: model.GoApp, Endpoints: http, RunOnly: true},
		{Name: "elsewhere", Kind: model.GoApp, Endpoints: http, PublishTo: []string{"other"}},
	}
	op.Wiring = model.Wiring{References: []string{"api", "db", "billing", "mock", "elsewhere"}, Waits: []model.Wait{{Name: "migrate", Completion: true}}}
	return h, op
}

func addObject(t *testing.T, op *model.Operator, o runtime.Object) {
	op.Objects = append(op.Objects, must(manifest.NewObject(o, "test"))(t))
}

// env returns an object's variables. One from a Secret is "NAME/KEY".
func (o objects) env(object string) map[string]string {
	env := map[string]string{}
	for _, list := range o.at(object, containers+"env") {
		items, _ := list.([]any)
		for _, item := range items {
			v := objects{"": item.(values)}
			value := v.at("", "value")[0]
			if name := v.at("", "valueFrom.secretKeyRef.name"); len(name) > 0 {
				value = fmt.Sprint(name[0], "/", v.at("", "valueFrom.secretKeyRef.key")[0])
			}
			env[v.at("", "name")[0].(string)] = fmt.Sprint(value)
		}
	}
	return env
}

func (o objects) jobs() (names []string) {
	for name := range o {
		if strings.HasPrefix(name, "Job migrate-") {
			names = append(names, name)
		}
	}
	return names
}

func parameters(given values) values { return values{"global": values{"parameters": given}} }

func TestResourcesInTheChart(t *testing.T) {
	h, op := wired(t, offline("prod"))
	op.Env = []corev1.EnvVar{{Name: "DB_TCP", Value: "mine"}, {Name: "PRICE", Value: "$" + regionRef}}
	op.Args = []string{"--token=" + tokenRef}
	addObject(t, op, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "wired"}, Data: map[string]string{"text": "{" + regionRef + "}\n" + apiURL}})
	files := h.publish("prod")
	for name, data := range files {
		if strings.Contains(string(data), "hunter2") {
			t.Errorf("%s holds the secret's default", name)
		}
	}
	const operator, api = "Deployment widgets-controller", "Deployment api"

	got := render(t, files, nil)
	equal(t, "the operator's variables", got.env(operator), map[string]string{
		"services__api__http__0": "http://api.there.svc:8080", "API_HTTP": "http://api.there.svc:8080",
		"services__db__tcp__0": "tcp://db.there.svc:5432", "DB_TCP": "mine",
		"APPHOST_SECRET_API_TOKEN": "parameter-api-token/value", "ConnectionStrings__db": "db://me:$(APPHOST_SECRET_API_TOKEN)@db.there.svc:5432",
		"services__billing__https__0": "https://north.billing.test", "BILLING_HTTPS": "https://north.billing.test",
		"OWN_IMAGE": "registry.test:5000/widgets:1.10", "POD_NAMESPACE": "<nil>", "PRICE": "$$north",
	})
	equal(t, "the first variable", got.at(operator, containers+"env.*.name")[0], "APPHOST_SECRET_API_TOKEN")
	mentions(t, fmt.Sprint(got.at(operator, containers+"args")), "--token=$(APPHOST_SECRET_API_TOKEN)")
	equal(t, "the app's variables", got.env(api), map[string]string{"PORT": "8080", "TOKEN": "parameter-api-token/value"})
	equal(t, "the probe", got.at(api, containers+"readinessProbe.httpGet.path"), []any{"/healthz"})
	equal(t, "the token", got.at(api, "spec.template.spec.automountServiceAccountToken"), []any{false})
	equal(t, "the Service", got.at("Service api", "spec.selector"), got.at(api, "spec.template.metadata.labels"))
	equal(t, "a container's user", got.at("Deployment db", "spec.template.spec.securityContext.runAsNonRoot"), []any{nil})
	for _, absent := range []string{"Deployment mock", "Deployment elsewhere", "Deployment billing", "Deployment migrate", "Secret parameter-api-token"} {
		equal(t, absent, got[absent], nil)
	}
	// With another name, an upgrade from a released chart would run the task again.
	equal(t, "the Job's name", got.jobs(), []string{"Job migrate-4c9389e0"})
	equal(t, "the Job's restarts", got.at(got.jobs()[0], "spec.template.spec.restartPolicy"), []any{"Never"})

	given := parameters(values{"region": tricky, "api-token": values{"value": "hi"}})
	given["api"] = values{"replicas": 3, "extraEnv": []any{values{"name": "MORE", "value": "x"}}}
	given["global"].(values)["otlp"] = values{"endpoint": "http://collector:4318"}
	set := render(t, files, given)
	escaped := strings.ReplaceAll(tricky, "$", "$$")
	equal(t, "a parameter in a variable", set.env(operator)["BILLING_HTTPS"], "https://"+escaped+".billing.test")
	equal(t, "a parameter in an argument", set.at(set.jobs()[0], containers+"args"), []any{[]any{"--region=" + escaped}})
	equal(t, "a parameter in a ConfigMap", set.at("ConfigMap wired", "data.text"), []any{"{" + tricky + "}\nhttp://api.there.svc:8080"})
	equal(t, "the Secret", set.at("Secret parameter-api-token", "data.value"), []any{"aGk="})
	equal(t, "the replicas", fmt.Sprint(set.at(api, "spec.replicas")), "[3]")
	equal(t, "the app's variables", set.env(api), map[string]string{
		"PORT": "8080", "TOKEN": "parameter-api-token/value", "MORE": "x", "OTEL_EXPORTER_OTLP_ENDPOINT": "http://collector:4318", "OTEL_SERVICE_NAME": "api",
	})
	equal(t, "a container with no variables of its own", set.env("Deployment db")["OTEL_SERVICE_NAME"], "db")
	equal(t, "a changed task is a new Job", set.jobs()[0] != got.jobs()[0], true)
	annotations := func(o objects) string { return fmt.Sprint(o.at(api, "spec.template.metadata.annotations")) }
	equal(t, "a changed secret rolls the pod", annotations(set) != annotations(got), true)

	existing := render(t, files, parameters(values{"api-token": values{"value": "hi", "existingSecret": "vault", "existingKey": "token"}}))
	equal(t, "an existing Secret", existing.env(api)["TOKEN"], "vault/token")
	equal(t, "our own Secret", existing["Secret parameter-api-token"], nil)
	equal(t, "an unchanged task", existing.jobs(), got.jobs())

	program(t, "helm", nil)("lint", "--strict", h.output("prod"))
}

func TestParametersInSecrets(t *testing.T) {
	h, op := wired(t, offline("prod"))
	addObject(t, op, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "login"},
		StringData: map[string]string{"tenant": "${apphost:tenant}"}, Data: map[string][]byte{"header": []byte("Bearer " + tokenRef)}})
	files := h.publish("prod")
	mentions(t, h.notes.String(), `the text around the placeholders in the key "header"`)
	equal(t, "the Secret with no value given", render(t, files, nil)["Secret login"], nil)
	_, err := helm.Render(files, "release", "there", parameters(values{"api-token": values{"value": "x"}}))
	fails(t, err, "global.parameters.tenant is required")
	_, err = helm.Render(files, "release", "there", parameters(values{"api-token": values{"existingSecret": "vault"}}))
	fails(t, err, "existingSecret")
	got := render(t, files, parameters(values{"tenant": 7, "api-token": values{"value": tricky}}))
	equal(t, "the Secret", got.at("Secret login", "stringData"), []any{values{"tenant": "7", "header": "Bearer " + tricky}})
}

func TestRequiredParameterPassesLint(t *testing.T) {
	h, op := wired(t, offline("prod"))
	op.Args = []string{"--tenant=${apphost:tenant}"}
	check(t, h.write())
	program(t, "helm", nil)("lint", "--strict", h.output("prod"))
}

func TestPlaceholdersThatCannotBePublished(t *testing.T) {
	for text, want := range map[string]string{
		tokenRef:                        `"api-token" is secret`,
		"${apphost:mock.http.url}":      "runmode.WithEnv",
		"${apphost:prod.kubeconfig}":    "runmode.WithEnv",
		"${apphost:elsewhere.http.url}": "PublishTo",
		"${apphost:billing.https.host}": "use the whole URL",
		"${apphost:typo}":               `no parameter "typo"`,
	} {
		env := offline("prod")
		h, op := wired(t, env)
		addObject(t, op, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "wired"}, Data: map[string]string{"text": text}})
		fails(t, h.write(), "ConfigMap wired", want)
	}
}

func TestPlaceholdersInPlainYAML(t *testing.T) {
	h, op := wired(t, nil)
	fails(t, h.write(), `refers to "api"`, "PublishAsKubernetesOperator")
	op.References, op.Env = []string{"billing", "mock"}, []corev1.EnvVar{{Name: "TOKEN", Value: tokenRef}}
	env := h.kustomize("widgets").env("Deployment widgets-controller")
	equal(t, "the variables", []string{env["BILLING_HTTPS"], env["TOKEN"], env["MOCK_HTTP"]}, []string{"https://north.billing.test", "parameter-api-token/value", ""})
	mentions(t, h.notes.String(), "create the Secret parameter-api-token")
	op.Args = []string{"${apphost:tenant}"}
	fails(t, h.write(), `"tenant" has no default`)
}

// answer gives every parameter a value as the command line would, and returns the names that were asked for.
func (h *host) answer(value string) *[]string {
	var asked []string
	h.Value = func(_ context.Context, p *model.Parameter, useDefault bool) (string, error) {
		equal(h.t, "whether the default may be used", useDefault, !p.Secret)
		asked = append(asked, p.Name)
		if p.Secret {
			h.Progress.Conceal(value)
		}
		return value, nil
	}
	return &asked
}

// keeps fails if the secret is in anything that was printed or stored.
func (h *host) keeps(secret string) {
	h.t.Helper()
	all := readFolder(h.t, h.StateDir)
	all["the results"], all["the progress"] = h.results.Bytes(), h.notes.Bytes()
	for name, data := range all {
		if strings.Contains(string(data), secret) {
			h.t.Errorf("%s holds the secret:\n%s", name, data)
		}
	}
}

func TestDeployWithParametersAndPrerequisites(t *testing.T) {
	s := newSite(t, "wired")
	s.Parameters = []*model.Parameter{{Name: "api-token", Secret: true}, {Name: "region"}, {Name: "unused"}}
	s.op.Env = []corev1.EnvVar{{Name: "TOKEN", Value: tokenRef}, {Name: "REGION", Value: regionRef}}
	first := filepath.Join(t.TempDir(), "first.yaml")
	check(t, os.WriteFile(first, []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: wired-first, namespace: default}, data: {region: '"+regionRef+"'}}"), 0o644))
	env := s.op.Publish[0].Environment
	s.Resources = []*model.Resource{
		{Name: "first", Kind: model.Manifests, Environment: env, Paths: []string{first}},
		{Name: "local", Kind: model.Manifests, Environment: env, Paths: []string{"absent"}, RunOnly: true},
	}
	asked, flags := s.answer(secretValue), publish.DeploySettings{Set: []string{"global.parameters.region=south"}}
	configMaps, secrets := s.kube.CoreV1().ConfigMaps("default"), s.kube.CoreV1().Secrets(s.namespace)

	planned := s.dryRun(flags)
	mentions(t, diffs(planned), "parameter-api-token", "(masked)")
	equal(t, "the prerequisites of a dry run", planned.Prerequisites, []string{"first"})
	s.keeps("hunter2")
	check(t, gone(configMaps.Get(t.Context(), "wired-first", get)))

	must(s.deployWith(flags))(t)
	s.keeps("hunter2")
	equal(t, "the Secret", string(must(secrets.Get(t.Context(), "parameter-api-token", get))(t).Data["value"]), secretValue)
	equal(t, "the prerequisite", must(configMaps.Get(t.Context(), "wired-first", get))(t).Data["region"], "south")

	flags.Set = append(flags.Set, "global.parameters.api-token.existingSecret=vault")
	must(s.deployWith(flags))(t)
	equal(t, "what was asked for", *asked, []string{"api-token", "api-token"})
	check(t, gone(secrets.Get(t.Context(), "parameter-api-token", get)))

	check(t, s.destroy())
	must(configMaps.Get(t.Context(), "wired-first", get))(t)
}
