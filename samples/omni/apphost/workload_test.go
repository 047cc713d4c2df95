package main

import (
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/operatorhost/operatorhost/internal/testenv"
	api "github.com/operatorhost/operatorhost/samples/omni/api/v1alpha1"
)

func testExport(f fixture) {
	const id, hash = "OmniKubeconfigExport/e", "{.status.kubeconfigHash}"
	listNodes := func() error {
		kubeconfig, err := base64.StdEncoding.DecodeString(f.get("Secret/access", "{.data.kubeconfig}"))
		testenv.Must(f.t, err)
		config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
		testenv.Must(f.t, err)
		return newPlace(f.t, config, "", nil).client.List(f.t.Context(), &corev1.NodeList{})
	}
	at := func(field string) time.Time {
		at, err := time.Parse(time.RFC3339, f.get(id, "{.status."+field+"}"))
		testenv.Must(f.t, err)
		return at
	}
	f.export()
	f.await(id, "{.status.targetSecretName} {.status.targetSecretKey}", "access kubeconfig")
	first := f.get(id, hash)
	testenv.Contains(f.t, f.get("Secret/access", "{.metadata.labels}{.metadata.annotations}"), f.get(id, "{.metadata.uid}"), first,
		`owner-name":"e"`, `cluster-name":"export"`, "spec-hash", f.get(id, "{.status.expirationTime}"), f.get(id, "{.status.lastRotationTime}"))
	f.wait("the kubeconfig to be refused the nodes, as its user", func() error {
		if err := listNodes(); !strings.Contains(fmt.Sprint(err), `User "ci" cannot list`) {
			return fmt.Errorf("got %w", err)
		}
		return nil
	})

	f.patch(id, "spec: {renewBefore: 2h, deletionPolicy: Orphan}")
	f.await(id, hash, first)
	if early := at("expirationTime").Sub(at("nextRotationTime")); early != 2*time.Hour {
		f.t.Errorf("the rotation is %s before the expiry, want 2h", early)
	}
	renews := func(change func()) {
		f.t.Helper()
		before := f.get(id, hash)
		change()
		f.until(id, hash, func(got string) bool { return got != before })
	}
	renews(func() { f.patch(id, "spec: {serviceAccount: {groups: ['system:masters'], allowClusterAdmin: true}}") })
	f.wait("an administrator's rights", listNodes)
	renews(func() { f.patch(id, "spec: {serviceAccount: {user: other}}") })
	renews(func() { f.patch(id, "spec: {targetSecretRef: {key: config}}") })
	renews(func() { f.startDelete("Secret/access") })
	renews(func() { f.patch(id, "spec: {ttl: 1h, renewBefore: 59m58s}") })
	renews(func() {}) // By the clock alone.

	const identity = `{.metadata.annotations.omni\.operatorhost\.dev/spec-hash}`
	f.patch(id, "spec: {targetSecretRef: {name: omni}, renewBefore: 1m, deletionPolicy: Delete}")
	f.isNot(id, api.Exported, "belongs to someone else")
	before := f.get("Secret/access", identity)
	f.patch(id, "spec: {targetSecretRef: {name: moved}}")
	f.await("Secret/moved", identity, before)
	f.await("Secret/access", "", absent)
	f.delete(id)
	f.await("Secret/moved", "", absent)

	f.create(id, "spec: {clusterRef: {name: c}, targetSecretRef: {name: kept}, serviceAccount: {user: u, groups: [g]}, ttl: 1h, deletionPolicy: Orphan}")
	f.is(id, api.Ready)
	f.delete(id)
	f.await("Secret/kept", "{.type}", "Opaque")
}

const attached = "clusterRef: {name: c}, kubeconfigSecretRef: {name: access}, "

func testSecretSync(f fixture) {
	const id = "OmniSecretSync/s"
	const spec = "spec: {" + attached + "sourceSecretRef: {name: source}, targetSecretRef: {name: copy, namespace: secrets}, labels: {extra: l}, annotations: {extra: a}, "
	f.create(id, spec+"deletionPolicy: Delete}")
	f.isNot(id, api.Accepted, "not found")
	f.export()
	f.create("Secret/source", "type: example.com/own, data: {k: b25l}, metadata: {labels: {private: l}, annotations: {private: a}}")
	f.isNot(id, api.Synced, `namespaces "secrets" not found`)
	f.hasStatus(id, "lastError", "lastAttemptTime")
	f.patch(id, "spec: {createNamespace: true}")
	f.is(id, api.Ready, api.Accepted, api.Synced)
	f.workload.await("Secret/copy", "{.type} {.data.k}{..private}", "example.com/own b25l")
	f.workload.await("Secret/copy", "{.metadata.labels.extra}{.metadata.annotations.extra}", "la")
	f.await(id, "{.status.sourceSecretName} {.status.targetSecretNamespace}/{.status.targetSecretName} {.status.targetSecretType}{.status.lastError}", "source secrets/copy example.com/own")
	f.hasStatus(id, "lastSyncTime")

	first := f.get(id, "{.status.contentHash}")
	f.patch("Secret/source", "data: {k: dHdv}")
	f.until(id, "{.status.contentHash}", func(got string) bool { return got != first })
	f.patch(id, "spec: {type: kubernetes.io/tls}")
	f.isNot(id, api.Synced, "tls.crt")
	f.workload.await("Secret/copy", "{.type} {.data.k}", "example.com/own dHdv")
	f.patch(id, "spec: {type: Opaque}")
	f.workload.await("Secret/copy", "{.type} {.data.k}", "Opaque dHdv")
	f.delete(id)
	f.workload.await("Secret/copy", "", absent)

	f.create(id, spec+"deletionPolicy: Orphan}")
	f.is(id, api.Ready)
	f.delete(id)
	f.create(id, spec+"deletionPolicy: Delete}")
	f.isNot(id, api.Synced, "belongs to someone else")
	f.delete(id)
	f.workload.await("Secret/copy", "{.data.k}", "dHdv")

	f.create("Secret/own", `stringData: {other: "{users: [{name: u, user: {tokenFile: absent}}]}"}`)
	f.create(id, spec+"deletionPolicy: Delete}")
	f.patch(id, "spec: {kubeconfigSecretRef: {name: own, key: other}}")
	f.isNot(id, api.Synced, "embed its credentials")
}

func (f fixture) release(id, values, options string) {
	f.t.Helper()
	f.create(id, fmt.Sprintf("spec: {%s chart: {repository: '%s/charts', chart: greeting, version: 1.0.0, values: {%s}}, %s}", attached, f.simulator, values, options))
}

func testHelm(f fixture) {
	const id = "OmniHelmRelease/plain"
	const state = "{.status.namespace}/{.status.releaseName} {.status.chart}-{.status.chartVersion} {.status.lastAction} {.status.releaseRevision} {.status.releaseStatus}{.status.lastError}"
	f.workload.namespace = "default"
	f.export()
	f.release(id, "message: one", "skipCRDs: true")
	f.is(id, api.Ready, api.Released)
	f.await(id, state+" {.spec.timeout} {.spec.deletionPolicy}", "default/plain greeting-1.0.0 Install 1 deployed 5m Uninstall")
	f.hasStatus(id, "lastAttemptTime", "lastSuccessTime")
	f.workload.await("ConfigMap/plain", "{.data.message}", "one")
	f.workload.await("ConfigMap/plain-hook", "{.kind}", "ConfigMap")

	f.patch(id, "spec: {maxHistory: 2}")
	f.await(id, state, "default/plain greeting-1.0.0 Install 1 deployed")
	f.patch(id, "spec: {chart: {values: null}}")
	f.workload.await("ConfigMap/plain", "{.data.message}", "Hello")
	f.patch(id, "spec: {chart: {version: 9.9.9}}")
	f.isNot(id, api.Released, "has no chart greeting at version 9.9.9")
	f.hasStatus(id, "lastError")
	f.patch(id, "spec: {chart: {version: 1.1.0}}")
	f.await(id, state, "default/plain greeting-1.1.0 Upgrade 3 deployed")
	f.workload.await("Secret/sh.helm.release.v1.plain.v1", "", absent)
	f.delete(id)
	f.workload.await("ConfigMap/plain", "", absent)
}

func testHelmOptions(f fixture) {
	const id, crd = "OmniHelmRelease/r", "CustomResourceDefinition/greetings.example.com"
	const options = "namespace: helm-options, createNamespace: true, disableHooks: true, "
	// With no nodes, a Job never completes.
	const failing = "wait: true, waitForJobs: true, atomic: true, timeout: 1s"
	f.export()
	f.release(id, "", options+"releaseName: named, skipCRDs: true, deletionPolicy: Orphan")
	f.is(id, api.Ready)
	f.workload.await("ConfigMap/named-hook", "", absent)
	f.workload.await(crd, "", absent)
	f.patch(id, "spec: {chart: {values: {message: broken, job: true}}, "+failing+"}")
	f.isNot(id, api.Released, "rolled back")
	f.delete(id)
	f.workload.await("ConfigMap/named", "{.data.message}", "Hello")

	f.release(id, "", options+"releaseName: named")
	f.isNot(id, api.Released, "belongs to someone else")
	f.delete(id)
	f.release(id, "job: true", options+failing)
	f.isNot(id, api.Released, "uninstalled")
	f.workload.await(crd, "{.spec.group}", "example.com")
	f.delete(id)
	f.workload.await("ConfigMap/r", "", absent)
}
