package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/jsonpath"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/operatorhost/operatorhost/apphost/apphosttest"
	"github.com/operatorhost/operatorhost/internal/testenv"
	api "github.com/operatorhost/operatorhost/samples/omni/api/v1alpha1"
)

const key = "the-tests-own-key"

// place is a namespace in a cluster. Its methods name objects as "Kind/name", and take YAML.
type place struct {
	t         *testing.T
	client    client.Client
	namespace string
	wait      func(what string, check func() error)
}

func newPlace(t *testing.T, config *rest.Config, namespace string, wait func(string, func() error)) place {
	c, err := client.New(config, client.Options{})
	testenv.Must(t, err)
	return place{t, c, namespace, wait}
}

func (p place) object(id, fields string) *unstructured.Unstructured {
	p.t.Helper()
	o := &unstructured.Unstructured{}
	testenv.Must(p.t, yaml.Unmarshal([]byte("{"+fields+"}"), &o.Object))
	kind, name, _ := strings.Cut(id, "/")
	o.SetAPIVersion("v1")
	if strings.HasPrefix(kind, "Omni") {
		o.SetAPIVersion(api.GroupVersion.String())
	} else if kind == "CustomResourceDefinition" {
		o.SetAPIVersion("apiextensions.k8s.io/v1")
	}
	o.SetKind(kind)
	o.SetName(name)
	o.SetNamespace(p.namespace)
	return o
}

func (p place) create(id, fields string) {
	p.t.Helper()
	testenv.Must(p.t, p.client.Create(p.t.Context(), p.object(id, fields), client.FieldValidation("Strict")))
}

func (p place) tryPatch(id, fields string) error {
	patch, err := yaml.YAMLToJSON([]byte("{" + fields + "}"))
	testenv.Must(p.t, err)
	return p.client.Patch(p.t.Context(), p.object(id, ""), client.RawPatch(types.MergePatchType, patch), client.FieldValidation("Strict"))
}

// patch returns once the operator has seen the change.
func (p place) patch(id, fields string) {
	p.t.Helper()
	testenv.Must(p.t, p.tryPatch(id, fields))
	if strings.HasPrefix(id, "Omni") {
		p.await(id, "{.status.observedGeneration}", p.get(id, "{.metadata.generation}"))
	}
}

func (p place) startDelete(id string) {
	p.t.Helper()
	testenv.Must(p.t, p.client.Delete(p.t.Context(), p.object(id, "")))
}

func (p place) delete(id string) {
	p.t.Helper()
	p.startDelete(id)
	p.await(id, "", absent)
}

const absent = "(absent)"

// get fills in a JSONPath template, as kubectl does.
func (p place) get(id, template string) string {
	p.t.Helper()
	o := p.object(id, "")
	err := p.client.Get(p.t.Context(), client.ObjectKeyFromObject(o), o)
	if apierrors.IsNotFound(err) {
		return absent
	}
	testenv.Must(p.t, err)
	var text strings.Builder
	path := jsonpath.New(id).AllowMissingKeys(true)
	testenv.Must(p.t, path.Parse(template))
	testenv.Must(p.t, path.Execute(&text, o.Object))
	return text.String()
}

func (p place) until(id, template string, ok func(string) bool) {
	p.t.Helper()
	p.wait(id+" "+template, func() error {
		if got := p.get(id, template); !ok(got) {
			return fmt.Errorf("got %q, with the status %s", got, p.get(id, "{.status}"))
		}
		return nil
	})
}

func (p place) await(id, template, want string) {
	p.t.Helper()
	p.until(id, template, func(got string) bool { return got == want })
}

func condition(name, field string) string {
	return fmt.Sprintf(`{.status.conditions[?(@.type==%q)].%s}`, name, field)
}

func (p place) is(id string, conditions ...string) {
	p.t.Helper()
	for _, name := range conditions {
		p.await(id, condition(name, "status"), "True")
	}
}

func (p place) isNot(id, name, because string) {
	p.t.Helper()
	p.until(id, condition(name, "status")+condition(name, "message"), func(got string) bool {
		return strings.HasPrefix(got, "False") && strings.Contains(got, because)
	})
}

func (p place) hasStatus(id string, fields ...string) {
	p.t.Helper()
	for _, field := range fields {
		p.until(id, "{.status."+field+"}", func(got string) bool { return got != "" && got != absent })
	}
}

// connect makes the namespace, and OmniConnection/omni in it.
func (p place) connect(endpoint string) {
	p.create("Namespace/"+p.namespace, "")
	p.create("Secret/omni", "stringData: {serviceAccountKey: "+key+"}")
	p.create("OmniConnection/omni", fmt.Sprintf("spec: {endpoint: %q, auth: {serviceAccountSecretRef: {name: omni}}}", endpoint))
}

const versions = "connectionRef: {name: omni}, kubernetes: {version: v1.35.0}, talos: {version: v1.13.2}"

// cluster makes a cluster and its control plane, both named c.
func (p place) cluster(remoteName string) {
	p.t.Helper()
	p.create("OmniCluster/c", "spec: {clusterName: "+remoteName+", "+versions+"}")
	p.create("OmniControlPlane/c", "spec: {clusterRef: {name: c}, machines: [m1]}")
	p.is("OmniCluster/c", api.Ready, api.Validated, api.Synced)
}

// fixture is one subtest's namespace, in the management cluster and in the workload cluster.
type fixture struct {
	place
	workload             place
	host                 *apphosttest.Host
	simulator, templates string
}

// export makes a cluster, and a kubeconfig for it in Secret/access.
func (f fixture) export() {
	f.t.Helper()
	f.cluster(f.namespace)
	f.create("OmniKubeconfigExport/e", `spec: {clusterRef: {name: c}, targetSecretRef: {name: access},
		serviceAccount: {user: ci, groups: [deployers]}, ttl: 24h, renewBefore: 4h, deletionPolicy: Delete}`)
	f.is("OmniKubeconfigExport/e", api.Ready, api.Accepted, api.Exported)
}

// remote calls the simulator about a cluster.
func (f fixture) remote(method, cluster string) string {
	f.t.Helper()
	request, err := http.NewRequestWithContext(f.t.Context(), method, f.simulator+"/v1/clusters/"+cluster, nil)
	testenv.Must(f.t, err)
	request.Header.Set("Authorization", "Bearer "+key)
	response, err := http.DefaultClient.Do(request)
	testenv.Must(f.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	testenv.Must(f.t, err)
	return string(body)
}

func (f fixture) awaitRemote(cluster string, parts ...string) {
	f.t.Helper()
	f.wait("the remote cluster "+cluster, func() error {
		got := f.remote(http.MethodGet, cluster)
		for _, part := range parts {
			if !strings.Contains(got, part) {
				return fmt.Errorf("%q is missing from %s", part, got)
			}
		}
		return nil
	})
}
