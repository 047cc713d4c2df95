package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/samples/controlplane/internal/manifest"
	"github.com/operatorhost/operatorhost/samples/controlplane/internal/platform"
)

const workload = "org: acme, gvc: shop, spec: {containers: [{name: main, image: one}]}"

func TestRun(t *testing.T) {
	f := start(t, func(*apphost.Operator) {})

	f.run("the seeds become Ready", func(f fixture) {
		for kind, name := range map[string]string{"gvc": "shop", "workload": "web", "volumeset": "uploads", "secret": "motto"} {
			f.wait(named(kind, name), "status.phase", "Ready")
		}
		f.wait(named("workload", "web"), "status.endpoint", "https://web.shop.example")
	})

	f.run("every kind is protected, pushed and deleted", func(f fixture) {
		for _, kind := range strings.Fields("agent auditctx cloudaccount domain group gvc ipset location org policy serviceaccount workload identity volumeset") {
			o := f.ready(kind, "each", workload+", description: mine, tags: {team: blue}")
			f.must(holds(o.Object, "metadata.finalizers", protected))
			f.waitOnPlatform(inShop(kind, "each"), "description", "mine")
			f.waitOnPlatform(inShop(kind, "each"), "tags.team", "blue")
			f.delete(o)
			f.notOnPlatform(inShop(kind, "each"))
		}
	})

	f.run("a local edit is pushed, and any other is pulled", func(f fixture) {
		o, ref := f.ready("group", "edited", "org: acme, description: first, spec: {size: 1}"), inOrg("group", "edited")
		f.edit(o, "description: local")
		f.waitOnPlatform(ref, "description", "local")
		f.put(ref, "description: console, tags: {by: hand}")
		f.wait(o, "description", "console")
		f.must(holds(o.Object, "spec", "<nil>"))
		f.must(holds(o.Object, "metadata.annotations", "cpln.io/by:hand"))
		f.put(ref, "description: again")
		f.wait(o, "description", "again")
		// Four writes, so no pull was pushed back.
		f.waitOnPlatform(ref, "version", "4")
	})

	f.run("a delete on the platform deletes the object", func(f fixture) {
		o := f.ready("group", "dropped", "org: acme")
		f.must(f.api.Delete(f.Context(), inOrg("group", "dropped")))
		f.waitGone(o)
	})

	f.run("resource-policy keep", func(f fixture) {
		f.delete(f.ready("group", "kept", "org: acme, metadata: {annotations: {cpln.io/resource-policy: keep}}"))
		f.waitOnPlatform(inOrg("group", "kept"), "name", "kept")
	})

	f.run("name replacement", func(f fixture) {
		o := f.ready("group", "alias", "org: acme, metadata: {annotations: {cpln.io/name-replacement: Real_Name}}")
		f.waitOnPlatform(inOrg("group", "Real_Name"), "name", "Real_Name")
		f.notOnPlatform(inOrg("group", "alias"))
		f.delete(o)
		f.notOnPlatform(inOrg("group", "Real_Name"))
	})

	f.run("a blocked delete is retried", func(f fixture) {
		gvc, dependent := f.ready("gvc", "busy", "org: acme"), f.ready("identity", "tenant", "org: acme, gvc: busy")
		f.must(f.kube.Delete(f.Context(), gvc))
		f.wait(gvc, problem, "the gvc is not empty")
		f.delete(dependent)
		f.waitGone(gvc)
		f.notOnPlatform(inOrg("gvc", "busy"))
	})

	f.run("a namespace opts out of the webhook", func(f fixture) {
		f.create("Namespace", "exempt", `metadata: {labels: {skip-webhook: "true"}}`)
		f.must(holds(f.ready("group", "exempt", "org: acme, metadata: {namespace: exempt}").Object, "metadata.finalizers", "<nil>"))
	})

	f.run("failures are reported", func(f fixture) {
		for i, c := range []struct{ kind, fields, want string }{
			{"group", "spec: {org: acme}", "has no org"},
			{"identity", "org: acme", "has no gvc"},
			{"group", "org: acme, metadata: {annotations: {cpln.io/name-replacement: ../gvc/shop}}", "not a platform name"},
			{"workload", "org: acme, gvc: shop", "must list a container"},
			{"mk8scluster", "org: acme", "404"},
		} {
			o := f.create(c.kind, fmt.Sprint("bad-", i), c.fields)
			f.wait(o, problem, c.want)
			f.must(holds(o.Object, "status.phase", "Unhealthy"))
			f.delete(o)
		}
	})

	f.run("a failure is retried, then Pending, Ready and Suspended", func(f fixture) {
		o := f.create("workload", "early", strings.Replace(workload, "shop", "late", 1))
		f.wait(o, problem, "gvc late does not exist")
		gvc := f.create("gvc", "late", "org: acme")
		f.wait(o, "status.phase", "Pending")
		f.must(holds(o.Object, problem, "<nil>"))
		f.edit(gvc, "spec: {staticPlacement: {locationLinks: [//location/east]}}")
		f.wait(o, "status.phase", "Ready")
		f.edit(o, "spec: {defaultOptions: {suspend: true}}")
		f.wait(o, "status.phase", "Suspended")
	})

	f.run("children follow the stream", func(f fixture) {
		o := f.ready("workload", "job", "org: acme, gvc: shop, spec: {type: cron, containers: [{name: main, image: one}]}")
		for kind, name := range map[string]string{
			"deployment": "west.job", "deploymentversion": "v1.west.job", "containerstatus": "main.west.job", "jobexecutionstatus": "latest.west.job",
		} {
			f.wait(named(kind, name), "metadata.ownerReferences", string(o.GetUID()))
		}
		f.edit(o, "spec: {containers: [{name: main, image: two}]}")
		f.wait(named("containerstatus", "main.west.job"), "status.image", "two")
		f.waitGone(named("deploymentversion", "v1.west.job"))
		child := named("deployment", "west.job")
		f.edit(child, "status: {location: edited}")
		f.wait(child, "status.location", "west")

		f.wait(named("volumesetstatuslocation", "west.uploads"), "metadata.ownerReferences", "name:uploads")
		f.wait(named("persistentvolumestatus", "0.west.uploads"), "status.capacity", "10")
	})

	f.run("Secrets", testSecrets)
	f.run("export", testExport)

	f.run("the health checks know every phase", func(f fixture) {
		text, err := os.ReadFile("../argocd/health.yaml")
		f.must(err)
		f.create("Namespace", "argocd", "")
		o := &unstructured.Unstructured{Object: f.parse(string(text))}
		f.must(f.kube.Create(f.Context(), o))
		checks, _, _ := unstructured.NestedString(o.Object, "data", "resource.customizations")
		script, _, _ := unstructured.NestedString(f.parse(checks), "cpln.io/*", "health.lua")
		for _, word := range []string{"Ready =", "Pending =", "Unhealthy =", "Suspended =", "validationError"} {
			if !strings.Contains(script, word) {
				f.Errorf("the script lacks %q", word)
			}
		}
	})

	f.run("each org has a token, which is kept until a restart", func(f fixture) {
		o := f.create("group", "first", "org: globex")
		secret := f.create("Secret", "globex", "metadata: {namespace: controlplane}, stringData: {token: wrong}")
		f.wait(o, problem, "create the Secret controlplane/globex")
		f.edit(secret, "metadata: {"+labelled+"}")
		f.wait(o, problem, "401")
		f.edit(secret, "stringData: {token: "+token+"}")
		f.wait(f.create("group", "second", "org: globex"), problem, "401")
		f.host.Restart("controlplane")
		f.wait(o, "status.phase", "Ready")
	})
}

func testSecrets(f fixture) {
	const metadata = "metadata: {" + labelled + ", annotations: {cpln.io/org: acme, cpln.io/team: blue}}"
	ignored := []object{
		f.create("Secret", "unlabelled", "metadata: {annotations: {cpln.io/org: acme}}"),
		f.create("Secret", "config", "metadata: {namespace: controlplane, "+labelled+", annotations: {cpln.io/org: acme}}"),
	}
	o, ref := f.create("Secret", "login", metadata+", type: userpass, stringData: {password: first}"), inOrg("secret", "login")
	f.must(holds(o.Object, "metadata.finalizers", protected))
	companion := named("secret", "login")
	f.wait(companion, "metadata.annotations", "cpln.io/sync-health-status:Ready")
	f.must(holds(companion.Object, "metadata.ownerReferences", string(o.GetUID())))
	f.waitOnPlatform(ref, "type", "userpass")
	f.waitOnPlatform(ref, "tags", "map[team:blue]")
	f.edit(o, "stringData: {password: second}")
	f.waitOnPlatform(ref, "data.password", "second")
	f.put(ref, "type: userpass, data: {password: third}")
	f.wait(o, "data.password", "dGhpcmQ=")
	f.delete(o)
	f.notOnPlatform(ref)

	o = f.create("Secret", "pull", metadata+", type: docker, stringData: {wrong: key}")
	f.wait(named("secret", "pull"), "metadata.annotations", "put it under the key value")
	f.edit(o, "data: {wrong: null}, stringData: {value: whole}")
	f.waitOnPlatform(inOrg("secret", "pull"), "data", "whole")
	if resource, err := f.api.Get(f.Context(), inOrg("secret", "pull")); err != nil || resource["data"] != "whole" {
		f.Errorf("want the data as one string, got %v, %v", resource, err)
	}
	f.edit(o, "metadata: {labels: null}")

	for _, o := range append(ignored, o) {
		f.must(holds(o.Object, "metadata.finalizers", "<nil>"))
	}
	for _, o := range ignored {
		f.notOnPlatform(inOrg("secret", o.GetName()))
	}
}

func testExport(f fixture) {
	export := func(args ...string) []string {
		cmd := exec.CommandContext(f.Context(), "go", append([]string{"run", "../cmd/export", "--org=acme"}, args...)...)
		cmd.Env, cmd.Stderr = append(os.Environ(), "CPLN_API_URL="+f.api.URL, "CPLN_TOKEN="+token), f.Output()
		text, err := cmd.Output()
		f.must(err)
		return strings.Split(string(text), "---\n")[1:]
	}
	refs := []platform.Ref{inShop("identity", "Made_By_Hand"), inShop("identity", "other")}
	for _, ref := range refs {
		f.put(ref, "description: console, tags: {team: blue}")
	}
	documents := export("--gvc=shop", "identity")
	if len(documents) != len(refs) {
		f.Fatalf("want a document for each identity, got %q", documents)
	}
	for i, document := range documents {
		o := &unstructured.Unstructured{Object: f.parse(document)}
		f.must(holds(o.Object, "metadata.annotations", "cpln.io/team:blue"))
		f.must(holds(o.Object, "id", "<nil>"))
		f.must(f.api.Delete(f.Context(), refs[i]))
		o.SetNamespace("default")
		f.must(f.kube.Create(f.Context(), o))
		f.waitOnPlatform(refs[i], "description", "console")
	}
	secret := f.parse(export("secret", "motto")[0])
	f.must(holds(secret, "data.payload", "b3BlbiBzZXNhbWU="))
	f.must(holds(secret, "metadata.labels", manifest.Operator))
	f.must(holds(secret, "metadata.annotations", "cpln.io/org:acme"))
}

func TestManageKinds(t *testing.T) {
	f := start(t, func(operator *apphost.Operator) { operator.WithEnv("MANAGE_KINDS", "gvc, workload") })
	f.wait(named("workload", "web"), "status.phase", "Ready")
	unmanaged := named("volumeset", "uploads")
	f.wait(unmanaged, "status", "<nil>")
	f.must(holds(unmanaged.Object, "metadata.finalizers", "<nil>"))
	f.notOnPlatform(inShop("volumeset", "uploads"))
	f.notOnPlatform(inOrg("secret", "motto"))
}
