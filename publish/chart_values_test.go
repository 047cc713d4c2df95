package publish_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/internal/helm"
)

func TestWorkloadValues(t *testing.T) {
	const text = `{{ fail "evaluated" }} <no value>`
	const container = pod + "containers.*."
	files := scaffoldChart(t, scaffold(t)+rotatorSecret)
	for _, c := range []struct {
		values       values
		object, path string
		want         []any
	}{
		{values{"image": values{"pullSecrets": []any{"a", 7}}}, scaffoldPod, pod + "imagePullSecrets.*.name", []any{"a", "7"}},
		{values{"extraArgs": []any{text, 20240101.0, true}}, scaffoldPod, container + "args", []any{[]any{"--metrics-bind-address=:8443", text, "20240101", "true"}}},
		{values{"extraEnv": []any{values{"name": "A", "value": text}, values{"name": "WATCH_NAMESPACE", "value": 1}}}, scaffoldPod, container + "env.*.value", []any{"1", "in $(WATCH_NAMESPACE)", nil, text}},
		{values{"extraVolumes": []any{values{"name": 1, "secret": values{"secretName": 2, "optional": true}}}}, scaffoldPod, pod + "volumes.*.secret", []any{values{"secretName": "2", "optional": true}}},
		{values{"extraVolumeMounts": []any{values{"name": 1, "mountPath": "/a"}}}, scaffoldPod, container + "volumeMounts.*.name", []any{"1"}},
		{values{"nodeSelector": values{"spot": false}}, scaffoldPod, pod + "nodeSelector", []any{values{"spot": "false"}}},
		{values{"tolerations": []any{values{"value": true, "tolerationSeconds": 5}}}, scaffoldPod, pod + "tolerations", []any{[]any{values{"value": "true", "tolerationSeconds": int64(5)}}}},
		{values{"affinity": values{"nodeAffinity": values{"values": []any{1, "on"}}}}, scaffoldPod, pod + "affinity.nodeAffinity.values", []any{[]any{"1", "on"}}},
		{values{"priorityClassName": "high"}, scaffoldPod, pod + "priorityClassName", []any{"high"}},
		{values{"podSecurityContext": values{"runAsUser": 1000660000.0}}, scaffoldPod, pod + "securityContext.runAsUser", []any{int64(1000660000)}},
		{values{"securityContext": values{"privileged": false}}, scaffoldPod, container + "securityContext.privileged", []any{false}},
		{values{"labels": values{"team": 7}}, validation, "metadata.labels", []any{values{"team": "7"}}},
		{values{"annotations": values{"note": text}}, validation, "metadata.annotations", []any{values{"note": text}}},
		{values{"annotations": values{"a": 1, "b": 1}, "serviceAccount": values{"annotations": values{"b": 2}}}, "ServiceAccount scaffold", "metadata.annotations", []any{values{"a": "1", "b": "2"}}},
		{values{"podAnnotations": values{"note": text}}, scaffoldPod, "spec.template.metadata.annotations.note", []any{text}},
		{values{"podLabels": values{"app": "other", "team": true}}, scaffoldPod, "spec.template.metadata.labels", []any{values{"app": "scaffold", "team": "true"}}},
		{values{"metrics": values{"serviceMonitor": values{"enabled": true}}}, "Service scaffold-metrics", "spec.ports.*.port", []any{int64(8443)}},
		{values{"metrics": values{"serviceMonitor": values{"enabled": true}}}, "ServiceMonitor scaffold-metrics", "spec.endpoints.*.scheme", []any{"https"}},
		{values{"podDisruptionBudget": values{"enabled": true, "minAvailable": "50%"}}, "PodDisruptionBudget scaffold-budget", "spec", []any{values{"minAvailable": "50%", "selector": values{"matchLabels": values{"app": "scaffold"}}}}},
	} {
		t.Run(c.path, func(t *testing.T) {
			equal(t, c.path, render(t, files, values{"scaffold": c.values}).at(c.object, c.path), c.want)
		})
	}
	for key, wrong := range map[string]values{"replica": {"replica": 2}, "tag": {"image": values{"tag": 1.1}}, "clusterPrefix": {"clusterPrefix": "A b"}} {
		_, err := helm.Render(files, "release", "there", values{"scaffold": wrong})
		fails(t, err, "schema", key)
	}
}

func TestTheManifestsOwnObjectsAreSwitched(t *testing.T) {
	files := scaffoldChart(t, scaffoldWithExtras(t))
	kinds, off := []string{"Service", "ServiceMonitor", "NetworkPolicy", "PodDisruptionBudget"}, values{"enabled": false}
	equal(t, "by default", render(t, files, nil).ofKind(kinds...),
		[]string{"NetworkPolicy own", "PodDisruptionBudget own", "Service own-metrics", "Service scaffold-webhook", "ServiceMonitor own"})
	equal(t, "when off", render(t, files, values{"scaffold": values{
		"metrics": values{"service": off, "serviceMonitor": off}, "networkPolicy": off, "podDisruptionBudget": off,
	}}).ofKind(kinds...), []string{"Service scaffold-webhook"})
}

func TestNetworkPolicyAdmitsWebhookCalls(t *testing.T) {
	open := values{"ports": []any{values{"port": int64(9443), "protocol": "TCP"}}}
	peers := []any{values{"podSelector": values{"matchLabels": values{"app": "prometheus"}}}}
	rendered := render(t, scaffoldChart(t, scaffold(t)+rotatorSecret), values{"scaffold": values{"networkPolicy": values{"enabled": true, "metricsFrom": peers}}})
	equal(t, "the chart's policy", rendered.at("NetworkPolicy scaffold-ingress", "spec.ingress"),
		[]any{[]any{open, values{"from": peers, "ports": []any{values{"port": int64(8443), "protocol": "TCP"}}}}})
	rendered = render(t, scaffoldChart(t, scaffoldWithExtras(t)), values{"scaffold": values{"networkPolicy": values{"openWebhooks": true}}})
	equal(t, "beside the manifests' own", rendered.at("NetworkPolicy scaffold-webhooks", "spec.ingress"), []any{[]any{open}})
}

func TestOnlyAConfigChangeRollsThePod(t *testing.T) {
	files := scaffoldChart(t, scaffold(t)+rotatorSecret)
	before := render(t, files, nil)
	files["Chart.yaml"] = []byte(strings.Replace(string(files["Chart.yaml"]), "0.1.0", "0.2.0", 1))
	after := render(t, files, values{"scaffold": values{"labels": values{"app": "other"}}})
	equal(t, "the selector and the pod", after.at(scaffoldPod, "spec"), before.at(scaffoldPod, "spec"))

	changed := render(t, scaffoldChart(t, strings.Replace(scaffold(t), "quiet", "loud", 1)+rotatorSecret), nil)
	const annotations = "spec.template.metadata.annotations"
	if got := fmt.Sprint(changed.at(scaffoldPod, annotations)); got == fmt.Sprint(before.at(scaffoldPod, annotations)) {
		t.Errorf("the pod's annotations are still %s", got)
	}
}

func TestHowTheOperatorLearnsItsNamespaces(t *testing.T) {
	watch := values{"scaffold": values{"watchNamespaces": []any{"a", 7}, "rbac": values{"create": false}}}
	bare := strings.ReplaceAll(scaffold(t), "WATCH_NAMESPACE", "OTHER") + rotatorSecret
	flagged := scaffoldChart(t, strings.Replace(bare, `"--metrics-bind-address=:8443"`, "--namespaces, x, --v=1", 1))
	equal(t, "a flag", render(t, flagged, watch).at(scaffoldPod, pod+"containers.*.args"), []any{[]any{"--v=1", "--namespaces=a,7"}})

	files := scaffoldChart(t, bare)
	mentions(t, string(files["values.yaml"]), "The manifests show none")
	_, err := helm.Render(files, "release", "there", watch)
	fails(t, err, "set scaffold.watchSetting")
	watch["scaffold"].(values)["watchSetting"] = "OTHER"
	equal(t, "a named variable", render(t, files, watch).at(scaffoldPod, pod+"containers.*.env.*.value")[0], any("a,7"))
}

func TestAConfinedOperatorTakesItsRoleAlong(t *testing.T) {
	confined := strings.NewReplacer(
		"ClusterRole\nmetadata: {name: scaffold-manager", "Role\nmetadata: {namespace: scaffold-system, name: scaffold-manager",
		"ClusterRoleBinding\nmetadata: {", "RoleBinding\nmetadata: {namespace: scaffold-system, ", "kind: ClusterRole, ", "kind: Role, ",
	).Replace(scaffold(t))
	rendered := render(t, scaffoldChart(t, confined+rotatorSecret), values{"scaffold": values{"clusterPrefix": "p", "watchNamespaces": []any{"there", "a"}}})
	const copied = "p-scaffold-manager-watched"
	equal(t, "the role", rendered.at("Role "+copied, "metadata.namespace"), []any{"a"})
	equal(t, "its binding", rendered.at("RoleBinding "+copied, "roleRef.name"), []any{copied})
}

func TestPrefixAtTheLongestNames(t *testing.T) {
	long, prefix := strings.Repeat("r", 252), strings.Repeat("p", 63)
	manifests := strings.NewReplacer("scaffold-manager", long+"1", "scaffold-viewer", long+"2",
		"verbs: [get]}", "verbs: [get]}\n  - {apiGroups: [admissionregistration.k8s.io], resources: [validatingwebhookconfigurations], resourceNames: [scaffold-validation], verbs: [get]}").Replace(scaffold(t))
	rendered := render(t, scaffoldChart(t, manifests+rotatorSecret), values{"scaffold": values{"clusterPrefix": prefix}})
	equal(t, "distinct roles", len(rendered.ofKind("ClusterRole")), 3)
	var named []any
	for _, name := range rendered.ofKind("ClusterRole", "ClusterRoleBinding", "ValidatingWebhookConfiguration") {
		if _, own, _ := strings.Cut(name, " "); !strings.HasPrefix(own, prefix+"-") || len(own) > 253 {
			t.Errorf("%s is too long or has no prefix", name)
		}
		named = append(named, rendered.at(name, "rules.*.resourceNames")...)
	}
	mentions(t, fmt.Sprint(named), prefix+"-scaffold-validation")
	role := rendered.at(rendered.ofKind("ClusterRoleBinding")[0], "roleRef.name")[0]
	equal(t, "the bound role", rendered.at(fmt.Sprint("ClusterRole ", role), "rules.*.resources")[1], any([]any{"nodes", "pods"}))
}

// A project's .gitignore often names its program.
func TestNoPathIsNamedLikeTheOperator(t *testing.T) {
	for path := range scaffoldChart(t, scaffold(t)) {
		if slices.Contains(strings.Split(path, "/"), "scaffold") {
			t.Errorf("git could ignore %s", path)
		}
	}
}

func TestASchemaPastHelmsFileLimitIsSplit(t *testing.T) {
	description := strings.Repeat(strings.Repeat("word ", 200)+"end\n", 5300)
	files := scaffoldChart(t, strings.Replace(scaffold(t), "{type: object}", fmt.Sprintf("{type: object, description: %q}", description), 1)+rotatorSecret)
	for path, text := range files {
		if len(text) >= 5<<20 {
			t.Errorf("%s has %d bytes", path, len(text))
		}
	}
	if render(t, files, nil).at(partsCRD, "spec.versions.*.schema.openAPIV3Schema.description")[0] != description {
		t.Error("the description changed")
	}
}
