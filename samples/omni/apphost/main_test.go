package main

import (
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/apphost/apphosttest"
	"github.com/operatorhost/operatorhost/internal/testenv"
	api "github.com/operatorhost/operatorhost/samples/omni/api/v1alpha1"
)

func TestMain(m *testing.M) {
	logf.SetLogger(zap.New())
	m.Run()
}

func TestRun(t *testing.T) {
	app, templates := apphost.New(), t.TempDir()
	declare(app).WithArgs("--template-dir=" + templates)
	shared := apphosttest.Start(t, app, "--as-service-account", "--param=service-account-key="+key)
	shared.Timeout = 30 * time.Second
	t.Cleanup(func() {
		if strings.Contains(shared.Output(), "the service account may not") {
			t.Error("the operator's role lacks a right")
		}
	})
	for name, test := range map[string]func(fixture){
		"examples": testExamples, "connection": testConnection, "admission": testAdmission,
		"template": testTemplate, "suspend": testSuspend, "deletion": testDeletion,
		"export": testExport, "secrets": testSecretSync, "helm": testHelm, "helm-options": testHelmOptions,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			host := shared.For(t)
			f := fixture{
				place:    newPlace(t, host.Config("management"), name, host.WaitFor),
				workload: newPlace(t, host.Config("workload"), name, host.WaitFor),
				host:     host, simulator: host.Endpoint("simulator", "http"), templates: templates,
			}
			f.connect(f.simulator)
			test(f)
		})
	}
}

func testExamples(f fixture) {
	f.namespace, f.workload.namespace = "omni-system", "greeting"
	for _, id := range []string{
		"OmniConnection/omni", "OmniCluster/demo", "OmniControlPlane/demo", "OmniWorkers/demo", "OmniMachine/rack-1",
		"OmniKubeconfigExport/deployer", "OmniHelmRelease/greeting", "OmniSecretSync/database",
	} {
		f.is(id, api.Ready)
	}
	f.awaitRemote("demo", `kind: Cluster\nkubernetes:\n  version: v1.35.0\nname: demo`, `name: small\n  size: 3`)
	f.workload.await("ConfigMap/greeting", "{.data.message}", "Hello from the management cluster")
}

func testConnection(f fixture) {
	const id = "OmniConnection/omni"
	f.is(id, api.Ready, api.Reachable)
	f.isNot(id, api.Stalled, "")
	f.await(id, "{.status.endpoint} {.status.connectionRef} {.status.observedGeneration}", f.simulator+" omni 1")
	f.hasStatus(id, "lastCheckTime")

	f.patch("Secret/omni", "stringData: {serviceAccountKey: wrong, other: "+key+"}")
	f.isNot(id, api.Ready, "refused the service account key")
	f.is(id, api.Stalled)
	f.patch(id, "spec: {endpoint: '"+strings.Replace(f.simulator, "http", "grpc", 1)+"', auth: {serviceAccountSecretRef: {key: other}}}")
	f.is(id, api.Ready)

	target, err := url.Parse(f.simulator)
	testenv.Must(f.t, err)
	selfSigned := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(target))
	defer selfSigned.Close()
	f.patch(id, "spec: {endpoint: '"+selfSigned.URL+"'}")
	f.isNot(id, api.Reachable, "certificate")
	f.isNot(id, api.Stalled, "")
	f.patch(id, "spec: {insecureSkipTLSVerify: true}")
	f.is(id, api.Ready)

	f.delete("Secret/omni")
	f.isNot(id, api.Ready, "not found")
}

func testAdmission(f fixture) {
	const in = "clusterRef: {name: c}, "
	const export = in + "targetSecretRef: {name: s}, ttl: 1h, "
	for _, c := range []struct{ id, spec, want string }{
		{"OmniConnection/x", "endpoint: 'ftp://localhost', auth: {serviceAccountSecretRef: {name: s}}", "spec.endpoint"},
		{"OmniCluster/x", "connectionRef: {name: omni}, kubernetes: {version: latest}, talos: {version: v1.13.2}", "spec.kubernetes.version"},
		{"OmniCluster/x", versions + ", syncInterval: 0s", "positive duration"},
		{"OmniCluster/x", versions + ", patches: [{file: a, inline: {a: b}}]", "exactly one of file and inline"},
		{"OmniControlPlane/x", in + "machines: [a], machineClass: {name: b, size: 1}", "exactly one of spec.machines"},
		{"OmniWorkers/x", in, "exactly one of spec.machines"},
		{"OmniWorkers/x", in + "machineClass: {name: b, size: many}", "a count or"},
		{"OmniWorkers/control-planes", in + "machines: [a]", "reserved"},
		{"OmniWorkers/x", in + "machines: [a], workerSetName: control-planes", "reserved"},
		{"OmniWorkers/x", in + "machines: [a], updateStrategy: {type: Sudden}", "Unsupported value"},
		{"OmniMachine/x", in + "patches: [{file: ../a}]", "inside the cluster's templateRoot"},
		{"OmniKubeconfigExport/x", export + "deletionPolicy: Delete, serviceAccount: {user: u, groups: ['system:masters']}", "allowClusterAdmin"},
		{"OmniKubeconfigExport/x", export + "deletionPolicy: Delete, serviceAccount: {user: u, groups: [g]}, renewBefore: 1h", "less than spec.ttl"},
		{"OmniKubeconfigExport/x", export + "serviceAccount: {user: u, groups: [g]}", "spec.deletionPolicy: Required"},
		{"OmniHelmRelease/x", in + "kubeconfigSecretRef: {name: s}, chart: {chart: c}", "spec.chart.version: Required"},
		{"OmniSecretSync/x", in + "targetSecretRef: {name: s}", "spec.targetSecretRef.namespace: Required"},
	} {
		testenv.ErrorContains(f.t, f.client.Create(f.t.Context(), f.object(c.id, "spec: {"+c.spec+"}")), c.want)
	}
	f.create("OmniCluster/c", "spec: {"+versions+"}")
	f.await("OmniCluster/c", "{.spec.syncInterval}", "5m")
	testenv.ErrorContains(f.t, f.tryPatch("OmniCluster/c", "spec: {clusterName: other}"), "cannot change")
}
