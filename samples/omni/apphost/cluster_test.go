package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/operatorhost/operatorhost/internal/testenv"
	api "github.com/operatorhost/operatorhost/samples/omni/api/v1alpha1"
)

func testTemplate(f fixture) {
	const id, hash = "OmniCluster/c", "{.status.renderedTemplateHash}"
	f.cluster("template")
	first := f.get(id, hash)
	f.patch(id, "spec: {talos: {version: v1.13.3}}")
	f.until(id, hash, func(got string) bool { return got != first })
	f.patch(id, "spec: {talos: {version: v1.13.2}}")
	f.await(id, hash, first)

	testenv.Must(f.t, os.WriteFile(filepath.Join(f.templates, "patch.yaml"), []byte("from: patch-file\r\n"), 0o600))
	testenv.Must(f.t, os.WriteFile(filepath.Join(f.templates, "objects.yaml"), []byte("kind: First\n---\nkind: Second\n"), 0o600))
	f.patch(id, fmt.Sprintf(`spec: {templateRoot: %q, systemExtensions: [cluster-ext], kernelArgs: [cluster-arg],
		features: {enableWorkloadProxy: true, useEmbeddedDiscoveryService: true, diskEncryption: true, backupConfiguration: {interval: 1h}},
		kubernetes: {manifests: [{name: a, file: objects.yaml}, {name: b, inline: [{kind: Third}]}]},
		patches: [{name: p, idOverride: own-id, labels: {l: one}, annotations: {a: two}, file: patch.yaml}]}`, f.templates))
	f.patch("OmniControlPlane/c", "spec: {bootstrapSpec: {clusterUUID: u, snapshot: snap}, patches: [{inline: {from: plane}}]}")
	f.create("OmniWorkers/pool", `spec: {clusterRef: {name: c}, workerSetName: renamed, machineClass: {name: big, size: unlimited},
		updateStrategy: {type: Rolling, rolling: {maxParallelism: 2}}, upgradeStrategy: {type: Unset}, deleteStrategy: {type: Rolling}}`)
	f.create("OmniWorkers/static", "spec: {clusterRef: {name: c}, machines: [m2], systemExtensions: [set-ext]}")
	f.create("OmniMachine/m", "spec: {clusterRef: {name: c}, machineID: m2, locked: true, install: {disk: /dev/sdb}, kernelArgs: [machine-arg]}")
	f.awaitRemote("template", "cluster-ext", "cluster-arg", "enableWorkloadProxy: true", "useEmbeddedDiscoveryService: true", "diskEncryption: true",
		"interval: 1h", "kind: First", "kind: Second", "kind: Third", "idOverride: own-id", "l: one", "a: two", "from: patch-file",
		"snapshot: snap", "from: plane", "name: renamed", "size: unlimited", "maxParallelism: 2", "upgradeStrategy", "deleteStrategy",
		"name: static", "set-ext", `locked: true\nname: m2`, "disk: /dev/sdb", "machine-arg")
	f.await(id, "{.status.phase} {.status.controlPlaneRef} {.status.workersRefs[*]} {.status.machineRefs[*]}", "Running c pool static m")

	f.patch("OmniMachine/m", "spec: {machineID: m1}")
	f.isNot(id, api.Validated, "only workers can be locked")
	f.isNot("OmniMachine/m", api.Ready, "not ready")
	f.delete("OmniMachine/m")
	f.is(id, api.Ready)
	f.patch(id, fmt.Sprintf("spec: {templateRoot: %q}", f.t.TempDir()))
	f.isNot(id, api.Validated, "a folder under")
	f.create("OmniControlPlane/second", "spec: {clusterRef: {name: c}, machines: [m3]}")
	f.isNot(id, api.Validated, "and 2 do")
	f.delete("OmniControlPlane/second")
	f.delete("OmniControlPlane/c")
	f.isNot(id, api.Validated, "and 0 do")
}

func testSuspend(f fixture) {
	const id = "OmniCluster/c"
	f.cluster("suspend")
	f.patch(id, "spec: {syncInterval: 200ms}")
	f.remote(http.MethodDelete, "suspend")
	f.awaitRemote("suspend", "Running")

	f.patch(id, "spec: {suspend: true, talos: {version: v1.14.0}}")
	f.isNot(id, api.Synced, "suspended")
	f.awaitRemote("suspend", "v1.13.2")
	f.patch(id, "spec: {suspend: false}")
	f.awaitRemote("suspend", "v1.14.0")

	f.patch(id, "spec: {suspend: true}")
	f.startDelete(id)
	f.await(id, "{.status.observedGeneration}", f.get(id, "{.metadata.generation}"))
	f.awaitRemote("suspend", "Running")
	testenv.Must(f.t, f.tryPatch(id, "spec: {suspend: false}"))
	f.await(id, "", absent)
	f.host.WaitForLog("simulator", "deleted cluster suspend, destroyMachines=false")
}

func testDeletion(f fixture) {
	for policy, want := range map[string]string{"orphan": "Running", "destroyMachines": "there is no cluster"} {
		name := strings.ToLower(policy)
		f.cluster(name)
		f.patch("OmniCluster/c", "spec: {deletePolicy: {"+policy+": true}}")
		f.delete("OmniCluster/c")
		f.delete("OmniControlPlane/c")
		f.awaitRemote(name, want)
	}
	f.host.WaitForLog("simulator", "deleted cluster destroymachines, destroyMachines=true")
}
